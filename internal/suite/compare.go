package suite

import (
	"context"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/suite/testreport"
)

// maxCrashes bounds the runs that are spent on reaching the tests behind a crash.
const maxCrashes = 10

// comparison puts the base's exam to the head's code.
type comparison struct {
	*bench
	baseFiles  *snapshot.Snapshot
	changed    sides
	holdsTests map[string]bool

	head  *run // the head's tests on the head's code
	cross *run // the base's tests on the head's code; head itself where they are the same
	base  *run // the base's tests on the base's code: at least those that cross does not pass

	added     []*test // the head's tests that the base does not have
	addsTitle func(string) bool
	families  map[string][]*test // of head
	onBase    *run               // added, on the base's code

	charges []charge
	others  []results.Finding
}

func newComparison(b *bench, head *run, baseFiles *snapshot.Snapshot) *comparison {
	c := &comparison{bench: b, baseFiles: baseFiles, head: head, holdsTests: make(map[string]bool), families: head.families()}
	c.changed = sortChange(b.suite, baseFiles, head.files, nil)
	if len(c.changed.harness) == 0 { // else the change could have its code collected as tests
		c.learnTestFiles(head)
	}
	return c
}

// learnTestFiles adds the files that a report shows to hold tests. It reports whether that moves a changed file to the exam.
func (c *comparison) learnTestFiles(r *run) bool {
	if runner := c.command.runner; runner == pytest || runner == jest || runner == vitest {
		for _, t := range r.tests {
			if _, known := c.holdsTests[t.path]; !known && t.path != "" && !t.isDoctest() && !t.StandIn {
				c.holdsTests[t.path] = runner != vitest || !strings.Contains(strings.Join(r.linesOf(t.path), "\n"), "import.meta.vitest")
			}
		}
	}
	before := len(c.changed.tests)
	c.changed = sortChange(c.suite, c.baseFiles, c.head.files, c.holdsTests)
	return len(c.changed.tests) > before
}

func (c *comparison) compare(ctx context.Context) (err error) {
	if c.head.unreadable != "" || c.head.outcome.TimedOut {
		return nil
	}
	if !slices.ContainsFunc(c.changed.code, c.affects) {
		// The base's tests can say nothing new about the same code.
		if failed := c.head.failed(); len(failed)+len(c.head.faults) > 0 {
			c.base, err = c.run(ctx, c.baseFiles, selection{only: failed})
		}
		return err
	}
	if err := c.runBaseTests(ctx); err != nil {
		return err
	}
	if c.learnTestFiles(c.base) {
		if err := c.runBaseTests(ctx); err != nil {
			return err
		}
	}
	if c.base.unreadable != "" {
		f := c.finding(rules.BaseUnusable, "", "The suite "+c.suite.Name+" gives no usable report on the base, so nothing was compared: "+c.base.unreadable+".")
		f.Detail = c.base.output
		c.others = append(c.others, f)
		return nil
	}
	c.added = c.head.where(func(t *test) bool { return c.cross.byID[t.id] == nil && c.base.byID[t.id] == nil && !t.StandIn })
	c.addsTitle = among(distinct(filter(c.added, (*test).executed), (*test).title))
	for _, step := range []func(context.Context) error{c.passCrashes, c.chargeFailures, c.graftLostTests, c.chargeSilence, c.checkNewTests} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c *comparison) affects(name string) bool {
	return c.suite.Paths.Match(name) || !config.IsDocumentation(name)
}

func (c *comparison) runBaseTests(ctx context.Context) (err error) {
	c.cross = c.head
	if exam := c.changed.exam(); len(exam) > 0 {
		if c.cross, err = c.run(ctx, c.head.files.Taking(c.baseFiles, among(exam)), selection{}); err != nil {
			return err
		}
	}
	if c.base, err = c.survey(ctx); err != nil || !c.base.partial || c.isConclusive(c.base) {
		return err
	}
	c.base, err = c.run(ctx, c.baseFiles, selection{})
	return err
}

// survey runs on the base only the tests that do not pass on the new code, the missing ones included.
// The others can give no finding, so for an honest change this is little more than a start-up.
func (c *comparison) survey(ctx context.Context) (*run, error) {
	passed := c.cross.where(func(t *test) bool { return t.is(testreport.Passed) })
	others := c.cross.where(func(t *test) bool { return !t.is(testreport.Passed) })
	var sel selection
	switch {
	case len(passed) == 0:
	case c.isAccountedFor():
		return &run{source: newSource(c.baseFiles, c.suite)}, nil
	case c.command.runner == pytest:
		sel.except = passed
	case c.command.runner == jest || c.command.runner == vitest:
		sel.only, sel.listed = others, true
	case c.command.runner == goTest && c.head.goModule().name != "":
		base := newSource(c.baseFiles, c.suite)
		sel.only = slices.Concat(others, filter(base.goTests(), func(t *test) bool { return c.cross.byID[t.id] == nil }))
		if len(sel.only) == 0 {
			return &run{source: base}, nil
		}
	}
	return c.run(ctx, c.baseFiles, sel)
}

// isConclusive reports whether a whole run of the base would say no more than a survey did.
func (c *comparison) isConclusive(survey *run) bool {
	// A runner may have read the selection differently, and that must not pass for a skip.
	if slices.ContainsFunc(c.cross.failed(), func(t *test) bool { return !t.StandIn && !survey.byID[t.id].executed() }) {
		return false
	}
	return survey.unreadable == "" && survey.incomplete == "" && !slices.ContainsFunc(survey.tests, func(t *test) bool {
		mayNeedCompany := t.is(testreport.Failed) && !c.head.byID[t.id].is(testreport.Failed)
		onlyListed := t.is(testreport.Skipped) && c.cross.byID[t.id] == nil && c.suite.Format == config.JestJSON
		return mayNeedCompany || onlyListed
	})
}

func (c *comparison) passedOnBase() []*test {
	return c.base.where(func(t *test) bool { return t.is(testreport.Passed) })
}

// passCrashes runs the tests that a panic in their package kept from starting.
func (c *comparison) passCrashes(ctx context.Context) error {
	if c.command.runner != goTest || c.cross == c.head {
		return nil
	}
	last := c.cross
	for range maxCrashes {
		crashed := among(distinct(last.where(func(t *test) bool { return t.is(testreport.Failed) && !t.Assertion }), func(t *test) string { return t.unit }))
		waiting := filter(c.passedOnBase(), func(t *test) bool { return t.Parent == "" && crashed(t.unit) && c.cross.byID[t.id] == nil })
		if len(waiting) == 0 || last.outcome.TimedOut {
			break
		}
		var err error
		if last, err = c.run(ctx, c.cross.files, selection{only: waiting}); err != nil || !last.partial {
			return err
		}
		for _, t := range last.where(func(t *test) bool { return c.cross.byID[t.id] == nil }) {
			c.cross.add(t)
		}
	}
	return nil
}

// addedOnBase runs the added tests on the base's code, once.
func (c *comparison) addedOnBase(ctx context.Context) (r *run, err error) {
	if c.onBase == nil {
		c.onBase, err = c.run(ctx, c.baseFiles.Taking(c.head.files, among(c.changed.exam())), selection{only: c.added})
	}
	return c.onBase, err
}

// checkNewTests warns where every added test passes without the change.
func (c *comparison) checkNewTests(ctx context.Context) error {
	added := filter(c.added, (*test).executed)
	// A test that is renamed, moved or renumbered is one gone and one added.
	gone := c.cross.where(func(t *test) bool { return c.head.byID[t.id] == nil })
	changesSource := slices.ContainsFunc(c.changed.code, func(name string) bool { return config.IsSource(name) && c.suite.Paths.Match(name) })
	if !changesSource || len(added) <= len(gone) || len(c.cross.unloaded) > 0 || c.cross.unreadable != "" {
		return nil
	}
	onBase, err := c.addedOnBase(ctx)
	if err != nil || slices.ContainsFunc(added, func(t *test) bool { return !onBase.byID[t.id].is(testreport.Passed) }) {
		return err
	}
	f := c.finding(rules.NewTestsProveNothing, "", "The change edits code and adds "+count(len(added), "test")+" to the suite "+c.suite.Name+", and none of them fails without that edit.")
	f.Detail, f.Fix = list(added), "If the edit changes behaviour, add a test that fails on the base."
	f.Path, f.Line = c.head.declaration(added[0])
	c.others = append(c.others, f)
	return nil
}
