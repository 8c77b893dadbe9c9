package plant

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/results"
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
	defects, err := w.chooseDefects(ctx, which)
	switch {
	case err != nil:
		return nil, err
	case len(defects) == 0 && w.Change.HasBase():
		return &results.Planting{Checks: []results.Check{}, Defects: []results.TestedDefect{}}, nil
	case len(defects) == 0:
		return nil, &Unproven{
			"no artifact or suite has code that a defect can be generated for",
			"check its `paths`, or plant a known bug with --patch",
		}
	case which.Verifier:
		return w.testVerifier(ctx, defects, cmp.Or(which.Max, 1))
	case which.Max > 0:
		defects = inOrder(Sample(defects, which.Max))
	}
	tester := w.newTester(defects)
	if len(tester.Checks) == 0 {
		return nil, &Unproven{
			"there is no case and no suite that could catch a defect",
			"add a `console` block to the spec, or a frozen case",
		}
	}
	tested, err := w.tryAll(ctx, tester, defects)
	if err != nil {
		return nil, unlessGreen(err)
	}
	p := &results.Planting{Defects: tested}
	for _, c := range tester.Checks {
		p.Checks = append(p.Checks, results.Check{ID: c.ID, Artifact: c.Artifact})
	}
	p.Tally()
	return p, nil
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

// newTester gathers the head's own cases and suites that the defects concern.
func (w project) newTester(defects []*Defect) *Tester {
	tester := &Tester{Sandbox: w.Sandbox, Head: w.OnHead}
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
	oneAFile := slices.CompactFunc(inOrder(defects), func(a, b *Defect) bool { return a.Path == b.Path })
	tester.Checks = slices.DeleteFunc(tester.Checks, func(c *Check) bool {
		return !slices.ContainsFunc(oneAFile, c.Concerns)
	})
	return tester
}

func (w project) baseline(ctx context.Context, tester *Tester) error {
	return w.Each(ctx, "baseline", len(tester.Checks), func(ctx context.Context, i int) error {
		return tester.Baseline(ctx, tester.Checks[i])
	})
}

// tryAll runs the baseline and then the defects. With an error, it returns the tested that were finished.
func (w project) tryAll(ctx context.Context, tester *Tester, defects []*Defect) ([]results.TestedDefect, error) {
	if err := w.baseline(ctx, tester); err != nil {
		return nil, err
	}
	width := 1
	if !tester.FirstCatch {
		width = max(1, w.Jobs/len(defects))
	}
	tested := make([]results.TestedDefect, len(defects))
	err := w.Each(ctx, "defects", len(defects), func(ctx context.Context, i int) (err error) {
		tested[i], err = tester.Try(ctx, defects[i], width)
		return err
	})
	return slices.DeleteFunc(tested, func(t results.TestedDefect) bool { return t.Status == "" }), err
}
