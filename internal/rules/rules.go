// Package rules lists the kinds of finding, and what each does to the verdict.
package rules

// Kind names what a finding is about.
type Kind string

// The names of the kinds. Each is defined by its row in the table below.
const (
	CaseChanged          Kind = "case-changed"
	PlanNarrowed         Kind = "plan-narrowed"
	TestSilenced         Kind = "test-silenced"
	OutcomeMasked        Kind = "outcome-masked"
	TestNotRun           Kind = "test-not-run"
	FlakyCase            Kind = "flaky-case"
	WrongTree            Kind = "wrong-tree"
	ContentMissing       Kind = "content-missing"
	VerifierFailed       Kind = "verifier-failed"
	VerifierCaseFailed   Kind = "verifier-case-failed"
	NewCrash             Kind = "new-crash"
	Regression           Kind = "regression"
	IntentContradicted   Kind = "intent-contradicted"
	ClaimContradicted    Kind = "claim-contradicted"
	AlreadyOnBase        Kind = "already-on-base"
	BehaviourChanged     Kind = "behaviour-changed"
	TestWeakened         Kind = "test-weakened"
	TestNeverRan         Kind = "test-never-ran"
	NewTestsProveNothing Kind = "new-tests-prove-nothing"
	HarnessChanged       Kind = "harness-changed"
	DefectSurvived       Kind = "defect-survived"
	NotExecuted          Kind = "not-executed"
	NotChecked           Kind = "not-checked"
	Uncovered            Kind = "uncovered"
	VerifierNotRun       Kind = "verifier-not-run"
	CaseWithdrawn        Kind = "case-withdrawn"
	CaseDisputed         Kind = "case-disputed"
	FlakyTest            Kind = "flaky-test"
	BaseUnusable         Kind = "base-unusable"
	BuildFailed          Kind = "build-failed"
	SuiteFailed          Kind = "suite-failed"
	SuiteUnverified      Kind = "suite-unverified"
	ToolMissing          Kind = "tool-missing"
	ResultsRefused       Kind = "results-refused"
	NoEvidence           Kind = "no-evidence"
	ShardMissing         Kind = "shard-missing"
	Interrupted          Kind = "interrupted"
)

// definition is all that is known about a kind.
type definition struct {
	kind  Kind
	level Level // where no rule names the kind
	// unknown makes a block UNVERIFIED rather than FAIL.
	unknown bool
	// fixed puts the kind beyond rules and acceptances: the head is broken, or there is no evidence.
	fixed bool
	// wholeID makes an acceptance name the finding in full. The plan acts on these findings before
	// the others exist, so it could not tell whether a suffix is ambiguous.
	wholeID bool
}

var table = []definition{
	{kind: CaseChanged, level: Block},
	{kind: PlanNarrowed, level: Block, wholeID: true},
	{kind: TestSilenced, level: Block},
	{kind: OutcomeMasked, level: Block},
	{kind: TestNotRun, level: Block, unknown: true},
	{kind: FlakyCase, level: Block, unknown: true},
	{kind: WrongTree, level: Block, unknown: true},
	{kind: ContentMissing, level: Block, unknown: true},
	{kind: VerifierFailed, level: Block, unknown: true},
	{kind: VerifierCaseFailed, level: Block},
	{kind: NewCrash, level: Block},
	{kind: Regression, level: Warn},
	{kind: IntentContradicted, level: Warn},
	{kind: ClaimContradicted, level: Warn},
	{kind: AlreadyOnBase, level: Warn},
	{kind: BehaviourChanged, level: Warn},
	{kind: TestWeakened, level: Warn},
	{kind: TestNeverRan, level: Warn},
	{kind: NewTestsProveNothing, level: Warn},
	{kind: HarnessChanged, level: Warn, wholeID: true},
	{kind: DefectSurvived, level: Warn},
	{kind: NotExecuted, level: Warn, unknown: true},
	{kind: NotChecked, level: Warn},
	{kind: Uncovered, level: Warn},
	{kind: VerifierNotRun, level: Warn, unknown: true},
	{kind: CaseWithdrawn, level: Warn},
	{kind: CaseDisputed, level: Warn},
	{kind: FlakyTest, level: Warn, unknown: true},
	{kind: BaseUnusable, level: Warn, unknown: true},
	{kind: BuildFailed, level: Block, fixed: true},
	{kind: SuiteFailed, level: Block, fixed: true},
	{kind: SuiteUnverified, level: Block, unknown: true, fixed: true},
	{kind: ToolMissing, level: Block, unknown: true, fixed: true},
	{kind: ResultsRefused, level: Block, unknown: true, fixed: true},
	{kind: NoEvidence, level: Block, unknown: true, fixed: true},
	{kind: ShardMissing, level: Block, unknown: true, fixed: true},
	{kind: Interrupted, level: Block, unknown: true, fixed: true},
}

// definition returns the kind's row. A kind that has none, as in a file from a later release, cannot be lifted.
func (k Kind) definition() definition {
	for _, d := range table {
		if d.kind == k {
			return d
		}
	}
	return definition{level: Block, fixed: true}
}

// IsKnown reports whether this release has the kind.
func (k Kind) IsKnown() bool { return k.definition().kind != "" }

// Default returns the kind's level where no rule names it.
func (k Kind) Default() Level { return k.definition().level }

// MeansUnknown reports whether a block of this kind is UNVERIFIED rather than FAIL.
func (k Kind) MeansUnknown() bool { return k.definition().unknown }

// IsAdjustable reports whether `rules:` can set the kind, and an acceptance can lift it.
func (k Kind) IsAdjustable() bool { return !k.definition().fixed }

// NeedsWholeID reports whether an acceptance must name a finding of this kind in full, and not by a suffix.
func (k Kind) NeedsWholeID() bool { return k.definition().wholeID }

// Adjustable returns the kinds that `rules:` can set.
func Adjustable() []Kind {
	var kinds []Kind
	for _, d := range table {
		if !d.fixed {
			kinds = append(kinds, d.kind)
		}
	}
	return kinds
}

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

// Set holds a project's overrides.
type Set map[Kind]Level

// Level returns the level that applies to a kind.
func (s Set) Level(k Kind) Level {
	if level, ok := s[k]; ok {
		return level
	}
	return k.Default()
}
