package verdict_test

import (
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

func TestAnAcceptanceLiftsExactlyWhatItNames(t *testing.T) {
	for id, want := range map[string]string{
		"case-changed:a/001-x": "case-changed:a/001-x",
		"a/001-x":              "case-changed:a/001-x flaky-case:a/001-x",
		"a/001-x@base":         "case-changed:a/001-x flaky-case:a/001-x",
		"002-y":                "case-changed:a/002-y",
		"001-x":                "", // two artifacts have one
		"artifact/tool":        "plan-narrowed:artifact/tool",
		"tool":                 "",
		"unit":                 "",
		"case-changed":         "",
		"build-failed:c":       "",
		"":                     "",
	} {
		r := &results.Results{Accepted: []results.Acceptance{{IDs: []string{id}}}, Findings: []results.Finding{
			finding(rules.CaseChanged, "a/001-x"), finding(rules.FlakyCase, "a/001-x"),
			finding(rules.CaseChanged, "b/001-x"), finding(rules.CaseChanged, "a/002-y"),
			finding(rules.PlanNarrowed, "artifact/tool"), finding(rules.HarnessChanged, "suite/unit"),
			finding(rules.BuildFailed, "c"),
		}}
		verdict.Decide(r, verdict.Policy{Rules: rules.Set{rules.HarnessChanged: rules.Block}, CasesOnly: true})
		var lifted []string
		for _, f := range r.Findings {
			if f.Blocks == f.Accepted {
				t.Errorf("%q: %+v", id, f)
			}
			if f.Accepted {
				lifted = append(lifted, f.ID)
			}
		}
		if got := strings.Join(lifted, " "); got != want {
			t.Errorf("%q lifts %q, want %q", id, got, want)
		}
	}
}

func TestABaseFailureFollowsItsFinding(t *testing.T) {
	for name, tc := range map[string]struct {
		set      rules.Set
		accept   string
		unlinked bool
		want     string
		counts   results.Counts
	}{
		"by default": {want: "FAIL a=FAIL case-changed:a/2", counts: results.Counts{Passed: 1, Failed: 1}},
		"warn": {
			set:    rules.Set{rules.CaseChanged: rules.Warn},
			want:   "PASS a=PASS case-changed:a/2",
			counts: results.Counts{Passed: 1, Waived: 1, Warnings: 1},
		},
		"off": {
			set:    rules.Set{rules.CaseChanged: rules.Off},
			want:   "PASS a=PASS",
			counts: results.Counts{Passed: 1, Waived: 1},
		},
		"accepted": {
			accept: "a/2",
			want:   "PASS a=PASS case-changed:a/2",
			counts: results.Counts{Passed: 1, Accepted: 1},
		},
		"no finding": {
			accept: "a/2", unlinked: true, want: "FAIL a=FAIL", counts: results.Counts{Passed: 1, Failed: 1},
		},
	} {
		r := passing()
		old := frozen("a/2@base", results.Failed)
		old.FromBase, old.Finding = true, "case-changed:a/2"
		r.Cases, r.Accepted = append(r.Cases, old), []results.Acceptance{{IDs: []string{tc.accept}}}
		if !tc.unlinked {
			r.Findings = []results.Finding{finding(rules.CaseChanged, "a/2"), finding(rules.CaseChanged, "a/2")}
		}
		verdict.Decide(r, verdict.Policy{Rules: tc.set})
		if summary(r) != tc.want || r.Count() != tc.counts {
			t.Errorf("%s: got %s with %+v", name, summary(r), r.Count())
		}
	}
}

func TestTheWayOutIsOneSafeCommand(t *testing.T) {
	got, want := verdict.WayOut(
		"test[$(x) y]\x00",
	), `If this is intended: earnedpass accept 'test[$(x) y]' --why "REASON"`
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestIsAcceptedNeedsTheWholeName(t *testing.T) {
	f := finding(rules.PlanNarrowed, "artifact/tool")
	for id, want := range map[string]bool{f.ID: true, "artifact/tool": true, "tool": false} {
		if verdict.IsAccepted([]results.Acceptance{{IDs: []string{id}}}, &f) != want {
			t.Errorf("%q: want %t", id, want)
		}
	}
}

func TestMayBeAcceptedTakesASuffixToo(t *testing.T) {
	f := finding(rules.CaseChanged, "tool/001-x")
	for id, want := range map[string]bool{f.ID: true, "001-x": true, "002-y": false} {
		if verdict.MayBeAccepted([]results.Acceptance{{IDs: []string{id}}}, &f) != want {
			t.Errorf("%q: want %t", id, want)
		}
	}
}
