package suite

import (
	"context"
	"io"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/sandbox"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// Trial sets one run of a suite under our hooks beside a plain run of its command.
type Trial struct {
	Ours, Plain TrialRun
	StatusOnly  bool     // we saw no runner, so the command is one test
	Notes       []string // what our run left out of the command, or disarmed in it
}

// TrialRun is how one of the two runs ended.
type TrialRun struct {
	Passed  bool
	Tests   int
	Counted bool   // Tests is known
	Output  string // the end of it
}

// Try runs a suite twice, each time in a pristine private tree. No failure is run again.
func Try(ctx context.Context, box *sandbox.Sandbox, s *config.Suite, files *snapshot.Snapshot) (Trial, error) {
	var trial Trial
	pool := box.Pool(files)
	defer pool.Close()
	err := pool.With(ctx, func(tree *sandbox.Tree) error {
		e := newExecutor(s, files, tree)
		ours, err := e.run(ctx, files, selection{})
		if err != nil {
			return err
		}
		trial.StatusOnly, trial.Notes = ours.StatusOnly, ours.Notes
		trial.Ours = TrialRun{
			Passed: len(ours.failed())+len(e.shortcomings(ours, ours)) == 0,
			Tests:  ours.Counted(), Counted: !ours.StatusOnly, Output: ours.Output,
		}
		e.suite = e.suite.Plain()
		e.onStdout = func(stdout io.Reader) { trial.Plain.Tests, trial.Plain.Counted = ours.CountIn(stdout) }
		plain, err := e.run(ctx, files, selection{})
		if err != nil {
			return err
		}
		trial.Plain.Passed, trial.Plain.Output = plain.Exit == 0 && !plain.outcome.TimedOut, plain.Output
		return nil
	})
	return trial, err
}
