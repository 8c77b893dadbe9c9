package plant

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/execution"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/verdict"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// Options says which defects to plant. The zero value is every generated one.
type Options struct {
	Patch    string   // a patch file, absolute or from the root: plant only that
	From     string   // a revision: plant only the code as it was there
	Paths    []string // only in the files that these globs match
	Max      int      // a sample of at most so many; 0 is all
	Verifier bool     // the verifier is the check
}

// Unproven is why planting could show nothing. It stands for the verdict UNVERIFIED.
type Unproven struct{ Cause, Fix string }

func (e *Unproven) Error() string { return e.Cause + "; " + e.Fix }

// project is a workspace in which defects are planted.
type project struct{ *workspace.Workspace }

// Run runs every case and suite against each defect that it concerns.
func Run(ctx context.Context, opts workspace.Options, which Options) (*results.Planting, error) {
	opened, err := workspace.Open(ctx, opts)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	w := project{opened}
	chosen, err := w.pathsNamed(which.Paths)
	if err != nil {
		return nil, err
	}
	defects, err := w.chooseDefects(ctx, which, chosen)
	p := &results.Planting{Checks: []results.Check{}, Defects: []results.TestedDefect{}}
	isGenerated := which.Patch == "" && which.From == ""
	if isGenerated {
		p.Notes = w.unplantable(chosen)
	}
	switch {
	case err != nil:
		return nil, err
	case len(defects) == 0 && w.Change.HasBase():
		return p, nil
	case len(defects) == 0:
		return nil, &Unproven{
			"no artifact or suite has code that a defect can be generated for",
			"check its `paths`, or plant a known bug with --patch",
		}
	case which.Verifier:
		return w.testVerifier(ctx, defects, cmp.Or(which.Max, 1))
	case which.Max > 0 && !w.Change.HasBase():
		defects = Sample(defects, which.Max) // first, so that fewer checks need a baseline
	}
	if !w.Change.HasBase() {
		w.Coverage.Targets = linesOf(defects) // so that the baseline shows which tests reach each
	}
	tester := w.newTester(defects)
	if len(tester.Checks) == 0 {
		return nil, &Unproven{
			"there is no case and no suite that could catch a defect",
			"add a `console` block to the spec, or a frozen case",
		}
	}
	if isGenerated && w.Change.HasBase() {
		defects, err = w.onLinesThatRun(ctx, tester, defects, p)
	}
	if err != nil {
		return nil, unlessGreen(err)
	}
	if which.Max > 0 {
		defects = inOrder(Sample(defects, which.Max))
	}
	tested, err := w.tryAll(ctx, tester, defects)
	if err != nil {
		return nil, unlessGreen(err)
	}
	p.Defects = append(p.Defects, tested...)
	for _, c := range tester.Checks {
		p.Checks = append(p.Checks, results.Check{ID: c.ID, Artifact: c.Artifact})
	}
	p.Tally()
	return p, nil
}

// onLinesThatRun leaves out the defects on lines that no check runs, and names those lines in p.
func (w project) onLinesThatRun(
	ctx context.Context, tester *Tester, defects []*Defect, p *results.Planting,
) ([]*Defect, error) {
	if err := w.baseline(ctx, tester, tester.Checks); err != nil {
		return nil, err
	}
	err := w.Each(ctx, "coverage", len(tester.Checks), func(ctx context.Context, i int) (err error) {
		if c := tester.Checks[i]; !c.isSuite() { // a suite's baseline was measured
			_, err = w.OnHead.Case(c.build, c.c).Measured(w.Coverage, c.ID).RunWithReruns(ctx)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	ran := &Ran{project: w, tester: tester, passing: map[string]*Check{}}
	for _, c := range tester.Checks {
		ran.ids, ran.passing[c.ID] = append(ran.ids, c.ID), c
	}
	e, err := execution.Measure(ctx, w.Coverage, ran)
	if err != nil {
		return nil, err
	}
	isMissed := func(d *Defect) bool { return e.Missed(d.Path, d.Line) }
	for _, file := range e.Files {
		if slices.ContainsFunc(defects, func(d *Defect) bool { return d.Path == file.Path && isMissed(d) }) {
			p.Notes = append(p.Notes, verdict.NotExecuted(&file).Message+" No defect was planted there.")
			p.NotRun += len(file.Missed)
		}
	}
	return slices.DeleteFunc(defects, isMissed), nil
}

func unlessGreen(err error) error {
	if red, ok := errors.AsType[*NotGreen](err); ok {
		return &Unproven{red.Error(), "the baseline must be green first, so fix that"}
	}
	return err
}

func inOrder(defects []*Defect) []*Defect {
	return slices.SortedStableFunc(slices.Values(defects), func(a, b *Defect) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
	})
}

// allChecks returns a tester with the head's own cases and suites.
func (w project) allChecks() *Tester {
	tester := &Tester{Sandbox: w.Sandbox, Head: w.OnHead, Coverage: w.Coverage, NoShortcuts: w.NoShortcuts}
	for _, a := range w.Plan.Artifacts {
		for _, job := range a.Jobs {
			if !job.FromBase {
				tester.Checks = append(tester.Checks, CaseCheck(&a.Artifact, job.ID, job.Case))
			}
		}
	}
	for _, one := range w.Plan.Suites {
		tester.Checks = append(tester.Checks, SuiteCheck(&one.Suite))
	}
	return tester
}

// newTester is allChecks, without those that no defect concerns.
func (w project) newTester(defects []*Defect) *Tester {
	tester := w.allChecks()
	tester.Checks = tester.concerning(defects)
	return tester
}

// concerning returns the checks that any of the defects concerns.
func (t *Tester) concerning(defects []*Defect) []*Check {
	oneAFile := slices.CompactFunc(inOrder(defects), func(a, b *Defect) bool { return a.Path == b.Path })
	return slices.DeleteFunc(slices.Clone(t.Checks), func(c *Check) bool {
		return !slices.ContainsFunc(oneAFile, func(d *Defect) bool { return t.concerns(c, d) })
	})
}

func (w project) baseline(ctx context.Context, tester *Tester, checks []*Check) error {
	due := slices.DeleteFunc(slices.Clone(checks), func(c *Check) bool { return c.baselined })
	if len(due) == 0 {
		return nil
	}
	return w.Each(ctx, "baseline", len(due), func(ctx context.Context, i int) error {
		return tester.Baseline(ctx, due[i])
	})
}

// tryAll runs the baseline, and then each defect until its status is known.
func (w project) tryAll(ctx context.Context, tester *Tester, defects []*Defect) ([]results.TestedDefect, error) {
	attempts := make([]*attempt, len(defects))
	for i, d := range defects {
		attempts[i] = tester.attemptOn(d)
	}
	err := w.try(ctx, tester, "defects", attempts)
	if err == nil {
		err = tester.settle(ctx, attempts)
	}
	return concluded(attempts), err
}

// try runs the baseline, the cases and then the suites. It may leave attempts in doubt.
func (w project) try(ctx context.Context, tester *Tester, stage string, attempts []*attempt) error {
	checks := slices.DeleteFunc(slices.Clone(tester.Checks), func(c *Check) bool {
		return !slices.ContainsFunc(attempts, func(a *attempt) bool { return a.needs(c) })
	})
	err := w.baseline(ctx, tester, checks)
	if err == nil && slices.ContainsFunc(checks, func(c *Check) bool { return !c.isSuite() }) {
		width := 1
		if !tester.FirstCatch || attempts[0].defect.guts {
			width = max(1, w.Jobs/len(attempts))
		}
		err = w.Each(ctx, stage, len(attempts), func(ctx context.Context, i int) error {
			return attempts[i].runCases(ctx, width)
		})
	}
	for _, c := range checks {
		if err == nil && c.isSuite() {
			err = tester.trySuite(ctx, c, attempts, func(done int) { w.Progress.Update(stage, done, len(attempts)) })
		}
	}
	return err
}

// concluded sums up the attempts that are finished.
func concluded(attempts []*attempt) (tested []results.TestedDefect) {
	for _, a := range attempts {
		if a.isFinished() {
			tested = append(tested, a.conclude())
		}
	}
	return tested
}
