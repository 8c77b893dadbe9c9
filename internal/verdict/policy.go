package verdict

import (
	"slices"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
)

// Policy says how to decide. The zero value applies each kind's default level, and demands evidence.
type Policy struct {
	Rules rules.Set // the project's
	// Recorded keeps the level that each finding has. It is for results that were decided before,
	// such as a shard's, where the project's rules are no longer at hand.
	Recorded bool
	// CasesOnly demands no evidence, and leaves the record in its order. It is for a few cases
	// that were run by themselves, and its Pass is never a verdict on a change.
	CasesOnly bool
}

// applyRules sets whether each finding blocks, by the rules and the change's acceptances,
// and waives each failure whose finding does not block.
func applyRules(r *results.Results, set rules.Set) {
	lifted := liftedFindings(r)
	byID := map[string]results.Finding{}
	kept := r.Findings[:0]
	for _, f := range r.Findings {
		if _, repeated := byID[f.ID]; repeated {
			continue
		}
		level := rules.Block
		if f.Kind.IsAdjustable() {
			level, f.Accepted = set.Level(f.Kind), lifted[f.ID]
		}
		f.Blocks = level == rules.Block && !f.Accepted
		if r.OnlyReviews {
			askForReview(&f)
		}
		byID[f.ID] = f
		if level != rules.Off {
			kept = append(kept, f)
		}
	}
	r.Findings = kept
	isRetired := func(row results.Row) bool { return row.FromBase && byID[row.Finding].Accepted }
	r.Cases = slices.DeleteFunc(r.Cases, isRetired)
	for i := range r.Cases {
		row := &r.Cases[i]
		f, explained := byID[row.Finding]
		row.Waived = explained && !f.Blocks && row.Status == results.Failed && isWaivable(row)
	}
}

// dropFalseWaivers trusts a recorded waiver only on a row that can have one.
func dropFalseWaivers(r *results.Results) {
	for i := range r.Cases {
		r.Cases[i].Waived = r.Cases[i].Waived && isWaivable(&r.Cases[i])
	}
}

// isWaivable is false for the head's own frozen cases, examples and tests, whose failures nothing excuses.
func isWaivable(row *results.Row) bool { return row.FromBase || row.Source == results.FromVerifier }

// WouldBlock reports whether a row that was read from a file, and has not been through Decide, fails the run.
func WouldBlock(row *results.Row) bool {
	return row.Status == results.Failed && (!row.Waived || !isWaivable(row))
}
