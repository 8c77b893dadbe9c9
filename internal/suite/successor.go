package suite

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// minLikeness is the share of its pairs of tokens that a test must keep to count as renamed and edited.
const minLikeness = 0.7

var token = regexp.MustCompile(`\w+|\S`)

// stillRuns reports whether the head executes a base test, in any version and under any name.
func (c *comparison) stillRuns(ctx context.Context, t *test) (bool, error) {
	if t.Repeated {
		return c.keepsNamesakes(t), nil
	}
	if now := c.head.ByID[t.ID]; now != nil {
		return now.Executed(), nil
	}
	if family := c.families[t.Family]; len(family) > 0 { // one row of a table went, or its id changed
		return slices.ContainsFunc(family, (*test).Executed), nil
	}
	if c.tableRuns(t, c.head) || c.moved(t) {
		return true, nil
	}
	alike := testrunner.Filter(c.added, func(now *test) bool { return now.Executed() && c.isRewrite(t, now) })
	if len(alike) == 0 {
		return false, nil
	}
	// A look-alike that passes on the base as well checks something else.
	onBase, err := c.addedOnBase(ctx)
	return err == nil && slices.ContainsFunc(alike, func(now *test) bool { return onBase.ByID[now.ID].Failed() }), err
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
	old := c.base.Block(t.Path, t.Line)
	opening := strings.ReplaceAll(strings.Join(old[:min(2, len(old))], "\n"), `\`, "")
	if len(old) == 0 || strings.Contains(opening, t.Title) {
		return false
	}
	lines := later.Lines(t.Path)
	isSame := func(line string) bool { return strings.TrimSpace(line) == strings.TrimSpace(old[0]) }
	return slices.ContainsFunc(lines, isSame) && slices.ContainsFunc(later.Tests, func(row *test) bool {
		if !row.Executed() {
			return false
		}
		file, line := later.Declaration(row)
		isUnplaced := file == "" // some runners say where only of a failure
		return isUnplaced || file == t.Path && line > 0 && line <= len(lines) && isSame(lines[line-1])
	})
}

// moved reports whether the head adds a test of the same title somewhere else.
func (c *comparison) moved(t *test) bool { return c.addsTitle(t.Title) }

// isLost reports whether the head executes nothing under a base test's name.
func (c *comparison) isLost(t *test) bool {
	return !slices.ContainsFunc(c.families[t.Family], (*test).Executed) && !c.moved(t)
}

// isRewrite reports whether an added test is a base test with a new name and a small edit.
func (c *comparison) isRewrite(old, now *test) bool {
	oldFile, oldLine := c.base.Declaration(old)
	file, line := c.head.Declaration(now)
	if file != oldFile || line == 0 || oldLine == 0 {
		return false
	}
	before := tokenPairs(c.base.Block(oldFile, oldLine), old.Title)
	after := tokenPairs(c.head.Block(file, line), now.Title)
	shared, all := 0, 0
	for pair, n := range before {
		shared, all = shared+min(n, after[pair]), all+n
	}
	for _, n := range after {
		all += n
	}
	return float64(2*shared) >= minLikeness*float64(all)
}

// tokenPairs counts the pairs of neighbouring tokens in a test, without its title.
func tokenPairs(lines []string, title string) map[[2]string]int {
	text := strings.Join(lines, "\n")
	// A report may put the titles of the enclosing groups in front.
	for !strings.Contains(text, title) && strings.Contains(title, " ") {
		_, title, _ = strings.Cut(title, " ")
	}
	tokens := token.FindAllString(strings.Replace(text, title, "", 1), -1)
	pairs := make(map[[2]string]int)
	for i := 1; i < len(tokens); i++ {
		pairs[[2]string{tokens[i-1], tokens[i]}]++
	}
	return pairs
}
