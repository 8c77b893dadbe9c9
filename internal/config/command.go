package config

import (
	"fmt"

	"github.com/earnedpass/earnedpass/internal/input"
)

// CommandSuite is the name of the suite that a test command makes.
const CommandSuite = "command"

// UseTestCommand adds a command as a suite. It replaces the detected suites, and stands beside listed ones.
func (c *Config) UseTestCommand(command string) error {
	if c.Detected {
		c.Suites = nil
	}
	for _, s := range c.Suites {
		if s.Name == CommandSuite {
			return &input.Error{
				File: c.Path, Line: s.Line,
				Problem: fmt.Sprintf("the name %q is that of the test command's suite", CommandSuite),
				Fix:     "rename this suite, or give no test command",
			}
		}
	}
	c.Suites = append(c.Suites, &Suite{
		Name: CommandSuite, Run: command, Format: None, Timeout: DefaultSuiteTimeout, Paths: allButDocumentation(),
	})
	return nil
}
