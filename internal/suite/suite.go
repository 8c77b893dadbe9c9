// Package suite runs a project's own tests, and checks that a change did not get its green by silencing them.
//
// It names no test runner: all that differs between runners is in package testrunner.
package suite

import (
	"context"
	"slices"

	"github.com/earnedpass/earnedpass/internal/config"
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
}

// Verify runs a suite on the head, and compares it with the base unless that is nil.
func Verify(
	ctx context.Context, box *sandbox.Sandbox, s *config.Suite, head, base *snapshot.Snapshot,
) (evidence Evidence, err error) {
	pool := box.Pool(head)
	defer pool.Close()
	err = pool.With(ctx, func(tree *sandbox.Tree) error {
		evidence, err = newExecutor(s, head, tree).verify(ctx, head, base)
		return err
	})
	return evidence, err
}

func (e *executor) verify(ctx context.Context, headFiles, baseFiles *snapshot.Snapshot) (Evidence, error) {
	head, err := e.run(ctx, headFiles, selection{})
	if err != nil {
		return Evidence{}, err
	}
	if cause := e.notTheProjectsFault(head); cause != nil {
		return Evidence{Findings: cause}, nil
	}
	findings := e.wrongTree(head)
	if len(findings) > 0 && len(head.failed())+len(head.Faults) > 0 {
		f := e.aboutSuite(rules.SuiteUnverified,
			"failed on code that is not its tree's, which says nothing about the change.")
		f.Detail = head.Output
		return Evidence{Findings: append(findings, f)}, nil
	}
	if err := e.rerunHead(ctx, head); err != nil {
		return Evidence{}, err
	}
	base, changedCode := e.nothingRun(headFiles), []string(nil)
	if baseFiles != nil {
		e.comparing = true
		c := newComparison(e, head, baseFiles)
		if err := c.compare(ctx); err != nil {
			return Evidence{}, err
		}
		findings, base = append(findings, c.findings()...), c.base
		changedCode = c.changed.code
	}
	shortcomings := e.shortcomings(head, base)
	if len(shortcomings) == 0 && baseFiles != nil {
		shortcomings = e.copiedReport(head, baseFiles)
	}
	rows := e.rows(head, base)
	if err := e.control(ctx, head, changedCode, rows); err != nil {
		return Evidence{}, err
	}
	return Evidence{
		Rows:     rows,
		Findings: slices.Concat(shortcomings, e.flakyTests(head), findings),
		Notes:    head.Notes,
	}, nil
}
