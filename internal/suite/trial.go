package suite

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/sandbox"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// Overlay is what Try changes about a run.
type Overlay struct {
	Files       map[string]string // written over the tree's
	Timeout     time.Duration     // 0: the suite's own
	MemoryLimit int64
}

// Trial is how one run of a suite ended.
type Trial struct {
	Failed   []string // the row ids of the tests that ran and failed
	Broken   bool     // something did not build or load
	TimedOut bool     // or ran out of memory
	Green    bool     // a fresh, whole report with an executed test, no failure and exit 0
	Why      string   // it is not green, in one line
	Duration time.Duration
}

// Try runs a suite once, with no reruns, in a pool that holds files.
func Try(ctx context.Context, pool *sandbox.Pool, files *snapshot.Snapshot, s *config.Suite, overlay Overlay) (trial Trial, err error) {
	err = pool.With(ctx, func(tree *sandbox.Tree) error {
		b := newBench(s, tree)
		b.limits.Files, b.limits.MemoryLimit = overlay.Files, overlay.MemoryLimit
		b.limits.Timeout, b.comparing = cmp.Or(overlay.Timeout, b.limits.Timeout), true
		r, err := b.run(ctx, files, selection{})
		if err != nil {
			return err
		}
		trial = Trial{Broken: len(r.unloaded) > 0, TimedOut: r.outcome.TimedOut || r.outcome.OutOfMemory, Duration: r.outcome.Duration}
		for _, t := range r.failed() {
			trial.Why = cmp.Or(trial.Why, t.id+": "+t.Message)
			if !t.StandIn && !t.Inherited && !trial.TimedOut {
				trial.Failed = append(trial.Failed, rowID(s, t.id))
			}
		}
		for _, f := range slices.Concat(b.missingTool(r), b.wrongTree(r), b.shortcomings(r, new(run))) {
			trial.Why = cmp.Or(trial.Why, f.Message)
		}
		trial.Green = trial.Why == ""
		return nil
	})
	return trial, err
}
