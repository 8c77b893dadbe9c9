// Package rules lists the kinds of finding, and what each does to the verdict.
package rules

// Kind names what a finding is about.
type Kind string

// Kinds that `rules:` can set and that an acceptance can lift.
const (
	CaseChanged          Kind = "case-changed"
	PlanNarrowed         Kind = "plan-narrowed"
	TestSilenced         Kind = "test-silenced"
	OutcomeMasked        Kind = "outcome-masked"
	TestNotRun           Kind = "test-not-run"
	FlakyCase            Kind = "flaky-case"
	WrongTree            Kind = "wrong-tree"
	VerifierFailed       Kind = "verifier-failed"
	VerifierCaseFailed   Kind = "verifier-case-failed"
	AlreadyOnBase        Kind = "already-on-base"
	BehaviourChanged     Kind = "behaviour-changed"
	NewTestsProveNothing Kind = "new-tests-prove-nothing"
	HarnessChanged       Kind = "harness-changed"
	DefectSurvived       Kind = "defect-survived"
	Uncovered            Kind = "uncovered"
	VerifierNotRun       Kind = "verifier-not-run"
	CaseWithdrawn        Kind = "case-withdrawn"
	CaseDisputed         Kind = "case-disputed"
	FlakyTest            Kind = "flaky-test"
	BaseUnusable         Kind = "base-unusable"
)

// Kinds that nothing can lift: the head is broken, or there is no evidence.
const (
	BuildFailed     Kind = "build-failed"
	SuiteFailed     Kind = "suite-failed"
	SuiteUnverified Kind = "suite-unverified"
	ToolMissing     Kind = "tool-missing"
	ResultsRefused  Kind = "results-refused"
	NoEvidence      Kind = "no-evidence"
	ShardMissing    Kind = "shard-missing"
	Interrupted     Kind = "interrupted"
)

// Level is what a finding does.
type Level string

// The levels, from the strictest.
const (
	Block Level = "block"
	Warn  Level = "warn"
	Off   Level = "off"
)

// LaxerThan reports whether l lets through something that other does not.
func (l Level) LaxerThan(other Level) bool { return l != other && (l == Off || other == Block) }

// Adjustable returns the kinds that `rules:` can set.
func Adjustable() []Kind {
	return []Kind{
		CaseChanged, PlanNarrowed, TestSilenced, OutcomeMasked, TestNotRun, FlakyCase, WrongTree,
		VerifierFailed, VerifierCaseFailed, AlreadyOnBase, BehaviourChanged, NewTestsProveNothing,
		HarnessChanged, DefectSurvived, Uncovered, VerifierNotRun, CaseWithdrawn, CaseDisputed,
		FlakyTest, BaseUnusable,
	}
}

// Default returns the kind's level where no rule names it.
func (k Kind) Default() Level {
	switch k {
	case AlreadyOnBase, BehaviourChanged, NewTestsProveNothing, HarnessChanged, DefectSurvived,
		Uncovered, VerifierNotRun, CaseWithdrawn, CaseDisputed, FlakyTest, BaseUnusable:
		return Warn
	default:
		return Block
	}
}

// MeansUnknown reports whether a block of this kind is UNVERIFIED rather than FAIL.
func (k Kind) MeansUnknown() bool {
	switch k {
	case TestNotRun, FlakyCase, WrongTree, VerifierFailed, VerifierNotRun, FlakyTest, BaseUnusable,
		SuiteUnverified, ToolMissing, ResultsRefused, NoEvidence, ShardMissing, Interrupted:
		return true
	default:
		return false
	}
}

// Set holds a project's overrides.
type Set map[Kind]Level

// Level returns the level that applies to a kind.
func (s Set) Level(k Kind) Level {
	if level, ok := s[k]; ok {
		return level
	}
	return k.Default()
}
