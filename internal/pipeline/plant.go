package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/plant"
	"github.com/earnedpass/earnedpass/internal/results"
)

// PlantOptions says which defects to plant. The zero value is every generated one.
type PlantOptions struct {
	Patch    string   // a patch file, absolute or from the root: plant only that
	From     string   // a revision: plant only the code as it was there
	Paths    []string // only in the files that these globs match
	Max      int      // a sample of at most so many; 0 is all
	Verifier bool     // the verifier is the check
}

// Unproven is why planting could show nothing. It stands for the verdict UNVERIFIED.
type Unproven struct{ Cause, Fix string }

func (e *Unproven) Error() string { return e.Cause + "; " + e.Fix }

// Plant runs every case and suite against each defect that it concerns.
func Plant(ctx context.Context, opts Options, which PlantOptions) (*results.Planting, error) {
	s, err := Open(ctx, opts)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	defects, err := s.chooseDefects(ctx, which)
	switch {
	case err != nil:
		return nil, err
	case len(defects) == 0 && s.Change.HasBase():
		return &results.Planting{Checks: []results.Check{}, Defects: []results.Trial{}}, nil
	case len(defects) == 0:
		return nil, &Unproven{"no artifact or suite has code that a defect can be generated for", "check its `paths`, or plant a known bug with --patch"}
	case which.Verifier:
		return s.plantForVerifier(ctx, defects, cmp.Or(which.Max, 1))
	case which.Max > 0:
		defects = inOrder(plant.Sample(defects, which.Max))
	}
	lab := s.newLab(defects)
	if len(lab.Checks) == 0 {
		return nil, &Unproven{"there is no case and no suite that could catch a defect", "add a `console` block to the spec, or a frozen case"}
	}
	trials, err := s.tryAll(ctx, lab, defects)
	if err != nil {
		return nil, unlessGreen(err)
	}
	p := &results.Planting{Defects: trials}
	for _, c := range lab.Checks {
		p.Checks = append(p.Checks, results.Check{ID: c.ID, Artifact: c.Artifact})
	}
	p.Tally()
	return p, nil
}

func unlessGreen(err error) error {
	if red, ok := errors.AsType[*plant.NotGreen](err); ok {
		return &Unproven{red.Error(), "the baseline must be green first, so fix that"}
	}
	return err
}

func inOrder(defects []*plant.Defect) []*plant.Defect {
	return slices.SortedStableFunc(slices.Values(defects), func(a, b *plant.Defect) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
	})
}

// newLab gathers the head's own cases and suites that the defects concern.
func (s *Session) newLab(defects []*plant.Defect) *plant.Lab {
	lab := &plant.Lab{Sandbox: s.Sandbox, Head: s.OnHead}
	for _, a := range s.Plan.Artifacts {
		for _, job := range a.Jobs {
			if !job.FromBase {
				lab.Checks = append(lab.Checks, plant.CaseCheck(&a.Artifact, job.ID, job.Case))
			}
		}
	}
	for _, one := range s.Plan.Suites {
		lab.Checks = append(lab.Checks, plant.SuiteCheck(&one.Suite))
	}
	oneAFile := slices.CompactFunc(inOrder(defects), func(a, b *plant.Defect) bool { return a.Path == b.Path })
	lab.Checks = slices.DeleteFunc(lab.Checks, func(c *plant.Check) bool { return !slices.ContainsFunc(oneAFile, c.Concerns) })
	return lab
}

func (s *Session) baseline(ctx context.Context, lab *plant.Lab) error {
	return s.Each(ctx, "baseline", len(lab.Checks), func(ctx context.Context, i int) error { return lab.Baseline(ctx, lab.Checks[i]) })
}

// tryAll runs the baseline and then the defects. With an error, it returns the trials that were finished.
func (s *Session) tryAll(ctx context.Context, lab *plant.Lab, defects []*plant.Defect) ([]results.Trial, error) {
	if err := s.baseline(ctx, lab); err != nil {
		return nil, err
	}
	width := 1
	if !lab.FirstCatch {
		width = max(1, runtime.GOMAXPROCS(0)/len(defects))
	}
	trials := make([]results.Trial, len(defects))
	err := s.Each(ctx, "defects", len(defects), func(ctx context.Context, i int) (err error) {
		trials[i], err = lab.Try(ctx, defects[i], width)
		return err
	})
	return slices.DeleteFunc(trials, func(t results.Trial) bool { return t.Status == "" }), err
}

func (s *Session) chooseDefects(ctx context.Context, which PlantOptions) ([]*plant.Defect, error) {
	chosen, err := s.pathsNamed(which.Paths)
	if err != nil {
		return nil, err
	}
	var known *plant.Defect
	switch {
	case which.Patch != "":
		known, err = s.patchDefect(which.Patch)
	case which.From != "":
		known, err = s.revisionDefect(ctx, which.From, chosen)
	default:
		return s.generateDefects(chosen)
	}
	return []*plant.Defect{known}, err
}

func (s *Session) patchDefect(name string) (*plant.Defect, error) {
	data, err := input.ReadFile(s.File(name).Path(), name, plant.MaxPatchBytes)
	if err != nil {
		return nil, err
	}
	patch := plant.Patch{Name: name, Data: data, Keep: s.isExam}
	if s.Repo != nil {
		patch.Prefix = s.Repo.Prefix
	}
	return patch.Defect(s.Change.HeadFiles)
}

func (s *Session) revisionDefect(ctx context.Context, revision string, chosen func(string) bool) (*plant.Defect, error) {
	if s.Repo == nil {
		return nil, &input.Error{Problem: "--from needs a git repository", Fix: "plant the bug with --patch"}
	}
	commit, err := s.Repo.Resolve(ctx, revision)
	if err != nil {
		return nil, err
	}
	since, err := s.Repo.Compare(ctx, commit)
	if err != nil {
		return nil, err
	}
	isCode := func(name string) bool { return chosen(name) && s.isCode(name) }
	names := since.Matching(isCode)
	// Taking an artifact away is the control's job, and any case would catch it.
	for _, a := range s.Plan.Artifacts {
		if !slices.ContainsFunc(since.BaseFiles.Paths(), a.Paths.Match) {
			names = slices.DeleteFunc(names, a.Paths.Match)
		}
	}
	d, err := plant.FromRevision(revision, s.Change.HeadFiles, since.BaseFiles, names)
	if d == nil && err == nil {
		err = &input.Error{Problem: fmt.Sprintf("no artifact has other code at %s than it has now", revision), Fix: "name a revision that had the bug"}
	}
	return d, err
}
