package native

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/coverage"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

// Result is what came of one test function.
type Result struct {
	ID string // of its row
	// Test is what is kept of it. Before Set.Record, the caller sets Origin where it finds the quote,
	// Opinion where NeedsOpinion holds, and Intended where NeedsJudge holds and the judge finds it so.
	Test results.NativeTest
	// Status is NotRun for a test that was refused, was skipped, did not load, or broke in its own code.
	Status  results.Status
	Message string // one line: how it ended on the head, or why it does not count
	Detail  string // the runner's own words
	Path    string // the changed line that it is about
	Line    int

	failure      verdict.NativeFailure // of one that Failed
	coverage     coverage.Record
	missesChange bool // it is required and Failed, but executes no changed line
}

// IDOf returns the id of a test's row. It is the same in every run.
func IDOf(t Test, name string) string {
	id := "verifier/" + strings.TrimSuffix(t.Path+"::"+name, "::")
	return fmt.Sprintf("%s~%.4x", id, sha256.Sum256([]byte(id+"\x00"+t.Source)))
}

func newResult(t Test, name string) *Result {
	r := &Result{
		ID: IDOf(t, name), Status: results.NotRun,
		Test: results.NativeTest{
			Path: t.Path, Source: t.Source, Name: name, Why: t.Why, Quote: t.Quote, Seconds: t.Timeout.Seconds(),
		},
	}
	r.failure.Test = &r.Test
	return r
}

// Counts reports whether the test executed a changed line, and passed or failed for good.
func (r *Result) Counts() bool {
	return r.Status == results.Passed || r.Status == results.Failed && !r.missesChange ||
		r.Kind() == rules.VerifierCaseFailed
}

// Kind returns the kind of finding that the test is as things stand, or "" unless it failed.
func (r *Result) Kind() rules.Kind {
	if r.Status != results.Failed {
		return ""
	}
	return r.failure.Classify()
}

// NeedsOpinion reports whether a second opinion would decide the finding. Set Test.Origin first.
func (r *Result) NeedsOpinion() bool {
	return r.Kind() == rules.CaseDisputed && r.Test.Origin != nil && r.Test.Opinion == nil
}

// NeedsJudge reports whether the test is a regression that no judge has folded.
func (r *Result) NeedsJudge() bool { return r.Kind() == rules.Regression && r.Test.Intended == "" }

// Words tells the test's author what came of it.
func (r *Result) Words() string {
	const maxDetail = 1500
	name := strings.TrimSuffix(r.Test.Path+"::"+r.Test.Name, "::")
	detail := r.Detail
	if len(detail) > maxDetail { // Python prints its error last, and others print theirs first
		detail = strings.ToValidUTF8(detail[:maxDetail/2]+"\n[…]\n"+detail[len(detail)-maxDetail/2:], "")
	}
	switch r.Status {
	case results.Passed:
		return name + ": PASS. It ran changed code, and counts."
	case results.Failed:
		return fmt.Sprintf("%s: FAIL, 3 times of 3. It is recorded, and counts.\nOn the head: %s\nOn the base: %s\n%s",
			name, r.Message, r.Test.Before, detail)
	case results.NotRun:
		return strings.TrimSpace(fmt.Sprintf("%s: NOT RUN, and does not count: %s\n%s", name, r.Message, detail))
	}
	return fmt.Sprintf("%s: %s, and does not count: %s", name, r.Status, r.Message)
}

// WhyNoneCounts says in a clause why none of some results counts.
func WhyNoneCounts(list []*Result) string {
	if len(list) == 0 {
		return "it ran no test"
	}
	// A vacuous test got further than one that did not run.
	at := slices.IndexFunc(list, func(r *Result) bool { return r.Status != results.NotRun })
	first := list[max(at, 0)]
	return fmt.Sprintf("none of its tests counts (%s: %s)", cmp.Or(first.Test.Name, first.Test.Path), first.Message)
}
