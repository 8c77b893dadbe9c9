package execution_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/pipeline"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

// No instrument follows dash, so these scripts are measured by breaking them.
const (
	library = "fee() {\n  echo 5\n}\ntax() {\n  echo 1\n}\nunused() {\n  echo 9\n}\n"
	tool    = "#!/bin/sh\n. ./lib.sh\n\"$1\"\n"
	config  = "artifacts:\n  - {name: a, paths: [\"*.sh\", \"*.awk\"]}\n"
)

func shellProject(t *testing.T, settings string) (p *testkit.Project, base string) {
	t.Parallel()
	p = testkit.NewProject(t, map[string]string{
		".earnedpass/config.yml": config + settings, "lib.sh": library, "tool.sh": tool,
		"sum.awk":                        "{ print 1 + 1 }\n",
		".earnedpass/cases/a/1-fee.yml":  "why: w\nrun: env -i sh tool.sh fee\nexpect: {stdout: \"5\"}\n",
		".earnedpass/cases/a/2-levy.yml": "why: w\nrun: env -i sh tool.sh tax\nexpect: {exit: 0}\n",
	})
	return p, p.Commit()
}

func editAll(p *testkit.Project) {
	p.Write("lib.sh", strings.ReplaceAll(library, "echo ", `printf '%s\n' `))
}

func summary(r *results.Results) string {
	words := []string{fmt.Sprint(r.Verdict, " ", r.Execution.Ran, "/", r.Execution.Total)}
	for _, f := range r.Execution.Files {
		words = append(words, fmt.Sprint(f.Path, "=", f.Status, f.Ran, f.Missed))
	}
	for _, f := range r.Findings {
		words = append(words, f.ID)
	}
	return strings.Join(words, " ")
}

func want(t *testing.T, p *testkit.Project, out testkit.Output, wanted string) {
	t.Helper()
	out.Want(t, 0)
	if got := summary(p.Results()); got != wanted {
		t.Errorf("got  %s\nwant %s\n%s", got, wanted, out.Stdout)
	}
}

func TestBreakingTellsWhichFunctionsRan(t *testing.T) {
	p, base := shellProject(t, "")
	editAll(p)
	out := p.Run("verify", "--base", base)
	out.Want(t, 0, "line 8 of lib.sh: unused.")
	want(t, p, out, "PASS 2/3 lib.sh=partial[2 5] [8] not-executed:lib.sh")
	if !strings.Contains(out.Stdout, "2 of 3 changed lines ran. In lib.sh, a line counts as run if its function") {
		t.Errorf("the report does not lead with what ran:\n%s", out.Stdout)
	}
}

func TestAChangeThatNothingRanIsSkippedOrBlocked(t *testing.T) {
	p, base := shellProject(t, "")
	p.Replace("lib.sh", "echo 9", "echo 8")
	out := p.Run("verify", "--base", base)
	want(t, p, out, "SKIPPED 0/1 lib.sh=not-run[] [8] not-executed:lib.sh")
	comment := p.Run("report", "--format", "markdown")
	comment.Want(t, 0, "2 cases pass, and none ran this change")
	if title, _, _ := strings.Cut(comment.Stdout, "\n"); strings.Contains(title, "✅") {
		t.Errorf("a green tick: %s", title)
	}
	p.Write(".earnedpass/config.yml", config+"rules: {not-executed: block}\n")
	p.Run("verify", "--base", base).Want(t, 2, "VERDICT: UNVERIFIED")
}

func TestALoadedFileWithNoFinerTrapIsNotMeasured(t *testing.T) {
	p, base := shellProject(t, "")
	p.Write("sum.awk", "{ print 3 - 1 }\n")
	want(t, p, p.Run("verify", "--base", base), "SKIPPED 0/1 sum.awk=not-run[] [1] not-executed:sum.awk")
	p.Write(".earnedpass/cases/a/3-sum.yml", "why: w\nrun: echo | awk -f sum.awk\nexpect: {stdout: \"2\"}\n")
	out := p.Run("verify", "--base", base)
	out.Want(t, 0, "1 changed line was not measured, in sum.awk.")
	want(t, p, out, "PASS 0/0 sum.awk=unknown[] []")
}

func TestIgnoreLeavesPathsOutAndCannotWidenQuietly(t *testing.T) {
	p, base := shellProject(t, "ignore: [\"*.awk\"]\n")
	p.Write("sum.awk", "{ print 3 - 1 }\n")
	want(t, p, p.Run("verify", "--base", base), "PASS 0/0")
	p.Replace("lib.sh", "echo 9", "echo 8")
	p.Write(".earnedpass/config.yml", config+"ignore: [\"*.awk\", later/**]\n")
	p.Run("verify", "--base", base).Want(t, 1, "plan-narrowed:ignore", "later/**")
	p.Write(".earnedpass/config.yml", config+"ignore: [lib.sh]\n")
	p.Run("verify", "--base", base).Want(t, 1, "plan-narrowed:ignore")
	if files := p.Results().Execution.Files; len(files) != 2 {
		t.Errorf("only what both revisions ignore may be left out: %+v", files)
	}
}

func TestShardsMergeWhatRan(t *testing.T) {
	p, base := shellProject(t, "")
	editAll(p)
	var shards []string
	var ranAlone []int
	for i := 1; i <= 3; i++ {
		name := fmt.Sprintf("shard%d.json", i)
		p.Run("verify", "--base", base, "--shard", fmt.Sprint(i, "/3"), "--results", name).Want(t, 0)
		r, err := results.File{Root: p.Dir, Name: name}.Read()
		if err != nil {
			t.Fatal(err)
		}
		shards, ranAlone = append(shards, name), append(ranAlone, r.Execution.Ran)
	}
	if slices.Max(ranAlone) != 1 {
		t.Fatalf("the cases must fall to different shards: %v", ranAlone)
	}
	p.Run(append([]string{"report"}, shards...)...).Want(t, 0, "the changed line 8 of lib.sh: unused.")
	got := summary(pipeline.Load(p.Dir, shards, nil))
	if got != "PASS 2/3 lib.sh=partial[2 5] [8] not-executed:lib.sh" {
		t.Error(got)
	}
}

func TestACommandThatTestsOnlyOtherCodeIsSkipped(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, map[string]string{"lib.sh": library, "tool.sh": tool, "other.sh": "echo 1\n"})
	base := p.Commit()
	p.Write("other.sh", "echo 2\n")
	p.Run("verify", "--base", base, "--test-command", "sh tool.sh fee").Want(t, 0, "VERDICT: SKIPPED")
	p.Run("verify", "--base", base, "--test-command", "true").Want(t, 2, "also passes with the code broken")
	// Loading a file does not run its functions.
	p.Write("other.sh", "echo 1\n")
	editAll(p)
	p.Run("verify", "--base", base, "--test-command", ". ./lib.sh").Want(t, 0, "VERDICT: SKIPPED")
}

func TestCoverageDoesNotHideWhatACommandGenerates(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, map[string]string{
		".earnedpass/config.yml": "suites: [{name: u, run: sed -i s/1/2/ one.go && go test ./..., format: auto}]\n",
		"go.mod":                 "module m\n\ngo 1.22\n",
		"one.go":                 "package m\n\nfunc one() int {\n\treturn 3 - 2\n}\n",
		"one_test.go": "package m\n\nimport \"testing\"\n\n" +
			"func TestOne(t *testing.T) {\n\tif one() != 1 {\n\t\tt.Fail()\n\t}\n}\n",
	})
	base := p.Commit()
	p.Replace("one.go", "3 - 2", "1")
	p.Run("verify", "--base", base).Want(t, 1, "TestOne")
}
