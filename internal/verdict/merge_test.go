package verdict_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

type parts = []*results.Results

// shards splits a run in three. The first shard is empty, and the last has the earliest case.
func shards() parts {
	var all parts
	for i, id := range []string{"", "a/2", "a/1"} {
		r := &results.Results{
			Confinement: "landlock", Shard: &results.Shard{Index: i + 1, Count: 3, Plan: "p"},
			Artifacts: []results.Artifact{{Name: "a", Control: id}}, Suites: []results.Suite{{Name: "s"}},
			Findings: []results.Finding{finding(rules.Uncovered, "x"), finding(rules.Uncovered, "y")},
		}
		if id != "" {
			r.Cases, r.Defects, r.Verifiers = []results.Row{
				frozen(id, results.Passed),
			}, []results.Defect{{ID: id}}, []results.VerifierRun{{Artifact: id}}
		}
		all = append(all, r)
	}
	all[1].Cases = append(all[1].Cases, test("s", results.Passed))
	return all
}

func TestMerge(t *testing.T) {
	const rest = " a=PASS s=PASS "
	const warnings = "uncovered:x uncovered:y"
	const foreign = "UNVERIFIED" + rest + "shard-missing:3/3 shard-missing:file-3 " + warnings
	for name, tc := range map[string]struct {
		edit func(parts) parts
		want string
	}{
		"whole":   {func(p parts) parts { return p }, "PASS" + rest + warnings},
		"missing": {func(p parts) parts { return p[1:] }, "UNVERIFIED" + rest + "shard-missing:1/3 " + warnings},
		"repeated": {
			func(p parts) parts { return append(p, p[0]) }, "UNVERIFIED" + rest + "shard-missing:file-4 " + warnings,
		},
		"another head":  {func(p parts) parts { p[2].Head = "x"; return p }, foreign},
		"another base":  {func(p parts) parts { p[2].Base = "x"; return p }, foreign},
		"another dir":   {func(p parts) parts { p[2].Dir = "x"; return p }, foreign},
		"another plan":  {func(p parts) parts { p[2].Shard.Plan = "x"; return p }, foreign},
		"another count": {func(p parts) parts { p[2].Shard.Count = 4; return p }, foreign},
		"not a shard":   {func(p parts) parts { p[2].Shard = nil; return p }, foreign},
		"two runs": {
			func(parts) parts { return parts{passing(), passing()} }, "UNVERIFIED a=PASS shard-missing:file-2",
		},
		"a failure": {
			func(p parts) parts { p[1].Cases[0].Status = results.Failed; return p[1:] },
			"FAIL a=FAIL s=PASS shard-missing:1/3 " + warnings,
		},
		"a late fault": {func(p parts) parts { p[2].Fault = &results.Fault{}; return p }, "ERROR" + rest + warnings},
		"an early fault": {func(p parts) parts { p[2] = &results.Results{Fault: &results.Fault{}}; return p },
			"ERROR" + rest + "shard-missing:3/3 shard-missing:file-3 " + warnings},
		"one shard blocks": {
			func(p parts) parts { p[2].Findings[0].Blocks = true; return p }, "FAIL" + rest + "uncovered:x " + warnings,
		},
		"none": {func(parts) parts { return nil }, "UNVERIFIED results-refused:none"},
	} {
		if got := summary(verdict.Merge(tc.edit(shards()))); got != tc.want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, tc.want)
		}
	}
}

func TestMergeKeepsWhatOneRunWouldRecord(t *testing.T) {
	for _, order := range [][]int{{0, 1, 2}, {2, 1, 0}, {1, 0, 2}} {
		all := shards()
		r := verdict.Merge(parts{all[order[0]], all[order[1]], all[order[2]]})
		if r.Artifacts[0].Control != "a/1" || len(r.Cases) != 3 || len(r.Defects) != 2 || len(r.Verifiers) != 2 ||
			r.Confinement != "landlock" || r.Shard != nil {
			t.Errorf("in order %v: %+v", order, r)
		}
	}
	all := shards()
	all[1].Confinement = "uid"
	if got := verdict.Merge(all).Confinement; got != "none" {
		t.Errorf("confinement %q held in only some shards", got)
	}
}

func TestMergeKeepsPlantingOnlyWhereOneRunWouldHavePlanted(t *testing.T) {
	for _, status := range []results.Status{results.Passed, results.Failed} {
		all := shards()
		all[0].Untried, all[2].Untried, all[1].Cases[0].Status = 2, 3, status
		survivor := finding(rules.DefectSurvived, "x")
		survivor.Blocks = true
		all[0].Findings = append(all[0].Findings, survivor)
		want := "FAIL a=PASS s=PASS defect-survived:x uncovered:x uncovered:y, 2 planted, 5 untried"
		if status == results.Failed {
			want = "FAIL a=FAIL s=PASS uncovered:x uncovered:y, 0 planted, 0 untried"
		}
		r := verdict.Merge(all)
		if got := fmt.Sprintf("%s, %d planted, %d untried", summary(r), len(r.Defects), r.Untried); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestARefusalSaysWhichFileAndWhatToDo(t *testing.T) {
	for want, given := range map[string]parts{"File 2 is foreign": {passing(), passing()}, "no results": nil} {
		if f := verdict.Merge(given).Findings[0]; !strings.Contains(f.Message, want) || f.Fix == "" {
			t.Errorf("got %+v", f)
		}
	}
}

// A new field of Results must be given a value here, and then either be the same in every shard or be merged.
func TestMergeHandlesEveryField(t *testing.T) {
	shard := func(index int) *results.Results {
		name := fmt.Sprint("s", index)
		return &results.Results{
			Version: 1, Base: "b", Head: "h", PullHead: "p", Dir: "d", Confinement: "landlock", Skipped: "docs",
			Accepted:    []results.Acceptance{{Why: "w"}},
			Shard:       &results.Shard{Index: index, Count: 2},
			Artifacts:   []results.Artifact{{Name: name, Control: name + "/1"}},
			Suites:      []results.Suite{{Name: name}},
			Cases:       []results.Row{frozen(name+"/1", results.Passed), test(name, results.Passed)},
			Findings:    []results.Finding{finding(rules.Uncovered, name)},
			Verifiers:   []results.VerifierRun{{Artifact: name}},
			Defects:     []results.Defect{{ID: name}},
			PlantNotes:  []string{name},
			Execution:   &results.Execution{Files: []results.ExecutedFile{{Path: "a", Ran: []int{index}}}},
			Untried:     1,
			Hints:       []string{name},
			Notices:     []string{name},
			OnlyReviews: true,
			Gaps:        []string{name},
		}
	}
	sameInEveryShard := []string{"Version", "Base", "Head", "PullHead", "Dir", "Skipped", "Accepted", "OnlyReviews"}
	testedElsewhere := []string{"Verdict", "Shard", "Fault"}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[results.Results]()) {
		of := func(r *results.Results) reflect.Value { return reflect.ValueOf(r).Elem().FieldByIndex(field.Index) }
		merged := of(verdict.Merge(parts{shard(1), shard(2)})).Interface()
		lacking := shard(2)
		of(lacking).SetZero()
		switch {
		case slices.Contains(testedElsewhere, field.Name):
		case of(shard(1)).IsZero():
			t.Errorf("this test's shards have no %s", field.Name)
		case slices.Contains(sameInEveryShard, field.Name):
			if !reflect.DeepEqual(merged, of(shard(1)).Interface()) {
				t.Errorf("the merge loses %s", field.Name)
			}
		case reflect.DeepEqual(merged, of(verdict.Merge(parts{shard(1), lacking})).Interface()):
			t.Errorf("the merge ignores the second shard's %s", field.Name)
		}
	}
}

func TestMergeKeepsTheNotesOfTheShardThatRanTheSuite(t *testing.T) {
	for owner := range shards() {
		all := shards()
		all[owner].Suites[0].Notes = []string{"no linter"}
		if got := verdict.Merge(all).Suites[0].Notes; len(got) != 1 {
			t.Errorf("notes of shard %d: %q", owner+1, got)
		}
	}
}
