package workspace

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Each calls do for every index below n, Jobs at a time, and stops at the first error.
func (w *Workspace) Each(ctx context.Context, stage string, n int, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var started, finished atomic.Int64
	w.Progress.Update(stage, 0, n)
	for range min(n, w.Jobs) {
		group.Go(func() (err error) {
			defer RecoverInto(&err)
			for i := int(started.Add(1)) - 1; i < n; i = int(started.Add(1)) - 1 {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := do(ctx, i); err != nil {
					return err
				}
				w.Progress.Update(stage, int(finished.Add(1)), n)
			}
			return nil
		})
	}
	return group.Wait()
}

// RecoverInto turns a panic into an error, so that it is posted like any
// fault and no earlier PASS stays up.
func RecoverInto(err *error) {
	if value := recover(); value != nil {
		*err = fmt.Errorf("a fault in earnedpass; please report it: %v\n%s", value, debug.Stack())
	}
}
