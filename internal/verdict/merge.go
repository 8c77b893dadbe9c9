package verdict

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
)

// Merge joins the shards of one run, or takes one whole run, and decides the verdict afresh.
func Merge(parts []*results.Results) *results.Results {
	if len(parts) == 0 {
		return Refused("none", "There are no results to report.")
	}
	first := parts[0]
	merged := common(first)
	refuse := func(subject, message string) {
		f := results.NewFinding(rules.ShardMissing, subject, message)
		f.Fix = "Give each shard of one run exactly once."
		merged.Findings = append(merged.Findings, f)
	}
	seen := map[int]bool{}
	for i, part := range parts {
		subject := fmt.Sprintf("file-%d", i+1)
		switch {
		case i > 0 && !sameRun(first, part):
			refuse(subject, fmt.Sprintf("File %d is foreign: it is not a shard of the same run as the first.", i+1))
			merged.Fault = cmp.Or(merged.Fault, part.Fault)
		case part.Shard != nil && seen[part.Shard.Index]:
			refuse(subject, fmt.Sprintf("Shard %s is repeated.", part.Shard))
		default:
			if part.Shard != nil {
				seen[part.Shard.Index] = true
			}
			add(merged, part)
		}
	}
	for index := 1; first.Shard != nil && index <= first.Shard.Count; index++ {
		if !seen[index] {
			shard := &results.Shard{Index: index, Count: first.Shard.Count}
			refuse(shard.String(), fmt.Sprintf("Shard %s is missing.", shard))
		}
	}
	slices.SortStableFunc(merged.Findings, func(a, b results.Finding) int { return cmp.Compare(a.ID, b.ID) })
	isRepeat := func(a, b results.Finding) bool { return a.ID == b.ID && a.Blocks == b.Blocks }
	merged.Findings = slices.CompactFunc(merged.Findings, isRepeat)
	restateExecution(merged)
	Decide(merged, Policy{Recorded: true})
	if first.Shard != nil {
		dropPlantingIfRed(merged)
	}
	return merged
}

// common starts the merged record with the fields that every shard of a run has alike. The others are add's.
func common(part *results.Results) *results.Results {
	return &results.Results{
		Version: part.Version, Base: part.Base, Head: part.Head, PullHead: part.PullHead, Dir: part.Dir,
		Confinement: part.Confinement, Skipped: part.Skipped, OnlyReviews: part.OnlyReviews,
	}
}

// dropPlantingIfRed makes shards agree with one run, which plants nothing in a
// change that is red already. A shard that saw no failure could not know.
func dropPlantingIfRed(r *results.Results) {
	without := *r
	without.Defects, without.Untried, without.PlantNotes = nil, 0, nil
	without.Artifacts, without.Suites = slices.Clone(r.Artifacts), slices.Clone(r.Suites)
	survived := func(f results.Finding) bool { return f.Kind == rules.DefectSurvived || f.Kind == rules.NotChecked }
	without.Findings = slices.DeleteFunc(slices.Clone(r.Findings), survived)
	Decide(&without, Policy{Recorded: true})
	if without.ExitCode() != 0 {
		*r = without
	}
}

// Refused returns the results of a run whose only evidence could not be used.
func Refused(subject, message string) *results.Results {
	f := results.NewFinding(rules.ResultsRefused, subject, message)
	f.Fix = "Run earnedpass verify again, and pass on the file that it writes."
	r := &results.Results{Version: results.Version, Confinement: "none", Findings: []results.Finding{f}}
	Decide(r, Policy{})
	return r
}

func sameRun(a, b *results.Results) bool {
	return a.Shard != nil && b.Shard != nil && a.Shard.Count == b.Shard.Count && a.Shard.Plan == b.Shard.Plan &&
		a.Base == b.Base && a.Head == b.Head && a.Dir == b.Dir
}

// add joins one shard's own part of the record to merged.
func add(merged, part *results.Results) {
	merged.Fault = cmp.Or(merged.Fault, part.Fault)
	if part.Confinement != merged.Confinement {
		merged.Confinement = "none" // claim no more than held everywhere
	}
	merged.Gaps = slices.Compact(slices.Sorted(slices.Values(slices.Concat(merged.Gaps, part.Gaps))))
	merged.Cases = append(merged.Cases, part.Cases...)
	merged.Findings = append(merged.Findings, part.Findings...)
	merged.Verifiers = append(merged.Verifiers, part.Verifiers...)
	merged.Notify(part.Notices...)
	for _, a := range part.Accepted { // a review may have come between two shards
		if !slices.ContainsFunc(merged.Accepted, a.SaysTheSame) {
			merged.Accepted = append(merged.Accepted, a)
		}
	}
	merged.Hints = append(merged.Hints, part.Hints...)
	merged.Defects = append(merged.Defects, part.Defects...)
	merged.Untried += part.Untried
	merged.PlantNotes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(merged.PlantNotes, part.PlantNotes))))
	merged.Execution = mergeExecution(merged.Execution, part.Execution)
	for _, s := range part.Suites {
		at := slices.IndexFunc(merged.Suites, func(other results.Suite) bool { return other.Name == s.Name })
		if at < 0 {
			merged.Suites = append(merged.Suites, s)
		} else if len(s.Notes) > 0 { // only the shard that ran it may have them
			merged.Suites[at].Notes = s.Notes
		}
	}
	for _, a := range part.Artifacts {
		at := slices.IndexFunc(merged.Artifacts, func(other results.Artifact) bool { return other.Name == a.Name })
		if at < 0 {
			merged.Artifacts = append(merged.Artifacts, a)
		} else if known := &merged.Artifacts[at]; comesFirst(merged, a.Control, known.Control) {
			known.Control = a.Control
		}
	}
}

// comesFirst reports whether one run would have reached the row with id a before the one with id b.
func comesFirst(r *results.Results, a, b string) bool {
	find := func(id string) int {
		return slices.IndexFunc(r.Cases, func(row results.Row) bool { return row.ID == id })
	}
	i, j := find(a), find(b)
	return i >= 0 && (j < 0 || CompareRows(&r.Cases[i], &r.Cases[j]) < 0)
}
