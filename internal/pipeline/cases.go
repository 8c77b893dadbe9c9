package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/check"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/shell"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

// task is a job with its artifact and, once it has run, its outcome.
type task struct {
	artifact *plan.Artifact
	job      *plan.Job
	row      results.Row
	findings []results.Finding
}

// runCases executes the frozen cases and the spec examples, and then the control.
func (s *Session) runCases(ctx context.Context, r *results.Results) error {
	var tasks []*task
	var running []*plan.Artifact
	for _, a := range s.Plan.Artifacts {
		before := len(tasks)
		for _, job := range a.Jobs {
			if a.Runs && s.Shard.Owns(job.ID) {
				tasks = append(tasks, &task{artifact: a, job: job})
			}
		}
		if len(tasks) > before || a.Runs && s.Shard.Owns(a.Name) {
			running = append(running, a)
		}
	}
	if err := s.execute(ctx, r, running, tasks); err != nil {
		return err
	}
	slices.SortFunc(tasks, func(a, b *task) int { return verdict.CompareRows(&a.row, &b.row) })
	return s.Each(ctx, "control", len(r.Artifacts), func(ctx context.Context, i int) (err error) {
		r.Artifacts[i].Control, err = s.control(ctx, s.Plan.Artifact(r.Artifacts[i].Name), tasks)
		return err
	})
}

// execute builds the artifacts, runs the tasks, and records both.
func (s *Session) execute(ctx context.Context, r *results.Results, artifacts []*plan.Artifact, tasks []*task) error {
	builds := make([][]results.Finding, len(artifacts))
	err := s.Each(ctx, "builds", len(artifacts), func(ctx context.Context, i int) error {
		_, err := s.OnHead.Pool(ctx, artifacts[i].Build)
		if failed := check.FailedBuild(ctx, err); failed != nil {
			builds[i] = append(builds[i], BuildFinding(artifacts[i], failed))
			return nil
		}
		return err
	})
	if err == nil {
		err = s.Each(ctx, "cases", len(tasks), func(ctx context.Context, i int) error { return s.runTask(ctx, tasks[i]) })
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

func (s *Session) runTask(ctx context.Context, t *task) error {
	a, job := t.artifact, t.job
	e, err := s.OnHead.Case(a.Build, job.Case).RunWithReruns(ctx)
	if _, unbuilt := errors.AsType[*check.BuildError](err); unbuilt {
		t.row = results.Row{ID: job.ID, Source: job.Source, Status: results.NotRun, Message: "the build failed", Case: job.Case}
	} else if err != nil {
		return fmt.Errorf("running %s: %w", job.ID, err)
	} else {
		t.row = e.Row(job.ID, job.Source, job.Case)
	}
	t.row.Artifact, t.row.Replay = a.Name, "earnedpass run "+shell.Quote(job.ID)
	t.row.Path, t.row.Line = a.Locate(job.Path, job.Line)
	if job.FromBase {
		t.row.FromBase, t.row.Finding, t.row.Case = true, job.Finding.ID, check.WithoutLargeFiles(job.Case)
		t.row.Replay += " --base " + s.Change.Base
	}
	switch {
	case e.Status == results.Passed:
	case job.FromBase && (e.MissingTool == "" || verdict.MayBeAccepted(s.Plan.Accepted, job.Finding)):
		t.findings = append(t.findings, *job.Finding)
	case e.MissingTool != "":
		f := check.ToolFinding(e.MissingTool)
		f.Artifact, f.Path, f.Line = a.Name, t.row.Path, t.row.Line
		t.findings = append(t.findings, f)
	case e.Status == results.Flaky:
		f, err := s.flakyFinding(ctx, t)
		t.findings, t.row.Finding = append(t.findings, f), f.ID
		return err
	}
	return nil
}

// flakyFinding blames the change for a flaky case, unless the case is flaky on the base too.
func (s *Session) flakyFinding(ctx context.Context, t *task) (results.Finding, error) {
	f := results.NewFinding(rules.FlakyCase, t.job.ID, fmt.Sprintf("%s failed and then passed, so it is no evidence.", t.job.ID))
	f.Fix = "Remove what varies from run to run: time, order, randomness, the network."
	if onBase := t.artifact.OnBase; onBase != nil {
		f.Fix += " " + verdict.WayOut(f.ID)
		flakyThere, err := check.FlakyOnBase(ctx, s.OnBase.Case(onBase.Build, t.job.Case), t.job.ID)
		if err != nil {
			return f, fmt.Errorf("running %s on the base: %w", t.job.ID, err)
		}
		if flakyThere {
			f = results.NewFinding(rules.AlreadyOnBase, t.job.ID, fmt.Sprintf("%s is flaky, on the base too, so it is no evidence.", t.job.ID))
		}
	}
	f.Artifact, f.Path, f.Line = t.artifact.Name, t.row.Path, t.row.Line
	return f, nil
}

// control returns the id of the artifact's first passing case that fails without it, or "".
func (s *Session) control(ctx context.Context, a *plan.Artifact, tasks []*task) (string, error) {
	files := s.Change.HeadFiles.Select(a.Paths.Match)
	for _, t := range tasks {
		// A base case that an acceptance retires leaves the record, and can vouch for nothing.
		if t.artifact != a || t.row.Status != results.Passed || t.job.FromBase && verdict.MayBeAccepted(s.Plan.Accepted, t.job.Finding) {
			continue
		}
		if needs, err := s.OnHead.Case("", t.job.Case).Needs(ctx, files); err != nil || needs {
			return t.job.ID, err
		}
	}
	return "", nil
}

// BuildFinding records an artifact's failed build.
func BuildFinding(a *plan.Artifact, failed *check.BuildError) results.Finding {
	f := results.NewFinding(rules.BuildFailed, a.Name, fmt.Sprintf("For the artifact %q, %v.", a.Name, failed))
	f.Fix = "Replay it with: " + a.Build
	if failed.MissingTool != "" {
		f = check.ToolFinding(failed.MissingTool)
	}
	f.Artifact, f.Detail = a.Name, lastLines(failed.Outcome.Stdout+failed.Outcome.Stderr)
	f.Path, f.Line = a.Locate(a.Spec, 1)
	return f
}

func lastLines(output string) string {
	const kept = 40
	lines := strings.Split(cases.Normalize(output), "\n")
	return cases.Clip(strings.Join(lines[max(0, len(lines)-kept):], "\n"))
}

// Digests returns the digests of an artifact's files and of its spec.
func (s *Session) Digests(a *plan.Artifact) (map[string]string, error) {
	files := s.Change.HeadFiles
	return files.Digests(files.Select(func(name string) bool { return name == a.Spec || a.Paths.Match(name) }))
}
