package plant

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/check"
	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/sandbox"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/suite"
)

// Check is a case or a suite that may catch defects.
type Check struct {
	ID       string
	Artifact string // "" for a suite

	build    string
	timeout  time.Duration
	covers   func(name string) bool
	run      func(context.Context, setting) (result, error)
	c        *cases.Case    // nil for a suite
	settings *config.Suite  // nil for a case
	suite    *suite.Passing // once a suite has passed
	edited   []string       // the suite's tests that the change adds or edits

	baselined bool
	started   time.Time     // its run with no defect
	took, cpu time.Duration // with no defect; only a suite's CPU time is known
}

// setting is where and within which bounds a check runs.
type setting struct {
	Pool        *sandbox.Pool
	Revision    *snapshot.Snapshot // what the pool was made from
	Files       map[string]string  // written over the tree first
	Only        []string           // of a suite's tests; nil is all
	Timeout     time.Duration
	MemoryLimit int64
	CPULimit    time.Duration
	FailFast    bool
}

func (in setting) overlay() suite.Overlay {
	return suite.Overlay{
		Files: in.Files, Only: in.Only, FailFast: in.FailFast,
		Timeout: in.Timeout, MemoryLimit: in.MemoryLimit, CPULimit: in.CPULimit,
	}
}

// result is what one run of a check came to. The zero value is a pass.
type result struct {
	Failed  []string // the case, or the suite's tests
	Message string   // what went wrong, on one line
	Output  string   // of a failure, where a compiler may have had its say
	Runaway bool     // it went past its time, memory or output
	Unbuilt bool     // nothing was tested

	InDoubt  bool          // it passed in runs that took a shortcut, and a plain one may yet fail
	Settling time.Duration // about what that run will cost

	Overlapped bool // another command may have run at the same time
}

func (r result) passed() bool { return len(r.Failed) == 0 && !r.Runaway && !r.Unbuilt }

// StatusOf tells a check.Outcome's callers whether the case or test failed.
func (r result) StatusOf(id string) results.Status {
	if slices.Contains(r.Failed, id) {
		return results.Failed
	}
	return results.Passed
}

// Partial is false: a repeat runs the same tests again.
func (result) Partial() bool { return false }

// runaway returns the result of a command that was stopped at a limit, or nil.
func runaway(out sandbox.Outcome) *result {
	switch {
	case out.TimedOut:
		return &result{Runaway: true, Message: "it ran out of time"}
	case out.OutOfMemory:
		return &result{Runaway: true, Message: "it ran out of memory"}
	case out.Overflow:
		return &result{Runaway: true, Message: "its output went past 16 MiB"}
	}
	return nil
}

// CaseCheck returns the check that executes one of an artifact's cases.
func CaseCheck(a *config.Artifact, id string, c *cases.Case) *Check {
	covers := func(name string) bool { return a.Paths.Match(name) || a.Watch.Match(name) }
	one := &Check{ID: id, Artifact: a.Name, build: a.Build, timeout: c.Deadline(), covers: covers, c: c}
	one.run = one.runCase
	return one
}

// SuiteCheck returns the check that runs a suite.
func SuiteCheck(s *config.Suite) *Check {
	timeout := cmp.Or(s.Timeout, config.DefaultSuiteTimeout)
	one := &Check{ID: s.Name, timeout: timeout, covers: s.Paths.Match, settings: s}
	one.run = one.runSuite
	return one
}

// adopt takes a run that has passed for the suite's baseline. It does nothing with nil.
func (c *Check) adopt(passing *suite.Passing) {
	if passing != nil {
		c.suite, c.baselined, c.started, c.took, c.cpu = passing, true, time.Now(), passing.Took, passing.CPU
	}
}

func (c *Check) runCase(ctx context.Context, in setting) (result, error) {
	command := check.Command(c.c)
	command.Timeout, command.MemoryLimit, command.Files = in.Timeout, in.MemoryLimit, map[string]string{}
	maps.Copy(command.Files, in.Files)
	maps.Copy(command.Files, c.c.Files)
	out, err := in.Pool.Run(ctx, command)
	if err != nil {
		return result{}, err
	}
	if stopped := runaway(out); stopped != nil {
		stopped.Overlapped = out.Overlapped
		return *stopped, nil
	}
	e := check.Judge(c.c, out)
	if len(e.Mismatches) == 0 {
		return result{}, nil
	}
	return result{
		Failed: []string{c.ID}, Message: cases.Describe(e.Mismatches), Output: e.Got.Stderr + "\n" + e.Got.Stdout,
		Overlapped: out.Overlapped,
	}, nil
}

func (c *Check) runSuite(ctx context.Context, in setting) (result, error) {
	outcome, err := c.suite.Run(ctx, in.Pool, in.Revision, in.overlay())
	if err != nil {
		return result{}, err
	}
	return resultOf(outcome), nil
}

func resultOf(o suite.Outcome) result {
	switch {
	case o.Green:
		return result{}
	case o.TimedOut:
		return result{Runaway: true, Message: "it ran out of time or memory"}
	case o.Broken || len(o.Failed) == 0:
		return result{Unbuilt: true, Message: o.Why, Output: o.Output}
	}
	return result{Failed: o.Failed, Message: o.Why, Output: o.Output}
}
