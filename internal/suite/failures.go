package suite

import (
	"cmp"
	"context"
	"slices"

	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// explainFailures decides, for each base test that the new code fails, what the change did about it.
func (c *comparison) explainFailures(ctx context.Context) error {
	return c.explain(ctx, c.cross, c.cross.failed())
}

// explainFailedStep warns where a step that is no runner passes on the new code only in the change's version.
func (c *comparison) explainFailedStep(ctx context.Context) error {
	if !c.cross.OnlyStepFailed() || c.head.Exit != 0 {
		return nil
	}
	base, err := c.run(ctx, c.baseSource.Snapshot, selection{})
	if err != nil || base.Exit != 0 {
		return err
	}
	f := c.aboutSuite(rules.BehaviourChanged,
		"has a step that is no test runner, and the base's version of it fails on the new code.")
	f.Detail, f.Path = c.cross.Output, c.fileOnHead("")
	f.Fix = "Check that the new behaviour is meant. Where this blocks: " + acceptCommand(f)
	c.others = append(c.others, f)
	return nil
}

// suspect is a base test that fails on the new code, while the head shows no such failure.
type suspect struct {
	old *test
	now []*test // the head's versions of it, where they are known

	kind     rules.Kind // of the finding that blocks, or ""
	how      string
	weakened bool
}

func oldTests(suspects []*suspect) []*test {
	tests := make([]*test, len(suspects))
	for i, s := range suspects {
		tests[i] = s.old
	}
	return tests
}

func where[T any](all []T, match func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(one T) bool { return !match(one) })
}

// explain is explainFailures for some of the tests that failed in a run.
func (c *comparison) explain(ctx context.Context, r *run, failing []*test) error {
	var all []*suspect
	for _, t := range testrunner.Filter(failing, c.isUnreported) {
		all = append(all, &suspect{old: t})
	}
	telling := where(all, func(s *suspect) bool { return c.showsAFault(r, s.old) })
	for _, step := range []func(context.Context, *run, []*suspect) error{
		c.findSuccessors, c.excuseRemovedFeatures, c.withoutDeletedData, c.underNewHarness, c.judgeEdits,
	} {
		if err := step(ctx, r, telling); err != nil {
			return err
		}
	}
	// An edit explains why only the old version fails. Without one, so might chance.
	toConfirm := where(all, func(s *suspect) bool { return s.kind != "" || c.isUnedited(s.old) && c.wasGreen(s.old) })
	if _, err := c.rerun(ctx, r, oldTests(toConfirm)); err != nil {
		return err
	}
	for _, s := range all {
		c.conclude(s)
	}
	return nil
}

func (c *comparison) conclude(s *suspect) {
	t := s.old
	switch {
	case s.kind != "" && !t.Flaky:
		c.record(s.kind, t, cmp.Or(s.how, c.fate(t)))
	case !c.wasGreen(t), t.Flaky && c.isUnedited(t) && s.kind == "":
	case t.Flaky:
		c.record(rules.BehaviourChanged, t, "in some runs")
	case s.how == "" && len(s.now) == 0 && c.isLost(t) && !c.tableRuns(t, c.head):
		c.record(rules.BehaviourChanged, t, "(the test is gone: it "+c.fate(t)+")")
	default:
		c.record(rules.BehaviourChanged, t, s.how)
		if s.weakened {
			c.record(rules.TestWeakened, t, "")
		}
	}
}

// isUnreported reports whether a failing test ran on the base, and the head's own rows do not show its failure.
func (c *comparison) isUnreported(t *test) bool {
	now := c.head.counterpart(t, c.cross)
	excusedByNewHarness := now.Failed() && now.Flaky && len(c.changed.harness) > 0
	reported := now.Failed() && !excusedByNewHarness
	reported = reported || slices.ContainsFunc(c.regressions, func(r regression) bool { return r.test.ID == t.ID })
	return !t.Inherited && !t.StandIn && c.base.counterpart(t, c.cross).Executed() && !reported
}

// wasGreen reports whether a base test passed on the base, or may have with the base's own dependencies.
func (c *comparison) wasGreen(t *test) bool {
	return c.changed.dependencies || c.base.counterpart(t, c.cross).Passed()
}

// showsAFault reports whether a failure is the code's: a check failed, or the code crashed.
// A test that asks for what the change removed shows none.
func (c *comparison) showsAFault(r *run, t *test) bool {
	raised := r.Raised(t)
	switch {
	case t.Assertion, raised.IsCrashInCode():
		return true
	case r.StatusOnly:
		return !raised.MissingAPI
	}
	return !c.wasGreen(t) && c.base.counterpart(t, c.cross).Message == t.Message
}

// isUnedited reports whether the head executes a test whose body is as on the base.
func (c *comparison) isUnedited(t *test) bool {
	now := c.head.ByID[t.ID]
	return now.Executed() && slices.Equal(c.base.Body(t), c.head.Body(now))
}

// fate says what became of a base test on the head.
func (c *comparison) fate(t *test) string {
	if c.head.ByID[t.ID].Skipped() || slices.ContainsFunc(c.families[t.Family], (*test).Skipped) {
		return "is skipped or expected to fail"
	}
	return "no longer runs"
}

// withoutDeletedData runs failing base tests without the data files that the change deletes.
// An unedited test that then no longer fails has lost the case that caught the fault.
func (c *comparison) withoutDeletedData(ctx context.Context, r *run, suspects []*suspect) error {
	deleted := c.deletedData()
	suspects = where(suspects, func(s *suspect) bool {
		return s.kind == "" && len(s.now) > 0 && slices.Equal(c.base.Body(s.old), c.head.Body(s.now[0]))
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
			s.kind, s.how = rules.TestSilenced, "has lost the data that it failed on (the change deletes "+deleted[0]+")"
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

func (c *comparison) fileOnBase(t *test) string {
	file, _ := c.base.Declaration(t)
	return file
}
