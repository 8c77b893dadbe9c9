package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/plant"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/shell"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

// plantSample plants a few defects on the changed lines of a change that has
// passed so far, and reports those that no check notices.
func (s *Session) plantSample(ctx context.Context, r *results.Results) error {
	limits := s.Plan.Plant
	wanted := s.Plant && limits.MaxDefects > 0 && s.Plan.Rules.Level(rules.DefectSurvived) != rules.Off
	if !wanted || !s.Change.HasBase() || !s.isGreen(r) {
		return nil
	}
	defects, err := s.generateDefects(func(string) bool { return true })
	if err != nil {
		return err
	}
	// Code that only a verifier examines has no lasting check to put to the test.
	checks := s.newLab(defects).Checks
	defects = slices.DeleteFunc(defects, func(d *plant.Defect) bool {
		return !slices.ContainsFunc(checks, func(c *plant.Check) bool { return c.Concerns(d) })
	})
	defects = slices.DeleteFunc(plant.Sample(defects, limits.MaxDefects), func(d *plant.Defect) bool { return !s.Shard.Owns(d.ID) })
	if len(defects) == 0 {
		return nil
	}
	lab := s.newLab(defects)
	lab.FirstCatch = true
	budget, cancel := context.WithTimeout(ctx, limits.Budget)
	defer cancel()
	trials, err := s.tryAll(budget, lab, defects)
	if _, red := errors.AsType[*plant.NotGreen](err); err != nil && !red && budget.Err() == nil {
		return err
	}
	r.Untried = len(defects) - len(trials)
	s.recordTrials(r, trials)
	return nil
}

// isGreen reports whether the results so far would let the change through.
func (s *Session) isGreen(r *results.Results) bool {
	sofar := *r
	sofar.Cases, sofar.Findings = slices.Clone(r.Cases), slices.Clone(r.Findings)
	sofar.Artifacts, sofar.Suites = slices.Clone(r.Artifacts), slices.Clone(r.Suites)
	verdict.Weigh(&sofar, s.Plan.Rules)
	verdict.Settle(&sofar)
	return sofar.ExitCode() == 0
}

func (s *Session) recordTrials(r *results.Results, trials []results.Trial) {
	slices.SortStableFunc(trials, func(a, b results.Trial) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
	})
	shown := map[string]bool{}
	for _, t := range trials {
		r.Defects = append(r.Defects, t.Defect)
		place := fmt.Sprintf("%s:%d", t.Path, t.Line)
		if t.Status != results.Survived || shown[place] {
			continue
		}
		shown[place] = true
		f := results.NewFinding(rules.DefectSurvived, place, fmt.Sprintf("A defect planted on this line (%s) passed every case and test.", t.Change))
		f.Path, f.Line, f.Detail = t.Path, t.Line, t.Diff
		f.Fix = fmt.Sprintf("Add a case that fails with it, and check with `earnedpass plant --base %.12s %s`.", s.Change.Base, shell.Quote(t.Path))
		if s.Plan.Rules.Level(f.Kind) == rules.Block {
			f.Fix += " If it changes no behaviour: " + verdict.AcceptCommand(f.ID)
		}
		r.Findings = append(r.Findings, f)
	}
}
