// Package verdict computes the verdict from executions. It does no I/O.
package verdict

import (
	"cmp"
	"slices"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
)

// Settle sets the verdict of the run and of each artifact and suite. It trusts
// no verdict that is already there, and may be called again on its own output.
func Settle(r *results.Results) {
	r.Findings = slices.DeleteFunc(r.Findings, func(f results.Finding) bool { return f.Kind == rules.NoEvidence })
	settleSuites(r)
	settleArtifacts(r)
	if r.Fault == nil && r.Shard == nil && !hasEvidence(r) && !isSkipped(r) && Against(r) == results.Pass {
		r.Findings = append(r.Findings, nothingVerified(r))
	}
	switch r.Verdict = Against(r); {
	case r.Verdict != results.Pass:
	case r.Shard != nil:
		r.Verdict = results.Unverified // until the merge
	case isSkipped(r):
		r.Verdict = results.Skipped
	}
	order(r)
}

// Against returns the worst that the rows and findings say, and Pass if they
// say nothing bad. That alone is no pass: Settle also asks for evidence.
func Against(r *results.Results) results.Verdict {
	if r.Fault != nil {
		return results.Error
	}
	return worstOf(r, func(string, string) bool { return true })
}

// worstOf looks at the rows and findings whose artifact and suite are selected.
func worstOf(r *results.Results, selected func(artifact, suite string) bool) results.Verdict {
	worst := results.Pass
	for i := range r.Cases {
		if row := &r.Cases[i]; row.Blocks() && selected(row.Artifact, row.Suite) {
			return results.Fail
		}
	}
	for _, f := range r.Findings {
		if !f.Blocks || !selected(f.Artifact, f.Suite) {
			continue
		}
		if !f.Kind.MeansUnknown() {
			return results.Fail
		}
		worst = results.Unverified
	}
	return worst
}

func isSkipped(r *results.Results) bool {
	return r.Skipped != "" && len(r.Cases)+len(r.Artifacts)+len(r.Suites) == 0
}

// order sorts the record, so that merged shards read the same as one run.
func order(r *results.Results) {
	slices.SortStableFunc(r.Artifacts, func(a, b results.Artifact) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortStableFunc(r.Suites, func(a, b results.Suite) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortStableFunc(r.Cases, func(a, b results.Row) int { return CompareRows(&a, &b) })
	slices.SortStableFunc(r.Findings, func(a, b results.Finding) int { return cmp.Compare(a.ID, b.ID) })
}

// CompareRows orders rows as a report lists them: each artifact's frozen cases,
// examples and verifier's cases, and then the suites.
func CompareRows(a, b *results.Row) int {
	return cmp.Or(cmp.Compare(a.Suite, b.Suite), cmp.Compare(a.Artifact, b.Artifact), cmp.Compare(a.Source, b.Source), cmp.Compare(a.ID, b.ID))
}
