package check

import (
	"fmt"
	"io"
	"os/exec"
	"path"
	"regexp"
	"strings"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/sandbox"
)

var (
	// notFound matches how bash, dash, env and make say that a program is missing.
	notFound = regexp.MustCompile(`(?m)(?:: |^)` +
		`(?:([\w.+-]+): command not found|\d+: ([\w.+-]+): not found|exec: ([\w.+-]+): not found)$` +
		`|^(?:/usr/bin/)?(?:env|make(?:\[\d+\])?): ['‘]?([\w.+-]+)['’]?: No such file or directory$` +
		`|\d+: ((?:/usr|/usr/local|/opt/[\w./+-]+)?/s?bin/[\w.+-]+): (?:not found|No such file or directory)$` +
		`|: (/[\w./+-]+): bad interpreter: No such file`)
	// noInterpreter is how bash says so since 5.2: it names the script, and not what is missing.
	noInterpreter = regexp.MustCompile(`(?m)\d+: (.+): cannot execute: required file not found$`)
	// A line that ends in CRLF does not match, for there the script is at fault.
	shebang = regexp.MustCompile(`^#![ \t]*(/[\w./+-]+)[ \t\n]`)
)

// missingTool returns the program that a failed command, started in dir, could not find, or "".
// The command's word is not enough: the program must be missing for us too.
func (r *Revision) missingTool(dir string, out sandbox.Outcome) string {
	if out.TimedOut {
		return ""
	}
	var suspects []string
	for _, stream := range []string{cases.Clip(out.Stderr), cases.Clip(out.Stdout)} {
		for _, match := range notFound.FindAllStringSubmatch(stream, -1) {
			suspects = append(suspects, strings.Join(match[1:], ""))
		}
		if match := noInterpreter.FindStringSubmatch(stream); match != nil {
			suspects = append(suspects, r.interpreter(path.Join(dir, match[1])))
		}
	}
	for _, tool := range suspects {
		if _, err := exec.LookPath(tool); err != nil && tool != "" {
			return tool
		}
	}
	return ""
}

// interpreter returns the program that a script's first line names, or "".
func (r *Revision) interpreter(script string) string {
	const longestShebang = 256
	script, _ = r.files.Resolve(script)
	f, _, err := r.files.Open(script)
	if err != nil {
		return ""
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, longestShebang))
	if match := shebang.FindSubmatch(start); match != nil {
		return string(match[1])
	}
	return ""
}

// ToolFinding says that a check could not run for want of a program.
func ToolFinding(tool string) results.Finding {
	f := results.NewFinding(rules.ToolMissing, tool,
		fmt.Sprintf("A check could not run, because %s is not installed here.", tool))
	f.Fix = "Install it, or correct the name. The container action has few toolchains; " +
		"the host action (action/host) uses the job's own."
	return f
}
