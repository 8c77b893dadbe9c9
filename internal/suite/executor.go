package suite

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/coverage"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/sandbox"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testrunner"
)

type (
	test      = testrunner.Test
	fault     = testrunner.Fault
	selection = testrunner.Selection
)

// run is one execution of a suite.
type run struct {
	*testrunner.Result
	outcome sandbox.Outcome
	aliases map[string]*test // by the ids that tests with varying ids had in another run
	// sharesDependencies is set on a run of the base that has the dependencies of a head which changes them.
	sharesDependencies bool
	coverage           coverage.Record // nil unless an instrument was on
}

func (r *run) failed() []*test { return r.Where((*test).Failed) }

// StatusOf and Partial make a run a check.Outcome.
func (r *run) StatusOf(id string) results.Status {
	switch t := cmp.Or(r.ByID[id], r.aliases[id]); {
	case t.Passed():
		return results.Passed
	case t.Failed():
		return results.Failed
	}
	return results.NotRun
}

func (r *run) Partial() bool { return r.Selected }

// executor runs one suite on several revisions. It uses one tree, so that build caches keyed by path stay warm.
type executor struct {
	suite  *testrunner.Suite
	tree   *sandbox.Tree
	limits sandbox.Command // what every run's command starts from
	// onStdout, unless it is nil, is shown all that each run printed there.
	onStdout func(io.Reader)

	targets   []*codediff.File // the change's code
	measuring []*codediff.File // what the run in progress measures
	own       coverage.Record  // from the suite's own coverage file
	ownNotes  []string         // why that file was of no use

	used        bool // the tree is no longer pristine
	comparing   bool // the head's own result is settled
	noShortcuts bool // the base's tests all run, on both revisions
	failFast    bool // a run may stop at its first failure
}

func newExecutor(s *config.Suite, head *snapshot.Snapshot, tree *sandbox.Tree) *executor {
	return &executor{
		suite: testrunner.For(s, head), tree: tree,
		limits: sandbox.Command{Dir: s.Dir, Timeout: cmp.Or(s.Timeout, config.DefaultSuiteTimeout)},
	}
}

// run runs a selection of the suite in new processes and a pristine tree. The first call must be
// for the files that the tree was lent with. An error is a fault of ours, and never the suite's.
func (e *executor) run(ctx context.Context, files *snapshot.Snapshot, sel selection) (*run, error) {
	if e.used {
		if err := e.tree.Switch(files); err != nil {
			return nil, fmt.Errorf("preparing the tree of the suite %s: %w", e.suite.Name, err)
		}
	}
	e.used = true
	workDir, err := os.MkdirTemp(e.tree.Scratch(), "run")
	if err != nil {
		return nil, fmt.Errorf("preparing a run of the suite %s: %w", e.suite.Name, err)
	}
	defer os.RemoveAll(workDir)
	request := testrunner.Request{
		Files: files, Selection: sel, Comparing: e.comparing, FailFast: e.failFast,
		TreeDir: e.tree.Dir(), WorkDir: workDir, CacheDir: filepath.Join(e.tree.Scratch(), "cache"),
	}
	r, err := e.execute(ctx, request)
	if err != nil {
		return nil, fmt.Errorf("running the suite %s: %w", e.suite.Name, err)
	}
	return r, nil
}

func (e *executor) execute(ctx context.Context, request testrunner.Request) (*run, error) {
	invocation := e.suite.Command(request)
	if err := sandbox.Fill(request.WorkDir, invocation.Files); err != nil {
		return nil, err
	}
	stdout, err := newSpool()
	if err != nil {
		return nil, err
	}
	defer stdout.Close()
	meter, err := coverage.Start(e.tree, request.Files, e.measuring)
	if err != nil {
		return nil, err
	}
	defer meter.Close()
	command := e.limits
	command.Script, command.Stdout = meter.Wrap(invocation.Script), stdout
	command.Remove = e.suite.OldReports(request.Files)
	own := coverage.OwnFile{Glob: e.suite.Coverage, Dir: e.suite.Dir, Tree: e.tree, Files: request.Files}
	command.Remove = append(command.Remove, own.Present()...)
	outcome, err := e.tree.Run(ctx, command)
	if err != nil {
		return nil, err
	}
	r := &run{outcome: outcome, coverage: meter.Read(), Result: e.suite.Read(testrunner.Output{
		Request: request, Tree: e.tree, Stdout: stdout.reader(), Text: outcome.Stderr + "\n" + stdout.ending(),
		Exit: outcome.Exit, TimedOut: outcome.TimedOut,
	})}
	if e.onStdout != nil {
		e.onStdout(stdout.reader())
	}
	if outcome.TimedOut {
		r.Incomplete = fmt.Sprintf("it ran past its time-out of %s", command.Timeout)
	}
	e.readOwnCoverage(own, r)
	return r, nil
}

// nothingRun returns a run that holds no test, for a revision on which none had to run.
func (e *executor) nothingRun(files *snapshot.Snapshot) *run {
	return &run{Result: e.suite.NewResult(files)}
}
