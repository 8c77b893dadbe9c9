package check

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/coverage"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/sandbox"
)

// Case is the Check of one shell case on one revision. It has one result, whatever id is asked for.
type Case struct {
	on      *Revision
	build   string
	c       *cases.Case
	without []string
	log     *coverage.Log // nil unless it is measured
	id      string        // in the log
}

// Case sets a case up to run after a build command, which may be "".
func (r *Revision) Case(build string, c *cases.Case) Case { return Case{on: r, build: build, c: c} }

// Without returns the case as the control runs it: in the unbuilt tree, with the files taken away.
func (c Case) Without(files []string) Case { return Case{on: c.on, c: c.c, without: files} }

// Run executes the case. A failure beside other commands does not count: the case then runs again, alone.
func (c Case) Run(ctx context.Context, _ []string) (Execution, error) {
	e, err := c.once(ctx)
	if err == nil && e.Status == results.Failed && e.overlapped {
		return c.once(sandbox.Alone(ctx))
	}
	return e, err
}

func (c Case) once(ctx context.Context) (Execution, error) {
	pool, err := c.on.Pool(ctx, c.build)
	if err != nil {
		return Execution{}, err
	}
	out, err := pool.Run(ctx, c.command())
	return c.judge(ctx, out, err)
}

func (c Case) command() sandbox.Command {
	command := Command(c.c)
	command.Remove = slices.Concat(command.Remove, c.without)
	return command
}

func (c Case) judge(ctx context.Context, out sandbox.Outcome, err error) (Execution, error) {
	// A case that we cut short has neither passed nor failed.
	if err := errors.Join(err, ctx.Err()); err != nil {
		return Execution{}, err
	}
	e := Judge(c.c, out)
	if e.Status == results.Failed {
		e.MissingTool = c.on.missingTool(c.c.Dir, out)
	}
	if e.MissingTool != "" {
		e.Status, e.isProjectFile = results.NotRun, c.on.files.Has(path.Join(c.c.Dir, e.MissingTool))
	}
	return e, nil
}

// RunWithReruns executes the case, and reruns a failure alone. Mixed results are Flaky, except that a
// case which failed only beside other commands has passed: they may have wanted the same port.
func (c Case) RunWithReruns(ctx context.Context) (Execution, error) {
	first, err := c.onceMeasured(ctx)
	if err == nil && first.measured && first.Status == results.NotRun {
		first, err = c.once(ctx) // the missing tool may be one that only an instrument wants
	}
	if err != nil || first.Status != results.Failed {
		return first, err
	}
	leftover := c.on.box.Leftover(first.started)
	rerunsProveNothing := leftover != "" && !first.overlapped
	if rerunsProveNothing && !first.measured {
		first.Leftover = leftover
		return first, nil
	}
	passes, failures, err := c.rerun(ctx)
	if err != nil {
		return first, err
	}
	if first.measured && len(passes) == reruns {
		var passed bool
		first, passed, err = c.rerunMeasured(ctx, first)
		if err != nil || !passed { // it fails under coverage, and only there
			return passes[0], err
		}
	}
	if first.overlapped && len(passes) == reruns && leftover == "" {
		return passes[0], nil
	}
	if (first.overlapped || first.measured) && len(failures) > 0 {
		first = failures[0] // neither other commands nor instruments had a part in this one
	}
	if len(passes) > 0 || rerunsProveNothing {
		first.Leftover = leftover
	}
	if len(passes) > 0 && !rerunsProveNothing {
		first.Status = results.Flaky
	}
	return first, nil
}

// rerun runs the case again, alone and without coverage.
func (c Case) rerun(ctx context.Context) (passes, failures []Execution, err error) {
	for range reruns {
		again, err := c.once(sandbox.Alone(ctx))
		if err != nil {
			return nil, nil, err
		}
		switch again.Status {
		case results.Passed:
			passes = append(passes, again)
		case results.Failed:
			failures = append(failures, again)
		}
	}
	return passes, failures, nil
}

// LeftoverNote says why no rerun can clear a failure, given a file that the failing run may have left.
func LeftoverNote(file string) string {
	return "a rerun proves nothing, since it would find " + file + " in the shared temporary folder"
}

// Needs is the case's control: it reports whether the case stops passing once the files are taken away.
func (c Case) Needs(ctx context.Context, files []string) (bool, error) {
	return Control(ctx, c.Without(files), "")
}

// Command returns what the sandbox must run for a case.
func Command(c *cases.Case) sandbox.Command {
	return sandbox.Command{
		Script: c.Script(), Dir: c.Dir, Stdin: c.Stdin, Env: c.Env, Files: c.Files, Remove: c.Absent,
		Collect: slices.Collect(maps.Keys(c.Expect.Files)), Timeout: c.Deadline(),
	}
}

// Execution is the Outcome of a case.
type Execution struct {
	Status      results.Status // Passed, Failed, Flaky, or NotRun for want of MissingTool
	Got         *cases.Got     // of the failing run, if there was one
	Mismatches  []cases.Mismatch
	Expected    string
	Actual      string
	MissingTool string
	Leftover    string // a file that the failing run may have left for a rerun to find
	Duration    time.Duration

	started       time.Time
	overlapped    bool
	measured      bool // an instrument was on
	isProjectFile bool // MissingTool is a file in the folder where the case starts
}

// StatusOf returns the case's status.
func (e Execution) StatusOf(string) results.Status { return e.Status }

// Partial is false: a case has no parts.
func (Execution) Partial() bool { return false }

// Judge turns what a case's command did into an Execution.
func Judge(c *cases.Case, out sandbox.Outcome) Execution {
	got := &cases.Got{
		Exit: out.Exit, Stdout: out.Stdout, Stderr: out.Stderr,
		TimedOut: out.TimedOut, Overflow: out.Overflow, Files: out.Files,
	}
	e := Execution{Status: results.Passed, Mismatches: c.Judge(got), Duration: out.Duration}
	e.started, e.overlapped = out.Started, out.Overlapped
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
func (e Execution) Row(id string, source results.Source, c *cases.Case) results.Row {
	row := results.Row{
		ID: id, Source: source, Status: e.Status, Expected: e.Expected, Actual: e.Actual,
		Message: cases.Describe(e.Mismatches), Case: c, Got: e.Got, Mismatches: e.Mismatches,
	}
	switch e.Status {
	case results.NotRun:
		row.Message = e.MissingTool + " is not installed"
		if e.isProjectFile {
			row.Message += "; to run the project's own file, write ./" + e.MissingTool
		}
	case results.Flaky:
		row.Message = "failed, then passed: " + row.Message
	}
	if e.Leftover != "" {
		row.Message += " (" + LeftoverNote(e.Leftover) + ")"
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
