package suite

import (
	"context"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// findSuccessors finds the head's versions of each suspect, under any name. One that has none is silenced.
func (c *comparison) findSuccessors(ctx context.Context, _ *run, suspects []*suspect) error {
	alike := make(map[*suspect][]*test)
	var all []*test
	for _, s := range suspects {
		s.now, alike[s] = c.namesakes(s.old), c.rewrites(s.old)
		all = slices.Concat(all, s.now, alike[s])
	}
	if err := c.runOnBaseCode(ctx, all); err != nil {
		return err
	}
	for _, s := range suspects {
		for _, now := range alike[s] {
			// A look-alike that passes on the base as well checks something else.
			isCorrection := !c.base.counterpart(s.old, c.cross).Passed() && c.keepsACall(s.old, now)
			if !c.onBase[now].Passed() || isCorrection || keepsTitle(s.old, now) {
				s.now = append(s.now, now)
			}
		}
		switch {
		case len(s.now) == 0 && (c.head.ByID[s.old.ID].Skipped() || !c.tableRuns(s.old, c.head)):
			s.kind = rules.TestSilenced
		case s.old.Doctest:
			if _, onlyDrops := testrunner.DoctestEdit(c.baseSource, c.head.Source, s.old); onlyDrops {
				s.kind, s.how = rules.TestSilenced, "has lost the example that it fails on"
			}
		case c.isRemovedRow(s.old) && !c.wasGreen(s.old):
			s.kind = rules.TestSilenced
		}
	}
	return nil
}

// isRemovedRow reports whether a test is a case of a table which still runs, and no new case takes its place.
func (c *comparison) isRemovedRow(t *test) bool {
	if c.head.ByID[t.ID] != nil || t.VaryingID || t.Repeated {
		return false
	}
	isSibling := func(now *test) bool { return now.Family == t.Family }
	if t.Family == t.ID { // its table is known only by its place
		isSibling = func(now *test) bool { return now.Unit == t.Unit || now.Path == "" }
		return c.tableRuns(t, c.head) && !slices.ContainsFunc(c.added, isSibling)
	}
	return len(c.families[t.Family]) > 0 && !slices.ContainsFunc(c.added, isSibling)
}

// namesakes returns the tests that the head executes under a base test's name, wherever they are.
func (c *comparison) namesakes(t *test) []*test {
	now, family := c.head.counterpart(t, c.cross), c.families[t.Family]
	switch {
	case t.Repeated && !c.keepsNamesakes(t):
		return nil
	case t.Repeated:
		family = c.head.Where(func(other *test) bool { return other.Name == t.Name })
	case now != nil && !now.Executed():
		return nil
	case now != nil:
		now.VaryingID = t.VaryingID
		if t.VaryingID || len(family) == 0 {
			family = []*test{now}
		}
	case len(family) == 0:
		family = c.titled[t.Title]
	}
	return testrunner.Filter(family, (*test).Executed)
}

// keepsNamesakes compares by number, since the suffix of a repeated name shifts when one of them goes.
func (c *comparison) keepsNamesakes(t *test) bool {
	isNamesake := func(other *test) bool { return other.Name == t.Name && other.Executed() }
	return len(c.head.Where(isNamesake)) >= len(c.cross.Where(isNamesake))
}

// tableRuns reports whether a test got its title from a table, and
// the declaration that made it still makes tests in the later run.
func (c *comparison) tableRuns(t *test, later *run) bool {
	if !c.suite.Traits.TitlesFromTables {
		return false
	}
	// Tables whose first lines are alike cannot be told apart, so all of them must remain.
	before := c.base.Lines(t.Path)
	var remaining []int
	for _, line := range c.base.TableLines(t) {
		alike := linesLike(later.Lines(t.Path), before[line-1])
		if len(alike) < len(linesLike(before, before[line-1])) {
			return false
		}
		remaining = append(remaining, alike...)
	}
	isTable := func(line int) bool { return slices.Contains(remaining, line) }
	return len(remaining) > 0 && slices.ContainsFunc(later.Tests, func(row *test) bool {
		if !row.Executed() {
			return false
		}
		file, line := later.Declaration(row)
		if file != t.Path {
			return file == "" // some runners say where only of a failure
		}
		return isTable(line) || slices.ContainsFunc(later.TableLines(row), isTable)
	})
}

// linesLike returns the numbers of the lines that have a text, however they are indented.
func linesLike(lines []string, text string) (numbers []int) {
	for i, line := range lines {
		if strings.TrimSpace(line) == strings.TrimSpace(text) {
			numbers = append(numbers, i+1)
		}
	}
	return numbers
}

// moved reports whether the head adds a test of the same title somewhere else.
func (c *comparison) moved(t *test) bool { return len(c.titled[t.Title]) > 0 }

// isLost reports whether the head executes nothing under a base test's name.
func (c *comparison) isLost(t *test) bool {
	return !slices.ContainsFunc(c.families[t.Family], (*test).Executed) && !c.moved(t)
}
