package suite

import (
	"context"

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
	lost := testrunner.Filter(c.passedOnBase(), func(t *test) bool {
		if t.Parent != "" || c.cross.ByID[t.ID] != nil || c.brokenUnit(c.head, t) != nil {
			return false
		}
		if t.Doctest {
			return c.isLost(t)
		}
		return c.brokenUnit(c.cross, t) != nil && (c.isLost(t) || c.isCutShort(t))
	})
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
		wanted := among(testrunner.Distinct(lost, func(t *test) string { return t.Family }))
		failing := r.Where(func(t *test) bool {
			return wanted(t.Family) && t.Failed() && c.base.ByID[t.ID].Passed() && c.showsAFault(r, t)
		})
		for _, t := range failing { // it is looked up in the base's files from here on
			t.Path, t.Line = c.base.ByID[t.ID].Path, c.base.ByID[t.ID].Line
		}
		if err := c.explain(ctx, r, failing); err != nil {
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

// isCutShort reports whether the head's version of a test has lost much of its body.
func (c *comparison) isCutShort(t *test) bool {
	now := c.head.ByID[t.ID]
	before := tokenPairs(c.base.Body(t), t.Title)
	return now.Passed() && tokenPairs(c.head.Body(now), now.Title).size() < maxPart*before.size()
}
