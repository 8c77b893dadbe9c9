package suite

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/coverage"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/sandbox"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// Apart runs a new test file through a suite's command, without the suite's own tests.
// Each run has new processes and a pristine tree.
type Apart struct {
	e       *executor
	foreign []*test // ran though none of the file's tests was on
}

// ApartRequest asks for one such run.
type ApartRequest struct {
	Files   *snapshot.Snapshot // a revision, without the file
	File    *lang.TestFile
	Running []*lang.TestFunction // with none, the file is only loaded
	Timeout time.Duration
	Measure []*codediff.File
	Watch   []string // files that the run should leave as they are
}

// ApartRun is what one such run showed of the file.
type ApartRun struct {
	Source   *testrunner.Source
	Tests    []*testrunner.Test
	Unloaded []testrunner.Fault
	Whole    bool   // the runner got to its end
	Output   string // the end of what the command printed
	// Unusable says what, of the machine or the tree, makes the run say nothing about the code.
	Unusable  string
	Rewritten string // a watched file that the run wrote or removed
	TimedOut  bool
	Duration  time.Duration
	Coverage  coverage.Record

	all []*test // with those of other files
}

// NewApart prepares to run one file in a tree.
func NewApart(tree *sandbox.Tree, s *config.Suite, head *snapshot.Snapshot) *Apart {
	e := newExecutor(s, head, tree)
	e.used = true // no run is of the files that the tree was lent with
	return &Apart{e: e}
}

// StandIn returns a test file in whose place a new one can run, if the command does not find it. It may be "".
func (a *Apart) StandIn(files *snapshot.Snapshot, name string) string {
	return a.e.suite.StandIn(files, name)
}

// Load runs the command with none of the file's tests on. It must come before Run, which then leaves out
// whatever ran regardless.
func (a *Apart) Load(ctx context.Context, request ApartRequest) (*ApartRun, error) {
	request.Running, a.foreign = nil, nil
	loaded, err := a.Run(ctx, request)
	if err != nil || len(loaded.all) == 0 {
		return loaded, err
	}
	a.foreign = loaded.all
	return a.Run(ctx, request) // they may have run changed lines, and now they can be left out
}

// Run runs some of the file's tests.
func (a *Apart) Run(ctx context.Context, request ApartRequest) (*ApartRun, error) {
	e := a.e
	e.suite, e.limits.Timeout = e.suite.Unlearned(), request.Timeout
	files, sel := e.suite.Apart(request.Files, request.File, request.Running, a.foreign)
	r, err := e.measure(ctx, files, sel, request.Measure)
	if err != nil {
		return nil, err
	}
	out := &ApartRun{
		Source: r.Source, Output: r.Output, TimedOut: r.outcome.TimedOut, Duration: r.outcome.Duration,
		Whole: r.Incomplete == "" && r.Unreadable == "", Coverage: r.coverage,
		Rewritten: e.rewritten(files, request.Watch, r.outcome.Started),
	}
	isCrash := func(t *test) bool { return t.Failed() && !t.Assertion && !t.Inherited }
	if !out.Whole || e.suite.Traits.UnitIsPackage && slices.ContainsFunc(r.Tests, isCrash) {
		r.coverage.Doubt() // a process that is cut short may not write what it ran
	}
	out.all = r.Where(func(t *test) bool { return !t.StandIn && !r.StatusOnly })
	isOthers := func(file string) bool {
		return file != request.File.Path && request.Files.Has(file) && testrunner.IsNewTestName(file)
	}
	isForeign := among(idsOf(a.foreign))
	out.Tests = testrunner.Filter(out.all, func(t *test) bool {
		return !isForeign(t.ID) && !isOthers(t.Path) && testrunner.MayDeclare(request.File, t)
	})
	out.Unloaded = slices.DeleteFunc(slices.Clone(r.Unloaded), func(cause fault) bool { return isOthers(cause.Path) })
	if wrong := e.wrongTree(r); len(r.Strays) > 0 && len(wrong) > 0 {
		out.Unusable = wrong[0].Message
	} else if what := r.Missing(); what != "" && len(out.Tests) == 0 {
		out.Unusable = "something is not installed: " + what
	}
	return out, nil
}

// rewritten returns the first of some files that a command wrote or removed, or "".
func (e *executor) rewritten(files *snapshot.Snapshot, names []string, started time.Time) string {
	isIntact := func(name string) bool {
		want, err := files.Read(name, sandbox.MaxOutput)
		if err != nil {
			return true
		}
		file, err := e.tree.Open(name)
		if err != nil {
			return false
		}
		defer file.Close()
		info, err := file.Stat()
		got, _ := io.ReadAll(io.LimitReader(file, sandbox.MaxOutput+1)) // what is cut short differs
		return err == nil && !info.ModTime().After(started) && slices.Equal(got, want)
	}
	for _, name := range names {
		if !isIntact(name) {
			return name
		}
	}
	return ""
}
