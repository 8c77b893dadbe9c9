package suite

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/testrunner"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

// findTestsThatNeverRan warns, for each file, of the tests that the change adds and the head does not execute.
func (c *comparison) findTestsThatNeverRan() {
	if c.head.StatusOnly || c.head.Incomplete != "" || len(c.head.Unloaded) > 0 || c.stoppedByCrash() {
		return
	}
	files := slices.Concat(c.changed.tests, c.changed.inline)
	var oldTitles []string
	for _, file := range files {
		for _, w := range c.baseSource.Written(file) {
			oldTitles = append(oldTitles, w.Name)
		}
	}
	isOld, idle := among(oldTitles), make(map[string][]*test)
	for _, t := range testrunner.Filter(c.added, (*test).Skipped) {
		file, _ := c.head.Declaration(t)
		isWhole := t.Parent == "" && !slices.ContainsFunc(c.families[t.Family], (*test).Executed)
		if isWhole && !isOld(t.Title) && !c.baseSource.Same(c.head.Files, file) {
			idle[file] = append(idle[file], t)
		}
	}
	for _, file := range files {
		idle[file] = append(idle[file], c.notCollected(file, isOld)...)
		idle[file] = append(idle[file], c.shadowed(file)...)
	}
	for _, file := range slices.Sorted(maps.Keys(idle)) {
		if len(idle[file]) > 0 {
			c.others = append(c.others, c.neverRan(file, idle[file]))
		}
	}
}

func (c *comparison) stoppedByCrash() bool {
	return c.suite.Traits.UnitIsPackage && slices.ContainsFunc(c.head.failed(), func(t *test) bool {
		return !t.Assertion && !t.Inherited
	})
}

// notCollected returns the new tests that a file declares, and for which the report has no result at all.
func (c *comparison) notCollected(file string, isOld func(string) bool) []*test {
	written := c.head.Written(file)
	isNew := func(w testrunner.Written) bool { return w.HasFixedTitle() && !isOld(w.Name) }
	isOurs := c.suite.Selects && lang.Of(file) == c.suite.Traits.Language && c.suite.Paths.Match(file)
	if !isOurs || !slices.ContainsFunc(written, isNew) {
		return nil
	}
	ownTests := c.head.Where(func(t *test) bool { return t.Path == file })
	// A runner may show a test under another name than its file does, such as a display name.
	hasUnknownNames := slices.ContainsFunc(ownTests, func(t *test) bool {
		_, line := c.head.Declaration(t)
		return line == 0 && !t.Doctest
	})
	if hasUnknownNames {
		return nil
	}
	var missing []*test
	for _, w := range where(written, isNew) {
		isReported := func(t *test) bool {
			isAtItsLine := t.Path == file && w.First <= t.Line && t.Line <= w.Line
			// A test that is inherited is reported in another file, but then it is new there.
			mayBeIt := t.Path == file || t.Path == "" && t.Folder == "" || t.Folder == path.Dir(file) ||
				t.Folder == "" && c.cross.ByID[t.ID] == nil
			return isAtItsLine || mayBeIt && (strings.HasSuffix(t.Title, w.Name) || strings.HasSuffix(t.Name, w.Name))
		}
		if !slices.ContainsFunc(c.titled[w.Name], isReported) && !slices.ContainsFunc(c.head.Tests, isReported) {
			missing = append(missing, uncollected(w))
		}
	}
	return missing
}

// shadowed returns the tests that a later one of the same name replaces, where the change makes it so.
func (c *comparison) shadowed(file string) []*test {
	var hidden []*test
	for _, w := range c.head.Shadowed(file) {
		isAsBefore := func(old testrunner.Written) bool { return old.Name == w.Name }
		if c.suite.Paths.Match(file) && !slices.ContainsFunc(c.baseSource.Shadowed(file), isAsBefore) &&
			lang.Of(file) == c.suite.Traits.Language {
			hidden = append(hidden, uncollected(w))
		}
	}
	return hidden
}

func uncollected(w testrunner.Written) *test {
	return &test{Test: &testreport.Test{Line: w.Line}, ID: w.Name, Title: w.Name, Path: w.File}
}

func (c *comparison) neverRan(file string, tests []*test) results.Finding {
	how := "is not collected"
	if tests[0].Skipped() {
		how = "is skipped or expected to fail"
	}
	f := c.finding(rules.TestNeverRan, file, fmt.Sprintf("The change adds %s that never ran: %s %s.",
		count(len(tests), "test"), tests[0].ID, how))
	f.Detail = strings.TrimSpace(tests[0].Message + "\n" + list(tests))
	f.Fix = "Make it run, or do not count it as a check of this change. Where this blocks: " + acceptCommand(f)
	f.Path, f.Line = c.head.Declaration(tests[0])
	if len(c.shadowed(file)) == 0 { // else its namesake would pass for it
		c.missing[f.ID] = tests
	}
	return f
}

// Absences finds the tests that are missing from one suite and that another executes,
// as where a package has become a project of its own.
type Absences struct {
	missing  map[string][]*test
	executed map[string][]*test // by title
}

// Add takes in what a suite showed.
func (a *Absences) Add(e Evidence) {
	if a.missing == nil {
		a.missing, a.executed = make(map[string][]*test), make(map[string][]*test)
	}
	maps.Copy(a.missing, e.missing)
	for _, t := range testrunner.Filter(e.tests, (*test).Executed) {
		a.executed[t.Title] = append(a.executed[t.Title], t)
	}
}

// RanElsewhere reports whether a finding is only about tests that did run.
func (a *Absences) RanElsewhere(f results.Finding) bool {
	tests := a.missing[f.ID]
	return len(tests) > 0 && !slices.ContainsFunc(tests, func(t *test) bool {
		return !slices.ContainsFunc(a.executed[t.Title], func(other *test) bool {
			isSamePackage := other.Folder != "" && other.Folder == cmp.Or(t.Folder, path.Dir(t.Path))
			isUnplaced := other.Path == "" && other.Folder == "" && f.Kind == rules.TestNeverRan
			return isSamePackage || isUnplaced || t.Path != "" && other.Path == t.Path
		})
	})
}
