package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/earnedpass/earnedpass/internal/check"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/plant/mutate"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

// The bounds on the search for a defect that only a dropped example catches.
const (
	maxDefects    = 40
	maxDefectTime = time.Minute
)

type defect struct {
	mutate.Edit
	file, source string
}

// findLostExamples warns where a change that edits none of an artifact's code removes or rewrites
// the only example that catches a defect.
func (p project) findLostExamples(ctx context.Context, r *results.Results, tasks []*task) error {
	for _, a := range p.Plan.Artifacts {
		var dropped []*plan.Job
		for _, t := range tasks {
			isOldExample := t.job.FromBase && t.job.Source == results.FromSpec
			if t.artifact == a && isOldExample && t.row.Status == results.Passed {
				dropped = append(dropped, t.job)
			}
		}
		isCode := func(name string) bool { return a.Paths.Match(name) && p.Plan.MustRun(name) }
		if len(dropped) == 0 || len(p.defectsIn(p.Change.Matching(isCode))) > 0 {
			continue
		}
		limited, cancel := context.WithTimeout(ctx, maxDefectTime)
		f, err := p.firstLostCatch(limited, a, dropped, p.defectsIn(p.Change.HeadFiles.Select(isCode)))
		ranOut := limited.Err() != nil && ctx.Err() == nil
		cancel()
		if err != nil && !ranOut {
			return fmt.Errorf("trying the examples that the change drops from %s: %w", a.Name, err)
		}
		if f != nil {
			r.Findings = append(r.Findings, *f)
		}
	}
	return nil
}

func (p project) defectsIn(files []string) []defect {
	var all []defect
	for _, name := range files {
		text, _ := p.Change.HeadFiles.Read(name, input.MaxCaseBytes) // what cannot be read gets no defect
		source := string(text)
		for _, edit := range mutate.Edits(name, source) {
			all = append(all, defect{edit, name, source})
		}
	}
	return mutate.Spread(all, maxDefects)
}

func (p project) firstLostCatch(
	ctx context.Context, a *plan.Artifact, dropped []*plan.Job, defects []defect,
) (*results.Finding, error) {
	kept := slices.DeleteFunc(slices.Clone(a.Jobs), func(job *plan.Job) bool { return job.FromBase })
	for _, d := range defects {
		mode, _ := p.Change.HeadFiles.Mode(d.file) // it has been read
		planted := check.NewRevision(p.Sandbox, p.Change.HeadFiles.With(map[string]*snapshot.Content{
			d.file: snapshot.Bytes(mode, []byte(d.Apply(d.source))),
		}))
		old, err := firstFailure(ctx, planted, a.Build, dropped)
		now := old
		if old != nil {
			now, err = firstFailure(ctx, planted, a.Build, kept)
		}
		if check.FailedBuild(ctx, err) != nil {
			old, err = nil, nil
		}
		if err := errors.Join(err, planted.Close()); err != nil {
			return nil, err
		}
		if old != nil && now == nil {
			f := results.NewFinding(rules.TestWeakened, old.ID, fmt.Sprintf(
				"The change removes or rewrites the only example that catches a defect at %s:%d (%s).",
				d.file, d.Line, d.Change))
			f.Artifact, f.Path, f.Line = a.Name, old.Path, max(p.Change.FirstLine(old.Path), 1)
			f.Detail = old.Case.Expect.Transcript
			f.Fix = "Keep an example that checks this code. Where this blocks: " + verdict.AcceptCommand(f.ID)
			return &f, nil
		}
	}
	return nil, nil
}

func firstFailure(ctx context.Context, on *check.Revision, build string, jobs []*plan.Job) (*plan.Job, error) {
	for _, job := range jobs {
		e, err := on.Case(build, job.Case).Run(ctx, nil)
		if err != nil {
			return nil, err
		}
		if e.Status == results.Failed {
			return job, nil
		}
	}
	return nil, nil
}
