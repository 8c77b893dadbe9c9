package plant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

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
	ran.tester.allowance = ran.newAllowance()
	budget, cancel := context.WithTimeout(ctx, limits.Budget)
	defer cancel()
	budget, stop := ran.tester.allowance.until(budget, func() time.Duration { return 0 })
	defer stop()

	s := &sampling{Ran: ran, execution: r.Execution, attempts: map[*Defect]*attempt{}}
	if policy.Rules.Level(rules.NotChecked) != rules.Off {
		s.gutted, s.gutting = ran.chooseGuttings(r.Execution, thorough)
	}
	if thorough && policy.Rules.Level(rules.DefectSurvived) != rules.Off {
		everywhere := func(string) bool { return true }
		defects, err := ran.generateDefects(everywhere)
		if err != nil {
			return err
		}
		s.defects, r.PlantNotes = defects, ran.unplantable(everywhere)
	}
	err := s.run(budget)
	sample := s.draw()
	tested := concluded(sample)
	r.Untried = len(sample) - len(tested)
	notGutted := ran.recordGuttings(r, s.gutted)
	ran.recordDefects(r, tested)
	isSpent := budget.Err() != nil || errors.Is(err, errAllowance)
	if isSpent && notGutted+r.Untried > 0 {
		r.PlantNotes = append(r.PlantNotes, ran.outOfTime(notGutted))
	}
	if _, red := errors.AsType[*NotGreen](err); red || isSpent {
		return nil // the checks did not pass again within the budget, which is no fault
	}
	return err
}

func (ran *Ran) outOfTime(notGutted int) string {
	note := "Planting stopped at `plant.budget`"
	if ran.tester.allowance != nil {
		note = "Planting stopped at its default limit, which follows the checks' cost. `plant.budget` replaces it"
	}
	if notGutted > 0 {
		note += fmt.Sprintf(". Changed functions that were not gutted: %d", notGutted)
	}
	return note + "."
}

// sampling is the gutted functions and the planted defects of one change.
type sampling struct {
	*Ran
	execution *results.Execution
	gutted    []*gutting
	gutting   []*attempt
	defects   []*Defect // all on the changed lines
	attempts  map[*Defect]*attempt
}

// run tries and settles until all is finished. Settling can change the sample, and so call for another round.
func (s *sampling) run(ctx context.Context) error {
	isOpen := func(a *attempt) bool { return !a.isFinished() }
	for slices.ContainsFunc(slices.Concat(s.gutting, s.draw()), isOpen) {
		err := errors.Join(ctx.Err(), s.tryWithReserve(ctx, "gutting", s.gutting, s.gutting))
		sample := s.draw()
		all := slices.Concat(s.gutting, sample)
		if err == nil {
			err = s.tryWithReserve(ctx, "defects", sample, all)
		}
		if err == nil {
			err = s.tester.settle(ctx, all)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// tryWithReserve stops early where the rest of the allowance is needed to settle what is in doubt.
func (s *sampling) tryWithReserve(ctx context.Context, stage string, due, all []*attempt) error {
	early, stop := s.tester.allowance.until(ctx, func() time.Duration { return s.tester.costOfSettling(all) })
	defer stop()
	if err := s.try(early, s.tester, stage, due); early.Err() == nil {
		return err
	}
	return ctx.Err()
}

// draw returns this shard's part of the sample, given what gutting has shown so far.
func (s *sampling) draw() (sample []*attempt) {
	unchecked := map[*results.ChangedFunction]bool{}
	for _, g := range s.gutted {
		status, _ := g.status()
		unchecked[g.record] = status == results.Survived && s.Plan.Rules.Level(rules.DefectSurvived) != rules.Block
	}
	defects := slices.DeleteFunc(slices.Clone(s.defects), func(d *Defect) bool {
		// Code that only a verifier tests has no lasting check to put to the test.
		hasCheck := slices.ContainsFunc(s.tester.Checks, func(c *Check) bool { return c.covers(d.Path) })
		// A finding already says that such a defect would survive.
		isPointless := s.execution.Missed(d.Path, d.Line) || unchecked[s.execution.FunctionAt(d.Path, d.Line)]
		return !hasCheck || s.Shard == nil && isPointless // shards must draw the same sample
	})
	for _, d := range Sample(defects, s.Plan.Plant.MaxDefects) {
		if s.attempts[d] == nil {
			s.attempts[d] = s.tester.attemptOn(d)
		}
		if s.Shard.Owns(d.ID) {
			sample = append(sample, s.attempts[d])
		}
	}
	return sample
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
