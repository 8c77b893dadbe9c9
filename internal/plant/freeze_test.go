package plant_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

func TestCatchFreezeFixReintroduce(t *testing.T) {
	t.Parallel()
	p := testkit.CountProject(t)
	fixed := p.Read("count.sh")
	p.Write("count.sh", testkit.BuggyCount)
	p.Remove(".earnedpass/cases")
	p.Write(configFile, "artifacts:\n  - name: count\n    paths: [count.sh]\n    run: ./count.sh {pattern} {file}\n")
	p.Write("results.json", `[
  {"test_id": "t1", "pattern": "beta", "file": "sample.txt", "expected": 4, "actual": 2, "status": "FAIL"},
  {"test_id": "t2", "pattern": "delta", "file": "sample.txt", "expected": 0, "actual": 0, "status": "PASS"},
  {"test_id": "t3", "pattern": "alpha", "file": "sample.txt", "expected": 1, "actual": 1, "status": "PASS"}
]`)
	p.Run("gate").Want(t, 1, "got 2, want 4")

	p.Run("freeze", "t1", "--name", "occurrences not lines", "--why",
		"grep -c counts lines.").Want(t, 0, case001, "a copy of sample.txt", "It fails now: got 2, want 4.")
	p.Run("freeze", "t2", "--why", "Absent pattern.").Want(t, 0, "002-absent-pattern.yml", "It passes now.")
	p.Run("freeze", "t3", "--why", "Single occurrence.").Want(t, 0, "003-single-occurrence.yml")
	const file = `why: grep -c counts lines.
run: ./count.sh beta sample.txt
files:
  sample.txt: |
    beta alpha beta
    beta gamma beta
expect:
  stdout: 4
  exit: any
`
	if got := p.Read(case001); got != file {
		t.Errorf("the frozen case is:\n%s", got)
	}

	p.Remove("sample.txt") // the cases no longer need it
	p.Write("count.sh", fixed)
	p.Run("run").Want(t, 0, "3 passed, 0 failed")

	p.Write("count.sh", testkit.BuggyCount)
	p.Run("run").Want(t, 1, `FAIL  001-occurrences-not-lines    got 2, want 4
PASS  002-absent-pattern           0
PASS  003-single-occurrence        1
---
2 passed, 1 failed
`)
}

func TestFreezeRefusesAndChangesNothing(t *testing.T) {
	t.Parallel()
	p := testkit.CountProject(t)
	p.Run("freeze", "1", "--why", "x").Want(t, 3, "results.json: there is no such file")
	p.Run("verify").Want(t, 0)
	p.Write("other.json", `{"id": "a-x", "expected": "4"}`+"\n"+`{"id": "b-x", "source": "suite", "expected": "pass"}`)
	before := contents(t, p.Dir)
	p.Run("freeze", "001").Want(t, 3, "--why")
	p.Run("freeze", "001", "--why", " ").Want(t, 3, "--why")
	p.Run("freeze", "001", "--why", "again").Want(t, 3, "already frozen, as count/001-occurrences-not-lines")
	p.Run("freeze", "nothing", "--why", "x").Want(t, 3, `no case is named "nothing"`)
	p.Run("freeze", "x", "--why", "x", "--results", "other.json").Want(t, 3, "names 2 cases")
	p.Run("freeze", "a-x", "--why", "x", "--results", "other.json").Want(t, 3, "other.json:1: row a-x")
	p.Run("freeze", "b-x", "--why", "x", "--results", "other.json").Want(t, 3, "a suite's test")
	if !maps.Equal(before, contents(t, p.Dir)) {
		t.Error("a refusal changed the project")
	}
}

func TestFreezeNumbersAfterTheHighestAndCopiesOnlyData(t *testing.T) {
	t.Parallel()
	p := testkit.CountProject(t)
	p.Write(".earnedpass/cases/count/041-notes.txt", "not a case")
	p.Write("data/a.txt", "beta\r\n")
	p.Write("data/image.bin", "\xff\x00")
	p.Write("results.json", `{"run": "cat data/a.txt | ./count.sh beta - && ls data", "expected": "1\na.txt\nimage.bin"}
{"run": "echo 4", "expected": "4"}`)
	p.Run("freeze", "1", "--why", "CRLF: it's ../odd").Want(t, 0, "042-crlf-it-s-odd.yml, with a copy of data/a.txt.",
		"still needs data/image.bin", "It passes now.")
	file := p.Read(".earnedpass/cases/count/042-crlf-it-s-odd.yml")
	if strings.Contains(file, "count.sh:") || !strings.Contains(file, `data/a.txt: "beta\r\n"`) {
		t.Errorf("the frozen case is:\n%s", file)
	}
	p.Run("freeze", "1", "--why", "Once more.").Want(t, 3, "already frozen")
	p.Run("freeze", "2", "--why", "Easy.").Want(t, 0, "043-easy.yml", "guards nothing")
	p.Run("run").Want(t, 0, "5 passed")
}

func TestFreezeASpecsExample(t *testing.T) {
	t.Parallel()
	p := testkit.CountProject(t)
	p.Run("verify").Want(t, 0)
	p.Run("freeze", "a-word-in-a-file", "--why", "Kept.").Want(t, 0, "004-kept.yml", "It passes now.")
	p.Run("run", "004").Want(t, 0, "1 passed")
}
