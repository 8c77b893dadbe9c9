package plan

import (
	"fmt"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/spec"
)

// gatherCases gives each artifact the head's cases, then those of the base that the head lacks.
func (b *builder) gatherCases() error {
	if err := b.gatherFrozen(); err != nil {
		return err
	}
	total := 0
	for _, a := range b.Artifacts {
		if a.Spec != "" && b.options.Scope == AllCases {
			examples, err := b.examples(a)
			if err != nil {
				return err
			}
			for _, entry := range examples {
				a.Jobs = append(a.Jobs, &Job{Entry: entry, Source: results.FromSpec})
			}
		}
		total += len(a.Jobs)
		if total > input.MaxCases {
			return input.TooManyCases(a.Spec)
		}
		if a.OnBase != nil {
			if err := b.keepBaseCases(a); err != nil {
				return err
			}
		}
	}
	for _, old := range b.retired {
		// Nothing is left to run them against, but each removal still needs its own word.
		if err := b.keepBaseCases(&Artifact{Artifact: *old, OnBase: old}); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) examples(a *Artifact) ([]cases.Entry, error) {
	if a.OnBase == nil {
		return spec.Load(b.change.HeadFiles, a.Name, a.Spec)
	}
	return spec.LoadSince(b.change.HeadFiles, b.change.BaseFiles, a.Name, a.Spec, a.OnBase.Spec)
}

func (b *builder) gatherFrozen() error {
	files := slices.DeleteFunc(slices.Clone(b.change.HeadFiles.Below(cases.FrozenDir)), func(name string) bool {
		_, _, ok := cases.FrozenID(name)
		return !ok
	})
	if len(files) > input.MaxCases {
		return input.TooManyCases(cases.FrozenDir)
	}
	owners := map[string]*Artifact{}
	for _, a := range b.Artifacts {
		owners[norm.NFC.String(a.Name)] = a
	}
	seen := map[string]string{}
	for _, name := range files {
		folder, id, _ := cases.FrozenID(name)
		a := owners[folder]
		if a == nil {
			return b.noSuchArtifact(name, folder)
		}
		if other, ok := seen[id]; ok {
			return &input.Error{
				File: name, Line: 1, Problem: "it has the same id as " + other, Fix: "rename or remove one of the two",
			}
		}
		seen[id] = name
		entry, err := cases.LoadFrozen(b.change.HeadFiles, name)
		if err == nil {
			err = entry.Case.Fits(b.change.HeadFiles, name, entry.Line)
		}
		if err != nil {
			return err
		}
		a.Jobs = append(a.Jobs, &Job{Entry: entry, Source: results.FromFrozen})
	}
	return nil
}

func (b *builder) noSuchArtifact(file, folder string) error {
	fault := &input.Error{
		File: file, Line: 1, Problem: fmt.Sprintf("the folder %q names no artifact", folder),
		Fix: "add a SPEC.md, or list the artifact in .earnedpass/config.yml",
	}
	if folder == "." {
		fault.Problem = "a case must be in the folder of its artifact, " + cases.FrozenDir + "/ARTIFACT/"
	}
	if len(b.Artifacts) > 0 {
		fault.Fix = input.Suggest(folder, b.ArtifactNames())
	}
	return fault
}
