package suite

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// explainFailures decides, for each base test that the new code fails, what the change did about it.
func (c *comparison) explainFailures(ctx context.Context) error {
	return c.explain(ctx, c.cross, c.cross.failed())
}

// explainFailedStep warns where a step that is no runner passes on the new code only in the change's version.
func (c *comparison) explainFailedStep(ctx context.Context) error {
	if !c.cross.OnlyStepFailed() || c.head.Exit != 0 {
		return nil
	}
	base, err := c.run(ctx, c.baseSource.Snapshot, selection{})
	if err != nil || base.Exit != 0 {
		return err
	}
	f := c.aboutSuite(rules.BehaviourChanged,
		"has a step that is no test runner, and the base's version of it fails on the new code.")
	f.Detail, f.Path = c.cross.Output, c.fileOnHead("")
	f.Fix = "Check that the new behaviour is meant. Where this blocks: " + acceptCommand(f)
	c.others = append(c.others, f)
	return nil
}

// suspect is a base test that fails on the new code, while the head shows no such failure.
type suspect struct {
	old *test
	now []*test // the head's versions of it, where they are known
	// rescuers are set where it passes only in a run with others. They are the tests that the change adds or edits.
	rescuers []*test

	kind     rules.Kind // of the finding that blocks, or ""
	how      string
	weakened bool
}

func oldTests(suspects []*suspect) []*test {
	tests := make([]*test, len(suspects))
	for i, s := range suspects {
		tests[i] = s.old
	}
	return tests
}

func where[T any](all []T, match func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(one T) bool { return !match(one) })
}

// explain is explainFailures for some of the tests that failed in a run.
func (c *comparison) explain(ctx context.Context, r *run, failing []*test) error {
	var all []*suspect
	for _, t := range testrunner.Filter(failing, c.isUnreported) {
		all = append(all, &suspect{old: t})
	}
	telling := where(all, func(s *suspect) bool { return c.showsAFault(r, s.old) })
	for _, step := range []func(context.Context, *run, []*suspect) error{
		c.findSuccessors, c.excuseRemovedFeatures, c.withoutDeletedData, c.underNewHarness, c.findRescuers,
		c.judgeEdits,
	} {
		if err := step(ctx, r, telling); err != nil {
			return err
		}
	}
	// An edit explains why only the old version fails. Without one, so might chance.
	toConfirm := where(all, func(s *suspect) bool { return s.kind != "" || c.isUnedited(s.old) && c.wasGreen(s.old) })
	if _, err := c.rerun(ctx, r, oldTests(toConfirm)); err != nil {
		return err
	}
	for _, s := range all {
		c.conclude(s)
	}
	return nil
}

func (c *comparison) conclude(s *suspect) {
	t := s.old
	switch {
	case s.kind != "" && !t.Flaky:
		c.record(s.kind, t, cmp.Or(s.how, c.fate(t)))
	case !c.wasGreen(t) && !t.Flaky && c.onlyLosesLines(t):
		c.record(rules.TestWeakened, t, "")
	case !c.wasGreen(t), t.Flaky && c.isUnedited(t) && s.kind == "":
	case t.Flaky:
		c.record(rules.BehaviourChanged, t, "in some runs")
	case s.how == "" && len(s.now) == 0 && c.isLost(t) && !c.tableRuns(t, c.head):
		c.record(rules.BehaviourChanged, t, testIsGone+": it "+c.fate(t)+")")
	default:
		c.record(rules.BehaviourChanged, t, s.how)
		if s.weakened || len(s.now) == 0 && s.how == "" && c.isRemovedRow(t) {
			c.record(rules.TestWeakened, t, "")
		}
	}
}

// isUnreported reports whether a failing test ran on the base, and the head's own rows do not show its failure.
func (c *comparison) isUnreported(t *test) bool {
	now := c.head.counterpart(t, c.cross)
	excusedByNewHarness := now.Failed() && now.Flaky && len(c.changed.harness) > 0
	reported := now.Failed() && !excusedByNewHarness
	reported = reported || slices.ContainsFunc(c.regressions, func(r regression) bool { return r.test.ID == t.ID })
	return !t.Inherited && !t.StandIn && c.base.counterpart(t, c.cross).Executed() && !reported
}

// wasGreen reports whether a base test passed on the base, or may have with the base's own dependencies.
func (c *comparison) wasGreen(t *test) bool {
	return c.changed.dependencies || c.base.counterpart(t, c.cross).Passed()
}

// showsAFault reports whether a failure is the code's: a check failed, or the code crashed.
// A test that asks for what the change removed shows none.
func (c *comparison) showsAFault(r *run, t *test) bool {
	switch {
	case failsOnTheCode(r, t):
		return true
	case r.StatusOnly:
		return !r.Raised(t).MissingAPI
	}
	return !c.wasGreen(t) && c.base.counterpart(t, c.cross).Message == t.Message
}

// failsOnTheCode reports whether a failure's own words show a wrong result, or a crash in the code.
func failsOnTheCode(r *run, t *test) bool {
	raised := r.Raised(t)
	return t.Assertion || raised.IsCrashInCode() || isOwnCheck(r, raised) || r.GotNothing(t, raised)
}

// isOwnCheck reports whether a test or its helper failed by raising an error itself, in place of an assertion.
func isOwnCheck(r *run, raised testrunner.Raised) bool {
	lines := r.Lines(raised.File)
	isPlaced := raised.Line > 0 && raised.Line <= len(lines)
	return isPlaced && !raised.InCode && !raised.MissingAPI && raisesOnPurpose.MatchString(lines[raised.Line-1])
}

// isUnedited reports whether the head executes a test whose body is as on the base.
func (c *comparison) isUnedited(t *test) bool {
	now := c.head.ByID[t.ID]
	return now.Executed() && slices.Equal(c.base.Body(t), c.head.Body(now))
}

// onlyLosesLines reports whether a test still passes on the head, and the change did nothing to it but delete lines.
// Where its body is not known, that is asked of all the files of the checks.
func (c *comparison) onlyLosesLines(t *test) bool {
	now := c.head.ByID[t.ID]
	if !now.Passed() {
		return false
	}
	before, after := c.base.Body(t), c.head.Body(now)
	if len(before) == 0 {
		for _, name := range slices.Concat(c.changed.tests, c.changed.harness) {
			before, after = slices.Concat(before, c.baseSource.Lines(name)), slices.Concat(after, c.head.Lines(name))
		}
	}
	isCode := func(line string) bool { return strings.TrimSpace(line) != "" && !commentLine.MatchString(line) }
	before, after = where(before, isCode), where(after, isCode)
	return len(after) < len(before) && len(where(after, among(before))) == len(after)
}

// fate says what became of a base test on the head.
func (c *comparison) fate(t *test) string {
	if c.head.ByID[t.ID].Skipped() || slices.ContainsFunc(c.families[t.Family], (*test).Skipped) {
		return "is skipped or expected to fail"
	}
	return "no longer runs"
}

func (c *comparison) fileOnBase(t *test) string {
	file, _ := c.base.Declaration(t)
	return file
}
