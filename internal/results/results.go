// Package results holds the record of a run, and reads and writes results.json.
package results

import (
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/rules"
)

// Version is the format that this program writes.
const Version = 1

// DefaultFile is the results file's name at the root.
const DefaultFile = "results.json"

// Verdict is the outcome of a run, an artifact or a suite.
type Verdict string

// The verdicts.
const (
	Pass       Verdict = "PASS"
	Skipped    Verdict = "SKIPPED"
	Fail       Verdict = "FAIL"
	Unverified Verdict = "UNVERIFIED"
	Error      Verdict = "ERROR"
)

// ExitCode returns the process status that stands for the verdict.
func (v Verdict) ExitCode() int {
	switch v {
	case Pass, Skipped:
		return 0
	case Fail:
		return 1
	case Unverified:
		return 2
	default:
		return 3
	}
}

// Results is everything that a run executed and found. The verdict follows
// from the rest, so shards can be merged and any file can be checked again.
type Results struct {
	Version     int      `json:"version"`
	Verdict     Verdict  `json:"verdict"`
	Base        string   `json:"base,omitempty"`
	Head        string   `json:"head,omitempty"`
	PullHead    string   `json:"pull_head,omitempty"` // a pull request's own head, where Head is its test merge commit
	Dir         string   `json:"dir,omitempty"`       // the root's path in its repository; other paths start there
	Confinement string   `json:"confinement"`
	Gaps        []string `json:"confinement_gaps,omitempty"` // what did not hold: dac-override, shared-tmp
	Skipped     string   `json:"skipped,omitempty"`          // why there was nothing to verify
	Fault       *Fault   `json:"error,omitempty"`
	Shard       *Shard   `json:"shard,omitempty"`

	// OnlyReviews is set where the base's config lets only a review accept findings.
	OnlyReviews bool `json:"only_reviews,omitempty"`
	// Notices say what did not count or was not kept, where that is no finding about the change.
	Notices []string `json:"notices,omitempty"`

	Execution *Execution `json:"execution,omitempty"` // nil without a base

	Artifacts []Artifact    `json:"artifacts"`
	Suites    []Suite       `json:"suites,omitempty"`
	Cases     []Row         `json:"cases"`
	Findings  []Finding     `json:"findings"`
	Accepted  []Acceptance  `json:"accepted,omitempty"`
	Verifiers []VerifierRun `json:"verifiers,omitempty"`
	Hints     []string      `json:"hints,omitempty"` // why no model was asked, where that is no cause for a warning
	Defects   []Defect      `json:"defects,omitempty"`
	// Untried counts the sample's other defects, for which the time did not last.
	Untried int `json:"defects_untried,omitempty"`
	// PlantNotes name the changed files in which no defect can be planted, and say what the budget left out.
	PlantNotes []string `json:"defects_notes,omitempty"`
}

// Notify adds the notices that are new.
func (r *Results) Notify(notices ...string) {
	for _, notice := range notices {
		if !slices.Contains(r.Notices, notice) {
			r.Notices = append(r.Notices, notice)
		}
	}
}

// Fault is what stopped a run with the verdict ERROR.
type Fault struct {
	Message string `json:"message"` // with its place and its fix
	Path    string `json:"path,omitempty"`
	Line    int    `json:"line,omitempty"`
}

// Artifact is one thing under verification.
type Artifact struct {
	Name    string            `json:"name"`
	Verdict Verdict           `json:"verdict"`
	Digests map[string]string `json:"digests"` // of its paths and its spec
	// Control is the id of a passing case that failed with the artifact taken away.
	Control string `json:"control,omitempty"`
	// Suites stand in for an artifact that has no cases: they cover its changed files.
	Suites []string `json:"suites,omitempty"`
	// Untouched marks one that ran only because an uncovered file changed. It owes no evidence.
	Untouched bool `json:"untouched,omitempty"`
}

// Suite is one of the project's own test suites. Its tests are rows.
type Suite struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	Run     string  `json:"run,omitempty"`
	// Notes name what was left out of the command, or disarmed in it.
	Notes []string `json:"notes,omitempty"`
}

// Finding is something other than a case's result that a reader must know.
type Finding struct {
	ID       string     `json:"id"` // KIND:SUBJECT, stable from run to run
	Kind     rules.Kind `json:"kind"`
	Blocks   bool       `json:"blocks"`
	Message  string     `json:"message"`
	Fix      string     `json:"mend,omitempty"`
	Detail   string     `json:"detail,omitempty"` // quoted output or a diff
	Path     string     `json:"path,omitempty"`
	Line     int        `json:"line,omitempty"`
	Artifact string     `json:"artifact,omitempty"`
	Suite    string     `json:"suite,omitempty"`
	Accepted bool       `json:"accepted,omitempty"`
	Cause    *Cause     `json:"cause,omitempty"`
}

// NewFinding starts a finding about a subject, at its kind's default level.
func NewFinding(kind rules.Kind, subject, message string) Finding {
	id := string(kind) + ":" + subject
	return Finding{ID: id, Kind: kind, Blocks: kind.Default() == rules.Block, Message: message}
}

// Subject returns what the finding is about: its id without the kind.
func (f *Finding) Subject() string { return strings.TrimPrefix(f.ID, string(f.Kind)+":") }

// Acceptance says what a change retires, and why. It is a file that the change adds, or a line of a review.
type Acceptance struct {
	Path string   `json:"path"` // "" for a review
	IDs  []string `json:"ids"`
	Why  string   `json:"why"`
	By   string   `json:"by,omitempty"` // the reviewer's login
	// Earlier is the commit that was reviewed, where the pull request has had another since.
	Earlier string `json:"earlier_commit,omitempty"`
}

// SaysTheSame reports whether two acceptances have one source, and the same ids and reason.
func (a Acceptance) SaysTheSame(other Acceptance) bool {
	return a.Path == other.Path && a.By == other.By && a.Why == other.Why && slices.Equal(a.IDs, other.IDs)
}

// VerifierRun records one verifier's work on one artifact.
type VerifierRun struct {
	Artifact string  `json:"artifact"`
	Model    string  `json:"model,omitempty"`
	Command  string  `json:"command,omitempty"`
	Turns    int     `json:"turns,omitempty"`
	CostUSD  float64 `json:"cost_usd,omitempty"`
	Tokens   int     `json:"tokens,omitempty"` // where the provider counts those, and not dollars
	Ending   string  `json:"ending,omitempty"` // such as "completed" or "turn limit"
	Reused   bool    `json:"reused,omitempty"` // an earlier run's cases were replayed, and no model was called
	Key      string  `json:"key,omitempty"`    // a digest of everything that the verifier was shown
	// Unreached names the changed functions that no test of the verifier's ran, riskiest first.
	Unreached []string `json:"unreached,omitempty"`
}

// DefectStatus is what became of a planted defect.
type DefectStatus string

// Only Caught counts as a catch.
const (
	Caught   DefectStatus = "CAUGHT"
	Survived DefectStatus = "SURVIVED"
	TimedOut DefectStatus = "TIMEOUT"
	Invalid  DefectStatus = "INVALID"
)

// Defect is a bug that was planted to see whether the checks notice.
type Defect struct {
	ID       string       `json:"id"`
	Path     string       `json:"path"`
	Line     int          `json:"line"`
	Change   string       `json:"change"` // such as ">= to >"
	Diff     string       `json:"diff,omitempty"`
	Status   DefectStatus `json:"status"`
	CaughtBy []string     `json:"caught_by"`
}
