package verifier

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

func TestWhatAFailureIsReportedAs(t *testing.T) {
	type review = results.Review
	type prediction = results.Prediction
	wrongCount, wrongExit := cases.Got{Stdout: "2\n"}, cases.Got{Stdout: "4\n", Exit: 1}
	four := &prediction{Stdout: new("4\n")}
	for name, tt := range map[string]struct {
		got    cases.Got
		review review
		want   rules.Kind
	}{
		"confirmed":                {wrongCount, review{Predicted: four}, rules.VerifierCaseFailed},
		"the second call failed":   {wrongCount, review{Pending: true}, rules.VerifierCaseFailed},
		"contradicted":             {wrongCount, review{Predicted: &prediction{Stdout: new("2")}}, rules.CaseDisputed},
		"the spec settles nothing": {wrongCount, review{Predicted: &prediction{}}, rules.CaseDisputed},
		"another part is contradicted": {
			wrongCount, review{Predicted: &prediction{Stdout: new("4"), Exit: new(7)}}, rules.VerifierCaseFailed,
		},
		"the missed part is not settled": {wrongExit, review{Predicted: four}, rules.CaseDisputed},
		"the missed status is confirmed": {
			wrongExit, review{Predicted: &prediction{Exit: new(0)}}, rules.VerifierCaseFailed,
		},
		"a hang":   {cases.Got{TimedOut: true}, review{Predicted: four}, rules.VerifierCaseFailed},
		"unquoted": {wrongCount, review{Unquoted: true}, rules.CaseDisputed},
		"withdrawn": {
			wrongCount, review{Withdrawn: "typo", Predicted: &prediction{}}, rules.CaseWithdrawn,
		},
		"withdrawn, but confirmed": {wrongCount, review{Withdrawn: "typo", Predicted: four}, rules.VerifierCaseFailed},
		"withdrawn, and it could never pass": {
			cases.Got{Exit: 126}, review{Withdrawn: "typo", Predicted: four}, rules.CaseWithdrawn,
		},
	} {
		c := &cases.Case{Run: "x", Expect: cases.Expect{Stdout: new("4")}}
		proposal := &verdict.Proposal{
			Reached: true,
			Row: results.Row{
				Status: results.Failed, Case: c, Got: &tt.got, Mismatches: c.Judge(&tt.got), Review: &tt.review,
			},
		}
		row, f := conclude(proposal, "")
		if f.Kind != tt.want || row.Finding != f.ID || row.Review.Caught != (tt.want == rules.VerifierCaseFailed) {
			t.Errorf("%s: got %+v, want %s", name, f, tt.want)
		}
	}
}

func TestACaughtBugThatTurnsFlakyIsNoPass(t *testing.T) {
	proposal := &verdict.Proposal{Row: results.Row{Status: results.Flaky, Review: &results.Review{Caught: true}}}
	if _, f := conclude(proposal, ""); f == nil || !f.Blocks {
		t.Errorf("got %+v", f)
	}
}

func TestPagesMakeUpTheSpec(t *testing.T) {
	for _, spec := range []string{"", strings.Repeat("a line\n", 9000), "a" + strings.Repeat("語", 30000)} {
		pages := paginate(spec)
		for _, page := range pages {
			if len(page) > specPageBytes || !utf8.ValidString(page) {
				t.Errorf("a bad page of %d bytes", len(page))
			}
		}
		if strings.Join(pages, "") != spec {
			t.Errorf("the pages of %.10q differ from it", spec)
		}
	}
}
