package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/earnedpass/earnedpass/internal/check"
	"github.com/earnedpass/earnedpass/internal/coverage"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/shell"
	"github.com/earnedpass/earnedpass/internal/verdict"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// task is a job with its artifact and, once it has run, its outcome.
type task struct {
	artifact *plan.Artifact
	job      *plan.Job
	row      results.Row
	findings []results.Finding
}

// runCases executes the frozen cases and the spec examples, and then the control.
func (p project) runCases(ctx context.Context, r *results.Results) error {
	var tasks []*task
	var running []*plan.Artifact
	for _, a := range p.Plan.Artifacts {
		before := len(tasks)
		for _, job := range a.Jobs {
			if a.Runs && p.Shard.Owns(job.ID) {
				tasks = append(tasks, &task{artifact: a, job: job})
			}
		}
		if len(tasks) > before || a.Runs && p.Shard.Owns(a.Name) {
			running = append(running, a)
		}
	}
	if err := p.execute(ctx, r, running, tasks, p.Coverage); err != nil {
		return err
	}
	if err := p.findLostExamples(ctx, r, tasks); err != nil {
		return err
	}
	slices.SortFunc(tasks, func(a, b *task) int { return verdict.CompareRows(&a.row, &b.row) })
	return p.Each(ctx, "control", len(r.Artifacts), func(ctx context.Context, i int) (err error) {
		r.Artifacts[i].Control, err = p.control(ctx, p.Plan.Artifact(r.Artifacts[i].Name), tasks)
		return err
	})
}

// execute builds the artifacts, runs the tasks, and records both. With a nil log, nothing is measured.
// Each build holds copies of the project, so where there are many, only one for each worker is kept at a time.
func (p project) execute(
	ctx context.Context, r *results.Results, artifacts []*plan.Artifact, tasks []*task, log *coverage.Log,
) error {
	var commands []string
	for _, a := range artifacts {
		if a.Build != "" && !slices.Contains(commands, a.Build) {
			commands = append(commands, a.Build)
		}
	}
	if len(commands) <= p.Jobs {
		return p.executeTogether(ctx, r, artifacts, tasks, log)
	}
	for group := range slices.Chunk(append(commands, ""), p.Jobs) {
		isLater := func(a *plan.Artifact) bool { return !slices.Contains(group, a.Build) }
		err := p.executeTogether(ctx, r, slices.DeleteFunc(slices.Clone(artifacts), isLater),
			slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return isLater(t.artifact) }), log)
		for _, command := range group {
			err = errors.Join(err, p.ReleaseBuild(command))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p project) executeTogether(
	ctx context.Context, r *results.Results, artifacts []*plan.Artifact, tasks []*task, log *coverage.Log,
) error {
	builds := make([][]results.Finding, len(artifacts))
	err := p.Each(ctx, "builds", len(artifacts), func(ctx context.Context, i int) error {
		err := p.OnHead.Build(ctx, artifacts[i].Build, log)
		if failed := check.FailedBuild(ctx, err); failed != nil {
			builds[i] = append(builds[i], workspace.BuildFinding(artifacts[i], failed))
			return nil
		}
		return err
	})
	if err == nil {
		err = p.Each(ctx, "cases", len(tasks), func(ctx context.Context, i int) error {
			return p.runTask(ctx, tasks[i], log)
		})
	}
	if err != nil {
		return err
	}
	r.Findings = append(r.Findings, slices.Concat(builds...)...)
	for _, t := range tasks {
		r.Cases, r.Findings = append(r.Cases, t.row), append(r.Findings, t.findings...)
	}
	return nil
}

func (p project) runTask(ctx context.Context, t *task, log *coverage.Log) error {
	a, job := t.artifact, t.job
	if job.FromBase { // it goes with the merge, so what it runs is not checked afterwards
		log = nil
	}
	e, err := p.OnHead.Case(a.Build, job.Case).Measured(log, job.ID).RunWithReruns(ctx)
	if _, unbuilt := errors.AsType[*check.BuildError](err); unbuilt {
		t.row = results.Row{
			ID: job.ID, Source: job.Source, Status: results.NotRun, Message: "the build failed", Case: job.Case,
		}
	} else if err != nil {
		return fmt.Errorf("running %s: %w", job.ID, err)
	} else {
		t.row = e.Row(job.ID, job.Source, job.Case)
	}
	t.row.Artifact, t.row.Replay = a.Name, "earnedpass run "+shell.Quote(job.ID)
	t.row.Path, t.row.Line = a.Locate(job.Path, job.Line)
	if job.FromBase {
		t.row.FromBase, t.row.Finding, t.row.Case = true, job.Finding.ID, check.WithoutLargeFiles(job.Case)
		t.row.Replay += " --base " + p.Change.Base
	}
	switch {
	case e.Status == results.Passed:
	case job.FromBase && (e.MissingTool == "" || verdict.MayBeAccepted(p.Plan.Accepted, job.Finding)):
		t.findings = append(t.findings, *job.Finding)
	case e.MissingTool != "":
		f := check.ToolFinding(e.MissingTool)
		f.Artifact, f.Path, f.Line = a.Name, t.row.Path, t.row.Line
		t.findings = append(t.findings, f)
	case e.Status == results.Flaky:
		f, err := p.flakyFinding(ctx, t)
		t.findings, t.row.Finding = append(t.findings, f), f.ID
		return err
	}
	return nil
}

// flakyFinding blames the change for a flaky case, unless the case is flaky on the base too.
func (p project) flakyFinding(ctx context.Context, t *task) (results.Finding, error) {
	f := results.NewFinding(rules.FlakyCase, t.job.ID,
		fmt.Sprintf("%s failed and then passed, so it is no evidence.", t.job.ID))
	f.Fix = "Remove what varies from run to run: time, order, randomness, the network."
	if onBase := t.artifact.OnBase; onBase != nil {
		f.Fix += " " + verdict.WayOut(f.ID)
		flakyThere, err := check.FlakyOnBase(ctx, p.OnBase.Case(onBase.Build, t.job.Case), t.job.ID)
		if err != nil {
			return f, fmt.Errorf("running %s on the base: %w", t.job.ID, err)
		}
		if flakyThere {
			f = results.NewFinding(rules.AlreadyOnBase, t.job.ID,
				fmt.Sprintf("%s is flaky, on the base too, so it is no evidence.", t.job.ID))
		}
	}
	f.Artifact, f.Path, f.Line = t.artifact.Name, t.row.Path, t.row.Line
	return f, nil
}

// control returns the id of the artifact's first passing case that fails without it, or "".
func (p project) control(ctx context.Context, a *plan.Artifact, tasks []*task) (string, error) {
	files := p.Change.HeadFiles.Select(a.Paths.Match)
	for _, t := range tasks {
		// A base case that an acceptance retires leaves the record, so it cannot be the control.
		mayBeRetired := t.job.FromBase && verdict.MayBeAccepted(p.Plan.Accepted, t.job.Finding)
		if t.artifact != a || t.row.Status != results.Passed || mayBeRetired {
			continue
		}
		if needs, err := p.OnHead.Case("", t.job.Case).Needs(ctx, files); err != nil || needs {
			return t.job.ID, err
		}
	}
	return "", nil
}
