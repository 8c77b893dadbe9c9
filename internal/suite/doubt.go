package suite

import (
	"maps"
	"slices"

	"github.com/earnedpass/earnedpass/internal/lang"
)

// filesInDoubt returns the base's test files that may hold a test which does not pass on the new code.
// In the others, the tests that are spelt out are exactly those that pass. ok is false where any file may.
func (c *comparison) filesInDoubt() (files []string, ok bool) {
	isDoctest := func(t *test) bool { return t.Doctest }
	if !c.suite.Traits.TitlesInSource || c.cross.Incomplete != "" || len(c.cross.Unloaded) > 0 ||
		slices.ContainsFunc(c.cross.Tests, isDoctest) || slices.ContainsFunc(c.changed.code, c.losesDoctests) {
		return nil, false
	}
	// Some reports do not say which file a test is in. All titles are then counted together, under "".
	hasPaths := !slices.ContainsFunc(c.cross.Tests, func(t *test) bool { return t.Path == "" })
	passed, doubted := c.passedTitles(hasPaths)
	written := make(titles)
	for _, file := range c.mayHoldTests() {
		found, complete := c.suite.Traits.Language.TestTitles(c.baseSource.Lines(file))
		isTest := c.baseSource.TestFiles.Match(file) || c.holdsTests[file]
		mayUseAnAlias := isTest && len(found) == 0 && c.suite.Traits.TitlesFromTables
		switch {
		case !hasPaths:
			file = ""
		case mayUseAnAlias && complete && passed[file] == nil && c.onlySupportsTests(file):
			continue
		case !complete && c.eachCallMakesTests(file):
			delete(passed, file)
			continue
		}
		doubted[file] = doubted[file] || !complete || mayUseAnAlias
		written.add(file, found...)
	}
	for _, file := range slices.Concat(slices.Collect(maps.Keys(written)), slices.Collect(maps.Keys(passed))) {
		doubted[file] = doubted[file] || !maps.Equal(written[file], passed[file])
	}
	maps.DeleteFunc(doubted, func(_ string, isDoubted bool) bool { return !isDoubted })
	return slices.Sorted(maps.Keys(doubted)), !doubted[""]
}

// onlySupportsTests reports whether a file with no test of its own is a fixture, or a helper that tests load.
func (c *comparison) onlySupportsTests(file string) bool {
	loadsIt := func(from string) bool { return c.holdsTests[from] && c.baseSource.Refers(from, file) }
	return !c.suite.Traits.Language.IsTestModule(file) &&
		(lang.InFolder(file, "fixtures", "__fixtures__") || slices.ContainsFunc(c.baseSource.Paths(), loadsIt))
}

// eachCallMakesTests reports whether the results stand on exactly the lines of a file that declare tests.
// A table may have lost rows, but that is no finding while its declaration still makes a test.
func (c *comparison) eachCallMakesTests(file string) bool {
	made := make(map[int]int)
	for _, t := range c.cross.Where(func(t *test) bool { return t.Path == file }) {
		made[t.Line]++
	}
	for i, line := range c.baseSource.Lines(file) {
		written, isLiteral := c.suite.Traits.Language.TestTitles([]string{line})
		if isLiteral && made[i+1] != len(written) || !isLiteral && made[i+1] == 0 {
			return false
		}
		delete(made, i+1)
	}
	return c.suite.Traits.TitlesFromTables && len(made) == 0
}

// titles counts how often each file has each title.
type titles map[string]map[string]int

func (all titles) add(file string, found ...string) {
	if all[file] == nil {
		all[file] = make(map[string]int)
	}
	for _, title := range found {
		all[file][title]++
	}
}

// passedTitles counts the base's tests that pass on the new code, and names the files that have any other.
func (c *comparison) passedTitles(byFile bool) (passed titles, others map[string]bool) {
	passed, others = make(titles), make(map[string]bool)
	counted := make(map[string]bool)
	for _, t := range c.cross.Tests {
		file := ""
		if byFile {
			file = t.Path
		}
		others[file] = others[file] || !t.Passed()
		if !t.IsParameterRow() || !counted[t.Family] {
			passed.add(file, t.OwnTitle())
		}
		counted[t.Family] = true
	}
	return passed, others
}

// mayHoldTests returns the base's test files, and the changed code, since the runner's settings may make tests of it.
func (c *comparison) mayHoldTests() []string {
	isChangedCode := among(c.changed.code)
	return c.baseSource.Select(func(file string) bool {
		return lang.Of(file) == c.suite.Traits.Language &&
			(c.baseSource.TestFiles.Match(file) || c.holdsTests[file] || isChangedCode(file))
	})
}

func (c *comparison) losesDoctests(name string) bool {
	return c.baseSource.Doctests(name) > c.head.Doctests(name)
}
