package runner

import (
	"maps"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/sandbox"
)

// Judge turns what a case's command did into an Execution.
func Judge(c *cases.Case, out sandbox.Outcome) Execution {
	got := &cases.Got{Exit: out.Exit, Stdout: out.Stdout, Stderr: out.Stderr, TimedOut: out.TimedOut, Overflow: out.Overflow, Files: out.Files}
	e := Execution{Status: results.Passed, Mismatches: c.Judge(got), Duration: out.Duration}
	expected, actual := c.Compared(got, e.Mismatches)
	e.Expected, e.Actual = cases.Clip(expected), cases.Clip(actual)
	if len(e.Mismatches) > 0 {
		e.Status = results.Failed
	}
	for i, m := range e.Mismatches {
		e.Mismatches[i].Want, e.Mismatches[i].Got = cases.Clip(m.Want), cases.Clip(m.Got)
	}
	e.Got = c.Tidy(got)
	e.Got.Stdout, e.Got.Stderr, e.Got.Files = cases.Clip(e.Got.Stdout), cases.Clip(e.Got.Stderr), nil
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

// WithoutLargeFiles returns the case as a row shows it.
func WithoutLargeFiles(c *cases.Case) *cases.Case {
	shown := *c
	shown.Files = maps.Clone(c.Files)
	maps.DeleteFunc(shown.Files, func(_, content string) bool { return len(content) > cases.KeptBytes })
	return &shown
}
