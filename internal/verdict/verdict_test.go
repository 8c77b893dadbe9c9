package verdict_test

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line still overrides these
	_ = flag.Set("rapid.checks", "1000")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

func frozen(id string, status results.Status) results.Row {
	artifact, _, _ := strings.Cut(id, "/")
	return results.Row{ID: id, Artifact: artifact, Source: results.FromFrozen, Status: status}
}

func test(suite string, status results.Status) results.Row {
	return results.Row{ID: suite + "/" + string(status), Suite: suite, Source: results.FromSuite, Status: status}
}

func finding(kind rules.Kind, subject string) results.Finding {
	return results.NewFinding(kind, subject, "")
}

// passing is the least that earns a PASS.
func passing() *results.Results {
	return &results.Results{
		Artifacts: []results.Artifact{{Name: "a", Control: "a/1"}},
		Cases:     []results.Row{frozen("a/1", results.Passed)},
	}
}

func addSuite(r *results.Results, name string, statuses ...results.Status) {
	r.Suites = append(r.Suites, results.Suite{Name: name})
	for _, status := range statuses {
		r.Cases = append(r.Cases, test(name, status))
	}
}

// summary gives the verdicts of the run, its artifacts and its suites, and then the findings' ids.
func summary(r *results.Results) string {
	words := []string{string(r.Verdict)}
	for _, a := range r.Artifacts {
		words = append(words, a.Name+"="+string(a.Verdict))
	}
	for _, s := range r.Suites {
		words = append(words, s.Name+"="+string(s.Verdict))
	}
	for _, f := range r.Findings {
		words = append(words, f.ID)
	}
	return strings.Join(words, " ")
}

func TestDecide(t *testing.T) {
	type R = *results.Results
	covered := func(r R, suites ...string) {
		r.Artifacts = append(r.Artifacts, results.Artifact{Name: "b", Suites: suites})
	}
	for name, tc := range map[string]struct {
		edit       func(R)
		want, says string
	}{
		"evidence": {edit: func(R) {}, want: "PASS a=PASS"},
		"a failure": {
			edit: func(r R) { r.Cases = append(r.Cases, frozen("a/2", results.Failed)) },
			want: "FAIL a=FAIL",
		},
		"a warning": {
			edit: func(r R) { r.Findings = append(r.Findings, finding(rules.Uncovered, "x")) },
			want: "PASS a=PASS uncovered:x",
		},
		"an unknown": {
			edit: func(r R) { r.Findings = append(r.Findings, finding(rules.WrongTree, "x")) },
			want: "UNVERIFIED a=PASS wrong-tree:x",
		},
		"FAIL over unknown": {edit: func(r R) {
			r.Findings = []results.Finding{finding(rules.WrongTree, "x"), finding(rules.CaseChanged, "y")}
		}, want: "FAIL a=PASS case-changed:y wrong-tree:x"},
		"a fault": {edit: func(r R) { *r = results.Results{Fault: &results.Fault{}} }, want: "ERROR"},
		"no control": {
			edit: func(r R) { r.Artifacts[0].Control = "" },
			want: "UNVERIFIED a=UNVERIFIED no-evidence:artifact/a",
			says: "taken away. Add a case that runs it",
		},
		"a flaky control": {
			edit: func(r R) { r.Cases[0].Status = results.Flaky },
			want: "UNVERIFIED a=UNVERIFIED no-evidence:artifact/a",
			says: "no case that passed",
		},
		"a borrowed control": {
			edit: func(r R) { r.Artifacts = append(r.Artifacts, results.Artifact{Name: "b", Control: "a/1"}) },
			want: "UNVERIFIED a=PASS b=UNVERIFIED no-evidence:artifact/b",
			says: "has no cases",
		},
		"an untouched one": {
			edit: func(r R) { r.Artifacts = append(r.Artifacts, results.Artifact{Name: "0", Untouched: true}) },
			want: "PASS 0=SKIPPED a=PASS",
		},
		"only untouched": {
			edit: func(r R) { r.Artifacts[0] = results.Artifact{Name: "a", Untouched: true} },
			want: "UNVERIFIED a=SKIPPED no-evidence:project",
			says: "shown to work. Add a case that runs an artifact",
		},
		"nothing": {
			edit: func(r R) { *r = results.Results{} },
			want: "UNVERIFIED no-evidence:project",
			says: "no artifact and no suite",
		},
		"nothing to do":    {edit: func(r R) { *r = results.Results{Skipped: "docs"} }, want: "SKIPPED"},
		"a skip with work": {edit: func(r R) { r.Skipped = "docs" }, want: "PASS a=PASS"},
		"a skip that blocks": {edit: func(r R) {
			*r = results.Results{Skipped: "docs", Findings: []results.Finding{finding(rules.PlanNarrowed, "x")}}
		}, want: "FAIL plan-narrowed:x"},
		"a suite alone": {
			edit: func(r R) { *r = results.Results{}; addSuite(r, "s", results.Passed, results.NotRun) },
			want: "PASS s=PASS",
		},
		"a skipped suite": {
			edit: func(r R) { addSuite(r, "t", results.Passed); addSuite(r, "s", results.NotRun) },
			want: "UNVERIFIED a=PASS s=UNVERIFIED t=PASS no-evidence:suite/s",
		},
		"a red suite": {edit: func(r R) { addSuite(r, "s", results.Failed) }, want: "FAIL a=PASS s=FAIL"},
		"a stand-in": {
			edit: func(r R) { covered(r, "s"); addSuite(r, "s", results.Passed) },
			want: "PASS a=PASS b=PASS s=PASS",
		},
		"a red stand-in": {
			edit: func(r R) { covered(r, "s", "t"); addSuite(r, "s", results.Failed); addSuite(r, "t") },
			want: "FAIL a=PASS b=FAIL s=FAIL t=UNVERIFIED no-evidence:suite/t",
		},
		"an absent stand-in": {
			edit: func(r R) { covered(r, "s") },
			want: "UNVERIFIED a=PASS b=UNVERIFIED no-evidence:artifact/b",
		},
		"a stand-in for vacuous cases": {edit: func(r R) {
			covered(r, "s")
			addSuite(r, "s", results.Passed)
			r.Cases = append(r.Cases, frozen("b/1", results.Passed))
		}, want: "UNVERIFIED a=PASS b=UNVERIFIED s=PASS no-evidence:artifact/b"},
		"a stand-in for vacuous proposals": {edit: func(r R) {
			covered(r, "s")
			addSuite(r, "s", results.Passed)
			r.Cases = append(r.Cases, results.Row{
				ID: "b/1", Artifact: "b", Source: results.FromVerifier, Status: results.Vacuous,
			})
		}, want: "PASS a=PASS b=PASS s=PASS"},
		"a skip with a suite": {edit: func(r R) {
			*r = results.Results{Skipped: "docs", Cases: []results.Row{test("s", results.Passed)}}
			addSuite(r, "s")
		}, want: "PASS s=PASS"},
		"a shard": {edit: func(r R) { r.Shard = &results.Shard{} }, want: "UNVERIFIED a=PASS"},
		"an empty shard": {
			edit: func(r R) { r.Shard, r.Cases = &results.Shard{}, nil; addSuite(r, "s") },
			want: "UNVERIFIED a=UNVERIFIED s=UNVERIFIED",
		},
		"a stale gap": {
			edit: func(r R) { r.Findings = append(r.Findings, finding(rules.NoEvidence, "artifact/a")) },
			want: "PASS a=PASS",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := passing()
			tc.edit(r)
			verdict.Decide(r, verdict.Policy{})
			if got := summary(r); got != tc.want {
				t.Fatalf("got  %s\nwant %s", got, tc.want)
			}
			if tc.says != "" &&
				(!strings.Contains(r.Findings[0].Message+" "+r.Findings[0].Fix, tc.says) || r.Findings[0].Fix == "") {
				t.Errorf("the finding does not say %q with a fix: %+v", tc.says, r.Findings[0])
			}
		})
	}
}

// anyResults draws a record in which every claim may be false, with rows of the given statuses.
func anyResults(t *rapid.T, statuses ...results.Status) *results.Results {
	names, ids := rapid.SampledFrom([]string{"", "a", "b"}), rapid.SampledFrom([]string{"", "1", "2"})
	claimed := rapid.SampledFrom([]results.Verdict{results.Pass, results.Skipped, results.Fail})
	r := &results.Results{Verdict: claimed.Draw(t, "verdict"), Skipped: ids.Draw(t, "skipped")}
	for _, name := range rapid.SliceOfNDistinct(names, 0, 2, rapid.ID).Draw(t, "artifacts") {
		r.Artifacts = append(r.Artifacts, results.Artifact{
			Name: name, Verdict: claimed.Draw(t, "verdict"), Control: ids.Draw(t, "control"),
			Suites: rapid.SliceOfN(names, 0, 2).Draw(t, "stand-ins"), Untouched: rapid.Bool().Draw(t, "untouched"),
		})
	}
	for _, name := range rapid.SliceOfNDistinct(names, 0, 2, rapid.ID).Draw(t, "suites") {
		r.Suites = append(r.Suites, results.Suite{Name: name, Verdict: claimed.Draw(t, "verdict")})
	}
	for range rapid.IntRange(0, 4).Draw(t, "rows") {
		r.Cases = append(r.Cases, results.Row{
			ID: ids.Draw(t, "id"), Artifact: names.Draw(t, "artifact"), Suite: names.Draw(t, "suite"),
			Source: rapid.SampledFrom([]results.Source{
				results.FromFrozen, results.FromSpec, results.FromVerifier, results.FromSuite,
			}).Draw(t, "source"),
			Status: rapid.SampledFrom(statuses).Draw(t, "status"), Waived: rapid.Bool().Draw(t, "waived"),
			FromBase: rapid.Bool().Draw(t, "base"),
		})
	}
	return r
}

// laxest turns every rule off and accepts every finding.
func laxest(r *results.Results) verdict.Policy {
	off := rules.Set{}
	for _, kind := range append(rules.Adjustable(), rules.NoEvidence) {
		off[kind] = rules.Off
	}
	r.Accepted = []results.Acceptance{{IDs: []string{
		"", "1", "2", "project", "artifact/a", "artifact/b", "suite/a", "suite/b",
	}}}
	return verdict.Policy{Rules: off}
}

func TestNoSequenceOfNonExecutionsPasses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var shards []*results.Results
		count := rapid.IntRange(1, 3).Draw(t, "shards")
		for i := range count {
			r := anyResults(t, results.NotRun, results.Flaky, results.Vacuous, results.Failed)
			verdict.Decide(r, laxest(r))
			if r.Verdict == results.Pass {
				t.Fatalf("PASS for %+v", r)
			}
			r.Shard = &results.Shard{Index: i + 1, Count: count}
			shards = append(shards, r)
		}
		if merged := verdict.Merge(shards); merged.Verdict == results.Pass {
			t.Fatalf("PASS for %+v", merged)
		}
	})
}

func TestNothingExcusesTheHeadsOwnFailure(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := anyResults(t, results.Passed)
		source := rapid.SampledFrom([]results.Source{
			results.FromFrozen, results.FromSpec, results.FromSuite,
		}).Draw(t, "source")
		r.Cases = append(r.Cases, results.Row{
			ID: "1", Source: source, Status: results.Failed, Waived: true, Finding: "case-changed:1",
		})
		r.Findings = append(r.Findings, finding(rules.CaseChanged, "1"))
		policy := laxest(r)
		policy.Recorded = rapid.Bool().Draw(t, "recorded")
		verdict.Decide(r, policy)
		if r.Verdict != results.Fail {
			t.Fatalf("%s for %+v", r.Verdict, r)
		}
	})
}

func TestDecidingTwiceChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := anyResults(t, results.Passed, results.Failed, results.Vacuous)
		verdict.Decide(r, verdict.Policy{})
		once := fmt.Sprintf("%+v", r)
		verdict.Decide(r, verdict.Policy{})
		if fmt.Sprintf("%+v", r) != once {
			t.Fatalf("first %s\nthen  %+v", once, r)
		}
	})
}

func TestRowsAreInReportOrder(t *testing.T) {
	example := frozen("a/0", results.Passed)
	example.Source = results.FromSpec
	want := []results.Row{
		frozen("a/1", results.Passed), frozen("a/2", results.Passed), example, frozen("b/0", results.Passed),
		test("s", results.Passed),
	}
	r := &results.Results{Cases: slices.Clone(want)}
	slices.Reverse(r.Cases)
	verdict.Decide(r, verdict.Policy{})
	if !reflect.DeepEqual(r.Cases, want) {
		t.Errorf("got %+v", r.Cases)
	}
}
