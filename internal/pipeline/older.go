package pipeline

import (
	"context"
	"path"
	"slices"

	"github.com/earnedpass/earnedpass/internal/check"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/statement"
	"github.com/earnedpass/earnedpass/internal/suite"
)

// addFailedCases adds the failed frozen cases and examples, each with how it ends on the base.
func (p project) addFailedCases(ctx context.Context, r *results.Results, run *statement.Run) error {
	for i := range r.Cases {
		row := &r.Cases[i]
		isOwnCase := row.Source == results.FromFrozen || row.Source == results.FromSpec
		if !isOwnCase || row.FromBase || row.Status != results.Failed {
			continue
		}
		a := p.Plan.Artifact(row.Artifact)
		job := a.Jobs[slices.IndexFunc(a.Jobs, func(job *plan.Job) bool { return job.ID == row.ID })]
		f := statement.Failure{ID: row.ID, Title: path.Base(row.ID), Path: job.Path, Added: p.Change.Changed(job.Path)}
		if a.OnBase != nil && !f.Added {
			e, ran, err := check.OnBase(ctx, p.OnBase.Case(a.OnBase.Build, job.Case), nil)
			if err != nil {
				return err
			}
			f.PassedBefore, f.FailedBefore = ran && e.Status == results.Passed, ran && e.Status == results.Failed
		}
		run.Failures = append(run.Failures, f)
	}
	return nil
}

// findOlder returns the ids of the failures, and of the findings about a whole build or suite, that the base has too.
func (p project) findOlder(
	ctx context.Context, r *results.Results, failures []statement.Failure,
) (map[string]bool, error) {
	older := map[string]bool{}
	for _, f := range failures {
		older[f.ID] = f.FailedBefore
	}
	for _, a := range p.Plan.Artifacts {
		at := slices.IndexFunc(r.Findings, func(f results.Finding) bool {
			return f.Kind == rules.BuildFailed && f.Artifact == a.Name
		})
		if at >= 0 && a.OnBase != nil {
			older[r.Findings[at].ID] = check.FailedBuild(ctx, p.OnBase.Build(ctx, a.OnBase.Build, nil)) != nil
		}
	}
	for _, s := range p.Plan.Suites {
		fellShort := slices.ContainsFunc(r.Findings, func(f results.Finding) bool {
			return f.Suite == s.Name && (f.Kind == rules.SuiteFailed || f.Kind == rules.SuiteUnverified)
		})
		if !fellShort || s.OnBase == nil {
			continue
		}
		before, err := suite.Verify(ctx, p.OnBase.Unbuilt(), s.OnBase, suite.Change{Head: p.Change.BaseFiles})
		if err != nil {
			return nil, err
		}
		for _, f := range before.Findings {
			older[f.ID] = true
		}
	}
	return older, ctx.Err()
}
