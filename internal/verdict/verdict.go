// Package verdict alone decides what blocks. Sources of evidence only say what they saw. It does no I/O.
package verdict

import (
	"cmp"
	"slices"

	"github.com/earnedpass/earnedpass/internal/results"
)

// Decide sets what blocks, and the verdict of the run and of each artifact and suite. It trusts
// no verdict that is already there, and may be called again on its own output.
func Decide(r *results.Results, policy Policy) {
	if policy.Recorded {
		dropFalseWaivers(r)
	} else {
		applyRules(r, policy.Rules)
	}
	oneSurvivorForEachFunction(r)
	if policy.CasesOnly {
		r.Verdict = worst(r)
		return
	}
	demandEvidence(r)
	r.Verdict = worst(r)
	switch {
	case r.Verdict != results.Pass:
	case r.Shard != nil:
		r.Verdict = results.Unverified // until the merge
	case isSkipped(r), r.Execution.NothingRan():
		r.Verdict = results.Skipped
	}
	order(r)
}

// WouldPass reports whether the record so far would let the change through. It leaves r as it is.
func WouldPass(r *results.Results, policy Policy) bool {
	copied := *r
	copied.Cases, copied.Findings = slices.Clone(r.Cases), slices.Clone(r.Findings)
	copied.Artifacts, copied.Suites = slices.Clone(r.Artifacts), slices.Clone(r.Suites)
	Decide(&copied, policy)
	return copied.ExitCode() == 0
}

// OfPlanting is Fail if a planted defect survived, and Unverified if none was caught either, which proves nothing.
func OfPlanting(p *results.Planting) results.Verdict {
	has := func(status results.DefectStatus) bool {
		return slices.ContainsFunc(p.Defects, func(d results.TestedDefect) bool { return d.Status == status })
	}
	switch {
	case has(results.Survived):
		return results.Fail
	case len(p.Defects)+p.NotRun > 0 && !has(results.Caught):
		return results.Unverified
	}
	return results.Pass
}

// worst returns the worst that the rows and findings say, and Pass if they
// say nothing bad. That alone is no pass: Decide also asks for evidence.
func worst(r *results.Results) results.Verdict {
	if r.Fault != nil {
		return results.Error
	}
	return worstOf(r, func(string, string) bool { return true })
}

// worstOf looks at the rows and findings whose artifact and suite are selected.
func worstOf(r *results.Results, selected func(artifact, suite string) bool) results.Verdict {
	found := results.Pass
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
		found = results.Unverified
	}
	return found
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
	return cmp.Or(
		cmp.Compare(a.Suite, b.Suite), cmp.Compare(a.Artifact, b.Artifact),
		cmp.Compare(a.Source, b.Source), cmp.Compare(a.ID, b.ID),
	)
}
