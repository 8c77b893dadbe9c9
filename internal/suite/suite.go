// Package suite runs a project's own tests, and checks that a change did not get its green by silencing them.
//
// It names no test runner: all that differs between runners is in package testrunner.
package suite

import (
	"context"
	"slices"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/coverage"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/sandbox"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// Evidence is what a suite showed: a row for each of the head's tests, and findings.
// A finding about a whole file has no line.
type Evidence struct {
	Rows     []results.Row
	Findings []results.Finding
	Notes    []string // what was left out of the command, or disarmed in it
	Coverage coverage.Record
	Passing  *Passing // nil unless it passed, and there is a base
	Census   *Census  // nil where the run says nothing about the project

	tests   []*test
	missing map[string][]*test // by the id of the finding that says that they do not run
}

// Change is what a suite is run on.
type Change struct {
	Head, Base *snapshot.Snapshot // Base is nil where nothing is compared
	Code       []*codediff.File   // the changed lines that should run
	// NoShortcuts runs all of the base's tests on both revisions, even those whose results are known.
	NoShortcuts bool
}

// Verify runs a suite on the head, and compares it with the base. pool holds the head's files.
func Verify(ctx context.Context, pool *sandbox.Pool, s *config.Suite, change Change) (evidence Evidence, err error) {
	err = pool.With(ctx, func(tree *sandbox.Tree) error {
		e := newExecutor(s, change.Head, tree)
		e.targets, e.noShortcuts = change.Code, change.NoShortcuts
		evidence, err = e.verify(ctx, change.Head, change.Base)
		return err
	})
	return evidence, err
}

func (e *executor) verify(ctx context.Context, headFiles, baseFiles *snapshot.Snapshot) (Evidence, error) {
	head, record, err := e.runHead(ctx, headFiles)
	if err != nil {
		return Evidence{}, err
	}
	if cause := e.notTheProjectsFault(head); cause != nil {
		return Evidence{Findings: cause}, nil
	}
	findings := e.wrongTree(head)
	if cause, err := e.lacksVariable(ctx, head, baseFiles); err != nil || cause != nil {
		return Evidence{Findings: cause}, err
	}
	if cause, err := e.lacksFileModes(ctx, head, baseFiles); err != nil || cause != nil {
		return Evidence{Findings: cause}, err
	}
	if len(findings) > 0 && len(head.failed())+len(head.Faults) > 0 {
		f := e.aboutSuite(rules.SuiteUnverified,
			"failed on code that is not its tree's, which says nothing about the change.")
		f.Detail = head.Output
		return Evidence{Findings: append(findings, f)}, nil
	}
	if err := e.rerunHead(ctx, head); err != nil {
		return Evidence{}, err
	}
	head, err = e.withoutCoverageFailures(ctx, head)
	if err != nil {
		return Evidence{}, err
	}
	record = record.With(e.own)
	if len(findings) > 0 { // the code that ran may have been another copy
		record = nil
	}
	base, changedCode := e.nothingRun(headFiles), []string(nil)
	var missing map[string][]*test
	var added []*test
	if baseFiles != nil {
		e.comparing = true
		c := newComparison(e, head, baseFiles)
		if err := c.compare(ctx); err != nil {
			return Evidence{}, err
		}
		findings, base = append(findings, c.findings()...), c.base
		changedCode, missing, added = c.changed.code, c.missing, c.added
	}
	shortcomings := e.shortcomings(head, base)
	if len(shortcomings) == 0 && baseFiles != nil {
		shortcomings = e.copiedReport(head, baseFiles)
	}
	evidence := Evidence{
		Rows:     e.rows(head, base),
		Findings: slices.Concat(shortcomings, e.flakyTests(head), findings),
		Notes:    slices.Concat(head.Notes, e.ownNotes),
		Coverage: record,
		Census:   e.census(head, base, added),
		tests:    head.Tests,
		missing:  missing,
	}
	failsForGood := slices.ContainsFunc(head.failed(), func(t *test) bool { return !t.Flaky })
	if baseFiles != nil && len(shortcomings) == 0 && !failsForGood {
		evidence.Passing = e.passing(head)
	}
	err = e.control(ctx, head, changedCode, &evidence)
	return evidence, err
}
