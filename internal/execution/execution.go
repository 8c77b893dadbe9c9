// Package execution works out which changed lines ran, from all of a change's checks together.
package execution

import (
	"context"
	"slices"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/coverage"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/verdict"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// Measure records which changed lines the checks so far have run, and a finding for each file that they missed.
func Measure(_ context.Context, w *workspace.Workspace, r *results.Results) error {
	if !w.Change.HasBase() || w.Plan.Skipped != "" {
		return nil
	}
	r.Execution = &results.Execution{}
	for _, target := range w.Coverage.Targets {
		r.Execution.Files = append(r.Execution.Files, measured(w.Coverage, target))
	}
	r.Execution.Tally()
	for _, file := range r.Execution.Files {
		if len(file.Missed) > 0 {
			r.Findings = append(r.Findings, verdict.NotExecuted(&file))
		}
	}
	return nil
}

func measured(log *coverage.Log, target *codediff.File) results.ExecutedFile {
	file := results.ExecutedFile{Path: target.Path}
	for _, line := range target.Lines {
		seen := map[coverage.State]bool{}
		for _, check := range log.Checks() {
			seen[log.Of(check).State(target, line)] = true
		}
		switch {
		case seen[coverage.Ran]:
			file.Ran = append(file.Ran, line)
		case seen[coverage.NotExecutable]:
			continue
		case seen[coverage.Unknown] || len(seen) == 0:
			file.Unmeasured = append(file.Unmeasured, line)
		default:
			file.Missed = append(file.Missed, line)
		}
		if f := target.FunctionAt(line); f != nil {
			file.Functions = append(file.Functions, results.ChangedFunction{Name: f.Name, First: f.First, Last: f.Last})
		}
	}
	file.Functions = slices.Compact(file.Functions)
	return file
}
