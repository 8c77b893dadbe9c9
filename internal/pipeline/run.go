package pipeline

import (
	"context"
	"slices"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/verdict"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// RunCases executes the named cases, or with no names every frozen case. There is
// no control and no other source, so its outcome is never a verdict on a change.
func RunCases(ctx context.Context, opts workspace.Options, names []string) (*results.Results, error) {
	if len(names) == 0 {
		opts.Scope = plan.FrozenOnly
	}
	w, err := workspace.Open(ctx, opts)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	p := project{Workspace: w}
	tasks, err := p.tasksNamed(names)
	if err != nil {
		return nil, err
	}
	var artifacts []*plan.Artifact
	for _, t := range tasks {
		if !slices.Contains(artifacts, t.artifact) {
			artifacts = append(artifacts, t.artifact)
		}
	}
	r := p.NewResults()
	if p.lacksContent(r) {
		verdict.Decide(r, verdict.Policy{CasesOnly: true})
		return r, nil
	}
	if err := p.execute(ctx, r, artifacts, tasks, nil); err != nil {
		return nil, err
	}
	if len(tasks) == 0 {
		f := results.NewFinding(rules.NoEvidence, "project", "There are no frozen cases, so nothing was executed.")
		f.Fix = "Add one under " + cases.FrozenDir + "/ARTIFACT/, or make one with earnedpass freeze."
		r.Findings = append(r.Findings, f)
	}
	verdict.Decide(r, verdict.Policy{CasesOnly: true})
	return r, nil
}

func (p project) tasksNamed(names []string) ([]*task, error) {
	var all []*task
	var ids []string
	for _, a := range p.Plan.Artifacts {
		for _, job := range a.Jobs {
			all, ids = append(all, &task{artifact: a, job: job}), append(ids, job.ID)
		}
	}
	if len(names) == 0 {
		return all, nil
	}
	wanted := map[string]bool{}
	for _, name := range names {
		id, err := cases.Resolve(name, ids)
		if err != nil {
			return nil, err
		}
		wanted[id] = true
	}
	return slices.DeleteFunc(all, func(t *task) bool { return !wanted[t.job.ID] }), nil
}
