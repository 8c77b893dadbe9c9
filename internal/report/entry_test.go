package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/accept"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

func ran(functions ...string) *results.Cause {
	cause := &results.Cause{}
	for _, name := range functions {
		cause.Suspects = append(cause.Suspects, results.Suspect{Path: "cart.py", Function: name})
	}
	return cause
}

func failingTest(name string, cause *results.Cause) results.Row {
	return results.Row{
		ID: "unit/" + name, Suite: "unit", Source: results.FromSuite, Status: results.Failed,
		Message: "got 3, want 4", Path: "test_cart.py", Line: 3, Cause: cause,
	}
}

func aboutTest(kind rules.Kind, name string) results.Finding {
	f := results.NewFinding(kind, "unit/"+name, "The base's version of "+name+" fails: got 3, want 4")
	f.Suite, f.Fix, f.Cause = "unit", verdict.WayOut(f.ID), ran("total")
	f.Cause.Failure, f.Cause.Tests = "got 3, want 4", 1
	return f
}

func headings(r *results.Results) []string {
	return regexp.MustCompile(`(?m)^### .*`).FindAllString(Markdown(r, MarkdownOptions{}), -1)
}

func TestOneEntryForEachCauseWorstFirst(t *testing.T) {
	r := &results.Results{Verdict: results.Fail, Findings: []results.Finding{
		finding(rules.Uncovered, "a", "a", ""), finding(rules.ToolMissing, "jq", "jq", ""),
		finding(rules.ClaimContradicted, "claim", "claim", ""),
	}}
	older := ran("total")
	older.OnBase = true
	r.Cases = []results.Row{failingTest("old", older), failingTest("both", ran("total", "tax"))}
	for i := range 12 {
		name := fmt.Sprint("test ", i)
		r.Cases = append(r.Cases, failingTest(name, ran("total")))
		r.Findings = append(r.Findings,
			aboutTest(rules.BehaviourChanged, "edited "+name), aboutTest(rules.TestSilenced, "gone "+name))
	}
	r.Cases = append(r.Cases, failingTest("tax", ran("tax")))
	r.Findings = append(r.Findings, aboutTest(rules.TestWeakened, "edited test 0"))
	want := []string{
		"### ❌ 12 failing tests were silenced · suspect: `total`", "### ❌ 13 failing tests · suspect: `total`",
		"### ❌ 1 failing test · suspect: `tax`", "### ❌ 1 test that fails on the base too", "### ❓ Tool missing",
		"### ⚠️ Claim contradicted", "### ⚠️ 1 test was weakened · suspect: `total`",
		"### ⚠️ 11 tests show changed behaviour · suspect: `total`", "### ⚠️ 1 changed file is not covered",
	}
	if got := headings(r); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	printed := text(t, r, TextOptions{})
	if got := regexp.MustCompile(`(?m)^(FAIL|WARN|UNVERIFIED)  `).FindAllString(printed, -1); len(got) != len(want) {
		t.Errorf("the terminal has %d entries:\n%s", len(got), printed)
	}
	for _, report := range []string{printed, Markdown(r, MarkdownOptions{})} {
		lines := regexp.MustCompile(`earnedpass accept .*`).FindAllString(report, -1)
		for _, f := range r.Findings[3:] {
			if len(lines) != 3 || !strings.Contains(strings.Join(lines, ""), " '"+f.ID+"' ") {
				t.Fatalf("three commands must accept all, and so %s: %q", f.ID, lines)
			}
		}
	}
}

func TestTheLineToCopyKeepsItsIDInAReview(t *testing.T) {
	for _, name := range []string{"plain", "ends.", "ends:", "ends,", "ends;", "it's the end."} {
		f := aboutTest(rules.TestSilenced, name)
		_, line := entry{{finding: &f}}.fix()
		body := "/" + strings.Replace(line, "REASON", "Meant.", 1)
		accepted, _ := accept.InReviews([]accept.Review{{By: "maintainer", Body: body, IsPerson: true, CanPush: true}})
		if len(accepted) != 1 || !slices.Equal(accepted[0].IDs, []string{f.ID}) {
			t.Errorf("%s: got %+v", body, accepted)
		}
	}
}

func TestOneTestIsAnnotatedOnce(t *testing.T) {
	parent, flaky := failingTest("parent", &results.Cause{Inherited: true}), failingTest("flaky", nil)
	flaky.Status = results.Flaky
	r := &results.Results{
		Cases: []results.Row{parent, failingTest("parent/child", nil), flaky},
		Findings: []results.Finding{
			aboutTest(rules.BehaviourChanged, "loose"), aboutTest(rules.TestWeakened, "loose"),
			aboutTest(rules.FlakyTest, "flaky"),
		},
	}
	var got []string
	for _, a := range Annotations(r) {
		got = append(got, a.ID)
	}
	if want := []string{"unit/parent/child", "test-weakened:unit/loose", "unit/flaky"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestTheTickMeansThatNothingNeedsALook(t *testing.T) {
	clean, warned, excused := countRun(results.Pass, "4"), countRun(results.Pass, "4"), countRun(results.Pass, "4")
	warned.Findings = []results.Finding{finding(rules.NotChecked, "a:f", "f is not checked", "")}
	excused.Accepted = []results.Acceptance{{Path: "a.yml", IDs: []string{"x"}, Why: "Meant."}}
	for r, want := range map[*results.Results]bool{clean: true, warned: false, excused: false} {
		for _, shown := range []string{Title(r), Markdown(r, MarkdownOptions{})} {
			if strings.Contains(shown, "✅") != want {
				t.Errorf("the tick is not %t in:\n%s", want, shown)
			}
		}
	}
}

func TestALongNameCannotCutTheValuesOff(t *testing.T) {
	r := &results.Results{Findings: []results.Finding{aboutTest(rules.TestSilenced, strings.Repeat("long ", 300))}}
	for _, shown := range []string{
		text(t, r, TextOptions{}), Markdown(r, MarkdownOptions{}), Annotations(r)[0].Message,
	} {
		if !strings.Contains(shown, "got 3, want 4") {
			t.Errorf("no values in:\n%s", shown)
		}
	}
}

func TestTheThreeFactsAdmitWhatWasNotMeasured(t *testing.T) {
	r := countRun(results.Pass, "4")
	r.Execution = &results.Execution{Files: []results.ExecutedFile{{
		Path: "count.sh", Ran: []int{2}, Missed: []int{3},
		Functions: []results.ChangedFunction{{Name: "f"}, {Name: "g"}},
	}}}
	r.Execution.Tally()
	want := func(checked string) {
		t.Helper()
		facts := "\n\n- **Passed:** 3 of 3 frozen cases.\n- **Ran:** 1 of 2 changed lines ran.\n" +
			"- **Checked:** " + checked
		if got := Markdown(r, MarkdownOptions{}); !strings.Contains(got, "0 failed"+facts+"\n") {
			t.Errorf("got:\n%s", got)
		}
	}
	want("Not measured: no function was gutted, and no defect was planted.")
	r.Execution.Files[0].Functions[0].Gutted = results.Caught
	r.Defects = []results.Defect{{Status: results.Caught}}
	want("The checks noticed 1 of 1 gutted function. Not measured for 1 other changed function. " +
		"1 planted defect: 1 caught, 0 survived.")
}
