package verdict

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
)

// Merge joins the shards of one run, or takes one whole run, and settles the verdict afresh.
func Merge(parts []*results.Results) *results.Results {
	if len(parts) == 0 {
		return Refused("none", "There are no results to report.")
	}
	first := parts[0]
	merged := *first
	merged.Shard, merged.Artifacts, merged.Suites, merged.Cases, merged.Findings, merged.Verifiers, merged.Defects = nil, nil, nil, nil, nil, nil, nil
	merged.Untried = 0
	seen := map[int]bool{}
	for i, part := range parts {
		subject := fmt.Sprintf("file-%d", i+1)
		switch {
		case i > 0 && !sameRun(first, part):
			merged.Findings = append(merged.Findings, badShard(subject, fmt.Sprintf("File %d is foreign: it is not a shard of the same run as the first.", i+1)))
			merged.Fault = cmp.Or(merged.Fault, part.Fault)
		case part.Shard != nil && seen[part.Shard.Index]:
			merged.Findings = append(merged.Findings, badShard(subject, fmt.Sprintf("Shard %s is repeated.", part.Shard)))
		default:
			if part.Shard != nil {
				seen[part.Shard.Index] = true
			}
			absorb(&merged, part)
		}
	}
	for index := 1; first.Shard != nil && index <= first.Shard.Count; index++ {
		if shard := (&results.Shard{Index: index, Count: first.Shard.Count}); !seen[index] {
			merged.Findings = append(merged.Findings, badShard(shard.String(), fmt.Sprintf("Shard %s is missing.", shard)))
		}
	}
	slices.SortStableFunc(merged.Findings, func(a, b results.Finding) int { return cmp.Compare(a.ID, b.ID) })
	merged.Findings = slices.CompactFunc(merged.Findings, func(a, b results.Finding) bool { return a.ID == b.ID && a.Blocks == b.Blocks })
	Settle(&merged)
	if first.Shard != nil {
		dropPlantingIfRed(&merged)
	}
	return &merged
}

// dropPlantingIfRed makes shards agree with one run, which plants nothing in a
// change that is red already. A shard that saw no failure could not know.
func dropPlantingIfRed(r *results.Results) {
	without := *r
	without.Defects, without.Untried = nil, 0
	without.Artifacts, without.Suites = slices.Clone(r.Artifacts), slices.Clone(r.Suites)
	without.Findings = slices.DeleteFunc(slices.Clone(r.Findings), func(f results.Finding) bool { return f.Kind == rules.DefectSurvived })
	if Settle(&without); without.ExitCode() != 0 {
		*r = without
	}
}

// Refused returns the results of a run whose only evidence could not be used.
func Refused(subject, message string) *results.Results {
	f := results.NewFinding(rules.ResultsRefused, subject, message)
	f.Fix = "Run earnedpass verify again, and pass on the file that it writes."
	r := &results.Results{Version: results.Version, Confinement: "none", Findings: []results.Finding{f}}
	Settle(r)
	return r
}

func sameRun(a, b *results.Results) bool {
	return a.Shard != nil && b.Shard != nil && a.Shard.Count == b.Shard.Count && a.Shard.Plan == b.Shard.Plan &&
		a.Base == b.Base && a.Head == b.Head && a.Dir == b.Dir
}

func badShard(subject, message string) results.Finding {
	f := results.NewFinding(rules.ShardMissing, subject, message)
	f.Fix = "Give each shard of one run exactly once."
	return f
}

func absorb(merged, part *results.Results) {
	merged.Fault = cmp.Or(merged.Fault, part.Fault)
	if part.Confinement != merged.Confinement {
		merged.Confinement = "none" // claim no more than held everywhere
	}
	merged.Cases = append(merged.Cases, part.Cases...)
	merged.Findings = append(merged.Findings, part.Findings...)
	merged.Verifiers = append(merged.Verifiers, part.Verifiers...)
	merged.Defects = append(merged.Defects, part.Defects...)
	merged.Untried += part.Untried
	for _, s := range part.Suites {
		if !slices.ContainsFunc(merged.Suites, func(other results.Suite) bool { return other.Name == s.Name }) {
			merged.Suites = append(merged.Suites, s)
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
