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

// trial is one defect while its checks run.
type trial struct {
	lab     *Lab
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

func (l *Lab) newTrial(ctx context.Context, d *Defect) (*trial, error) {
	t := &trial{lab: l, defect: d, built: map[string]*sandbox.Pool{}, results: map[*Check]result{}}
	if d.known != nil {
		planted := l.Head.Files().With(d.known)
		t.unbuilt = setting{Pool: l.Sandbox.Pool(planted), Revision: planted}
		t.owned = append(t.owned, t.unbuilt.Pool)
		return t, nil
	}
	// One file written over a tree that is there already costs less than a tree of its own.
	pool, err := l.Head.Pool(ctx, "")
	t.unbuilt = setting{Pool: pool, Revision: l.Head.Files(), Files: map[string]string{d.Path: d.edit.Apply(d.source)}}
	return t, err
}

func (t *trial) close() {
	for _, pool := range t.owned {
		_ = pool.Close() // the sandbox removes what is left
	}
}

// settingFor returns where a check runs. Its pool is nil if the defect does not build.
func (t *trial) settingFor(ctx context.Context, c *Check) (setting, error) {
	in := t.unbuilt
	in.Timeout, in.MemoryLimit = c.patience(), c.memory()
	if c.build == "" {
		return in, nil
	}
	t.building.Lock()
	defer t.building.Unlock()
	pool, tried := t.built[c.build]
	if !tried {
		timeout := compileGrace
		if took, ok := t.lab.builds.Load(c.build); ok {
			timeout += slowdown * took.(time.Duration)
		}
		var err error
		if pool, _, err = in.Pool.Build(ctx, sandbox.Command{Script: c.build, Files: in.Files, Timeout: timeout, MemoryLimit: compileMemory}); err != nil {
			return in, err
		}
		if t.built[c.build] = pool; pool != nil {
			t.owned = append(t.owned, pool)
		}
	}
	in.Pool, in.Files = pool, nil
	return in, nil
}

func (t *trial) run(ctx context.Context, c *Check) error {
	t.mu.Lock()
	settled, caught := t.invalid != "" || t.runaways >= maxRunaways || t.caught && t.lab.FirstCatch, t.caught
	t.mu.Unlock()
	if settled {
		return nil
	}
	in, err := t.settingFor(ctx, c)
	got := result{Unbuilt: true, Message: "the build failed"}
	if err == nil && in.Pool != nil {
		got, err = t.lab.run(ctx, c, in)
	}
	if complaint := t.defect.Refusal(got.Output); complaint != "" {
		got = result{Unbuilt: true, Message: complaint}
	}
	// The catch that decides the status must repeat, or a flaky check would clear any defect.
	if err == nil && len(got.Failed) > 0 && !caught {
		again := check.Func[result](func(ctx context.Context, _ []string) (result, error) { return t.lab.run(ctx, c, in) })
		var repeated []string
		got, repeated, err = check.Repeat(ctx, again, got.Failed)
		// A suite that stops at its first failure may name another test each time.
		if len(repeated) > 0 {
			got.Failed = repeated
		}
	}
	// A check that we cut short has neither passed nor failed.
	if err = errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	t.record(c, got)
	return nil
}

func (t *trial) record(c *Check, got result) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.results[c] = got
	switch {
	case got.Unbuilt:
		t.invalid = got.Message
	case got.Runaway:
		t.runaways++
	default:
		t.caught = t.caught || len(got.Failed) > 0
		if t.lab.FirstCatch {
			t.lab.history.note(c, t.defect, len(got.Failed) > 0)
		}
	}
}

func (t *trial) conclude(checks []*Check) results.Trial {
	out := results.Trial{Defect: t.defect.Record(), Outcomes: map[string]results.DefectStatus{}, CutShort: len(t.results) < len(checks)}
	if t.invalid != "" {
		out.Status, out.Note = results.Invalid, t.invalid
		return out
	}
	out.Status = results.Survived
	for _, c := range checks {
		switch got, ran := t.results[c]; {
		case !ran:
		case got.Runaway:
			if out.Outcomes[c.ID] = results.TimedOut; !t.caught {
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
