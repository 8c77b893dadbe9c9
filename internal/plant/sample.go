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
)

// OnChangedLines tests the checks of a change that has passed so far, within the planting budget.
// It guts the changed functions that added or edited tests reach. With thorough, it guts each that ran,
// and then plants a sample of defects on the changed lines.
func (ran *Ran) OnChangedLines(ctx context.Context, r *results.Results, thorough bool) error {
	limits, policy := ran.Plan.Plant, verdict.Policy{Rules: ran.Plan.Rules}
	if limits.MaxDefects == 0 || r.Execution == nil || !verdict.WouldPass(r, policy) {
		return nil
	}
	budget, cancel := context.WithTimeout(ctx, limits.Budget)
	defer cancel()
	var err error
	if policy.Rules.Level(rules.NotChecked) != rules.Off {
		err = unlessOutOfTime(budget, ran.gutFunctions(budget, r, thorough))
	}
	if err == nil && thorough && policy.Rules.Level(rules.DefectSurvived) != rules.Off {
		err = unlessOutOfTime(budget, ran.plantSample(budget, r))
	}
	return err
}

// unlessOutOfTime drops an error that only means that the checks did not pass again within the budget.
func unlessOutOfTime(budget context.Context, err error) error {
	if _, red := errors.AsType[*NotGreen](err); red || budget.Err() != nil {
		return nil
	}
	return err
}

func (ran *Ran) plantSample(ctx context.Context, r *results.Results) error {
	everywhere := func(string) bool { return true }
	defects, err := ran.generateDefects(everywhere)
	if err != nil {
		return err
	}
	r.PlantNotes = ran.unplantable(everywhere)
	defects = slices.DeleteFunc(defects, func(d *Defect) bool {
		// Code that only a verifier tests has no lasting check to put to the test.
		hasCheck := slices.ContainsFunc(ran.tester.Checks, func(c *Check) bool { return c.covers(d.Path) })
		return !hasCheck || ran.Shard == nil && ran.isPointless(d, r.Execution) // shards must draw the same sample
	})
	defects = slices.DeleteFunc(Sample(defects, ran.Plan.Plant.MaxDefects), func(d *Defect) bool {
		return !ran.Shard.Owns(d.ID)
	})
	if len(defects) == 0 {
		return nil
	}
	tested, err := ran.tryAll(ctx, ran.tester, defects)
	r.Untried = len(defects) - len(tested)
	ran.recordDefects(r, tested)
	return err
}

// isPointless reports whether a finding already says that the defect would survive.
func (ran *Ran) isPointless(d *Defect, e *results.Execution) bool {
	f := e.FunctionAt(d.Path, d.Line)
	isUnchecked := f != nil && f.Gutted == results.Survived
	return e.Missed(d.Path, d.Line) || isUnchecked && ran.Plan.Rules.Level(rules.DefectSurvived) != rules.Block
}

// recordDefects gives a finding to each line that has a survivor. The verdict keeps one for each function.
func (w project) recordDefects(r *results.Results, tested []results.TestedDefect) {
	slices.SortStableFunc(tested, func(a, b results.TestedDefect) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
	})
	for _, t := range tested {
		r.Defects = append(r.Defects, t.Defect)
		if t.Status != results.Survived {
			continue
		}
		f := results.NewFinding(rules.DefectSurvived, fmt.Sprintf("%s:%d", t.Path, t.Line),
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
