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

// attempt is one defect while its checks run.
type attempt struct {
	tester *Tester
	defect *Defect
	checks []*Check // those that it must meet
	// siblings gut the same function, this one among them. All must survive for any to matter.
	siblings []*attempt
	unbuilt  setting

	building sync.Mutex
	built    map[string]*sandbox.Pool // by command; nil where it failed

	mu       sync.Mutex
	results  map[*Check]result
	caught   bool
	runaways int
	invalid  string
}

func (t *Tester) newAttempt(d *Defect) *attempt {
	a := &attempt{tester: t, defect: d, built: map[string]*sandbox.Pool{}, results: map[*Check]result{}}
	if d.known != nil {
		planted := t.Head.Files().With(d.known)
		a.unbuilt = setting{Pool: t.Sandbox.Pool(planted), Revision: planted}
		return a
	}
	// Files written over a tree that is there already cost less than a tree of their own.
	a.unbuilt = setting{Pool: t.Head.Unbuilt(), Revision: t.Head.Files(), Files: d.overlay()}
	return a
}

// attemptOn returns an attempt that must meet the checks that the defect concerns.
func (t *Tester) attemptOn(d *Defect) *attempt {
	a := t.newAttempt(d)
	a.checks = slices.DeleteFunc(slices.Clone(t.Checks), func(c *Check) bool { return !t.concerns(c, d) })
	return a
}

// closeBuilds frees the trees of the defect's builds.
func (a *attempt) closeBuilds() {
	for _, pool := range a.built {
		if pool != nil {
			_ = pool.Close() // the sandbox removes what is left
		}
	}
	clear(a.built)
}

// settingFor returns where a check runs. Its pool is nil if the defect does not build.
func (a *attempt) settingFor(ctx context.Context, c *Check) (setting, error) {
	in := a.unbuilt
	in.Timeout, in.MemoryLimit = c.timeoutWithDefect(), c.memory()
	if c.compilesNothing() {
		in.CPULimit = c.cpuLimit()
	}
	if c.build == "" {
		return in, nil
	}
	a.building.Lock()
	defer a.building.Unlock()
	pool, tried := a.built[c.build]
	if !tried {
		timeout := check.BuildTimeout
		if took, ok := a.tester.builds.Load(c.build); ok {
			timeout = compileGrace + slowdown*took.(time.Duration)
		}
		var err error
		build := sandbox.Command{Script: c.build, Files: in.Files, Timeout: timeout, MemoryLimit: compileMemory}
		pool, _, err = in.Pool.Build(ctx, build)
		if err != nil {
			return in, err
		}
		a.built[c.build] = pool
	}
	in.Pool, in.Files = pool, nil
	return in, nil
}

// isOver reports whether no further check can matter.
func (a *attempt) isOver() bool {
	if slices.ContainsFunc(a.siblings, func(other *attempt) bool { return other != a && other.isStopped() }) {
		return true
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.invalid != "" || a.runaways >= maxRunaways || a.caught && a.tester.FirstCatch
}

// isStopped reports whether any check has not passed.
func (a *attempt) isStopped() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.caught || a.invalid != "" || a.runaways > 0
}

func (a *attempt) resultOf(c *Check) (result, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	got, ran := a.results[c]
	return got, ran
}

// needs reports whether a check has yet to run.
func (a *attempt) needs(c *Check) bool {
	_, ran := a.resultOf(c)
	return !ran && slices.Contains(a.checks, c) && !a.isOver()
}

func (a *attempt) isInDoubt(c *Check) bool {
	got, _ := a.resultOf(c)
	return got.InDoubt && !a.isOver()
}

// runCases runs the cases, width of them at a time.
func (a *attempt) runCases(ctx context.Context, width int) error {
	defer a.closeBuilds()
	cases := slices.DeleteFunc(slices.Clone(a.checks), (*Check).isSuite)
	if a.tester.FirstCatch {
		a.tester.orderCases(cases, a.defect)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(width)
	for _, c := range cases {
		group.Go(func() error { return a.run(ctx, c) })
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("trying the defect %s: %w", a.defect.ID, err)
	}
	return nil
}

// run runs a check plainly, if it has yet to run and may reach the defect.
func (a *attempt) run(ctx context.Context, c *Check) error {
	switch {
	case !a.needs(c):
		return nil
	case !a.tester.NoShortcuts && a.tester.reach(c, a.defect).never && (!c.isSuite() || a.tester.FirstCatch):
		a.record(c, result{})
		return nil
	}
	return a.runPlainly(ctx, c)
}

// runPlainly runs all of a check in new processes.
func (a *attempt) runPlainly(ctx context.Context, c *Check) error {
	a.mu.Lock()
	caught, ranAway := a.caught, a.runaways > 0
	a.mu.Unlock()
	got, err := a.judge(ctx, c, caught, ranAway)
	// A check that we cut short has neither passed nor failed.
	if err := errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	a.record(c, got)
	return nil
}

// judge runs a check, and returns what counts of its result.
func (a *attempt) judge(ctx context.Context, c *Check, caught, ranAway bool) (result, error) {
	got, err := a.execute(ctx, c, manner{})
	// The catch that decides the status must repeat alone, or a flaky check, or two that want one port,
	// would clear any defect.
	decides := !caught && (len(got.Failed) > 0 || got.Runaway && got.Overlapped && !ranAway)
	if err == nil && decides && (!a.defect.guts || got.Overlapped) {
		got, err = a.confirm(ctx, c, manner{}, got)
	}
	if err != nil || len(got.Failed) == 0 {
		return got, err
	}
	failed := got.Failed
	got.Failed, err = a.tester.credited(ctx, c, a.defect, failed, manner{only: failed})
	// Tests that fail with no defect may only need the others to run before them.
	if err == nil && len(got.Failed) == 0 && c.isSuite() {
		got.Failed, err = a.tester.credited(ctx, c, a.defect, failed, manner{})
	}
	return got, err
}

// manner is how a suite is run. The zero value is all of it, in new processes.
type manner struct {
	only     []string // of its tests; nil is all
	failFast bool
	warm     *warmSuite
}

// execute runs a check once on the edited code.
func (a *attempt) execute(ctx context.Context, c *Check, how manner) (result, error) {
	in, err := a.settingFor(ctx, c)
	if err != nil || in.Pool == nil {
		return result{Unbuilt: true, Message: "the build failed"}, err
	}
	in.Only, in.FailFast = how.only, how.failFast
	if how.warm != nil {
		return how.warm.run(ctx, a, c, in)
	}
	got, err := a.tester.run(ctx, c, in)
	if complaint := a.defect.compileError(got.Output); complaint != "" && !c.isSuite() {
		got = result{Unbuilt: true, Message: complaint}
	}
	return got, err
}

// confirm runs a check again, alone, and returns what counts.
func (a *attempt) confirm(ctx context.Context, c *Check, how manner, first result) (result, error) {
	ctx = sandbox.Alone(ctx)
	again := check.Func[result](func(ctx context.Context, _ []string) (result, error) {
		return a.execute(ctx, c, how)
	})
	got, repeated, err := check.Repeat(ctx, again, first.Failed)
	// A suite that stops at its first failure may name another test each time.
	if len(repeated) > 0 {
		got.Failed = repeated
	}
	if err == nil && got.passed() && first.Overlapped {
		a.tester.clashed.Store(true)
	}
	if err != nil || len(got.Failed) == 0 {
		return got, err
	}
	// What an earlier defect left in a shared /tmp may fail the check with no defect at all.
	if file := a.tester.Sandbox.Leftover(c.started); file != "" {
		healthy, err := a.tester.withoutDefect(ctx, c)
		if err != nil || !healthy.passed() {
			why := c.ID + " now fails with no defect, and " + file + " was left behind"
			return result{Unbuilt: true, Message: why}, err
		}
	}
	return got, nil
}

func (a *attempt) record(c *Check, got result) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.results[c] = got
	switch {
	case got.Unbuilt:
		a.invalid = got.Message
	case got.Runaway:
		a.runaways++
	default:
		a.caught = a.caught || len(got.Failed) > 0
		if len(got.Failed) > 0 || a.tester.FirstCatch && !c.isSuite() {
			a.tester.history.note(c, a.defect, got.Failed)
		}
	}
}

// isFinished reports whether every check that can matter has given its last word.
func (a *attempt) isFinished() bool {
	return !slices.ContainsFunc(a.checks, func(c *Check) bool { return a.needs(c) || a.isInDoubt(c) })
}

// conclude sums up what the checks have shown so far.
func (a *attempt) conclude() results.TestedDefect {
	out := results.TestedDefect{
		Defect:   a.defect.Record(),
		Outcomes: map[string]results.DefectStatus{},
		CutShort: len(a.results) < len(a.checks),
	}
	if a.invalid != "" {
		out.Status, out.Note = results.Invalid, a.invalid
		return out
	}
	out.Status = results.Survived
	for _, c := range a.checks {
		switch got, ran := a.results[c]; {
		case !ran:
		case got.Runaway:
			out.Outcomes[c.ID] = results.TimedOut
			if !a.caught {
				out.Status, out.Note = results.TimedOut, c.ID+": "+got.Message
			}
		case len(got.Failed) > 0:
			out.Outcomes[c.ID], out.Status = results.Caught, results.Caught
			out.CaughtBy = append(out.CaughtBy, got.Failed[:min(len(got.Failed), maxNamedCaught)]...)
		default:
			out.Outcomes[c.ID] = results.Survived
		}
	}
	return out
}
