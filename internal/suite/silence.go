package suite

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/suite/testreport"
)

// chargeSilence accounts for each test that passed on the base and has no result on the new code.
func (c *comparison) chargeSilence(ctx context.Context) error {
	crossFamilies := c.cross.families()
	// Where the head is red already, a panic or a runner that stops at a failure explains the silence.
	red := filter(c.head.failed(), func(t *test) bool { return !t.flaky })
	isRedPackage := among(distinct(red, func(t *test) string { return t.pkg }))
	broken := make(map[*fault][]*test)
	var causes []*fault
	var unnamed []*test
	for _, t := range c.passedOnBase() {
		now := c.cross.byID[t.id]
		if now.executed() || t.isDoctest() || now == nil && c.isDroppedRow(t, crossFamilies) {
			continue
		}
		if cause := c.brokenUnit(c.cross, t); cause != nil {
			if broken[cause] == nil {
				causes = append(causes, cause)
			}
			broken[cause] = append(broken[cause], t)
			continue
		}
		switch file, line := c.base.declaration(t); {
		case c.head.byID[t.id].executed(), c.moved(t), t.pkg != "" && isRedPackage(t.pkg), c.command.runner == unknownRunner && len(red) > 0:
		case now == nil && (line == 0 || !c.base.testFiles.Match(file)):
			unnamed = append(unnamed, t)
		case now == nil:
			c.charge(rules.TestNotRun, t, "reports no result")
		default:
			c.charge(rules.TestNotRun, t, "is skipped")
		}
	}
	for _, cause := range causes {
		if c.brokenUnit(c.head, broken[cause][0]) == nil {
			c.others = append(c.others, c.noLongerLoads(cause, broken[cause]))
		}
	}
	return c.chargeUnnamed(ctx, unnamed)
}

// chargeUnnamed accounts for missing tests that no test file names. The code makes or holds those,
// so their names may change with it: they are missing only if fewer new ones take their place.
func (c *comparison) chargeUnnamed(ctx context.Context, missing []*test) (err error) {
	if len(missing) == 0 {
		return nil
	}
	base := c.base
	if base.partial {
		if base, err = c.run(ctx, c.baseFiles, selection{}); err != nil {
			return err
		}
	}
	if base.unreadable != "" || len(missing) > len(c.cross.where(func(t *test) bool { return t.executed() && base.byID[t.id] == nil })) {
		for _, t := range missing {
			c.charge(rules.TestNotRun, t, "reports no result")
		}
	}
	return nil
}

// isDroppedRow reports whether a missing test is one case of a test that did run.
func (c *comparison) isDroppedRow(t *test, families map[string][]*test) bool {
	return !t.repeated && slices.ContainsFunc(families[t.family], (*test).executed) || c.tableRuns(t, c.cross)
}

// brokenUnit returns what kept a test's package or file from loading in a run, or nil.
func (c *comparison) brokenUnit(r *run, t *test) *fault {
	file := t.path
	if file == "" && t.pkg == "" && len(r.unloaded) > 0 {
		file, _ = c.base.declaration(t)
	}
	for i, cause := range r.unloaded {
		unattributed := cause.unit == "" || t.pkg == "" && (file == "" || cause.path == "")
		if cause.unit == t.unit || file != "" && cause.path == file || unattributed {
			return &r.unloaded[i]
		}
	}
	return nil
}

func (c *comparison) noLongerLoads(cause *fault, tests []*test) results.Finding {
	f := c.finding(rules.BehaviourChanged, cause.unit, fmt.Sprintf("%s: the base's tests (%d) no longer build or load on the new code: %s",
		c.describe(cause.unit), len(tests), cause.Message))
	f.Detail = cmp.Or(cause.Detail, c.cross.output)
	// Nothing could check these, so a reviewer should.
	if lost := filter(tests, func(t *test) bool {
		return t.Parent == "" && c.isLost(t)
	}); len(lost) > 0 {
		f.Message += fmt.Sprintf(" (the change also removes or skips %d of them)", len(lost))
		f.Detail = "Removed or skipped:\n" + list(lost) + "\n\n" + f.Detail
	}
	f.Detail = testreport.Excerpt(f.Detail)
	f.Fix = "Check that the change means to alter what they use. Where this blocks: " + acceptCommand(f)
	file, _ := c.placeOf(c.cross, *cause)
	f.Path = c.fileOnHead(file)
	return f
}
