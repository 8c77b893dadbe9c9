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

// Overlay is what RunOnce changes about a run.
type Overlay struct {
	Files       map[string]string // written over the tree's
	Timeout     time.Duration     // 0: the suite's own
	MemoryLimit int64
}

// Outcome is how one run of a suite ended.
type Outcome struct {
	Failed   []string // the row ids of the tests that ran and failed
	Broken   bool     // something did not build or load
	TimedOut bool     // or ran out of memory
	Green    bool     // a fresh, whole report with an executed test, no failure and exit 0
	Why      string   // it is not green, in one line
	Duration time.Duration
}

// RunOnce runs a suite with no reruns, in a pool that holds files.
func RunOnce(
	ctx context.Context, pool *sandbox.Pool, files *snapshot.Snapshot, s *config.Suite, overlay Overlay,
) (outcome Outcome, err error) {
	err = pool.With(ctx, func(tree *sandbox.Tree) error {
		e := newExecutor(s, files, tree)
		e.limits.Files, e.limits.MemoryLimit = overlay.Files, overlay.MemoryLimit
		e.limits.Timeout, e.comparing = cmp.Or(overlay.Timeout, e.limits.Timeout), true
		r, err := e.run(ctx, files, selection{})
		if err == nil {
			outcome = e.outcomeOf(r)
		}
		return err
	})
	return outcome, err
}

func (e *executor) outcomeOf(r *run) Outcome {
	o := Outcome{
		Broken:   len(r.Unloaded) > 0,
		TimedOut: r.outcome.TimedOut || r.outcome.OutOfMemory,
		Duration: r.outcome.Duration,
	}
	for _, t := range r.failed() {
		o.Why = cmp.Or(o.Why, t.ID+": "+t.Message)
		if !t.StandIn && !t.Inherited && !o.TimedOut {
			o.Failed = append(o.Failed, e.rowID(t.ID))
		}
	}
	for _, f := range slices.Concat(e.notTheProjectsFault(r), e.wrongTree(r),
		e.shortcomings(r, e.nothingRun(r.Snapshot))) {
		o.Why = cmp.Or(o.Why, f.Message)
	}
	o.Green = o.Why == ""
	return o
}
