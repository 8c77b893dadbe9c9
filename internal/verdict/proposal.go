package verdict

import (
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
)

// Proposal is what was seen of a case that a verifier proposed. Unlike the project's own cases it
// may be wrong, so its failure is not taken at its word.
type Proposal struct {
	Row results.Row
	// Reached is set on a failure that comes out differently with the artifact taken away.
	Reached bool
	// OnBase is set on a failure that is the same on the base, under the same spec.
	OnBase bool
	// ClaimedPass is set on a failure that someone's results file reports as a pass.
	ClaimedPass bool
	// ByModel is set where only a model has proposed the case, and has been told what came of it.
	ByModel     bool
	MissingTool string // what kept it from running
	// Mistyped is set where the case's own command asks for MissingTool, and not the artifact.
	Mistyped bool
}

// Classify returns the kind of finding that a failed proposal is.
func (p *Proposal) Classify() rules.Kind {
	review := p.Row.Review
	confirmed := isConfirmed(&p.Row)
	mayBeWithdrawn := !review.Caught && (!p.Started() || !confirmed)
	contradicted := review.Predicted != nil && !confirmed
	switch {
	case review.Withdrawn != "" && mayBeWithdrawn:
		return rules.CaseWithdrawn
	case review.Unquoted, contradicted:
		return rules.CaseDisputed
	case p.IsExcusedByBase():
		return rules.AlreadyOnBase
	}
	return rules.VerifierCaseFailed
}

// IsCatch reports whether a failed proposal is taken to show a bug in the change.
func (p *Proposal) IsCatch() bool { return p.Classify() == rules.VerifierCaseFailed }

// IsExcusedByBase reports whether a failure is older than the change. That does not excuse a false claim.
func (p *Proposal) IsExcusedByBase() bool { return p.OnBase && !p.ClaimedPass }

// Counts reports whether the proposal says something about the artifact.
func (p *Proposal) Counts() bool {
	if p.Row.Status != results.Failed {
		return p.Row.Status == results.Passed
	}
	return p.IsCatch() || p.Reached && p.Row.Review.Withdrawn == ""
}

// Started reports whether a failed case got the artifact to run. The shell answers
// 126 and 127 for a program that it cannot start.
func (p *Proposal) Started() bool { return p.Reached && p.Row.Got.Exit != 126 && p.Row.Got.Exit != 127 }

// LacksTool reports whether a missing program is a finding. A model's typing mistake says nothing
// about the change, unless the same case ran and failed earlier.
func (p *Proposal) LacksTool() bool {
	isTypo := p.Mistyped && p.ByModel && p.Row.Review == nil
	return p.MissingTool != "" && !isTypo
}

// isConfirmed reports whether the second opinion also demands something that the artifact missed.
func isConfirmed(row *results.Row) bool {
	p := row.Review.Predicted
	if p == nil {
		return false
	}
	predicted := &cases.Got{Stdout: valueOf(p.Stdout), Stderr: valueOf(p.Stderr), Exit: valueOf(p.Exit), Files: p.Files}
	disagreements := row.Case.Judge(predicted)
	return slices.ContainsFunc(row.Mismatches, func(missed cases.Mismatch) bool {
		if missed.What == "timeout" || missed.What == "overflow" {
			// Any result at all contradicts a command that gave none.
			return p.Stdout != nil || p.Stderr != nil || p.Exit != nil || len(p.Files) > 0
		}
		isSame := func(d cases.Mismatch) bool { return d.What == missed.What && d.Want == missed.Want }
		return predicts(p, missed.What) && !slices.ContainsFunc(disagreements, isSame)
	})
}

// predicts reports whether the prediction covers the part of a result that an expectation is about.
func predicts(p *results.Prediction, expectation string) bool {
	if file, ok := strings.CutPrefix(expectation, "files/"); ok {
		_, has := p.Files[file]
		return has
	}
	part, _, _ := strings.Cut(expectation, "_")
	switch part {
	case "stdout":
		return p.Stdout != nil
	case "stderr":
		return p.Stderr != nil
	case "exit":
		return p.Exit != nil
	}
	return false
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}
