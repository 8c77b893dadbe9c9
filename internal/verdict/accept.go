package verdict

import (
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/shell"
)

// liftedFindings returns the ids of the findings that the acceptances name.
func liftedFindings(r *results.Results) map[string]bool {
	lifted := map[string]bool{}
	for _, a := range r.Accepted {
		for _, id := range a.IDs {
			for _, f := range named(id, r.Findings) {
				lifted[f.ID] = true
			}
		}
	}
	return lifted
}

// named returns the findings that an accepted id stands for: by their id, by
// their subject, or by a suffix that only one subject has.
func named(id string, findings []results.Finding) []results.Finding {
	var exact, bySuffix []results.Finding
	for _, f := range findings {
		if whole, suffix := fits(id, &f); whole {
			exact = append(exact, f)
		} else if suffix {
			bySuffix = append(bySuffix, f)
		}
	}
	ambiguous := slices.ContainsFunc(bySuffix, func(f results.Finding) bool {
		return f.Subject() != bySuffix[0].Subject()
	})
	if len(exact) > 0 || ambiguous {
		return exact
	}
	return bySuffix
}

// fits reports how an accepted id may stand for a finding.
func fits(id string, f *results.Finding) (whole, suffix bool) {
	id = strings.TrimSuffix(id, results.BaseSuffix)
	takesSuffix := !f.Kind.NeedsWholeID()
	return id == f.ID || id == f.Subject(), takesSuffix && id != "" && strings.HasSuffix(f.Subject(), id)
}

// MayBeAccepted reports whether Decide can lift the finding. It does unless the id proves to be ambiguous.
func MayBeAccepted(accepted []results.Acceptance, f *results.Finding) bool {
	return slices.ContainsFunc(accepted, func(a results.Acceptance) bool {
		return slices.ContainsFunc(a.IDs, func(id string) bool {
			whole, suffix := fits(id, f)
			return whole || suffix
		})
	})
}

// IsAccepted reports whether an acceptance names the finding in full.
func IsAccepted(accepted []results.Acceptance, f *results.Finding) bool {
	return slices.ContainsFunc(accepted, func(a results.Acceptance) bool {
		return slices.Contains(a.IDs, f.ID) || slices.Contains(a.IDs, f.Subject())
	})
}

// WayOut is the fix for a finding that an author may have meant.
func WayOut(id string) string { return "If this is intended: " + AcceptCommand(id) }

// AcceptCommand returns the command line that accepts a finding.
func AcceptCommand(id string) string {
	return "earnedpass accept " + shell.Quote(id) + ` --why "REASON"`
}
