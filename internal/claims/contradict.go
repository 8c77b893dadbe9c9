package claims

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

const staleFix = "the file is stale or was written without running; run the verifier again on this code"

// Contradiction returns the way in which a passing replay of the row's case
// differs from what the row says happened, or nil.
func (r *Row) Contradiction(c *cases.Case, got *cases.Got) error {
	if r.ClaimsFailure() {
		return r.fault("says that it failed, but its replay passed", staleFix)
	}
	actual := r.field("actual")
	if actual == nil {
		return nil
	}
	claimed := cases.Normalize(actual.Text)
	if actual.Kind != input.Scalar {
		claimed = actual.JSON()
	}
	_, replayed := c.Compared(got, nil)
	if claimed == replayed || claimed == cases.Normalize(got.Stdout) || fitsLooseChecks(c, claimed) {
		return nil
	}
	return r.fault(fmt.Sprintf("says that it got %s, but its replay got %s",
		cases.Brief(claimed), cases.Brief(replayed)), staleFix)
}

// Unsteady returns the way in which a flaky replay differs from what the row says happened, or nil.
func (r *Row) Unsteady() error {
	if !r.ClaimsPass() || r.says("flaky") {
		return nil
	}
	return r.fault("says that it passed, but its replay is flaky",
		"remove what varies from run to run: time, order, randomness, the network")
}

// ClaimsPass reports whether the row says that its case passed, or that it got what it expected.
func (r *Row) ClaimsPass() bool {
	expected, actual := r.field("expected"), r.field("actual")
	return r.says("pass", "passed", "success", "ok", "true") ||
		expected != nil && actual != nil && actual.Kind == input.Scalar &&
			cases.Normalize(actual.Text) == cases.Normalize(expected.Text)
}

// ClaimsFailure reports whether the row says that its case failed.
func (r *Row) ClaimsFailure() bool {
	return r.says("fail", "failed", "failure", "error", "not ok", "false")
}

func (r *Row) says(statuses ...string) bool {
	word := r.field("status", "passed", "pass")
	return word != nil && slices.Contains(statuses, strings.ToLower(strings.TrimSpace(word.Text)))
}

// fitsLooseChecks reports whether the case would also pass on the claimed output.
// A case that checks only a part may print a time or a path that no replay repeats.
func fitsLooseChecks(c *cases.Case, claimed string) bool {
	e := c.Expect
	stdout := cases.Expect{
		Stdout:         e.Stdout,
		StdoutContains: e.StdoutContains,
		StdoutMatches:  e.StdoutMatches,
		StdoutJSON:     e.StdoutJSON,
	}
	stderr := cases.Expect{
		Stdout:         e.Stderr,
		StdoutContains: e.StderrContains,
		StdoutMatches:  e.StderrMatches,
		StdoutJSON:     e.StderrJSON,
	}
	for _, checks := range []cases.Expect{stdout, stderr} {
		if checks.Stdout != nil || len(checks.StdoutContains)+len(checks.StdoutMatches)+len(checks.StdoutJSON) > 0 {
			return len((&cases.Case{Expect: checks}).Judge(&cases.Got{Stdout: claimed})) == 0
		}
	}
	return e.Transcript != "" && strings.Contains(e.Transcript, "\n...\n")
}

// Stale returns a refusal if a file that the digests name is no longer what it was.
func (f *File) Stale(head *snapshot.Snapshot) error {
	for _, name := range slices.Sorted(maps.Keys(f.Digests)) {
		change := "is gone"
		if head.Has(name) {
			now, err := head.Digests([]string{name})
			if err != nil {
				return err
			}
			if claimed := strings.ToLower(f.Digests[name]); now[name] == claimed || now[name] == "sha256:"+claimed {
				continue
			}
			change = "has changed"
		}
		return &input.Error{
			File:    f.Name,
			Problem: fmt.Sprintf("the file is stale: %s %s since it was written", name, change),
			Fix:     "run the verifier again on this code",
		}
	}
	return nil
}
