package results

import "github.com/earnedpass/earnedpass/internal/cases"

// Source is where a case came from.
type Source string

// The sources of cases.
const (
	FromFrozen   Source = "frozen"
	FromSpec     Source = "spec"
	FromVerifier Source = "verifier"
	FromSuite    Source = "suite"
)

// Status is what happened to a case.
type Status string

// Only Passed is evidence.
const (
	Passed  Status = "PASS"
	Failed  Status = "FAIL"
	NotRun  Status = "SKIP"
	Flaky   Status = "FLAKY"
	Vacuous Status = "VACUOUS"
)

// Row is one executed case, or one test of a suite.
type Row struct {
	ID       string `json:"test_id"`
	Artifact string `json:"artifact,omitempty"`
	Suite    string `json:"suite,omitempty"`
	Source   Source `json:"source"`
	Expected string `json:"expected"`
	Actual   string `json:"actual"`
	Status   Status `json:"status"`
	Message  string `json:"message,omitempty"` // one line, such as "got 2, want 4"
	Detail   string `json:"detail,omitempty"`  // a test runner's own words
	Path     string `json:"path,omitempty"`
	Line     int    `json:"line,omitempty"`
	Cause    *Cause `json:"cause,omitempty"`

	Case       *cases.Case      `json:"case,omitempty"`
	Test       *NativeTest      `json:"test,omitempty"` // in place of Case
	Got        *cases.Got       `json:"got,omitempty"`
	Mismatches []cases.Mismatch `json:"mismatches,omitempty"`
	Replay     string           `json:"replay,omitempty"` // a command that shows the failure again, run at the root

	// FromBase marks the base's version of a case that the change edited or removed.
	FromBase bool `json:"from_base,omitempty"`
	// Finding is the id of the finding that explains this failure, and decides whether it blocks.
	Finding string `json:"finding,omitempty"`
	// Waived is set where that finding does not block.
	Waived bool `json:"waived,omitempty"`
	// Review is set on a verifier's case that has failed, and stays once it passes.
	Review *Review `json:"review,omitempty"`
	// Seal shows that this program executed the row on this machine.
	Seal string `json:"seal,omitempty"`
}

// BaseSuffix ends the id of the base's version of a case.
const BaseSuffix = "@base"

// Blocks reports whether the row fails the run, as verdict.Decide has left it.
func (r *Row) Blocks() bool { return r.Status == Failed && !r.Waived }

// Counts is the tally that heads a report.
type Counts struct {
	Passed, Failed, Skipped, Flaky, Vacuous int
	Waived                                  int // failures that only warn
	Warnings, Accepted                      int // findings
}

// Count tallies the rows and findings.
func (r *Results) Count() Counts {
	var c Counts
	for i := range r.Cases {
		switch row := &r.Cases[i]; {
		case row.Blocks():
			c.Failed++
		case row.Status == Failed:
			c.Waived++
		case row.Status == Passed:
			c.Passed++
		case row.Status == Flaky:
			c.Flaky++
		case row.Status == Vacuous:
			c.Vacuous++
		default:
			c.Skipped++
		}
	}
	for _, f := range r.Findings {
		if f.Accepted {
			c.Accepted++
		} else if !f.Blocks {
			c.Warnings++
		}
	}
	return c
}
