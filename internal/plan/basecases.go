package plan

import (
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/spec"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

// keepBaseCases adds the base's version of each case that the change edits,
// removes, or bends by editing a data file that it reads.
func (b *builder) keepBaseCases(a *Artifact) error {
	old, err := b.baseCases(a)
	if err != nil {
		return err
	}
	kept := map[results.Source]map[string]bool{results.FromFrozen: {}, results.FromSpec: {}}
	for _, job := range a.Jobs {
		kept[job.Source][job.Case.Fingerprint()] = true
	}
	edited := b.editedData()
	for _, job := range old {
		unchanged := kept[job.Source][job.Case.Fingerprint()]
		data := b.dataFiles(job.Case, edited)
		if unchanged && len(data) == 0 {
			continue
		}
		job.Case, err = b.withBaseFiles(job.Case, data)
		if err != nil {
			return err
		}
		job.Finding = b.caseChanged(a, job, unchanged, data)
		if job.Source == results.FromFrozen && !unchanged {
			b.Findings = append(b.Findings, *job.Finding) // whether or not it still passes
		}
		job.ID += results.BaseSuffix
		job.FromBase, a.Runs = true, true
		a.Jobs = append(a.Jobs, job)
	}
	return nil
}

// baseCases returns the artifact's frozen cases and examples as the base has them.
func (b *builder) baseCases(a *Artifact) ([]*Job, error) {
	var jobs []*Job
	onHead := map[string]cases.Entry{}
	for _, job := range a.Jobs {
		onHead[job.Path] = job.Entry
	}
	for _, name := range b.change.BaseFiles.Below(cases.FrozenDir) {
		if folder, _, ok := cases.FrozenID(name); !ok || folder != norm.NFC.String(a.OnBase.Name) {
			continue
		}
		entry, ok := onHead[name]
		if file, _ := b.change.BaseFiles.Resolve(name); !ok || b.change.Changed(name) || b.change.Changed(file) {
			var err error
			entry, err = cases.LoadFrozen(b.change.BaseFiles, name)
			if isUsersFault(err) {
				b.baseUnusable(name, err)
				continue
			} else if err != nil {
				return nil, err
			}
		}
		jobs = append(jobs, &Job{Entry: entry, Source: results.FromFrozen})
	}
	if b.options.Scope == FrozenOnly || !b.change.BaseFiles.Has(a.OnBase.Spec) {
		return jobs, nil
	}
	examples, err := spec.LoadSince(b.change.BaseFiles, b.change.BaseFiles, a.Name, a.OnBase.Spec, a.OnBase.Spec)
	if isUsersFault(err) {
		b.baseUnusable(a.OnBase.Spec, err)
		err = nil
	}
	for _, entry := range examples {
		jobs = append(jobs, &Job{Entry: entry, Source: results.FromSpec})
	}
	return jobs, err
}

func (b *builder) caseChanged(a *Artifact, job *Job, unchanged bool, data []string) *results.Finding {
	message, at := "", job.Path
	switch {
	case unchanged:
		message = fmt.Sprintf("The change edits %s, which %s reads, and the case fails with the base's version.",
			strings.Join(data, ", "), job.ID)
		at = data[0]
	case job.Source == results.FromSpec:
		message = fmt.Sprintf("The change rewrites or removes the example %s, and the base's version now fails.",
			job.ID)
	case b.change.HeadFiles.Has(job.Path):
		message = fmt.Sprintf("The change edits the frozen case %s.", job.ID)
	default:
		message = fmt.Sprintf("The change removes the frozen case %s.", job.ID)
	}
	f := results.NewFinding(rules.CaseChanged, job.ID, message)
	f.Artifact, f.Path, f.Line, f.Fix = a.Name, at, max(b.change.FirstLine(at), 1), verdict.WayOut(job.ID)
	return &f
}
