package pipeline

import (
	"bytes"
	"context"
	"slices"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/suite"
)

// runSuites runs the project's own tests. Suites take turns: each may use every
// core, and two of them may want the same port or database.
func (p project) runSuites(ctx context.Context, r *results.Results) error {
	if p.Change.HasBase() {
		for _, name := range p.Change.Matching(plan.IsWorkflow) {
			p.addLocated(r, suite.HarnessChanged(name, p.whatWorkflowDoes(name)))
		}
	}
	due := slices.DeleteFunc(slices.Clone(p.Plan.Suites), func(one *plan.Suite) bool {
		return !one.Touched || !p.Shard.Owns(one.Name)
	})
	var absences suite.Absences
	for i, one := range due {
		p.Progress.Update("suites", i, len(due))
		settings := one.Suite
		var base *snapshot.Snapshot
		if one.OnBase != nil {
			// The base says which files are tests. A change that called its code "tests" would keep
			// that code out of the comparison.
			base, settings.Tests, settings.Harness = p.Change.BaseFiles, one.OnBase.Tests, one.OnBase.Harness
		}
		change := suite.Change{
			Head: p.Change.HeadFiles, Base: base, Code: p.Coverage.Targets, NoShortcuts: p.NoShortcuts,
		}
		evidence, err := suite.Verify(ctx, p.OnHead.Unbuilt(), &settings, change)
		if err != nil {
			return err
		}
		p.Coverage.Put(one.Name, evidence.Coverage)
		p.census[one.Name] = evidence.Census
		if len(p.Coverage.Targets) > 0 { // it holds every test, which is not worth keeping for nothing
			p.passing[one.Name] = evidence.Passing
		}
		if len(r.Cases) == 0 {
			r.Cases = evidence.Rows // a copy of 100,000 rows is 30 MB
		} else {
			r.Cases = append(r.Cases, evidence.Rows...)
		}
		p.addLocated(r, evidence.Findings...)
		if len(due) > 1 {
			absences.Add(evidence)
		}
		listed := slices.IndexFunc(r.Suites, func(s results.Suite) bool { return s.Name == one.Name })
		r.Suites[listed].Notes = evidence.Notes
		p.Progress.Update("suites", i+1, len(due))
	}
	r.Findings = slices.DeleteFunc(r.Findings, absences.RanElsewhere)
	return nil
}

// addLocated puts a finding about a whole file on its first changed line, where a pull request's diff shows it.
func (p project) addLocated(r *results.Results, findings ...results.Finding) {
	for _, f := range findings {
		if f.Line == 0 {
			f.Line = p.Change.FirstLine(f.Path)
		}
		r.Findings = append(r.Findings, f)
	}
}

func (p project) whatWorkflowDoes(name string) string {
	text, _ := p.Change.BaseFiles.Read(name, input.MaxCaseBytes) // a new one has none
	if bytes.Contains(text, []byte("earnedpass")) {
		return "runs this very check, and so can turn it off"
	}
	return "decides what CI runs"
}
