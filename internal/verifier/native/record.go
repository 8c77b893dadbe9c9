package native

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/shell"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

// Record adds a row for each test to r, and a finding for each failure. Call it once, when all have run.
func (s *Set) Record(r *results.Results) {
	for _, one := range s.Results() {
		f := one.finding()
		row := one.Row()
		if f != nil {
			row.Finding, f.Path, f.Line = f.ID, one.Path, one.Line
			r.Findings = append(r.Findings, *f)
		}
		if one.Counts() && one.coverage != nil && s.base != nil {
			s.w.Coverage.Put(one.ID, one.coverage)
		}
		r.Cases, r.Skipped = append(r.Cases, row), ""
	}
}

// Row returns the test's row, without its finding.
func (r *Result) Row() results.Row {
	row := results.Row{
		ID: r.ID, Source: results.FromVerifier, Status: r.Status, Expected: "pass", Actual: "pass",
		Message: r.Message, Path: r.Path, Line: r.Line, Test: new(r.Test),
	}
	if r.Status != results.Passed {
		row.Actual, row.Detail = r.Message, r.Detail
	}
	if r.Status == results.Failed || r.Status == results.Flaky {
		row.Replay = r.replay()
	}
	return row
}

func (r *Result) replay() string {
	flags := [][2]string{{"test", r.Test.Path}, {"name", r.Test.Name}, {"source", r.Test.Source}}
	if limit := TestOf(&r.Test).Timeout; limit != 0 {
		flags = slices.Insert(flags, 2, [2]string{"timeout", limit.String()})
	}
	words := []string{"earnedpass", "case"}
	for _, flag := range flags {
		quoted, _ := syntax.Quote(flag[1], syntax.LangBash) // only a NUL cannot be quoted, and that is refused
		words = append(words, "--"+flag[0], quoted)
	}
	return strings.Join(words, " ")
}

// finding returns what a reader must know of the test, or nil. It keeps the kind with the test.
func (r *Result) finding() *results.Finding {
	var f results.Finding
	name := cmp.Or(r.Test.Name, r.Test.Path)
	switch {
	case r.Status == results.Failed:
		f = results.NewFinding(r.Kind(), r.ID, r.explain())
		f.Fix = "Fix the code, and keep the test with: earnedpass freeze " + shell.Quote(r.ID) + ". " +
			verdict.WayOut(f.ID)
		found := results.NativeTest{Found: f.Kind}
		if found.Blocked() || !r.Test.Blocked() && (found.HasCaught() || !r.Test.HasCaught()) {
			r.Test.Found = f.Kind
		}
	case r.Status == results.Flaky && r.Test.Blocked():
		f = results.NewFinding(rules.FlakyCase, r.ID,
			"A test that caught a bug earlier now fails only some of the time.")
		f.Fix = "Make the code give the same result every time. " + verdict.WayOut(f.ID)
	case r.Status == results.NotRun && r.Test.HasCaught():
		kind := rules.CaseWithdrawn
		if r.Test.Blocked() {
			kind = rules.VerifierFailed
		}
		f = results.NewFinding(kind, r.ID,
			fmt.Sprintf("The test %s failed in an earlier run, and cannot run now: %s.", name, r.Message))
		f.Detail, f.Fix = r.Detail, verdict.WayOut(f.ID)
	default:
		return nil
	}
	return &f
}

func (r *Result) explain() string {
	switch r.Kind() {
	case rules.NewCrash:
		return "The verifier's test passes on the base, and now crashes or hangs inside the project's code."
	case rules.Regression:
		return "The verifier's test passes on the base, and fails now."
	case rules.IntentContradicted:
		return "The verifier's test fails, and a second reading agrees that the change's stated intent demands it."
	case rules.AlreadyOnBase:
		return "The verifier's test fails the same way on the base."
	case rules.VerifierCaseFailed:
		return "The verifier's test failed."
	}
	switch {
	case r.Test.Origin == nil:
		return "The verifier's test failed, but it quotes no words of the change's stated intent."
	case r.Test.Opinion == nil:
		return "The verifier's test failed, but there is no second opinion to bear it out."
	}
	return "The verifier's test failed, but a second reading of the intent does not bear it out."
}
