package plant

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/earnedpass/earnedpass/internal/check"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/sandbox"
)

// The bounds on a defect that runs away.
const (
	slowdown       = 5 // times what a check or a build took with no defect
	checkGrace     = 3 * time.Second
	compileGrace   = time.Minute // for builds and suites, whose baseline may have come from a cache
	caseMemory     = 2 << 30
	compileMemory  = 8 << 30
	maxRunaways    = 3  // checks that one defect may run into their limits
	maxNamedCaught = 20 // failing tests of one suite that are named
)

// Lab tries defects against checks. It is safe for concurrent use.
type Lab struct {
	Sandbox *sandbox.Sandbox
	Head    *check.Revision
	Checks  []*Check
	// FirstCatch stops at a defect's first catch, and tries the likeliest check first.
	FirstCatch bool

	history   history
	suiteTurn sync.Mutex
	builds    sync.Map // by command: how long it took with no defect
}

// NotGreen is a check that does not pass with no defect, so its failing would mean nothing.
type NotGreen struct {
	ID, Message string
}

func (e *NotGreen) Error() string {
	return fmt.Sprintf("%s does not pass before any defect is planted: %s", e.ID, e.Message)
}

// Baseline runs a check with no defect, and times it. Each check needs this before Try.
func (l *Lab) Baseline(ctx context.Context, c *Check) error {
	start := time.Now()
	pool, err := l.Head.Pool(ctx, c.build)
	if failed := check.FailedBuild(ctx, err); failed != nil {
		return &NotGreen{c.ID, failed.Error()}
	} else if err != nil {
		return err
	}
	l.builds.LoadOrStore(c.build, time.Since(start))
	start = time.Now()
	got, err := l.run(ctx, c, setting{Pool: pool, Revision: l.Head.Files(), Timeout: c.timeout, MemoryLimit: c.memory()})
	if err = errors.Join(err, ctx.Err()); err == nil && !got.passed() {
		return &NotGreen{c.ID, got.Message}
	}
	c.took = time.Since(start)
	return err
}

func (l *Lab) run(ctx context.Context, c *Check, in setting) (result, error) {
	// Two runs of suites may want the same port or database, and their clash would count as a catch.
	if c.isSuite() {
		l.suiteTurn.Lock()
		defer l.suiteTurn.Unlock()
	}
	return c.run(ctx, in)
}

func (c *Check) isSuite() bool { return c.Artifact == "" }

func (c *Check) memory() int64 {
	if c.isSuite() {
		return compileMemory
	}
	return caseMemory
}

func (c *Check) patience() time.Duration {
	if c.isSuite() {
		return min(c.timeout, slowdown*c.took+compileGrace)
	}
	return min(c.timeout, slowdown*c.took+checkGrace)
}

// Concerns reports whether a check must run against a defect. A known one may reach any check.
func (c *Check) Concerns(d *Defect) bool { return d.known != nil || c.covers(d.Path) }

// Try plants a defect and runs the checks that it concerns, width of them at a time.
func (l *Lab) Try(ctx context.Context, d *Defect, width int) (results.Trial, error) {
	t, err := l.newTrial(ctx, d)
	if err != nil {
		return results.Trial{}, err
	}
	defer t.close()
	checks := slices.DeleteFunc(slices.Clone(l.Checks), func(c *Check) bool { return !c.Concerns(d) })
	if l.FirstCatch {
		l.history.order(checks, d)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(width)
	for _, c := range checks {
		group.Go(func() error { return t.run(ctx, c) })
	}
	if err := group.Wait(); err != nil {
		return results.Trial{}, fmt.Errorf("trying the defect %s: %w", d.ID, err)
	}
	return t.conclude(checks), nil
}
