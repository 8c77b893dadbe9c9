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

	added     []*test // the head's tests that the base does not have
	addsTitle func(string) bool
	families  map[string][]*test // of head
	onBase    *run               // added, on the base's code

	regressions []regression
	others      []results.Finding
}

func newComparison(e *executor, head *run, baseFiles *snapshot.Snapshot) *comparison {
	c := &comparison{
		executor: e, baseSource: e.suite.Source(baseFiles), holdsTests: make(map[string]bool),
		head: head, base: e.nothingRun(baseFiles), families: head.Families(),
	}
	c.changed = sortChange(e.suite, c.baseSource, head.Source, nil)
	if len(c.changed.harness) == 0 { // else the change could have its code collected as tests
		c.learnTestFiles(head)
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
	before := len(c.changed.tests)
	c.changed = sortChange(c.suite, c.baseSource, c.head.Source, c.holdsTests)
	return len(c.changed.tests) > before
}

func (c *comparison) compare(ctx context.Context) error {
	if c.head.Unreadable != "" || c.head.outcome.TimedOut {
		return nil
	}
	if !slices.ContainsFunc(c.changed.code, c.affects) { // the base's tests can say nothing new about the same code
		return c.runFailuresOnBase(ctx)
	}
	if err := c.runBaseTests(ctx); err != nil {
		return err
	}
	if c.learnTestFiles(c.base) {
		if err := c.runBaseTests(ctx); err != nil {
			return err
		}
	}
	if why := c.whyBaseIsUnusable(); why != "" {
		f := c.aboutSuite(rules.BaseUnusable, "gives no usable report on the base, so nothing was compared: %s.", why)
		f.Detail = c.base.Output
		c.others = append(c.others, f)
		return nil
	}
	c.added = c.head.Where(func(t *test) bool {
		return c.cross.ByID[t.ID] == nil && c.base.ByID[t.ID] == nil && !t.StandIn
	})
	executed := testrunner.Filter(c.added, (*test).Executed)
	c.addsTitle = among(testrunner.Distinct(executed, func(t *test) string { return t.Title }))
	for _, step := range []func(context.Context) error{
		c.runBehindCrashes, c.explainFailures, c.restoreLostTests, c.explainAbsences, c.explainFailedStep,
		c.checkNewTests,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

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

// addedOnBase runs the added tests on the base's code, once.
func (c *comparison) addedOnBase(ctx context.Context) (r *run, err error) {
	if c.onBase == nil {
		c.onBase, err = c.run(ctx, c.changed.crossed(c.baseSource, c.head.Source), selection{Only: c.added})
	}
	return c.onBase, err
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
	onBase, err := c.addedOnBase(ctx)
	if err != nil || slices.ContainsFunc(added, func(t *test) bool { return !onBase.ByID[t.ID].Passed() }) {
		return err
	}
	f := c.finding(rules.NewTestsProveNothing, "", fmt.Sprintf(
		"The change edits code and adds %s to the suite %s, and none of them fails without that edit.",
		count(len(added), "test"), c.suite.Name))
	f.Detail, f.Fix = list(added), "If the edit changes behaviour, add a test that fails on the base."
	f.Path, f.Line = c.head.Declaration(added[0])
	c.others = append(c.others, f)
	return nil
}
