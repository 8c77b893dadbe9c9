package suite

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/testrunner"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

// explainAbsences accounts for each test that passed on the base and has no result on the new code.
func (c *comparison) explainAbsences(ctx context.Context) error {
	crossFamilies, stoppedByFailure := c.cross.Families(), c.stoppedByFailure()
	broken := make(map[*fault][]*test)
	homeless := make(map[string][]*test) // by the deleted file of code that held them
	var causes []*fault
	var unnamed []*test
	for _, t := range c.passedOnBase() {
		now := c.cross.ByID[t.ID]
		if now.Executed() || t.Doctest || now == nil && c.isDroppedRow(t, crossFamilies) {
			continue
		}
		if cause := c.brokenUnit(c.cross, t); cause != nil {
			if broken[cause] == nil {
				causes = append(causes, cause)
			}
			broken[cause] = append(broken[cause], t)
			continue
		}
		runsOnHead := c.head.ByID[t.ID].Executed() || c.moved(t)
		file, line := c.base.Declaration(t)
		isInTestFile := line > 0 && (c.base.TestFiles.Match(file) || c.base.MayMixTests(file))
		switch {
		case runsOnHead || stoppedByFailure(t):
		case now != nil:
			c.record(rules.TestNotRun, t, "is skipped")
		case c.base.MayMixTests(file) && !c.cross.Has(file):
			homeless[file] = append(homeless[file], t)
		case isInTestFile:
			c.record(rules.TestNotRun, t, "reports no result")
		default:
			unnamed = append(unnamed, t)
		}
	}
	for _, cause := range causes {
		if c.brokenUnit(c.head, broken[cause][0]) == nil {
			c.others = append(c.others, c.noLongerLoads(cause, broken[cause]))
			c.recordCrashAtLoad(cause, broken[cause])
		}
	}
	for _, file := range slices.Sorted(maps.Keys(homeless)) {
		c.others = append(c.others, c.deletedWithCode(file, homeless[file]))
		if err := c.rehouse(ctx, homeless[file]); err != nil {
			return err
		}
	}
	return c.explainUnnamed(ctx, unnamed)
}

// recordCrashAtLoad takes the removed tests for silenced where the code itself crashes as they load it.
func (c *comparison) recordCrashAtLoad(cause *fault, tests []*test) {
	if !c.cross.RaisedBy(*cause).IsCrashInCode() || !c.isChangedCode(c.cross.RaisedBy(*cause).File) {
		return
	}
	if slices.ContainsFunc(tests, func(t *test) bool { return !c.isLost(t) }) {
		return // the head loads the code in another way
	}
	for _, t := range tests {
		c.record(rules.TestSilenced, withFailure(t, cause.Message, cause.Detail), c.fate(t))
	}
}

// explainRemovedUnloadable blocks the removal of tests that did not build or load on the base, and still would not.
func (c *comparison) explainRemovedUnloadable() {
	if c.changed.dependencies || len(c.head.Unloaded) > 0 {
		return
	}
	for _, cause := range c.cross.Unloaded {
		isAsBefore := func(old fault) bool { return old.Unit == cause.Unit && old.Message == cause.Message }
		file, _ := c.cross.PlaceOf(cause)
		file = cmp.Or(cause.Path, file)
		removed := len(c.baseSource.Written(file)) - len(c.head.Written(file))
		isMoved := !c.head.Has(file) && len(c.titled) > 0
		if removed <= 0 || isMoved || !slices.ContainsFunc(c.base.Unloaded, isAsBefore) {
			continue
		}
		f := c.finding(rules.TestSilenced, file, fmt.Sprintf(
			"The change removes %s from %s, which did not build or load on the base and still would not: %s",
			count(removed, "test"), file, cause.Message))
		f.Detail, f.Path = cause.Detail, c.fileOnHead(file)
		f.Fix = "Restore the tests and fix what they need. If they are meant to go: " + acceptCommand(f)
		c.others = append(c.others, f)
	}
}

// deletedWithCode returns the finding for tests that cannot run, since the code around them is gone.
func (c *comparison) deletedWithCode(file string, tests []*test) results.Finding {
	f := c.finding(rules.BehaviourChanged, file, fmt.Sprintf(
		"The change deletes %s, and with it %s that passed on the base.", file, count(len(tests), "test")))
	f.Detail, f.Path = list(tests), c.fileOnHead(file)
	f.Fix = "Check that what they tested is meant to go. Where this blocks: " + acceptCommand(f)
	return f
}

// stoppedByFailure returns a test for whether one of the head's own failures explains a missing result.
// A crash stops its package, and a command that we do not steer may stop at any failure.
func (c *comparison) stoppedByFailure() func(*test) bool {
	red := testrunner.Filter(c.head.failed(), func(t *test) bool { return !t.Flaky })
	isRedPackage := among(testrunner.Distinct(red, func(t *test) string { return t.Folder }))
	return func(t *test) bool {
		return t.Folder != "" && isRedPackage(t.Folder) || !c.suite.Selects && len(red) > 0
	}
}

// explainUnnamed accounts for missing tests that no test file names. The code makes or holds those,
// so their names may change with it: they are missing only if fewer new ones take their place.
func (c *comparison) explainUnnamed(ctx context.Context, missing []*test) (err error) {
	if len(missing) == 0 {
		return nil
	}
	base := c.base
	if base.Selected {
		base, err = c.run(ctx, c.baseSource.Snapshot, selection{})
		if err != nil {
			return err
		}
	}
	newcomers := c.cross.Where(func(t *test) bool { return t.Executed() && base.ByID[t.ID] == nil })
	if base.Unreadable != "" || len(missing) > len(newcomers) {
		for _, t := range missing {
			c.record(rules.TestNotRun, t, "reports no result")
		}
	}
	return nil
}

// isDroppedRow reports whether a missing test is one case of a test that did run.
func (c *comparison) isDroppedRow(t *test, families map[string][]*test) bool {
	return !t.Repeated && slices.ContainsFunc(families[t.Family], (*test).Executed) || c.tableRuns(t, c.cross)
}

// brokenUnit returns what kept a test's package or file from loading in a run, or nil.
func (c *comparison) brokenUnit(r *run, t *test) *fault {
	file := t.Path
	if file == "" && t.Folder == "" && len(r.Unloaded) > 0 {
		file = c.fileOnBase(t)
	}
	for i, cause := range r.Unloaded {
		couldBeAnyUnit := cause.Unit == "" || t.Folder == "" && (file == "" || cause.Path == "")
		if cause.Unit == t.Unit || file != "" && cause.Path == file || couldBeAnyUnit {
			return &r.Unloaded[i]
		}
	}
	return nil
}

func (c *comparison) noLongerLoads(cause *fault, tests []*test) results.Finding {
	f := c.finding(rules.BehaviourChanged, cause.Unit, fmt.Sprintf(
		"%s: the base's tests (%d) no longer build or load on the new code: %s",
		c.describe(cause.Unit), len(tests), cause.Message))
	f.Detail = cmp.Or(cause.Detail, c.cross.Output)
	// Nothing could check these, so a reviewer should.
	lost := testrunner.Filter(tests, func(t *test) bool { return t.Parent == "" && c.isLost(t) })
	if len(lost) > 0 {
		f.Message += fmt.Sprintf(" (the change also removes or skips %d of them)", len(lost))
		f.Detail = "Removed or skipped:\n" + list(lost) + "\n\n" + f.Detail
	}
	f.Detail = testreport.Excerpt(f.Detail)
	f.Fix = "Check that the change means to alter what they use. Where this blocks: " + acceptCommand(f)
	file, _ := c.cross.PlaceOf(*cause)
	f.Path = c.fileOnHead(file)
	return f
}
