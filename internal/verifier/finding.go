package verifier

import (
	"fmt"

	"github.com/earnedpass/earnedpass/internal/intent"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/shell"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

// conclude returns the proposal's row, and the finding that explains it if it needs one.
// spec is the head's.
func conclude(p *verdict.Proposal, spec string) (results.Row, *results.Finding) {
	row := p.Row
	var f results.Finding
	switch {
	case row.Status == results.Failed:
		f = explain(p, spec)
		row.Review.Caught = row.Review.Caught || p.IsCatch()
	case row.Status == results.Flaky && row.Review != nil && row.Review.Caught:
		f = results.NewFinding(rules.FlakyCase, row.ID,
			"A case that caught a bug earlier now fails only some of the time.")
		f.Fix = "Make the artifact give the same result every time. " + verdict.WayOut(f.ID)
	default:
		return row, nil
	}
	row.Finding, f.Artifact, f.Path, f.Line = f.ID, row.Artifact, row.Path, row.Line
	return row, &f
}

func explain(p *verdict.Proposal, spec string) results.Finding {
	row, review := &p.Row, p.Row.Review
	f := results.NewFinding(p.Classify(), row.ID, "")
	f.Fix = "If the case is right, fix the artifact, and keep the case with: earnedpass freeze " + shell.Quote(row.ID) +
		` --why "REASON"`
	switch {
	case f.Kind == rules.CaseWithdrawn:
		f.Message = fmt.Sprintf("The verifier withdrew this failing case: %q", review.Withdrawn)
	case f.Kind == rules.CaseDisputed && review.Unquoted:
		f.Message = "The verifier's case failed, but it quotes no words of the spec."
	case f.Kind == rules.CaseDisputed:
		f.Message = fmt.Sprintf(
			"The verifier's case failed, but a second reading of the spec does not bear it out: %q",
			review.Predicted.Reason,
		)
	case f.Kind == rules.AlreadyOnBase:
		f.Message = "The verifier's case fails the same way on the base."
	default:
		f.Message = "The verifier's case failed." + caveat(p, spec)
		f.Fix = "Fix the artifact. If the case is wrong or no longer applies: " + verdict.AcceptCommand(f.ID)
	}
	return f
}

// caveat returns what a reader should know before trusting a catch.
func caveat(p *verdict.Proposal, spec string) string {
	switch review := p.Row.Review; {
	case review.Withdrawn != "":
		return fmt.Sprintf(
			" It was withdrawn (%q), but a second reading of the spec expects the same of that command.",
			review.Withdrawn,
		)
	case (review.Predicted != nil || review.Pending) && !intent.Quotes(spec, p.Row.Case.Quote):
		return " An earlier run caught it, and the words that it quotes have left the spec since."
	case review.Pending:
		return " The call for a second opinion gave no answer, so it stands unconfirmed."
	}
	return ""
}
