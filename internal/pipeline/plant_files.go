package pipeline

import (
	"fmt"
	"path"
	"slices"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/plant"
)

// isExam reports whether a file is one of the checks, which no defect may touch.
func (s *Session) isExam(name string) bool {
	return config.IsOurs(name) ||
		slices.ContainsFunc(s.Plan.Artifacts, func(a *plan.Artifact) bool { return name == a.Spec }) ||
		slices.ContainsFunc(s.Plan.Suites, func(one *plan.Suite) bool { return one.Tests.Match(name) || one.Harness.Match(name) })
}

// isCode reports whether a file is part of what the checks are meant to check.
func (s *Session) isCode(name string) bool {
	if s.isExam(name) {
		return false
	}
	for _, a := range s.Plan.Artifacts {
		// A file that the config names outright is the artifact, whatever it is called.
		if a.Paths.Match(name) && (plant.IsProductCode(name) || slices.Contains(a.Paths.Patterns(), name)) {
			return true
		}
	}
	return config.IsSource(name) && plant.IsProductCode(name) &&
		slices.ContainsFunc(s.Plan.Suites, func(one *plan.Suite) bool { return one.Paths.Match(name) })
}

// pathsNamed returns a test for the files that a user's globs name. No globs name all.
func (s *Session) pathsNamed(globs []string) (func(string) bool, error) {
	var sets []config.PathSet
	for _, glob := range globs {
		if path.Clean(glob) == "." {
			continue
		}
		set := config.Globs(path.Clean(glob))
		if !slices.ContainsFunc(s.Change.HeadFiles.Paths(), set.Match) {
			return nil, &input.Error{Problem: fmt.Sprintf("no file matches %q", glob), Fix: "give paths from the root"}
		}
		sets = append(sets, set)
	}
	return func(name string) bool {
		return len(sets) < len(globs) || len(globs) == 0 || slices.ContainsFunc(sets, func(set config.PathSet) bool { return set.Match(name) })
	}, nil
}

// generateDefects returns the defects in the chosen files, and with a base only those on changed lines.
func (s *Session) generateDefects(chosen func(string) bool) ([]*plant.Defect, error) {
	names := s.Change.HeadFiles.Paths()
	if s.Change.HasBase() {
		names = s.Change.Files
	}
	var all []*plant.Defect
	for _, name := range names {
		if !chosen(name) || !s.isCode(name) {
			continue
		}
		defects, err := plant.Generate(s.Change.HeadFiles, name)
		if err != nil {
			return nil, err
		}
		if s.Change.HasBase() && len(defects) > 0 {
			// Where the base's version cannot be read, all of the file is new.
			if lines, err := s.Change.Lines(name); err == nil {
				defects = slices.DeleteFunc(defects, func(d *plant.Defect) bool {
					_, changed := slices.BinarySearch(lines, d.Line)
					return !changed
				})
			}
		}
		all = append(all, defects...)
	}
	return all, nil
}
