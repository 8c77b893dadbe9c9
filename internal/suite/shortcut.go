package suite

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// runCross runs the base's tests on the head's code. Those that the change cannot affect have already run there,
// as part of the head. That shortcut may only show that all is well: after anything else, all of them run.
func (c *comparison) runCross(ctx context.Context) (*run, error) {
	files := c.changed.crossed(c.head.Source, c.baseSource)
	if !c.editsCode() { // then the base's tests on the new code are just the base
		files = c.baseSource.Snapshot
	}
	affected, added, ok := c.affectedByTestEdits()
	if !ok {
		return c.run(ctx, files, selection{})
	}
	cross := c.nothingRun(files)
	if len(affected) > 0 {
		var err error
		cross, err = c.run(ctx, files, selection{Files: affected})
		if err != nil || !cross.Selected && len(cross.Tests) > 0 { // the runner ran them all
			return cross, err
		}
		if !c.isAllWell(cross) {
			return c.run(ctx, files, selection{})
		}
	}
	hasRun := among(affected)
	for _, t := range c.head.Tests {
		if cross.ByID[t.ID] == nil && !added[t] && !hasRun(c.unitFile(t)) {
			cross.Add(t.AsIn(cross.Source, c.head.Source))
		}
	}
	cross.Selected = false
	return cross, nil
}

// isAllWell reports whether a run is whole and has no failure, and skips only what the head skips.
func (c *comparison) isAllWell(r *run) bool {
	isNews := func(t *test) bool { return t.Failed() || t.Flaky || t.Skipped() && !c.head.ByID[t.ID].Skipped() }
	return len(c.shortcomings(r, r)) == 0 && len(r.Unloaded) == 0 && !slices.ContainsFunc(r.Tests, isNews)
}

// unitFile returns what a selection of files names a test by: its file, or its package's folder.
func (c *comparison) unitFile(t *test) string {
	if t.Folder != "" {
		return t.Folder
	}
	file, _ := c.head.Declaration(t)
	return file
}

// affectedByTestEdits returns the files or packages whose base tests may end otherwise than they did on the head,
// and the head's tests that are new in the other files. ok is false where any test may be affected.
func (c *comparison) affectedByTestEdits() (affected []string, added map[*test]bool, ok bool) {
	if !c.mayTakeShortcut() {
		return nil, nil, false
	}
	byUnit := make(map[string][]*test)
	for _, t := range c.head.Tests {
		byUnit[c.unitFile(t)] = append(byUnit[c.unitFile(t)], t)
	}
	traits, added := c.suite.Traits, make(map[*test]bool)
	for _, name := range c.changed.tests {
		unit := name
		if traits.UnitIsPackage {
			unit = path.Dir(name)
		}
		if len(byUnit[unit]) == 0 || len(byUnit[""]) > 0 || !c.standsAlone(name) {
			return nil, nil, false
		}
		reach, written := testrunner.ReachOfEdit(c.baseSource.Files, c.head.Files, name)
		isNewFile := !c.baseSource.Has(name) && !traits.UnitIsPackage
		switch {
		case reach == testrunner.WholeProcess && traits.SharesProcess && !traits.UnitIsPackage:
			return nil, nil, false
		case isNewFile:
			for _, t := range byUnit[unit] {
				added[t] = true
			}
		case reach != testrunner.NewTests || !c.markNew(added, byUnit[unit], name, written):
			affected = append(affected, unit)
		}
	}
	slices.Sort(affected)
	// Where only tests change, what was lost is looked for in the run itself.
	return slices.Compact(affected), added, len(affected) == 0 || slices.ContainsFunc(c.changed.code, lang.IsSource)
}

// mayTakeShortcut reports whether the head is green, and the change leaves alone what all tests share.
func (c *comparison) mayTakeShortcut() bool {
	isUnsteady := func(t *test) bool { return t.Failed() || t.Flaky || t.Repeated && t.Path == "" }
	mayPatch := func(name string) bool {
		return lang.IsSource(name) && !c.baseSource.Has(name) && c.head.MayPatchOnLoad(name)
	}
	sharesImports := c.suite.Traits.SharesProcess && !c.suite.Traits.UnitIsPackage
	return !c.noShortcuts && c.suite.Selects &&
		len(c.changed.harness)+len(c.changed.hooked)+len(c.changed.inline) == 0 &&
		len(c.shortcomings(c.head, c.head))+len(c.head.Unloaded) == 0 &&
		!slices.ContainsFunc(c.head.Tests, isUnsteady) &&
		(!sharesImports || !slices.ContainsFunc(c.changed.code, mayPatch))
}

// standsAlone reports whether a file holds tests of this runner, and no other file could load it.
func (c *comparison) standsAlone(name string) bool {
	language := c.suite.Traits.Language
	if c.suite.Traits.UnitIsPackage {
		return language.IsTestModule(name)
	}
	return lang.Of(name) == language && !slices.ContainsFunc(c.head.Paths(), func(from string) bool {
		return lang.Of(from) == language && c.head.Refers(from, name)
	})
}

// markNew marks the tests that some new declarations make. It reports false if a test of the file cannot be placed.
func (c *comparison) markNew(added map[*test]bool, tests []*test, name string, written []testrunner.Written) bool {
	isNew := make(map[int]bool)
	for _, w := range written {
		for line := w.First; line <= w.Last; line++ {
			isNew[line] = true
		}
	}
	for _, t := range tests {
		file, line := c.head.Declaration(t)
		if line == 0 {
			return false
		}
		added[t] = added[t] || file == name && isNew[line]
	}
	return true
}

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
		if !hasPaths {
			file = ""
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
