package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/earnedpass/earnedpass/internal/change"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/pipeline"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testrunner"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// noParent says why a commit has nothing to be compared with.
type noParent string

func (e noParent) Error() string { return string(e) }

// leaveOut records why a commit could not be run.
func leaveOut(past *results.PastCommit, err error) {
	past.Verdict, past.NotCounted, past.Reason = results.Error, results.NotReplayable, err.Error()
	if _, ok := errors.AsType[noParent](err); ok {
		past.Verdict, past.NotCounted = results.Skipped, results.NoParent
	}
}

// describe sums up a run.
func describe(past *results.PastCommit, r *results.Results) {
	past.Verdict, past.Ran, past.Failed = r.Verdict, len(r.Cases) > 0, r.Count().Failed
	if r.Fault != nil {
		leaveOut(past, errors.New("It cannot be replayed with today's settings: "+r.Fault.Message))
		return
	}
	past.Findings = kinds(r, func(results.Finding) bool { return true })
	past.Blocking = kinds(r, func(f results.Finding) bool { return f.Blocks })
	standing := kinds(r, func(f results.Finding) bool { return !f.Accepted })
	past.Accepted = kinds(r, func(f results.Finding) bool { return !slices.Contains(standing, f.Kind) })
	if at := slices.IndexFunc(r.Cases, isOwnFailure); at >= 0 {
		past.Reason = r.Cases[at].ID + ": " + r.Cases[at].Message
	} else if at := slices.IndexFunc(r.Findings, func(f results.Finding) bool { return f.Blocks }); at >= 0 {
		past.Reason = r.Findings[at].Message
	}
}

func isOwnFailure(row results.Row) bool { return row.Blocks() && row.Finding == "" }

// kinds returns, in order, the kinds of the findings that match.
func kinds(r *results.Results, match func(results.Finding) bool) []rules.Kind {
	found := []rules.Kind{}
	for _, f := range r.Findings {
		if match(f) {
			found = append(found, f.Kind)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// excuse takes a red commit out of the count where this machine, and not the commit, may be the cause.
func (p *Replay) excuse(ctx context.Context, past *results.PastCommit, r *results.Results, where workspace.Options) {
	blocker := func(kind rules.Kind) string {
		at := slices.IndexFunc(r.Findings, func(f results.Finding) bool { return f.Blocks && f.Kind == kind })
		if at < 0 {
			return ""
		}
		return r.Findings[at].Message
	}
	const unfit = "Its dependencies no longer fit. "
	if cause := blocker(rules.ContentMissing); cause != "" {
		past.NotCounted, past.Reason = results.NotReplayable, "This clone lacks some of its files. "+cause
	} else if cause := blocker(rules.ToolMissing); cause != "" && r.Verdict == results.Unverified {
		past.NotCounted, past.Reason = results.UnfitDependencies, unfit+cause
	} else if manifest := p.blameDependencies(ctx, r, where); manifest != "" {
		past.Verdict, past.NotCounted = results.Unverified, results.UnfitDependencies
		past.Reason = fmt.Sprintf("%sIts %s is not today's, and with what is installed it fails: %s",
			unfit, manifest, past.Reason)
	}
}

// blameDependencies returns the file in which a failing commit asks for other dependencies than today's,
// or "" if those are not the cause. They are not where its parent asks for the same ones, and passes.
func (p *Replay) blameDependencies(ctx context.Context, r *results.Results, where workspace.Options) string {
	broken, c := brokenParts(r), where.Past
	manifest := asksForMore(c.HeadFiles, p.today)
	if len(broken) == 0 || manifest == "" {
		return ""
	}
	if asksForMore(c.HeadFiles, c.BaseFiles) != "" {
		return manifest
	}
	where.Past = &change.Change{Head: c.Base, HeadFiles: c.BaseFiles}
	before := brokenParts(pipeline.Verify(ctx, where, pipeline.Options{NoVerifier: true}))
	if slices.ContainsFunc(broken, func(part string) bool { return !slices.Contains(before, part) }) {
		return ""
	}
	return manifest
}

// brokenParts names the suites and artifacts whose own checks fail, or do not build or finish.
func brokenParts(r *results.Results) []string {
	var parts []string
	for _, row := range r.Cases {
		if isOwnFailure(row) {
			parts = append(parts, cmp.Or(row.Suite, row.Artifact))
		}
	}
	breakages := []rules.Kind{rules.SuiteFailed, rules.SuiteUnverified, rules.BuildFailed, rules.ToolMissing}
	for _, f := range r.Findings {
		if slices.Contains(breakages, f.Kind) {
			parts = append(parts, cmp.Or(f.Suite, f.Artifact))
		}
	}
	slices.Sort(parts)
	return slices.Compact(parts)
}

// asksForMore returns a file in which a revision asks for an installed dependency that another does not, or "".
func asksForMore(files, other *snapshot.Snapshot) string {
	names, _ := files.Unequal(other) // a file that cannot be read excuses nothing
	wanted, had := testrunner.NewFiles(files), testrunner.NewFiles(other)
	for _, name := range names {
		isForTheTests := !lang.InFolder(name, "doc", "docs", "bench", "benchmark", "benchmarks", "examples")
		if isForTheTests && files.Has(name) && testrunner.AsksForMore(name, wanted, had) {
			return name
		}
	}
	return ""
}
