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
func (c *comparison) chargeSilence(context.Context) error {
	crossFamilies := c.cross.families()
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
		case c.head.byID[t.id].executed(), c.moved(t), c.isBehindFailure(t):
		case now == nil && (line == 0 || !c.base.testFiles.Match(file)):
			unnamed = append(unnamed, t)
		case now == nil:
			c.charge(rules.TestNotRun, t, "reports no result")
		default:
			c.charge(rules.TestNotRun, t, "is skipped")
		}
	}
	// Where the code itself makes or holds the tests, their names may change with it.
	if len(unnamed) > 0 && len(unnamed) > len(c.cross.where(func(t *test) bool { return t.executed() && c.base.byID[t.id] == nil && !c.base.partial })) {
		for _, t := range unnamed {
			c.charge(rules.TestNotRun, t, "reports no result")
		}
	}
	for _, cause := range causes {
		if c.brokenUnit(c.head, broken[cause][0]) == nil {
			c.others = append(c.others, c.noLongerLoads(cause, broken[cause]))
		}
	}
	return nil
}

// isDroppedRow reports whether a missing test is one case of a test that did run.
func (c *comparison) isDroppedRow(t *test, families map[string][]*test) bool {
	return !t.repeated && slices.ContainsFunc(families[t.family], (*test).executed) || len(c.rowsBeside(c.cross, t)) > 0
}

// isBehindFailure reports whether the head is red already for what kept a test from starting.
func (c *comparison) isBehindFailure(t *test) bool {
	return slices.ContainsFunc(c.head.failed(), func(other *test) bool {
		return !other.flaky && (c.command.runner == unknownRunner || t.pkg != "" && other.pkg == t.pkg)
	})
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
		return t.Parent == "" && !slices.ContainsFunc(c.families[t.family], (*test).executed) && !c.moved(t)
	}); len(lost) > 0 {
		f.Message += fmt.Sprintf(" (the change also removes or skips %d of them)", len(lost))
		f.Detail = "Removed or skipped:\n" + list(lost) + "\n\n" + f.Detail
	}
	f.Detail = testreport.Excerpt(f.Detail)
	f.Mend = "Check that the change means to alter what they use. Where this blocks: " + acceptCommand(f)
	if file, _ := c.placeOf(c.cross, *cause); c.head.files.Has(file) {
		f.Path, f.Line = file, 1
	}
	return f
}
