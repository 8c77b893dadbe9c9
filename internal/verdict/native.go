package verdict

import (
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
)

// BaseEnding is how a native test that fails on the head ended on the base.
type BaseEnding int

// The endings on the base.
const (
	BaseCannotRun BaseEnding = iota
	BasePasses
	BaseFailsAlike
	BaseFailsDifferently
)

// NativeFailure is what was seen of a verifier's native test that failed on the head, 3 times of 3.
type NativeFailure struct {
	Test   *results.NativeTest
	OnBase BaseEnding
	// Crashed is set where it panicked, hung or raised inside the project's code.
	Crashed bool
	// Deliberate is set where the change wrote the statement that raised, or changed how the code must be called.
	Deliberate bool
	// ClaimedPass is set where someone's results file reports it as a pass.
	ClaimedPass bool
}

// Classify returns the kind of finding that the failure is. A judge has no say in it.
func (f *NativeFailure) Classify() rules.Kind {
	isConfirmed := f.Test.Origin != nil && f.Test.Opinion != nil && f.Test.Opinion.Agrees
	switch {
	case f.OnBase == BaseFailsAlike && !f.ClaimedPass:
		return rules.AlreadyOnBase
	case f.Test.Required:
		return rules.VerifierCaseFailed
	case f.OnBase == BasePasses && f.Crashed && !f.Deliberate:
		return rules.NewCrash
	case f.OnBase == BasePasses:
		return rules.Regression
	case isConfirmed:
		return rules.IntentContradicted
	}
	return rules.CaseDisputed
}

// isNativePass reports whether a row is a verifier's native test that passed and executed a changed line.
func isNativePass(row *results.Row) bool {
	return row.Source == results.FromVerifier && row.Test != nil && row.Status == results.Passed
}
