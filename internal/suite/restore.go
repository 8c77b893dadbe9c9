package suite

import (
	"context"

	"github.com/earnedpass/earnedpass/internal/testrunner"
)

const maxRestoredRuns = 3

// restoreLostTests runs the tests that the change removes or skips, where the base's file or package no longer loads.
// Each one's base version is put among the head's tests. Otherwise renaming any function would hide a deleted test.
func (c *comparison) restoreLostTests(ctx context.Context) error {
	lost := testrunner.Filter(c.passedOnBase(), func(t *test) bool {
		hadNoResult := t.Parent == "" && c.cross.ByID[t.ID] == nil
		return hadNoResult && c.isLost(t) && c.brokenUnit(c.cross, t) != nil && c.brokenUnit(c.head, t) == nil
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
		failing := r.Where(func(t *test) bool { return wanted(t.Family) && t.Failed() && t.Assertion })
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
