package suite

import (
	"context"
	"slices"

	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// findRescuers finds the unedited tests that still fail on the head when they run alone. They pass only beside
// a test that the change adds or edits, which may have replaced the code for them.
func (c *comparison) findRescuers(ctx context.Context, _ *run, suspects []*suspect) error {
	suspects = where(suspects, func(s *suspect) bool {
		isAsBefore := len(s.now) == 1 && s.now[0].Passed() && c.isUnedited(s.old)
		return s.kind == "" && isAsBefore && !c.pinsTheChange(s)
	})
	if len(suspects) == 0 || !c.suite.Selects {
		return nil
	}
	others := c.testsOfTheChange()
	if len(others) == 0 {
		return nil
	}
	alone, err := c.runOnly(ctx, c.head.Snapshot, c.head, newTests(suspects))
	if err != nil {
		return err
	}
	for _, s := range suspects {
		if alone.counterpart(s.now[0], c.head).Failed() {
			s.rescuers = others
		}
	}
	return nil
}

// testsOfTheChange returns the tests that the change adds or edits.
// Of a changed file with none, it returns one, so that a run of them loads that file.
func (c *comparison) testsOfTheChange() []*test {
	byFile := make(map[string][]*test)
	for _, t := range c.head.Where((*test).Executed) {
		file, _ := c.head.Declaration(t)
		byFile[file] = append(byFile[file], t)
	}
	var found []*test
	for _, file := range slices.Concat(c.changed.tests, c.changed.inline) {
		changed := testrunner.Filter(byFile[file], func(t *test) bool {
			old := c.cross.ByID[t.ID]
			return old == nil || !c.isUnedited(old)
		})
		if len(changed) == 0 && len(byFile[file]) > 0 {
			changed = byFile[file][:1]
		}
		found = append(found, changed...)
	}
	return found
}
