package plant

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/earnedpass/earnedpass/internal/check"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/sandbox"
)

// attempt is one defect while its checks run.
type attempt struct {
	tester  *Tester
	defect  *Defect
	unbuilt setting
	owned   []*sandbox.Pool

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
		a.owned = append(a.owned, a.unbuilt.Pool)
		return a
	}
	// Files written over a tree that is there already cost less than a tree of their own.
	a.unbuilt = setting{Pool: t.Head.Unbuilt(), Revision: t.Head.Files(), Files: d.overlay()}
	return a
}

func (a *attempt) close() {
	for _, pool := range a.owned {
		_ = pool.Close() // the sandbox removes what is left
	}
}

// settingFor returns where a check runs. Its pool is nil if the defect does not build.
func (a *attempt) settingFor(ctx context.Context, c *Check) (setting, error) {
	in := a.unbuilt
	in.Timeout, in.MemoryLimit = c.timeoutWithDefect(), c.memory()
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
		if pool != nil {
			a.owned = append(a.owned, pool)
		}
	}
	in.Pool, in.Files = pool, nil
	return in, nil
}

func (a *attempt) run(ctx context.Context, c *Check) error {
	a.mu.Lock()
	caught, ranAway := a.caught, a.runaways > 0
	hopeless := a.invalid != "" || a.runaways >= maxRunaways
	a.mu.Unlock()
	if hopeless || caught && a.tester.FirstCatch {
		return nil
	}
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
	only, reaches := a.tester.reach(c, a.defect)
	if !reaches {
		return result{}, nil
	}
	got, err := a.execute(ctx, c, only)
	// The catch that decides the status must repeat alone, or a flaky check, or two that want one port,
	// would clear any defect.
	decides := !caught && (len(got.Failed) > 0 || got.Runaway && got.Overlapped && !ranAway)
	if err == nil && decides && (!a.defect.guts || got.Overlapped) {
		got, err = a.confirm(ctx, c, only, got)
	}
	if err != nil || len(got.Failed) == 0 {
		return got, err
	}
	got.Failed, err = a.tester.credited(ctx, c, a.defect, got.Failed)
	// Tests that fail with no defect may only need the others to run before them.
	if err == nil && len(got.Failed) == 0 && c.isSuite() && !c.needsWhole.Swap(true) {
		return a.judge(ctx, c, caught, ranAway)
	}
	return got, err
}

// execute runs a check once on the edited code. only names some of a suite's tests, or is nil.
func (a *attempt) execute(ctx context.Context, c *Check, only []string) (result, error) {
	in, err := a.settingFor(ctx, c)
	if err != nil || in.Pool == nil {
		return result{Unbuilt: true, Message: "the build failed"}, err
	}
	in.Only = only
	got, err := a.tester.run(ctx, c, in)
	if complaint := a.defect.compileError(got.Output); complaint != "" && !c.isSuite() {
		got = result{Unbuilt: true, Message: complaint}
	}
	return got, err
}

// confirm runs a check again, alone, and returns what counts.
func (a *attempt) confirm(ctx context.Context, c *Check, only []string, first result) (result, error) {
	ctx = sandbox.Alone(ctx)
	again := check.Func[result](func(ctx context.Context, _ []string) (result, error) {
		return a.execute(ctx, c, only)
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
		if a.tester.FirstCatch {
			a.tester.history.note(c, a.defect, len(got.Failed) > 0)
		}
	}
}

func (a *attempt) conclude(checks []*Check) results.TestedDefect {
	out := results.TestedDefect{
		Defect:   a.defect.Record(),
		Outcomes: map[string]results.DefectStatus{},
		CutShort: len(a.results) < len(checks),
	}
	if a.invalid != "" {
		out.Status, out.Note = results.Invalid, a.invalid
		return out
	}
	out.Status = results.Survived
	for _, c := range checks {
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
