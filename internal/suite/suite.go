// Package suite runs a project's own tests, and checks that a change did not get its green by silencing them.
package suite

import (
	"cmp"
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
}

// Verify runs a suite on the head, and compares it with the base unless that is nil.
func Verify(ctx context.Context, box *sandbox.Sandbox, s *config.Suite, head, base *snapshot.Snapshot) (evidence Evidence, err error) {
	pool := box.Pool(head)
	defer pool.Close()
	err = pool.With(ctx, func(tree *sandbox.Tree) error {
		evidence, err = newBench(s, tree).verify(ctx, head, base)
		return err
	})
	return evidence, err
}

func (b *bench) verify(ctx context.Context, headFiles, baseFiles *snapshot.Snapshot) (Evidence, error) {
	head, err := b.run(ctx, headFiles, selection{})
	if err != nil {
		return Evidence{}, err
	}
	if missing := b.missingTool(head); missing != nil {
		return Evidence{Findings: missing}, nil
	}
	findings := b.wrongTree(head)
	if len(findings) > 0 && len(head.failed())+len(head.faults) > 0 {
		f := b.finding(rules.SuiteUnverified, "", "The suite "+b.suite.Name+" failed on code that is not its tree's, which says nothing about the change.")
		f.Detail = head.output
		return Evidence{Findings: append(findings, f)}, nil
	}
	if err := b.settleHead(ctx, head); err != nil {
		return Evidence{}, err
	}
	base := new(run)
	if baseFiles != nil {
		b.comparing = true
		c := newComparison(b, head, baseFiles)
		if err := c.compare(ctx); err != nil {
			return Evidence{}, err
		}
		findings, base = append(findings, c.findings()...), cmp.Or(c.base, base)
	}
	shortcomings := b.shortcomings(head, base)
	if len(shortcomings) == 0 && baseFiles != nil {
		shortcomings = b.copiedReport(head, baseFiles)
	}
	return Evidence{Rows: b.rows(head, base), Findings: slices.Concat(shortcomings, b.flakyTests(head), findings)}, nil
}
