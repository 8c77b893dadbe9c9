package suite

import (
	"context"
	"fmt"
	"slices"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// comparison runs the base's tests on the head's code, and finds out what the change did about those that fail.
type comparison struct {
	*executor
	baseSource *testrunner.Source
	changed    changedFiles
	holdsTests map[string]bool

	head  *run // the head's tests on the head's code
	cross *run // the base's tests on the head's code; head itself where they are the same
	base  *run // the base's tests on the base's code: at least those that cross does not pass

	added    []*test            // the head's tests that the base does not have
	families map[string][]*test // of head
	titled   map[string][]*test // those of added that executed, by title
	onBase   map[*test]*test    // the results of some of the head's tests on the base's code; nil where they had none
	edits    *codeEdits         // read at the first need
	wordings *addedWordings     // the same

	regressions []regression
	others      []results.Finding
	missing     map[string][]*test // by the id of a finding that says that they do not run
}

func newComparison(e *executor, head *run, baseFiles *snapshot.Snapshot) *comparison {
	c := &comparison{
		executor: e, baseSource: e.suite.Source(baseFiles), holdsTests: make(map[string]bool),
		head: head, base: e.nothingRun(baseFiles), families: head.Families(),
		titled: make(map[string][]*test), onBase: make(map[*test]*test), missing: make(map[string][]*test),
	}
	c.changed = sortChange(e.suite, c.baseSource, head.Source, nil)
	if len(c.changed.harness) == 0 { // else the change could have its code collected as tests
		c.learnTestFiles(head)
	}
	if len(c.changed.tests) > 0 {
		// A test that rewrites a file may have changed how any later test ended.
		shared := slices.Concat(head.Select(head.TestFiles.Match), c.changed.code)
		c.noShortcuts = c.noShortcuts || e.rewritten(head.Snapshot, shared, head.outcome.Started) != ""
	}
	return c
}

// learnTestFiles adds the files that a report shows to hold tests.
// It reports whether a changed file that counted as code is one of them.
func (c *comparison) learnTestFiles(r *run) bool {
	holdsOnlyTests := c.suite.Traits.HoldsOnlyTests
	if holdsOnlyTests == nil || !c.suite.Selects {
		return false
	}
	for _, t := range r.Tests {
		if _, known := c.holdsTests[t.Path]; !known && t.Path != "" && !t.Doctest && !t.StandIn {
			c.holdsTests[t.Path] = holdsOnlyTests(r.Lines(t.Path))
		}
	}
	sorted := sortChange(c.suite, c.baseSource, c.head.Source, c.holdsTests)
	if !slices.ContainsFunc(c.changed.code, among(sorted.tests)) {
		return false
	}
	c.changed = sorted
	return true
}

func (c *comparison) compare(ctx context.Context) error {
	if c.head.Unreadable != "" || c.head.outcome.TimedOut {
		return nil
	}
	defer func() { c.base.sharesDependencies = c.changed.dependencies }()
	if !c.editsCode() && !c.changed.editsChecks() {
		return c.runFailuresOnBase(ctx)
	}
	if err := c.runWithSupportFiles(ctx); err != nil {
		return err
	}
	if c.learnTestFiles(c.base) {
		if err := c.runWithSupportFiles(ctx); err != nil {
			return err
		}
	}
	if why := c.whyBaseIsUnusable(); why != "" {
		f := c.aboutSuite(rules.BaseUnusable, "gives no usable report on the base, so nothing was compared: %s.", why)
		f.Detail = c.base.Output
		c.others = append(c.others, f)
		return nil
	}
	c.markVaryingIDs()
	c.added = c.head.Where(func(t *test) bool {
		return c.cross.ByID[t.ID] == nil && c.base.ByID[t.ID] == nil && !t.StandIn
	})
	for _, t := range testrunner.Filter(c.added, (*test).Executed) {
		c.titled[t.Title] = append(c.titled[t.Title], t)
	}
	for _, step := range []func(context.Context) error{
		c.runBehindCrashes, c.restoreWrittenTests, c.explainFailures, c.restoreLostTests, c.explainAbsences,
		c.explainFailedStep, c.checkNewTests, c.findLostChecks,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	c.explainRemovedUnloadable()
	c.findTestsThatNeverRan()
	return nil
}

// editsCode reports whether the base's tests could end otherwise on the head's code than on their own.
func (c *comparison) editsCode() bool { return slices.ContainsFunc(c.changed.code, c.affects) }

// whyBaseIsUnusable returns "" if the base's run can be compared with.
func (c *comparison) whyBaseIsUnusable() string {
	stoppedEarly := c.base.StatusOnly && len(c.base.Faults) > 0
	isOwnTest := func(name string) bool { return lang.Of(name).IsTestModule(name) && c.suite.Paths.Match(name) }
	if stoppedEarly && c.head.Exit == 0 && slices.ContainsFunc(c.baseSource.Paths(), isOwnTest) {
		return c.base.Faults[0].Message
	}
	return c.base.Unreadable
}

func (c *comparison) affects(name string) bool {
	return c.suite.Paths.Match(name) || !config.IsDocumentation(name)
}

// isCoveredSource reports whether a file is source code that the suite covers.
func (c *comparison) isCoveredSource(name string) bool {
	return lang.IsSource(name) && c.suite.Paths.Match(name)
}

// runOnBaseCode runs some of the head's tests on the base's code, each once. A first run takes the added tests along.
func (c *comparison) runOnBaseCode(ctx context.Context, tests []*test) error {
	isDue := func(t *test) bool { _, done := c.onBase[t]; return !done }
	if !slices.ContainsFunc(tests, isDue) {
		return nil
	}
	tests = testrunner.Filter(slices.Concat(c.added, tests), isDue)
	r := c.head
	if c.editsCode() {
		// The head's harness does not load without the new files that it names.
		isHelper := c.addedForHarness()
		files := c.changed.crossed(c.baseSource, c.head.Source).
			Taking(c.head.Snapshot, func(name string) bool { return isHelper[name] })
		var err error
		r, err = c.runOnly(ctx, files, c.head, tests)
		if err != nil {
			return err
		}
	}
	for _, t := range tests {
		c.onBase[t] = r.counterpart(t, c.head)
	}
	return nil
}

// checkNewTests warns where every added test passes without the change.
func (c *comparison) checkNewTests(ctx context.Context) error {
	added := testrunner.Filter(c.added, (*test).Executed)
	// A test that is renamed, moved or renumbered is one gone and one added.
	gone := c.cross.Where(func(t *test) bool { return c.head.ByID[t.ID] == nil })
	baseTestsLoad := len(c.cross.Unloaded) == 0 && c.cross.Unreadable == ""
	if !slices.ContainsFunc(c.changed.code, c.isCoveredSource) || len(added) <= len(gone) || !baseTestsLoad {
		return nil
	}
	// Where a table's rows are numbered, the new number is the last one, wherever the new row was put.
	for _, tests := range [][]*test{added, c.tablesOf(added)} {
		err := c.runOnBaseCode(ctx, tests)
		if err != nil || slices.ContainsFunc(tests, func(t *test) bool { return !c.onBase[t].Passed() }) {
			return err
		}
	}
	f := c.finding(rules.NewTestsProveNothing, "", fmt.Sprintf(
		"The change edits code and adds %s to the suite %s, and none of them fails without that edit.",
		count(len(added), "test"), c.suite.Name))
	f.Detail, f.Fix = list(added), "If the edit changes behaviour, add a test that fails on the base."
	f.Path, f.Line = c.head.Declaration(added[0])
	c.others = append(c.others, f)
	return nil
}

// tablesOf returns the head's passing rows of each table that one of the tests is a row of.
func (c *comparison) tablesOf(tests []*test) []*test {
	isTable := map[string]bool{}
	for _, t := range tests {
		isTable[t.Family] = isTable[t.Family] || t.IsParameterRow() || t.Repeated
	}
	return c.head.Where(func(t *test) bool { return isTable[t.Family] && t.Passed() })
}
