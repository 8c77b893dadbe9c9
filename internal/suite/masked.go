package suite

import (
	"context"
	"slices"

	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// withoutDeletedData runs failing base tests without the data files that the change deletes.
// An unedited test that then no longer fails has lost the case that caught the fault.
func (c *comparison) withoutDeletedData(ctx context.Context, r *run, suspects []*suspect) error {
	deleted := c.deletedData()
	suspects = where(suspects, func(s *suspect) bool {
		isRowOfATable := len(s.now) == 0 && s.how == ""
		isUnedited := len(s.now) > 0 && slices.Equal(c.base.Body(s.old), c.head.Body(s.now[0]))
		return s.kind == "" && (isRowOfATable || isUnedited)
	})
	if len(deleted) == 0 || len(suspects) == 0 {
		return nil
	}
	without, err := c.runOnly(ctx, r.Taking(c.head.Snapshot, among(deleted)), r, oldTests(suspects))
	if err != nil || without.Unreadable != "" || len(without.Unloaded) > len(r.Unloaded) {
		return err
	}
	for _, s := range suspects {
		failsInAnyRow := slices.ContainsFunc(without.Families()[s.old.Family], (*test).Failed)
		if !without.counterpart(s.old, r).Failed() && !failsInAnyRow {
			s.kind = rules.TestSilenced
			s.how = "has lost the data that it failed on (the change deletes " + deleted[0] + ")"
		}
	}
	return nil
}

// deletedData returns the tests' data files that the change deletes, unless it adds as many of their kind.
func (c *comparison) deletedData() []string {
	var deleted []string
	balance := make(map[string]int)
	for _, name := range c.changed.tests {
		switch {
		case len(c.baseSource.Written(name))+len(c.head.Written(name)) > 0:
		case !c.head.Has(name):
			deleted = append(deleted, name)
			balance[lang.Ending(name)]--
		case !c.baseSource.Has(name):
			balance[lang.Ending(name)]++
		}
	}
	return where(deleted, func(name string) bool { return balance[lang.Ending(name)] < 0 })
}

// underNewHarness runs failing base tests once more, with only the harness swapped for the head's.
// It gives a kind to those that then pass, and to those that are then left out.
func (c *comparison) underNewHarness(ctx context.Context, _ *run, suspects []*suspect) (err error) {
	harness := c.actingAsHarness()
	if len(harness) == 0 {
		return nil
	}
	isHarness := among(harness)
	// A test in such a file is swapped with it, so its pass says something only if it is unedited.
	failing := where(suspects, func(s *suspect) bool {
		file := c.fileOnBase(s.old)
		staysAsItIs := !isHarness(file) || testrunner.HookLeavesTests(file) && c.head.Has(file) && c.isUnedited(s.old)
		return s.kind == "" && s.how == "" && staysAsItIs
	})
	// One pass may be chance, and a test may pass alone that fails among others. So the last run is a whole one.
	var r *run
	for _, whole := range []bool{false, false, true} {
		if len(failing) == 0 {
			return nil
		}
		sel := selection{Only: oldTests(failing)}
		if whole || slices.ContainsFunc(sel.Only, func(t *test) bool { return t.VaryingID }) {
			sel = selection{}
		}
		r, err = c.run(ctx, c.cross.Taking(c.head.Snapshot, isHarness), sel)
		if err != nil || r.Unreadable != "" {
			return err
		}
		failing = where(failing, func(s *suspect) bool {
			now := r.counterpart(s.old, c.cross)
			return now.Passed() || !now.Executed() && c.brokenUnit(r, s.old) == nil
		})
	}
	for _, s := range failing {
		t := s.old
		if r.counterpart(t, c.cross).Passed() {
			s.kind = rules.OutcomeMasked
		} else if !c.head.ByID[t.ID].Executed() && !slices.Contains(c.changed.tests, c.fileOnBase(t)) {
			s.kind = rules.TestSilenced
		}
	}
	return nil
}

// actingAsHarness returns the changed harness, and the changed test files that can steer other tests.
func (c *comparison) actingAsHarness() []string {
	harness := slices.Concat(c.changed.harness, c.changed.hooked)
	for _, name := range c.changed.tests {
		mayBeLoadedByHarness := len(c.changed.harness) > 0 && lang.IsSource(name)
		if !c.baseSource.Has(name) && (testrunner.SharesProcess(name) || mayBeLoadedByHarness) {
			harness = append(harness, name)
		}
	}
	return harness
}
