package verdict

import (
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/shell"
)

// liftedFindings returns the ids of the findings that the acceptances name.
func liftedFindings(r *results.Results) map[string]bool {
	lifted := map[string]bool{}
	for _, a := range r.Accepted {
		for _, id := range a.IDs {
			for _, f := range named(a, id, r.Findings) {
				lifted[f.ID] = true
			}
		}
	}
	return lifted
}

// named returns the findings that an accepted id stands for: by their id, by
// their subject, or by a suffix that only one subject has.
func named(a results.Acceptance, id string, findings []results.Finding) []results.Finding {
	var exact, bySuffix []results.Finding
	for _, f := range findings {
		if whole, suffix := fits(a, id, &f); whole {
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
func fits(a results.Acceptance, id string, f *results.Finding) (whole, suffix bool) {
	if hasLapsed(a, f) {
		return false, false
	}
	id = strings.TrimSuffix(id, results.BaseSuffix)
	takesSuffix := !f.Kind.NeedsWholeID()
	before, isSuffix := strings.CutSuffix(f.Subject(), id)
	if a.By != "" { // a review is prose, and a stray word of it may be the end of a name
		isSuffix = isSuffix && (strings.HasSuffix(before, "/") || strings.HasSuffix(before, ":"))
	}
	return id == f.ID || id == f.Subject(), takesSuffix && id != "" && isSuffix
}

// hasLapsed reports whether a push since the review could have put anything behind the finding's id,
// such as another test command.
func hasLapsed(a results.Acceptance, f *results.Finding) bool {
	return a.Earlier != "" && (f.Kind == rules.PlanNarrowed || f.Kind == rules.HarnessChanged)
}

// Lifts splits an acceptance's ids into those that lift a finding of the decided results, and the others.
func Lifts(r *results.Results, a results.Acceptance) (lifting, idle []string) {
	for _, id := range a.IDs {
		if slices.ContainsFunc(named(a, id, r.Findings), func(f results.Finding) bool { return f.Accepted }) {
			lifting = append(lifting, id)
		} else {
			idle = append(idle, id)
		}
	}
	return lifting, idle
}

// MayBeAccepted reports whether Decide can lift the finding. It does unless the id proves to be ambiguous.
func MayBeAccepted(accepted []results.Acceptance, f *results.Finding) bool {
	return slices.ContainsFunc(accepted, func(a results.Acceptance) bool {
		return slices.ContainsFunc(a.IDs, func(id string) bool {
			whole, suffix := fits(a, id, f)
			return whole || suffix
		})
	})
}

// IsAccepted reports whether an acceptance names the finding in full.
func IsAccepted(accepted []results.Acceptance, f *results.Finding) bool {
	return slices.ContainsFunc(accepted, func(a results.Acceptance) bool {
		return !hasLapsed(a, f) && (slices.Contains(a.IDs, f.ID) || slices.Contains(a.IDs, f.Subject()))
	})
}

// WayOut is the fix for a finding that an author may have meant.
func WayOut(id string) string { return "If this is intended: " + AcceptCommand(id) }

var acceptCommand = regexp.MustCompile(`(?s)earnedpass accept .+ --why "REASON"$`)

// askForReview puts a review in place of the command with which a finding's fix ends.
func askForReview(f *results.Finding) {
	f.Fix = acceptCommand.ReplaceAllLiteralString(f.Fix,
		"ask someone who can push, and is not the author, for a review with this line, and then re-run the job: "+
			"/earnedpass accept "+shell.Quote(f.ID)+" REASON")
}

// AcceptCommand returns the command line that accepts a finding.
func AcceptCommand(id string) string {
	return "earnedpass accept " + shell.Quote(id) + ` --why "REASON"`
}
