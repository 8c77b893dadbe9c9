package suite

import (
	"context"
	"fmt"
	"slices"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/coverage"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// measure is run, and also records which lines of the targets ran.
func (e *executor) measure(
	ctx context.Context, files *snapshot.Snapshot, sel selection, targets []*codediff.File,
) (*run, error) {
	e.measuring = targets
	defer func() { e.measuring = nil }()
	return e.run(ctx, files, sel)
}

// runHead runs the whole suite under coverage. Where that goes wrong in more than single tests,
// the instruments may be the cause, so a run without them takes its place.
func (e *executor) runHead(ctx context.Context, files *snapshot.Snapshot) (*run, coverage.Record, error) {
	head, err := e.measure(ctx, files, selection{}, e.targets)
	if err != nil {
		return nil, nil, err
	}
	record := head.coverage
	if record == nil || !record.IsStale() && len(head.Unloaded)+len(e.shortcomings(head, head)) == 0 {
		return head, record, nil
	}
	record.Doubt()
	e.suite = e.suite.Unlearned()
	head, err = e.run(ctx, files, selection{})
	return head, record, err
}

// withoutCoverageFailures takes a head whose failures have been rerun without coverage. Some may have passed
// then. If those fail under coverage once more, they are not flaky, and a run without it replaces the head.
func (e *executor) withoutCoverageFailures(ctx context.Context, head *run) (*run, error) {
	passedLater := head.Where(func(t *test) bool { return t.Failed() && t.Flaky })
	if head.coverage == nil || len(passedLater) == 0 {
		return head, nil
	}
	again, err := e.measure(ctx, head.Snapshot, selection{}, e.targets)
	if err != nil || !slices.ContainsFunc(passedLater, func(t *test) bool { return again.ByID[t.ID].Failed() }) {
		return head, err
	}
	head.coverage.Doubt()
	plain, err := e.run(ctx, head.Snapshot, selection{})
	if err != nil {
		return nil, err
	}
	return plain, e.rerunHead(ctx, plain)
}

// readOwnCoverage reads the coverage file that the config names, after a run that measures.
func (e *executor) readOwnCoverage(file coverage.OwnFile, r *run) {
	if file.Glob == "" || len(e.measuring) == 0 {
		return
	}
	record, err := file.Read(e.measuring)
	e.own, e.ownNotes = record, nil
	if err != nil {
		e.ownNotes = []string{fmt.Sprintf("Its `coverage` file was not used: %v.", err)}
	}
	if len(r.Unloaded)+len(e.shortcomings(r, r)) > 0 {
		record.Doubt()
	}
}
