package suite

import (
	"context"
	"slices"

	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/testrunner"
)

const maxRestoredRuns = 3

// restoreLostTests runs the tests that the change removes, skips or cuts short, where their base versions
// could not run: their file or package no longer loads, or they are doctests, which come with the code.
// Each one is put among the head's tests. Otherwise renaming any function would hide a deleted test.
func (c *comparison) restoreLostTests(ctx context.Context) error {
	if !c.suite.Selects {
		return nil
	}
	lost := slices.Concat(c.editedDoctests(), c.base.Where(func(t *test) bool {
		if !t.Executed() || t.Doctest || t.StandIn || t.Parent != "" || c.cross.ByID[t.ID] != nil {
			return false
		}
		return c.brokenUnit(c.head, t) == nil && c.brokenUnit(c.cross, t) != nil && (c.isLost(t) || c.isCutShort(t))
	}))
	for range maxRestoredRuns {
		restored := testrunner.NewRestoration(c.base.Source, c.head.Source)
		lost = testrunner.Filter(lost, restored.Add)
		if len(lost) == 0 {
			break
		}
		r, err := c.run(ctx, restored.Files(), selection{Only: lost})
		if err != nil {
			return err
		}
		if err := c.explainRestored(ctx, r, lost); err != nil {
			return err
		}
		// One that uses what the change removed keeps the others of its package from building. They get another try.
		lost = testrunner.Filter(lost, func(t *test) bool {
			cause := c.brokenUnit(r, t)
			return cause != nil && restored.IsBystander(t, *cause)
		})
	}
	return nil
}

// editedDoctests returns the doctests that have lost an example. The base may not have run those that still pass.
func (c *comparison) editedDoctests() []*test {
	isPartial := c.base.Selected || len(c.base.Tests) == 0
	notOnBase := c.cross.Where(func(t *test) bool { return isPartial && c.base.ByID[t.ID] == nil })
	return testrunner.Filter(slices.Concat(c.base.Where((*test).Executed), notOnBase), func(t *test) bool {
		if !t.Doctest || !c.isChangedCode(t.Path) || c.brokenUnit(c.head, t) != nil || c.cross == c.base {
			return false
		}
		dropsAny, _ := testrunner.DoctestEdit(c.baseSource, c.head.Source, t)
		return c.isLost(t) || dropsAny && !c.head.ByID[t.ID].Failed()
	})
}

// explainRestored decides about the restored tests that show a fault.
func (c *comparison) explainRestored(ctx context.Context, r *run, restored []*test) error {
	wanted := among(testrunner.Distinct(restored, func(t *test) string { return t.Family }))
	failing := r.Where(func(t *test) bool { return wanted(t.Family) && t.Failed() && !t.CaughtMissingAPI() })
	unknown := testrunner.Filter(failing, func(t *test) bool { return t.Doctest && c.base.ByID[t.ID] == nil })
	if len(unknown) > 0 {
		more, err := c.run(ctx, c.baseSource.Snapshot, selection{Only: unknown})
		if err != nil {
			return err
		}
		for _, t := range more.Where(func(t *test) bool { return wanted(t.Family) && c.base.ByID[t.ID] == nil }) {
			c.base.Add(t)
		}
	}
	failing = testrunner.Filter(failing, func(t *test) bool {
		return c.base.ByID[t.ID].Executed() && c.showsAFault(r, t)
	})
	for _, t := range failing { // it is looked up in the base's files from here on
		t.Path, t.Line = c.base.ByID[t.ID].Path, c.base.ByID[t.ID].Line
	}
	return c.explain(ctx, r, failing)
}

// rehouse runs the inline tests of a deleted file in the file to which the change moves its code.
func (c *comparison) rehouse(ctx context.Context, tests []*test) error {
	restored, homes := testrunner.NewRestoration(c.base.Source, c.head.Source), make(map[*test]string)
	for _, t := range tests {
		if len(c.rewrites(t)) == 0 {
			homes[t] = restored.Rehouse(t, c.changed.code)
		}
	}
	tests = testrunner.Filter(tests, func(t *test) bool { return homes[t] != "" })
	if len(tests) == 0 {
		return nil
	}
	r, err := c.run(ctx, restored.Files(), selection{}) // they have other ids there
	if err != nil {
		return err
	}
	for _, t := range tests {
		failing := r.Where(func(now *test) bool {
			return now.Title == t.Title && now.Path == homes[t] && failsOnTheCode(r, now)
		})
		failing = testrunner.Filter(failing, (*test).Failed)
		if _, err := c.rerun(ctx, r, failing); err != nil {
			return err
		}
		if len(failing) > 0 && !failing[0].Flaky {
			c.record(rules.TestSilenced, withFailure(t, failing[0].Message, failing[0].Detail), c.fate(t))
		}
	}
	return nil
}

// withFailure returns a copy of a base test that has the words of its failure on the new code.
func withFailure(t *test, message, detail string) *test {
	reported, failed := *t.Test, *t
	reported.Message, reported.Detail, failed.Test = message, detail, &reported
	return &failed
}

// isCutShort reports whether the head's version of a test has lost much of its body.
func (c *comparison) isCutShort(t *test) bool {
	now := c.head.ByID[t.ID]
	before := tokenPairs(c.base.Body(t), t.Title)
	return now.Passed() && tokenPairs(c.head.Body(now), now.Title).size() < maxPart*before.size()
}
