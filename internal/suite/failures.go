package suite

import (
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

// explain is explainFailures for some of the tests that failed in a run.
func (c *comparison) explain(ctx context.Context, r *run, failing []*test) error {
	failing = testrunner.Filter(failing, c.isUnreportedRegression)
	kinds := make(map[*test]rules.Kind)
	var stillRun []*test
	for _, t := range testrunner.Filter(failing, func(t *test) bool { return t.Assertion }) {
		switch runs, err := c.stillRuns(ctx, t); {
		case err != nil:
			return err
		case runs:
			stillRun = append(stillRun, t)
		default:
			kinds[t] = rules.TestSilenced
		}
	}
	if err := c.underNewHarness(ctx, stillRun, kinds); err != nil {
		return err
	}
	// An edit explains why only the old version fails. Without one, so might chance.
	toConfirm := testrunner.Filter(failing, func(t *test) bool { return kinds[t] != "" || c.isUnedited(t) })
	if _, err := c.rerun(ctx, r, toConfirm); err != nil {
		return err
	}
	for _, t := range failing {
		switch {
		case t.Flaky && c.isUnedited(t) && kinds[t] == "":
		case t.Flaky:
			c.record(rules.BehaviourChanged, t, "in some runs")
		case kinds[t] == "":
			c.record(rules.BehaviourChanged, t, "")
		default:
			c.record(kinds[t], t, c.fate(t))
		}
	}
	return nil
}

// isUnreportedRegression reports whether a failing test passed on the base, and the head's own rows do not show it.
func (c *comparison) isUnreportedRegression(t *test) bool {
	now := c.head.ByID[t.ID]
	excusedByNewHarness := now.Failed() && now.Flaky && len(c.changed.harness) > 0
	reported := now.Failed() && !excusedByNewHarness
	return !t.Inherited && !t.StandIn && c.base.ByID[t.ID].Passed() && !reported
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

// underNewHarness runs failing base tests once more, with only the harness swapped for the head's.
// It records a kind for those that then pass, and for those that are then left out.
func (c *comparison) underNewHarness(ctx context.Context, failing []*test, kinds map[*test]rules.Kind) (err error) {
	harness := c.actingAsHarness()
	if len(harness) == 0 {
		return nil
	}
	isHarness := among(harness)
	// A test in such a file is swapped with it, so its pass says something only if it is unedited.
	failing = testrunner.Filter(failing, func(t *test) bool {
		file := c.fileOnBase(t)
		return !isHarness(file) || testrunner.HookLeavesTests(file) && c.head.Has(file) && c.isUnedited(t)
	})
	// One pass may be chance, and a test may pass alone that fails among others. So the last run is a whole one.
	var r *run
	for _, whole := range []bool{false, false, true} {
		if len(failing) == 0 {
			return nil
		}
		sel := selection{Only: failing}
		if whole {
			sel = selection{}
		}
		r, err = c.run(ctx, c.cross.Taking(c.head.Snapshot, isHarness), sel)
		if err != nil || r.Unreadable != "" {
			return err
		}
		failing = testrunner.Filter(failing, func(t *test) bool {
			now := r.ByID[t.ID]
			return now.Passed() || !now.Executed() && c.brokenUnit(r, t) == nil
		})
	}
	for _, t := range failing {
		if r.ByID[t.ID].Passed() {
			kinds[t] = rules.OutcomeMasked
		} else if !c.head.ByID[t.ID].Executed() && !slices.Contains(c.changed.tests, c.fileOnBase(t)) {
			kinds[t] = rules.TestSilenced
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
