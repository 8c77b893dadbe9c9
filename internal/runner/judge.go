package runner

import (
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"strings"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/sandbox"
)

// keptBytes is how much of a stream goes into the results.
const keptBytes = 64 << 10

// notFound matches how bash, dash, env and make say that a program is missing.
var notFound = regexp.MustCompile(`(?m)(?:: |^)(?:([\w.+-]+): command not found|\d+: ([\w.+-]+): not found|exec: ([\w.+-]+): not found)$` +
	`|^(?:/usr/bin/)?(?:env|make(?:\[\d+\])?): ['‘]?([\w.+-]+)['’]?: No such file or directory$` +
	`|: (/[\w./+-]+): bad interpreter: No such file`)

// Judge turns what a case's command did into an Execution.
func Judge(c *cases.Case, out sandbox.Outcome) Execution {
	got := &cases.Got{Exit: out.Exit, Stdout: out.Stdout, Stderr: out.Stderr, TimedOut: out.TimedOut, Overflow: out.Overflow, Files: out.Files}
	e := Execution{Status: results.Passed, Mismatches: c.Judge(got), Duration: out.Duration}
	expected, actual := c.Compared(got, e.Mismatches)
	e.Expected, e.Actual = Clip(expected), Clip(actual)
	if len(e.Mismatches) > 0 {
		e.Status = results.Failed
		if e.MissingTool = MissingTool(out); e.MissingTool != "" {
			e.Status = results.NotRun
		}
	}
	for i, m := range e.Mismatches {
		e.Mismatches[i].Want, e.Mismatches[i].Got = Clip(m.Want), Clip(m.Got)
	}
	e.Got = c.Tidy(got)
	e.Got.Stdout, e.Got.Stderr, e.Got.Files = Clip(e.Got.Stdout), Clip(e.Got.Stderr), nil
	return e
}

// Row returns the record of the execution. The caller names its artifact and its place.
func (e *Execution) Row(id string, source results.Source, c *cases.Case) results.Row {
	row := results.Row{
		ID: id, Source: source, Status: e.Status, Expected: e.Expected, Actual: e.Actual,
		Message: cases.Describe(e.Mismatches), Case: c, Got: e.Got, Mismatches: e.Mismatches,
	}
	switch e.Status {
	case results.NotRun:
		row.Message = e.MissingTool + " is not installed"
	case results.Flaky:
		row.Message = "failed, then passed: " + row.Message
	}
	return row
}

// MissingTool returns the program that a failed command could not find, or "".
// The command's word is not enough: the program must be missing for us too.
func MissingTool(out sandbox.Outcome) string {
	if out.TimedOut {
		return ""
	}
	for _, stream := range []string{out.Stderr, out.Stdout} {
		for _, match := range notFound.FindAllStringSubmatch(Clip(stream), -1) {
			tool := strings.Join(match[1:], "")
			if _, err := exec.LookPath(tool); err != nil {
				return tool
			}
		}
	}
	return ""
}

// ToolFinding says that a check could not run for want of a program.
func ToolFinding(tool string) results.Finding {
	f := results.NewFinding(rules.ToolMissing, tool, fmt.Sprintf("A check could not run, because %s is not installed here.", tool))
	f.Mend = "Install it, or correct the name. The container action has few toolchains; the host action (action/host) uses the job's own."
	return f
}

// Clip cuts text to what the results keep, and lets go of the rest.
func Clip(text string) string {
	if len(text) <= keptBytes {
		return text
	}
	return strings.Clone(strings.ToValidUTF8(text[:keptBytes], ""))
}

// WithoutLargeFiles returns the case as a row shows it.
func WithoutLargeFiles(c *cases.Case) *cases.Case {
	shown := *c
	shown.Files = maps.Clone(c.Files)
	maps.DeleteFunc(shown.Files, func(_, content string) bool { return len(content) > keptBytes })
	return &shown
}
