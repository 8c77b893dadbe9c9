package plant

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/earnedpass/earnedpass/internal/check"
	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/coverage"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/sandbox"
	"github.com/earnedpass/earnedpass/internal/suite"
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

// Tester tries defects against checks. It is safe for concurrent use.
type Tester struct {
	Sandbox *sandbox.Sandbox
	Head    *check.Revision
	Checks  []*Check
	// Coverage, unless it is nil, says which checks reach a defect. Baseline adds to it.
	Coverage *coverage.Log
	// FirstCatch stops at a defect's first catch, and tries the likeliest check first.
	FirstCatch bool
	// NoShortcuts has each defect meet every check that it concerns, whole and started anew.
	NoShortcuts bool

	allowance    *allowance // may be nil
	history      history
	suiteTurn    sync.Mutex
	clashed      atomic.Bool // a check failed only beside others, so each now runs alone
	commentEdits sync.Map    // by file
	builds       sync.Map    // by command: how long it took with no defect
}

// NotGreen is a check that does not pass with no defect, so its failing would mean nothing.
type NotGreen struct {
	ID, Message string
}

func (e *NotGreen) Error() string {
	return fmt.Sprintf("%s does not pass before any defect is planted: %s", e.ID, e.Message)
}

// Baseline runs a check with no defect, and times it. Each check needs this before Try.
func (t *Tester) Baseline(ctx context.Context, c *Check) error {
	if c.baselined {
		return nil
	}
	if c.isSuite() {
		return t.suiteBaseline(ctx, c)
	}
	start := time.Now()
	_, err := t.Head.Pool(ctx, c.build)
	if failed := check.FailedBuild(ctx, err); failed != nil {
		return &NotGreen{c.ID, failed.Error()}
	} else if err != nil {
		return err
	}
	t.builds.LoadOrStore(c.build, time.Since(start))
	c.started = time.Now()
	got, err := t.withoutDefect(ctx, c)
	if err == nil && !got.passed() && got.Overlapped && t.Sandbox.Leftover(c.started) == "" {
		t.clashed.Store(true) // or it fails again, and nothing more runs
		got, err = t.withoutDefect(ctx, c)
	}
	err = errors.Join(err, ctx.Err())
	if err == nil && !got.passed() {
		return &NotGreen{c.ID, got.Message}
	}
	c.took, c.baselined = time.Since(c.started), err == nil
	return err
}

func (t *Tester) suiteBaseline(ctx context.Context, c *Check) error {
	var targets []*codediff.File
	if t.Coverage != nil {
		targets = t.Coverage.Targets
	}
	// Alone, since a case may want the same port.
	passing, outcome, record, err := suite.Baseline(
		sandbox.Alone(ctx), t.Head.Unbuilt(), t.Head.Files(), c.settings, targets)
	if err := errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	if passing == nil {
		return &NotGreen{c.ID, outcome.Why}
	}
	if t.Coverage != nil {
		t.Coverage.Put(c.ID, record)
	}
	c.adopt(passing)
	return nil
}

func (t *Tester) withoutDefect(ctx context.Context, c *Check) (result, error) {
	pool, err := t.Head.Pool(ctx, c.build)
	if err != nil {
		return result{}, err
	}
	return t.run(ctx, c, setting{Pool: pool, Revision: t.Head.Files(), Timeout: c.timeout, MemoryLimit: c.memory()})
}

func (t *Tester) run(ctx context.Context, c *Check, in setting) (result, error) {
	if t.clashed.Load() {
		ctx = sandbox.Alone(ctx)
	}
	// Two runs of suites may want the same port or database, and their clash would count as a catch.
	if c.isSuite() {
		t.suiteTurn.Lock()
		defer t.suiteTurn.Unlock()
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

func (c *Check) timeoutWithDefect() time.Duration {
	if !c.baselined {
		return c.timeout
	}
	if c.isSuite() {
		return min(c.timeout, slowdown*c.took+compileGrace)
	}
	return min(c.timeout, slowdown*c.took+checkGrace)
}

// cpuLimit is for a run of a suite that compiles nothing.
func (c *Check) cpuLimit() time.Duration { return slowdown*c.cpu + checkGrace }

// costOf guesses the CPU time of some of a suite's tests, or with nil of all.
func (c *Check) costOf(only []string) time.Duration {
	if only == nil {
		return c.cpu
	}
	return min(c.cpu, c.cpu*time.Duration(len(only))/time.Duration(c.suite.Tests))
}

// compilesNothing reports whether the check is a suite that is known to have no build.
func (c *Check) compilesNothing() bool {
	interpreted := []lang.Language{lang.JavaScript, lang.PHP, lang.Python, lang.Ruby}
	return c.suite != nil && slices.Contains(interpreted, c.suite.OnlyLanguage())
}
