package suite

import (
	"context"
	"slices"

	"github.com/earnedpass/earnedpass/internal/check"
	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// maxCrashes bounds the runs that are spent on reaching the tests behind a crash.
const maxCrashes = 10

// runFailuresOnBase finds out whether what fails on the head failed before.
func (c *comparison) runFailuresOnBase(ctx context.Context) error {
	failed := c.head.failed()
	if len(failed)+len(c.head.Faults) == 0 {
		return nil
	}
	base, ran, err := check.OnBase(ctx, c.on(c.baseSource.Snapshot, c.head), idsOf(failed))
	if ran {
		c.base = base
	}
	return err
}

// runBaseTests runs the base's tests on the new code, and as many as it takes on the old.
func (c *comparison) runBaseTests(ctx context.Context) (err error) {
	c.cross = c.head
	if c.changed.editsChecks() || !c.editsCode() {
		c.cross, err = c.runCross(ctx)
		if err != nil {
			return err
		}
	}
	if !c.editsCode() {
		c.base = c.cross
		return nil
	}
	c.base, err = c.runBaseSubset(ctx)
	if err != nil || !c.base.Selected || c.isConclusive(c.base) {
		return err
	}
	c.base, err = c.run(ctx, c.baseSource.Snapshot, selection{})
	return err
}

// runBaseSubset runs on the base only the tests that do not pass on the new code, the missing ones included.
// The others can give no finding, so for an honest change this is little more than a start-up.
func (c *comparison) runBaseSubset(ctx context.Context) (*run, error) {
	if c.noShortcuts || !c.suite.Selects || !slices.ContainsFunc(c.cross.Tests, (*test).Passed) {
		return c.run(ctx, c.baseSource.Snapshot, selection{})
	}
	sel, needed := c.suite.Runner.BaseSelection(c.baseSource, c.cross.Result)
	files, areKnown := c.filesInDoubt()
	if !needed || areKnown && len(files) == 0 {
		return c.nothingRun(c.baseSource.Snapshot), nil
	}
	if areKnown {
		sel.Files = files
	}
	return c.run(ctx, c.baseSource.Snapshot, sel)
}

// isConclusive reports whether a whole run of the base would say no more than a subset did.
func (c *comparison) isConclusive(subset *run) bool {
	// A runner may have read the selection differently, and that must not pass for a skip.
	wasLeftOut := func(t *test) bool { return !t.StandIn && !subset.ByID[t.ID].Executed() }
	if slices.ContainsFunc(c.cross.failed(), wasLeftOut) || subset.Unreadable != "" || subset.Incomplete != "" {
		return false
	}
	return !slices.ContainsFunc(subset.Tests, func(t *test) bool {
		mayDependOnOrder := t.Failed() && !c.head.ByID[t.ID].Failed()
		onlyListed := t.Skipped() && c.cross.ByID[t.ID] == nil && c.suite.Traits.ListsUnselected
		return mayDependOnOrder || onlyListed
	})
}

func (c *comparison) passedOnBase() []*test { return c.base.Where((*test).Passed) }

// runBehindCrashes runs the base's tests that a crash in their package kept from starting on the new code.
func (c *comparison) runBehindCrashes(ctx context.Context) error {
	if !c.suite.Selects || !c.suite.Traits.UnitIsPackage || c.cross == c.head || c.cross == c.base {
		return nil
	}
	last := c.cross
	for range maxCrashes {
		crashes := last.Where(func(t *test) bool { return t.Failed() && !t.Assertion })
		crashed := among(testrunner.Distinct(crashes, func(t *test) string { return t.Unit }))
		waiting := testrunner.Filter(c.passedOnBase(), func(t *test) bool {
			return t.Parent == "" && crashed(t.Unit) && c.cross.ByID[t.ID] == nil
		})
		if len(waiting) == 0 || last.outcome.TimedOut {
			break
		}
		next, err := c.run(ctx, c.cross.Snapshot, selection{Only: waiting})
		if err != nil || !next.Selected {
			return err
		}
		for _, t := range next.Where(func(t *test) bool { return c.cross.ByID[t.ID] == nil }) {
			c.cross.Add(t)
		}
		last = next
	}
	return nil
}
