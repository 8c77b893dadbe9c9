package native_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

const (
	heading = "import unittest\n\nfrom measure import size\n\n\nclass New(unittest.TestCase):\n"
	catches = "    def test_minus(self):\n        self.assertEqual(size(-2), 2)\n"
	passes  = "    def test_plus(self):\n        self.assertEqual(size(2), 2)\n"
	empty   = "    def test_true(self):\n        assert True\n"
)

// buggy is a project with only a suite, which misses the bug in its change.
func buggy(t *testing.T) *sample {
	t.Helper()
	s := newSample(t, "../../suite/testdata/unittest/base.txtar")
	s.Replace("measure.py", "if n < 0:", "if n == -1:")
	return s
}

func rowOf(name, source, status string) string {
	data, _ := json.Marshal(map[string]any{
		"test": map[string]string{"path": name, "source": source}, "why": "Size is never negative.", "status": status,
	})
	return string(data)
}

func failing(t *testing.T, r *results.Results) results.Row {
	t.Helper()
	at := slices.IndexFunc(r.Cases, func(row results.Row) bool { return row.Status == results.Failed })
	if at < 0 {
		t.Fatalf("no row failed: %+v", r.Cases)
	}
	return r.Cases[at]
}

func TestAGatesTestIsReplayedAcceptedAndFrozen(t *testing.T) {
	t.Parallel()
	s := buggy(t)
	s.Write("rows.json", rowOf("tests/test_new.py", heading+passes+"\n"+catches, ""))
	s.Run("gate", "rows.json", "--base", s.base, "--results", "results.json").
		Want(t, 1, "verifier-case-failed", "measure.py:2", "Size is never negative.", "def test_minus", "-2 != 2")
	row := failing(t, s.Results())
	testkit.Run(t, s.Command("bash", "-c", row.Replay)).Want(t, 1, "-2 != 2")
	s.Run("report", "results.json", "--format", "markdown").Want(t, 1, "| Before | After |", "| passes | fails: ")
	s.Run("report", "results.json", "--format", "junit").Want(t, 1, `classname="verifier" file="measure.py" line="2"`)

	s.Run("accept", row.ID, "--why", "It is meant.").Want(t, 0)
	s.Run("gate", "--base", s.base).Want(t, 0, "ACCEPTED")

	s.Write("tests/test_new.py", "# The author's own.\n")
	s.Run("freeze", row.ID).Want(t, 0, "Wrote tests/test_new_2.py", "It fails now")
	got, want := s.Read("tests/test_new_2.py"), "# Size is never negative.\n\n"+heading
	if !strings.HasPrefix(got, want) || strings.Contains(got, "test_plus") ||
		s.Read("tests/test_new.py") != "# The author's own.\n" {
		t.Errorf("it wrote:\n%s", got)
	}
	s.Run("freeze", row.ID).Want(t, 3, "already frozen")
	s.Replace("measure.py", "n == -1", "n <= 0")
	testkit.Run(t, s.Command("bash", "-c", row.Replay)).Want(t, 0)
}

func TestAGateRefusesTestsThatShowNothing(t *testing.T) {
	t.Parallel()
	s := buggy(t)
	s.Write("rows.json", rowOf("tests/test_new.py", heading+empty, "PASS"))
	s.Run("gate", "rows.json", "--base", s.base).Want(t, 2, "VACUOUS", "shows nothing about the change")
	s.Write("rows.json", rowOf("../test_new.py", heading+passes, "")+"\n"+
		rowOf("tests/test_a.py", heading+passes, "FAIL")+"\n"+`{"test": {"path": "tests/test_b.py"}}`)
	s.Run("gate", "rows.json", "--base", s.base).Want(t, 2, "inside the tree", "its replay passed", "or its `source`")
	s.Write("rows.json", rowOf("tests/test_new.py", heading+strings.Replace(empty, "True", "False", 1), "PASS"))
	s.Run("gate", "rows.json", "--base", s.base).Want(t, 1, "verifier-case-failed")
}

func TestACommandsTestsAreTheOnlyEvidence(t *testing.T) {
	t.Parallel()
	s := buggy(t)
	s.Git("checkout", ".")
	s.Remove("tests")
	s.Write(".earnedpass/config.yml", "verifier:\n  command: cp proposed.txt \"$RESULTS\"\n")
	s.Write("proposed.txt", rowOf("test_new.py", heading+catches, ""))
	s.base = s.Commit()
	s.Replace("measure.py", "n < 0", "n <= 0")
	s.Run("verify", "--base", s.base, "--shard", "1/2", "--results", "1.json").Want(t, 0)
	s.Run("verify", "--base", s.base, "--shard", "2/2", "--results", "2.json").Want(t, 0)
	s.Run("report", "1.json", "2.json").Want(t, 0, "1 passed, 0 failed", "VERDICT: PASS")
	s.Remove("1.json")
	s.Remove("2.json")
	s.Replace("measure.py", "n <= 0", "n == -1")
	s.Run("verify", "--base", s.base).Want(t, 1, "verifier-case-failed")
}
