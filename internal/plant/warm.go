package plant

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/plant/mutate"
	"github.com/earnedpass/earnedpass/internal/suite"
)

// maxPerWorker bounds the Go code that one build holds, since each defect is a copy of its function.
const maxPerWorker = 250

// warmSuite is a suite's worker, with the defects that it can run.
type warmSuite struct {
	worker   *suite.Worker
	defects  map[int]*Defect // by the number that switches to each
	isLost   bool            // it hangs with no defect
	cpuLimit time.Duration
}

// tryWarm runs a suite against those defects that a worker can run.
func (t *Tester) tryWarm(ctx context.Context, c *Check, due []*attempt, report func()) error {
	language := c.suite.WarmLanguage()
	due = slices.DeleteFunc(slices.Clone(due), func(a *attempt) bool {
		return language == lang.None || a.defect.known != nil || lang.Of(a.defect.Path) != language ||
			t.FirstCatch && t.reach(c, a.defect).never
	})
	for batch := range slices.Chunk(due, maxPerWorker) {
		err := c.suite.WithWorker(ctx, t.Head.Unbuilt(), t.Head.Files(), func(worker *suite.Worker) error {
			warm := &warmSuite{worker: worker, defects: map[int]*Defect{}, cpuLimit: c.cpuLimit()}
			for i, a := range batch {
				warm.defects[mutate.Unedited+1+i] = a.defect
			}
			err := warm.start(ctx, t, c)
			for i := 0; err == nil && i < len(batch); i++ {
				if warm.defects[mutate.Unedited+1+i] != nil && !warm.isLost {
					err = batch[i].runQuickly(ctx, c, warm)
					report()
				}
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// start starts the worker. It drops the defects that it cannot run, and so all of them if it does not start.
func (w *warmSuite) start(ctx context.Context, t *Tester, c *Check) error {
	for len(w.defects) > 0 {
		start := suite.Overlay{Timeout: c.timeoutWithDefect(), MemoryLimit: c.memory()}
		if c.suite.WarmLanguage() == lang.Go {
			start.Files = w.switched()
		}
		defects := slices.Collect(maps.Values(w.defects))
		if len(defects) == 0 {
			break
		}
		start.Only = union(defects, func(d *Defect) []string { return t.reach(c, d).all })
		started, output, err := w.worker.Start(ctx, start, union(defects, (*Defect).Paths))
		if err != nil {
			return err
		}
		if started {
			return w.timeTests(ctx, c, start)
		}
		for _, number := range mutate.RefusedByGo(output) {
			delete(w.defects, number)
		}
		if len(w.defects) == len(defects) {
			clear(w.defects)
		}
	}
	return nil
}

// timeTests bases the limit of a small Go suite on its tests alone, since its baseline is mostly the build.
func (w *warmSuite) timeTests(ctx context.Context, c *Check, in suite.Overlay) error {
	if c.suite.WarmLanguage() != lang.Go || c.cpu >= costlySuite {
		return nil
	}
	in.Files = nil
	outcome, ran, err := w.worker.Run(ctx, in, 0)
	if ran && outcome.Green {
		w.cpuLimit = slowdown*outcome.CPU + checkGrace
	}
	return err
}

// switched returns the Go files with all defects behind a switch, and drops the defects that cannot be.
func (w *warmSuite) switched() map[string]string {
	files, edits := map[string]string{}, map[string]map[int]mutate.Edit{}
	for number, d := range w.defects {
		if edits[d.Path] == nil {
			files[d.Path], edits[d.Path] = d.source, map[int]mutate.Edit{}
		}
		edits[d.Path][number] = d.edit
	}
	for name, own := range edits {
		text, held := mutate.GoSwitch(name, files[name], own)
		files[name] = text
		maps.DeleteFunc(w.defects, func(number int, d *Defect) bool {
			return d.Path == name && !slices.Contains(held, number)
		})
	}
	return files
}

// union returns the names that any defect has, or nil, which stands for all, if one has that.
func union(defects []*Defect, of func(*Defect) []string) []string {
	all := map[string]bool{}
	for _, d := range defects {
		names := of(d)
		if names == nil {
			return nil
		}
		for _, name := range names {
			all[name] = true
		}
	}
	return slices.Sorted(maps.Keys(all))
}

// run runs tests on a defect, or on a control. What the worker cannot run comes back as if it did not build.
func (w *warmSuite) run(ctx context.Context, a *attempt, c *Check, in setting) (result, error) {
	number := mutate.Unedited
	for n, d := range w.defects {
		if d == a.defect {
			number = n
		}
	}
	overlay := in.overlay()
	overlay.CPULimit = w.cpuLimit
	if a.tester.allowance != nil { // a defect that loops must not use it up before the others have had their turn
		overlay.CPULimit = min(w.cpuLimit, slowdown*c.costOf(in.Only)+checkGrace)
	}
	outcome, ran, err := w.worker.Run(ctx, overlay, number)
	if err != nil || !ran {
		return result{Unbuilt: true}, err
	}
	return resultOf(outcome), nil
}

// passesUnedited reports whether tests that ran past a limit in the worker pass there with no defect.
func (w *warmSuite) passesUnedited(ctx context.Context, a *attempt, c *Check, how manner) (bool, error) {
	got, err := a.tester.commentEditOf(a.defect).attempt.execute(ctx, c, how)
	w.isLost = got.Runaway
	return got.passed(), err
}
