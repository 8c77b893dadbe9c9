package pipeline

import (
	"context"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/execution"
	"github.com/earnedpass/earnedpass/internal/plant"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

// testTheChecks records which changed lines the checks ran, and then whether they notice that code going wrong.
func (p project) testTheChecks(ctx context.Context, r *results.Results, thorough bool) error {
	if !p.Change.HasBase() || r.Skipped != "" {
		return nil
	}
	oversized, err := codediff.Oversized(p.Change, p.Plan.MustRun)
	if err != nil {
		return err
	}
	if len(p.Coverage.Targets) == 0 {
		r.Execution = execution.WithUnmeasured(&results.Execution{}, oversized)
		return nil
	}
	ran := plant.NewRan(p.Workspace, r, p.passing)
	measured, err := execution.Measure(ctx, p.Coverage, ran)
	if err != nil {
		return err
	}
	r.Execution = execution.WithUnmeasured(measured, oversized)
	for _, file := range measured.Files {
		if len(file.Missed) > 0 {
			r.Findings = append(r.Findings, verdict.NotExecuted(&file))
		}
	}
	return ran.OnChangedLines(ctx, r, thorough)
}
