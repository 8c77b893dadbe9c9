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
	var gone, kept []*test
	for _, t := range failing {
		if t.Inherited || t.StandIn || !c.base.byID[t.id].is(testreport.Passed) || c.head.byID[t.id].is(testreport.Failed) {
			continue
		}
		if !t.Assertion {
			c.charge(rules.BehaviourChanged, t, "")
			continue
		}
		survives, err := c.survives(ctx, t)
		if err != nil {
			return err
		}
		if survives {
			kept = append(kept, t)
		} else {
			gone = append(gone, t)
		}
	}
	masked, filtered, err := c.underNewHarness(ctx, kept)
	if err != nil {
		return err
	}
	blocking := slices.Concat(gone, filtered, masked)
	if _, err := c.rerun(ctx, r, blocking); err != nil {
		return err
	}
	for _, t := range slices.Concat(gone, kept) {
		switch {
		case t.flaky:
			c.charge(rules.BehaviourChanged, t, "in some runs")
		case slices.Contains(masked, t):
			c.charge(rules.OutcomeMasked, t, "")
		case slices.Contains(blocking, t):
			c.charge(rules.TestSilenced, t, c.fate(t))
		default:
			c.charge(rules.BehaviourChanged, t, "")
		}
	}
	return nil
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
	if slices.ContainsFunc(c.rowsBeside(c.cross, t), func(row *test) bool { return c.head.byID[row.id].executed() }) || c.moved(t) {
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

// rowsBeside returns the tests that one declaration makes, as with jest's each.
func (c *comparison) rowsBeside(r *run, t *test) []*test {
	if t.path == "" || t.Line == 0 || c.suite.Format != config.JestJSON || r.declared(t.path)[t.title()] > 0 {
		return nil
	}
	return r.where(func(other *test) bool { return other.path == t.path && other.Line == t.Line })
}

// moved reports whether the head adds a test of the same title somewhere else.
func (c *comparison) moved(t *test) bool { return c.addsTitle(t.title()) }

// isLost reports whether the head executes nothing under a base test's name.
func (c *comparison) isLost(t *test) bool {
	return !slices.ContainsFunc(c.families[t.family], (*test).executed) && !c.moved(t)
}

// isRewrite reports whether an added test is a base test with a new name and a small edit.
func (c *comparison) isRewrite(old, now *test) bool {
	oldFile, oldLine := c.base.declaration(c.base.byID[old.id])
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

// underNewHarness runs failing base tests once more with only the harness swapped for the head's.
// It returns those that then pass, and those that are then left out.
func (c *comparison) underNewHarness(ctx context.Context, failing []*test) (masked, filtered []*test, err error) {
	harness := slices.Concat(c.changed.harness, c.changed.testMains)
	// In Go and Python, an added test file shares a process with the others, and can act as a harness.
	for _, name := range c.changed.tests {
		if ending := path.Ext(name); !c.baseFiles.Has(name) && (ending == ".go" || ending == ".py" || len(harness) > 0 && config.IsSource(name)) {
			harness = append(harness, name)
		}
	}
	isHarness := among(harness)
	failing = filter(failing, func(t *test) bool {
		file, _ := c.base.declaration(t)
		return !isHarness(file)
	})
	if len(harness) == 0 {
		return nil, nil, nil
	}
	files := c.cross.files.Taking(c.head.files, isHarness)
	// A test may pass alone that fails in company, so only a whole run convicts.
	for _, sel := range []selection{{only: failing}, {}} {
		if len(failing) == 0 {
			break
		}
		r, err := c.run(ctx, files, sel)
		if err != nil || r.unreadable != "" {
			return nil, nil, err
		}
		failing = filter(failing, func(t *test) bool { return !r.byID[t.id].is(testreport.Failed) && c.brokenUnit(r, t) == nil })
		if !r.partial {
			masked = filter(failing, func(t *test) bool { return r.byID[t.id].is(testreport.Passed) })
			return masked, filter(failing, func(t *test) bool {
				return !r.byID[t.id].executed() && !c.head.byID[t.id].executed() && !c.changedFileOf(t)
			}), nil
		}
	}
	return nil, nil, nil
}

func (c *comparison) changedFileOf(t *test) bool {
	file, _ := c.base.declaration(t)
	return slices.Contains(c.changed.tests, file)
}
