package report

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if got != string(want) {
		t.Errorf("%s differs; run with -update to accept:\n%s", path, diffLines(string(want), got))
	}
}

// judged returns the row of a case of the artifact "count" that wanted one output and got another.
func judged(slug, run, want, printed string) results.Row {
	c := &cases.Case{Run: run, Expect: cases.Expect{Stdout: &want}}
	row := results.Row{
		ID:       "count/" + slug,
		Artifact: "count",
		Source:   results.FromFrozen,
		Status:   results.Passed,
		Case:     c,
		Got:      &cases.Got{Stdout: printed + "\n"},
	}
	row.Mismatches = c.Judge(row.Got)
	row.Expected, row.Actual = c.Compared(row.Got, row.Mismatches)
	if len(row.Mismatches) > 0 {
		row.Status, row.Message = results.Failed, cases.Describe(row.Mismatches)
		row.Path, row.Line, row.Replay = "count.sh", 2, "earnedpass run "+slug
	}
	return row
}

func countRun(verdict results.Verdict, printed string) *results.Results {
	r := &results.Results{
		Verdict: verdict, Base: strings.Repeat("b", 40), Head: strings.Repeat("a", 40),
		Artifacts: []results.Artifact{{Name: "count", Verdict: verdict, Control: "count/002-absent-pattern"}},
		Cases: []results.Row{
			judged("001-occurrences-not-lines", "./count.sh beta sample.txt", "4", printed),
			judged("002-absent-pattern", "./count.sh delta sample.txt", "0", "0"),
			judged("003-single-occurrence", "./count.sh alpha sample.txt", "1", "1"),
		},
	}
	r.Cases[0].Case.Why = "grep -c counts lines, so two matches on one line were counted once."
	return r
}

func finding(kind rules.Kind, subject, message, fix string) results.Finding {
	f := results.NewFinding(kind, subject, message)
	f.Fix = fix
	return f
}

// busyRun has one of everything.
func busyRun() *results.Results {
	r := countRun(results.Fail, "4")
	r.Dir = "tools/my count"
	found := judged("v-3fa2", "./count.sh -n a.txt", "one\ntwo\nthree", "one\ntwo \nthree")
	found.Source, found.Finding = results.FromVerifier, "verifier-case-failed:count/v-3fa2"
	found.Case.Quote, found.Got.Stderr = "Lines are printed as they are.", "\x1b[31mwarning\x1b[0m: -n\n"
	old := judged("v-77b0", "./count.sh '' a.txt", "0", "1")
	old.Source, old.Finding, old.Waived = results.FromVerifier, "already-on-base:count/v-77b0", true
	retired := judged("004-old-format", "./count.sh beta a.txt", "4 matches", "4")
	retired.FromBase, retired.Finding, retired.Waived = true, "case-changed:count/004-old-format", true
	vacuous := judged("v-0c11", "echo 4", "4", "4")
	vacuous.Source, vacuous.Status = results.FromVerifier, results.Vacuous
	test := func(name string, status results.Status) results.Row {
		return results.Row{ID: "unit/" + name, Suite: "unit", Source: results.FromSuite, Status: status}
	}
	red := test("test_total", results.Failed)
	red.Message, red.Detail, red.Path, red.Line = "assert 3 == 4", "def test_total():\n>   assert total() == 4\n"+
		"E   assert 3 == 4", "./tests/test_count.py", 9
	r.Cases = append(r.Cases, found, old, retired, vacuous, test("test_empty", results.Passed),
		test("test_slow", results.NotRun), red)
	r.Suites = []results.Suite{{Name: "unit", Verdict: results.Fail}}
	r.Findings = []results.Finding{
		finding(rules.Uncovered, "lib/util.py", "lib/util.py changed, and nothing covers it",
			"add it to an artifact's `paths`"),
		finding(rules.VerifierCaseFailed, "count/v-3fa2", "a verifier's case failed",
			"fix the artifact, or run `earnedpass accept count/v-3fa2 --why TEXT`"),
		finding(rules.AlreadyOnBase, "count/v-77b0", "it fails the same way on the base", ""),
		finding(rules.CaseChanged, "count/004-old-format", "the change removes this case", "restore it"),
		finding(rules.BehaviourChanged, "unit/test_format", "the base's version of test_format fails on the new code",
			""),
		finding(rules.ToolMissing, "jq", "jq is not installed", "install it"),
	}
	r.Findings[0].Path = "lib/util.py"
	r.Findings[3].Blocks, r.Findings[3].Accepted = false, true
	r.Findings[4].Detail = "E   assert '4' == '4 matches'"
	r.Accepted = []results.Acceptance{
		{
			Path: ".earnedpass/accepted/bare-number.yml",
			IDs:  []string{"count/004-old-format"},
			Why:  "Scripts want the bare number.",
		},
	}
	r.Verifiers = []results.VerifierRun{
		{Artifact: "count", Model: "haiku", Turns: 12, CostUSD: 0.0312, Ending: "turn limit"},
	}
	r.Defects = []results.Defect{
		{
			Path:     "count.sh",
			Line:     2,
			Change:   "|| to &&",
			Status:   results.Caught,
			CaughtBy: []string{"count/002-absent-pattern"},
		},
		{Path: "count.sh", Line: 3, Change: "-ge to -gt", Status: results.Survived},
	}
	return r
}

func samples() map[string]*results.Results {
	shard := countRun(results.Unverified, "4")
	shard.Shard = &results.Shard{Index: 2, Count: 3}
	return map[string]*results.Results{
		"pass": countRun(results.Pass, "4"), "fail": countRun(results.Fail, "2"), "busy": busyRun(), "shard": shard,
		"skipped": {Verdict: results.Skipped, Skipped: "only documentation changed"},
		"error": {
			Verdict: results.Error,
			Fault: &results.Fault{
				Message: `.earnedpass/config.yml:3: unknown key "path"; did you mean "paths"?`,
				Path:    ".earnedpass/config.yml",
				Line:    3,
			},
		},
		"unverified": {
			Verdict: results.Unverified, Artifacts: []results.Artifact{{Name: "count", Verdict: results.Unverified}},
			Findings: []results.Finding{
				finding(rules.NoEvidence, "count", "count has no cases", "add a `console` block to SPEC.md"),
			},
		},
	}
}

func text(t testing.TB, r *results.Results, options TextOptions) string {
	t.Helper()
	var b strings.Builder
	if err := Text(&b, r, options); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func junit(t testing.TB, r *results.Results) string {
	t.Helper()
	var b strings.Builder
	if err := JUnit(&b, r); err != nil {
		t.Fatal(err)
	}
	return b.String()
}
