package suite

import (
	"context"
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

// markNew marks the tests that some new declarations make.
// It reports false if a test of the file cannot be placed, or if an older one is skipped.
func (c *comparison) markNew(added map[*test]bool, tests []*test, name string, written []testrunner.Written) bool {
	isNew := make(map[int]bool)
	for _, w := range written {
		for line := w.First; line <= w.Last; line++ {
			isNew[line] = true
		}
	}
	for _, t := range tests {
		file, line := c.head.Declaration(t)
		if line == 0 || t.Skipped() && file == name && !isNew[line] {
			return false
		}
		added[t] = added[t] || file == name && isNew[line]
	}
	return true
}
