package plant

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/plant/mutate"
)

// isCode reports whether a file is part of what the checks are meant to check.
func (w project) isCode(name string) bool {
	if w.Plan.IsListedCheck(name) {
		return false
	}
	inArtifact := slices.ContainsFunc(w.Plan.Artifacts, func(a *plan.Artifact) bool { return a.Paths.Match(name) })
	inSuite := slices.ContainsFunc(w.Plan.Suites, func(s *plan.Suite) bool { return s.Paths.Match(name) })
	isCovered := inArtifact || inSuite && lang.IsSource(name)
	return w.Plan.IsNamedArtifact(name) || isCovered && lang.IsProductCode(name)
}

// pathsNamed returns a test for the files that a user's globs name. No globs name all.
func (w project) pathsNamed(globs []string) (func(string) bool, error) {
	var sets []config.PathSet
	for _, glob := range globs {
		if path.Clean(glob) == "." {
			continue
		}
		set := config.Globs(path.Clean(glob))
		if !slices.ContainsFunc(w.Change.HeadFiles.Paths(), set.Match) {
			return nil, &input.Error{Problem: fmt.Sprintf("no file matches %q", glob), Fix: "give paths from the root"}
		}
		sets = append(sets, set)
	}
	return func(name string) bool {
		namesAll := len(globs) == 0 || len(sets) < len(globs)
		return namesAll || slices.ContainsFunc(sets, func(set config.PathSet) bool { return set.Match(name) })
	}, nil
}

// generateDefects returns the defects in the chosen files, and with a base only those on changed lines.
func (w project) generateDefects(chosen func(string) bool) ([]*Defect, error) {
	names := w.Change.HeadFiles.Paths()
	changed := map[string][]int{}
	for _, file := range w.Coverage.Targets {
		changed[file.Path] = file.Lines
	}
	if w.Change.HasBase() {
		names = slices.Sorted(maps.Keys(changed))
	}
	var all []*Defect
	for _, name := range names {
		if !chosen(name) || !w.isCode(name) || w.Plan.Ignore.Match(name) {
			continue
		}
		defects, err := Generate(w.Change.HeadFiles, name)
		if err != nil {
			return nil, err
		}
		if w.Change.HasBase() {
			defects = slices.DeleteFunc(defects, func(d *Defect) bool {
				_, isChanged := slices.BinarySearch(changed[name], d.Line)
				return !isChanged
			})
		}
		all = append(all, defects...)
	}
	return all, nil
}

// unplantable says which of the chosen, changed files are in a language that no defect can be made for.
func (w project) unplantable(chosen func(string) bool) []string {
	var notes []string
	for _, file := range w.Coverage.Targets {
		if chosen(file.Path) && w.isCode(file.Path) && !mutate.Knows(file.Path, file.Text) {
			notes = append(notes, "No defect can be generated for the language of "+file.Path+".")
		}
	}
	const listed = 5
	if len(notes) > listed {
		notes = append(notes[:listed], fmt.Sprintf("The same holds for %d more files.", len(notes)-listed))
	}
	return notes
}

func (w project) chooseDefects(ctx context.Context, which Options, chosen func(string) bool) ([]*Defect, error) {
	var err error
	var d *Defect
	switch {
	case which.Patch != "":
		d, err = w.patchDefect(which.Patch)
	case which.From != "":
		d, err = w.revisionDefect(ctx, which.From, chosen)
	default:
		return w.generateDefects(chosen)
	}
	return []*Defect{d}, err
}

func (w project) patchDefect(name string) (*Defect, error) {
	data, err := input.ReadFile(w.File(name).Path(), name, MaxPatchBytes)
	if err != nil {
		return nil, err
	}
	// A patch that undoes a fix often undoes the fix's test too, and then nothing could catch it.
	patch := Patch{Name: name, Data: data, Keep: w.Plan.IsCheck}
	if w.Repo != nil {
		patch.Prefix = w.Repo.Prefix
	}
	return patch.Defect(w.Change.HeadFiles)
}

func (w project) revisionDefect(ctx context.Context, revision string, chosen func(string) bool) (*Defect, error) {
	if w.Repo == nil {
		return nil, &input.Error{Problem: "--from needs a git repository", Fix: "plant the bug with --patch"}
	}
	commit, err := w.Repo.Resolve(ctx, revision)
	if err != nil {
		return nil, err
	}
	since, err := w.Repo.Compare(ctx, commit)
	if err != nil {
		return nil, err
	}
	isCode := func(name string) bool { return chosen(name) && w.isCode(name) }
	names := since.Matching(isCode)
	// Taking an artifact away is the control's job, and any case would catch it.
	for _, a := range w.Plan.Artifacts {
		if !slices.ContainsFunc(since.BaseFiles.Paths(), a.Paths.Match) {
			names = slices.DeleteFunc(names, a.Paths.Match)
		}
	}
	d, err := FromRevision(revision, w.Change.HeadFiles, since.BaseFiles, names)
	if d == nil && err == nil {
		err = &input.Error{
			Problem: fmt.Sprintf("no artifact has other code at %s than it has now", revision),
			Fix:     "name a revision that had the bug",
		}
	}
	return d, err
}
