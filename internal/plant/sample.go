package plant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/shell"
	"github.com/earnedpass/earnedpass/internal/verdict"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// OnChangedLines plants a few defects on the changed lines of a change that has
// passed so far, and reports those that no check notices.
func OnChangedLines(ctx context.Context, opened *workspace.Workspace, r *results.Results) error {
	w := project{opened}
	limits := w.Plan.Plant
	wanted := limits.MaxDefects > 0 && w.Plan.Rules.Level(rules.DefectSurvived) != rules.Off
	if !wanted || !w.Change.HasBase() || !verdict.WouldPass(r, verdict.Policy{Rules: w.Plan.Rules}) {
		return nil
	}
	defects, err := w.generateDefects(func(string) bool { return true })
	if err != nil {
		return err
	}
	// Code that only a verifier tests has no lasting check to put to the test.
	checks := w.newTester(defects).Checks
	defects = slices.DeleteFunc(defects, func(d *Defect) bool {
		return !slices.ContainsFunc(checks, func(c *Check) bool { return c.Concerns(d) })
	})
	defects = slices.DeleteFunc(Sample(defects, limits.MaxDefects), func(d *Defect) bool { return !w.Shard.Owns(d.ID) })
	if len(defects) == 0 {
		return nil
	}
	tester := w.newTester(defects)
	tester.FirstCatch = true
	budget, cancel := context.WithTimeout(ctx, limits.Budget)
	defer cancel()
	tested, err := w.tryAll(budget, tester, defects)
	if _, red := errors.AsType[*NotGreen](err); err != nil && !red && budget.Err() == nil {
		return err
	}
	r.Untried = len(defects) - len(tested)
	w.recordDefects(r, tested)
	return nil
}

func (w project) recordDefects(r *results.Results, tested []results.TestedDefect) {
	slices.SortStableFunc(tested, func(a, b results.TestedDefect) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
	})
	shown := map[string]bool{}
	for _, t := range tested {
		r.Defects = append(r.Defects, t.Defect)
		place := fmt.Sprintf("%s:%d", t.Path, t.Line)
		if t.Status != results.Survived || shown[place] {
			continue
		}
		shown[place] = true
		f := results.NewFinding(rules.DefectSurvived, place,
			fmt.Sprintf("A defect planted on this line (%s) passed every case and test.", t.Change))
		f.Path, f.Line, f.Detail = t.Path, t.Line, t.Diff
		f.Fix = fmt.Sprintf("Add a case that fails with it, and check with `earnedpass plant --base %.12s %s`.",
			w.Change.Base, shell.Quote(t.Path))
		if w.Plan.Rules.Level(f.Kind) == rules.Block {
			f.Fix += " If it changes no behaviour: " + verdict.AcceptCommand(f.ID)
		}
		r.Findings = append(r.Findings, f)
	}
}
