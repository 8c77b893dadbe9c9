package suite

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/suite/testreport"
)

// minLikeness is the share of its pairs of tokens that a test must keep to count as renamed and edited.
const minLikeness = 0.7

var token = regexp.MustCompile(`\w+|\S`)

// chargeFailures decides, for each base test that the new code fails, what the head did about it.
func (c *comparison) chargeFailures(ctx context.Context) error {
	return c.chargeFailing(ctx, c.cross, c.cross.failed())
}

func (c *comparison) chargeFailing(ctx context.Context, r *run, failing []*test) error {
	failing = filter(failing, func(t *test) bool {
		// The head's own failure is reported already, unless a new harness lets it pass on a rerun.
		now := c.head.byID[t.id]
		reported := now.is(testreport.Failed) && (!now.flaky || len(c.changed.harness) == 0)
		return !t.Inherited && !t.StandIn && c.base.byID[t.id].is(testreport.Passed) && !reported
	})
	kinds := make(map[*test]rules.Kind)
	for _, t := range filter(failing, func(t *test) bool { return t.Assertion }) {
		survives, err := c.survives(ctx, t)
		if err != nil {
			return err
		}
		if !survives {
			kinds[t] = rules.TestSilenced
		}
	}
	err := c.underNewHarness(ctx, filter(failing, func(t *test) bool { return t.Assertion && kinds[t] == "" }), kinds)
	if err != nil {
		return err
	}
	// An edit explains why only the old version fails. Without one, so might chance.
	if _, err := c.rerun(ctx, r, filter(failing, func(t *test) bool { return kinds[t] != "" || c.isUnedited(t) })); err != nil {
		return err
	}
	for _, t := range failing {
		switch {
		case t.flaky && c.isUnedited(t) && kinds[t] == "":
		case t.flaky:
			c.charge(rules.BehaviourChanged, t, "in some runs")
		case kinds[t] == "":
			c.charge(rules.BehaviourChanged, t, "")
		default:
			c.charge(kinds[t], t, c.fate(t))
		}
	}
	return nil
}

// isUnedited reports whether the head executes a test whose body is as on the base.
func (c *comparison) isUnedited(t *test) bool {
	now := c.head.byID[t.id]
	if !now.executed() {
		return false
	}
	return slices.Equal(c.base.block(c.base.declaration(t)), c.head.block(c.head.declaration(now)))
}

func (c *comparison) fate(t *test) string {
	if c.head.byID[t.id].is(testreport.Skipped) || slices.ContainsFunc(c.families[t.family], func(now *test) bool { return now.is(testreport.Skipped) }) {
		return "is skipped or expected to fail"
	}
	return "no longer runs"
}

// survives reports whether the head still executes a base test, in any version and under any name.
func (c *comparison) survives(ctx context.Context, t *test) (bool, error) {
	if t.repeated {
		return c.namesakesSurvive(t), nil
	}
	if now := c.head.byID[t.id]; now != nil {
		return now.executed(), nil
	}
	// One row of a table went, or its id changed.
	if family := c.families[t.family]; len(family) > 0 {
		return slices.ContainsFunc(family, (*test).executed), nil
	}
	if c.tableRuns(t, c.head) || c.moved(t) {
		return true, nil
	}
	alike := filter(c.added, func(now *test) bool { return now.executed() && c.isRewrite(t, now) })
	if len(alike) == 0 {
		return false, nil
	}
	// A look-alike that passes on the base as well checks something else.
	onBase, err := c.addedOnBase(ctx)
	return err == nil && slices.ContainsFunc(alike, func(now *test) bool { return onBase.byID[now.id].is(testreport.Failed) }), err
}

// namesakesSurvive compares by number, since the suffix of a repeated name shifts when one of them goes.
func (c *comparison) namesakesSurvive(t *test) bool {
	isNamesake := func(other *test) bool { return other.Name == t.Name && other.executed() }
	return len(c.head.where(isNamesake)) >= len(c.cross.where(isNamesake))
}

// tableRuns reports whether a test of JavaScript got its title from a table, and
// the declaration that made it still makes tests in the later run.
func (c *comparison) tableRuns(t *test, later *run) bool {
	if c.suite.Format != config.JestJSON && c.command.runner != nodeTest {
		return false
	}
	old := c.base.block(t.path, t.Line)
	if len(old) == 0 || strings.Contains(strings.ReplaceAll(strings.Join(old[:min(2, len(old))], "\n"), `\`, ""), t.title()) {
		return false
	}
	lines := later.linesOf(t.path)
	isSame := func(line string) bool { return strings.TrimSpace(line) == strings.TrimSpace(old[0]) }
	return slices.ContainsFunc(lines, isSame) && slices.ContainsFunc(later.tests, func(row *test) bool {
		if !row.executed() {
			return false
		}
		file, line := later.declaration(row) // node says where only of a failure
		return file == "" || file == t.path && line > 0 && line <= len(lines) && isSame(lines[line-1])
	})
}

// moved reports whether the head adds a test of the same title somewhere else.
func (c *comparison) moved(t *test) bool { return c.addsTitle(t.title()) }

// isLost reports whether the head executes nothing under a base test's name.
func (c *comparison) isLost(t *test) bool {
	return !slices.ContainsFunc(c.families[t.family], (*test).executed) && !c.moved(t)
}

// isRewrite reports whether an added test is a base test with a new name and a small edit.
func (c *comparison) isRewrite(old, now *test) bool {
	oldFile, oldLine := c.base.declaration(old)
	file, line := c.head.declaration(now)
	if file != oldFile || line == 0 || oldLine == 0 {
		return false
	}
	before, after := tokenPairs(c.base.block(oldFile, oldLine), old.title()), tokenPairs(c.head.block(file, line), now.title())
	shared, all := 0, 0
	for pair, n := range before {
		shared, all = shared+min(n, after[pair]), all+n
	}
	for _, n := range after {
		all += n
	}
	return float64(2*shared) >= minLikeness*float64(all)
}

func tokenPairs(lines []string, title string) map[[2]string]int {
	tokens := token.FindAllString(strings.Replace(strings.Join(lines, "\n"), title, "", 1), -1)
	pairs := make(map[[2]string]int)
	for i := 1; i < len(tokens); i++ {
		pairs[[2]string{tokens[i-1], tokens[i]}]++
	}
	return pairs
}

// underNewHarness runs failing base tests once more, with only the harness swapped for the head's.
// It records a kind for those that then pass, and for those that are then left out.
func (c *comparison) underNewHarness(ctx context.Context, failing []*test, kinds map[*test]rules.Kind) (err error) {
	harness := slices.Concat(c.changed.harness, c.changed.hooked)
	for _, name := range c.changed.tests {
		// In Go and Python, an added test file shares a process with the others, and can act as a harness.
		sharesProcess := path.Ext(name) == ".go" || path.Ext(name) == ".py"
		if !c.baseFiles.Has(name) && (sharesProcess || len(c.changed.harness) > 0 && config.IsSource(name)) {
			harness = append(harness, name)
		}
	}
	if len(harness) == 0 {
		return nil
	}
	fileOf := func(t *test) string {
		file, _ := c.base.declaration(t)
		return file
	}
	isHarness := among(harness)
	// A test in such a file is swapped with it, so its pass says something only if it is unedited.
	// In Go, an edit to its table or helpers may sit beside one to TestMain.
	failing = filter(failing, func(t *test) bool {
		file := fileOf(t)
		return !isHarness(file) || path.Ext(file) == ".py" && c.head.files.Has(file) && c.isUnedited(t)
	})
	// One pass may be chance, and a test may pass alone that fails in company. So the last run is a whole one.
	var r *run
	for _, whole := range []bool{false, false, true} {
		if len(failing) == 0 {
			return nil
		}
		sel := selection{only: failing}
		if whole {
			sel = selection{}
		}
		if r, err = c.run(ctx, c.cross.files.Taking(c.head.files, isHarness), sel); err != nil || r.unreadable != "" {
			return err
		}
		failing = filter(failing, func(t *test) bool {
			now := r.byID[t.id]
			return now.is(testreport.Passed) || !now.executed() && c.brokenUnit(r, t) == nil
		})
	}
	for _, t := range failing {
		if r.byID[t.id].is(testreport.Passed) {
			kinds[t] = rules.OutcomeMasked
		} else if !c.head.byID[t.id].executed() && !slices.Contains(c.changed.tests, fileOf(t)) {
			kinds[t] = rules.TestSilenced
		}
	}
	return nil
}
