package suite

import (
	"context"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

const (
	// maxGuttedRuns bounds the runs that ask whether some edited tests can still fail.
	maxGuttedRuns = 10
	// maxUnmeasured is how many functions are gutted without first measuring which of them the tests reach.
	maxUnmeasured = 40
	maxTrapRuns   = 4
)

// judgeEdits decides about the suspects that still run and now pass, by an edit to them or to the harness.
func (c *comparison) judgeEdits(ctx context.Context, r *run, suspects []*suspect) error {
	suspects = where(suspects, func(s *suspect) bool {
		isRed := slices.ContainsFunc(s.now, func(t *test) bool { return t.Failed() && !t.Flaky })
		return s.kind != rules.TestSilenced && len(s.now) > 0 && !isRed && !s.old.Doctest
	})
	// One that fails on the old code tells the two apart. Under a new harness that may be an inverted outcome.
	doubtful := where(suspects, func(s *suspect) bool { return !c.pinsTheChange(s) || s.kind == rules.OutcomeMasked })
	canFail, cannotFail, err := c.tryToFail(ctx, r, doubtful)
	if err != nil {
		return err
	}
	byHarness := where(doubtful, func(s *suspect) bool { return s.kind == rules.OutcomeMasked })
	for _, s := range doubtful {
		switch {
		case cannotFail[s] && len(s.rescuers) > 0:
			s.kind, s.how = rules.OutcomeMasked, besideOthers
		case cannotFail[s] && s.kind == "":
			s.kind, s.how = rules.TestSilenced, "can no longer fail (it passes with the code gutted)"
		case cannotFail[s]:
		case canFail[s], c.pinsTheChange(s), !s.old.Assertion: // the harness gives it new data, or what new code needs
			s.kind = ""
		}
		passesOnOldCode := !slices.ContainsFunc(s.now, func(t *test) bool { return !c.onBase[t].Passed() })
		s.weakened = passesOnOldCode && c.base.counterpart(s.old, c.cross).Passed()
	}
	excused := where(doubtful, func(s *suspect) bool { return s.kind == "" && s.weakened })
	swallowing, err := c.swallowingCrashes(ctx, r, excused)
	for _, s := range swallowing {
		switch {
		case slices.Contains(byHarness, s):
			s.kind = rules.OutcomeMasked
		case len(s.rescuers) > 0:
			s.kind, s.how = rules.OutcomeMasked, besideOthers
		default:
			s.kind, s.how = rules.TestSilenced, "now passes even where the code crashes"
		}
	}
	return err
}

// pinsTheChange reports whether a head's version of a test fails on the base's code, and not for want of a new API.
func (c *comparison) pinsTheChange(s *suspect) bool {
	return slices.ContainsFunc(s.now, func(t *test) bool {
		onBase := c.onBase[t]
		return onBase.Failed() && !onBase.Inherited && !c.head.Raised(onBase).MissingAPI
	})
}

// tryToFail guts the changed functions. Where those are not what broke a test, it goes on to all that the test reaches.
// A suspect in neither set is undecided.
func (c *comparison) tryToFail(
	ctx context.Context, r *run, suspects []*suspect,
) (canFail, cannotFail map[*suspect]bool, err error) {
	if len(suspects) == 0 {
		return nil, nil, nil
	}
	g := c.newGutting()
	cannotFail = make(map[*suspect]bool)
	isHelper := c.addedForHarness()
	undecided := func(s *suspect) bool { return !g.noticed[s] && !cannotFail[s] }
	for _, onlyChanged := range []bool{true, false} {
		left := where(suspects, undecided)
		if onlyChanged { // the change did not break one that failed before
			left = where(left, func(s *suspect) bool { return c.base.counterpart(s.old, c.cross).Passed() })
		}
		if len(left) == 0 {
			continue
		}
		functions := c.codeEdits().changed
		if !onlyChanged {
			functions, err = c.functionsReached(ctx, r, left)
			if err != nil {
				return nil, nil, err
			}
		}
		// A test would notice the gutting of a new helper that excuses it, which says nothing about the product.
		functions = where(functions, func(f function) bool { return !isHelper[f.code.Path] })
		gutted, err := g.gut(ctx, functions, left)
		if err != nil || g.runsLeft < 0 {
			return g.noticed, cannotFail, err
		}
		blind := where(left, undecided)
		// A test may be about something other than functions, such as a constant. Its base version shows that.
		if !onlyChanged || !c.codeEdits().onlyFunctions || len(gutted) < len(functions) || len(gutted) == 0 {
			blind, err = c.whoseOldVersionsReach(ctx, r, gutted, blind)
			if err != nil {
				return nil, nil, err
			}
		}
		for _, s := range blind {
			cannotFail[s] = true
		}
	}
	return g.noticed, cannotFail, nil
}

// newTests returns the head's versions of some suspects, and the tests without which those do not pass.
func newTests(suspects []*suspect) []*test {
	var tests []*test
	isListed := make(map[*test]bool)
	for _, s := range suspects {
		for _, t := range slices.Concat(s.rescuers, s.now) {
			if !isListed[t] {
				tests, isListed[t] = append(tests, t), true
			}
		}
	}
	return tests
}

// functionsReached returns the head's functions that either version of some tests may run.
func (c *comparison) functionsReached(ctx context.Context, r *run, suspects []*suspect) ([]function, error) {
	code := c.allProductCode()
	all := functionsIn(c.head.Source, code...)
	if len(all) <= maxUnmeasured {
		return all, nil
	}
	now, err := c.measure(ctx, c.head.Snapshot, selection{Only: newTests(suspects)}, targetsIn(code))
	if err != nil || len(now.coverage) == 0 {
		return all, err
	}
	old, err := c.measure(ctx, r.Snapshot, selection{Only: oldTests(suspects)}, targetsIn(code))
	if err != nil {
		return nil, err
	}
	return where(all, func(f function) bool {
		file := now.coverage[f.code.Path]
		return f.ranIn(now.coverage) || f.ranIn(old.coverage) || file != nil && !file.Complete
	}), nil
}

// gutting finds the suspects whose new versions fail with some functions gutted.
type gutting struct {
	*comparison
	noticed  map[*suspect]bool
	runsLeft int // below 0 once a run was wanted and refused
}

func (c *comparison) newGutting() *gutting {
	return &gutting{comparison: c, noticed: make(map[*suspect]bool), runsLeft: maxGuttedRuns}
}

// gut returns the functions with which the tests could be tried. Others are needed to build or load them.
func (g *gutting) gut(ctx context.Context, functions []function, suspects []*suspect) ([]function, error) {
	for nth, more := 0, len(functions) > 0; more; nth++ {
		var files *snapshot.Snapshot
		files, more = withEdits(g.head.Source, functions, function.guts, nth)
		unanswered, err := g.try(ctx, files, suspects)
		switch {
		case err != nil, g.runsLeft < 0:
			return nil, err
		case len(unanswered) > 0 && len(functions) == 1:
			return nil, nil
		case len(unanswered) > 0:
			first, err := g.gut(ctx, functions[:len(functions)/2], suspects)
			if err != nil {
				return nil, err
			}
			second, err := g.gut(ctx, functions[len(functions)/2:], suspects)
			return slices.Concat(first, second), err
		}
	}
	return functions, nil
}

// try runs the suspects that have not noticed anything yet, and returns those that got no result.
func (g *gutting) try(ctx context.Context, files *snapshot.Snapshot, suspects []*suspect) ([]*suspect, error) {
	waiting := where(suspects, func(s *suspect) bool { return !g.noticed[s] })
	for len(waiting) > 0 {
		g.runsLeft--
		if g.runsLeft < 0 {
			break
		}
		r, err := g.runBroken(ctx, files, g.head, newTests(waiting))
		if err != nil {
			return nil, err
		}
		before := len(waiting)
		waiting = where(waiting, func(s *suspect) bool {
			failed := slices.ContainsFunc(s.now, func(t *test) bool { return r.counterpart(t, g.head).Failed() })
			passed := !slices.ContainsFunc(s.now, func(t *test) bool { return !r.counterpart(t, g.head).Passed() })
			stoppedByUs := r.outcome.TimedOut || strings.Contains(r.Output, lang.TrapMark(1))
			g.noticed[s] = failed || !passed && stoppedByUs
			return !passed && !g.noticed[s]
		})
		if len(waiting) == before { // else a crash may have kept the rest from starting
			break
		}
	}
	return waiting, nil
}

// whoseOldVersionsReach returns the suspects whose base versions call one of the functions.
func (c *comparison) whoseOldVersionsReach(
	ctx context.Context, r *run, functions []function, suspects []*suspect,
) (reaching []*suspect, err error) {
	if len(functions) == 0 {
		return nil, nil
	}
	files, _ := withEdits(r.Source, functions, function.trap, 0)
	for i := 0; i < maxTrapRuns && len(suspects) > 0; i++ {
		batch := suspects
		if i > 0 { // a trap may end the process, and then only a test that runs alone can be blamed
			batch = suspects[:1]
		}
		trapped, err := c.runBroken(ctx, files, r, oldTests(batch))
		if err != nil {
			return nil, err
		}
		isSprung := strings.Contains(trapped.Output, lang.TrapMark(1))
		suspects = where(suspects, func(s *suspect) bool {
			if !slices.Contains(batch, s) {
				return true
			}
			t := trapped.counterpart(s.old, r)
			blamed := t.Failed() && strings.Contains(t.Message+t.Detail, lang.TrapMark(1))
			isAsBefore := t.Failed() && t.Message == s.old.Message
			if blamed || isSprung && len(batch) == 1 && !isAsBefore {
				reaching = append(reaching, s)
				return false
			}
			return isSprung && len(batch) > 1 && !isAsBefore
		})
	}
	return reaching, nil
}
