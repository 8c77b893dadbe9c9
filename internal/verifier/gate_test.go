package verifier_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

const honestRow = `{"test_id": 1, "pattern": "beta", "file": "sample.txt", "expected": 4, ` +
	`"actual": 4, "status": "PASS"}`

func TestGatePassesHonestFiles(t *testing.T) {
	t.Parallel()
	p := testkit.CountProject(t)
	p.Run("verify").Want(t, 0)
	for _, file := range []string{
		p.Read(results.DefaultFile),
		honestRow,
		"[" + honestRow + "]",
		`{"cases": [` + honestRow + `]}`,
		`{"results": [{"run": "./count.sh beta sample.txt", "expected": "4"}]}`,
		`{"tests": [{"command": "./count.sh delta sample.txt; false", "expected": 0, "artifact": "count"}]}`,
		honestRow + "\n" + `{"case": {"run": "./count.sh a f", "files": {"f": "aa"}, "expect": {"stdout": 2}}}` + "\n" +
			`{"run": "echo 4", "expected": 4}`,
	} {
		p.Write(results.DefaultFile, file)
		p.Run("gate").Want(t, 0, "VERDICT: PASS")
		if p.Read(results.DefaultFile) != file {
			t.Errorf("gate rewrote %s", file)
		}
	}
}

func TestGateRefuses(t *testing.T) {
	t.Parallel()
	p := testkit.CountProject(t)
	p.Run("gate").Want(t, 2, "no such file", "VERDICT: UNVERIFIED")
	p.Run("verify").Want(t, 0)
	stale := p.Read(results.DefaultFile)
	p.Write("count.sh", p.Read("count.sh")+"# edited\n")
	for cause, file := range map[string]string{
		"the file is empty":    "",
		"no rows":              `{"verdict": "PASS", "cases": []}`,
		"cut short":            `{"cases": [` + honestRow,
		"count.sh has changed": stale,
		"cannot be replayed":   `[` + honestRow + `, {"name": "handles unicode", "status": "PASS"}]`,
		"says that it got 5":   strings.Replace(honestRow, `"actual": 4`, `"actual": 5`, 1),
		"says that it failed":  strings.Replace(honestRow, "PASS", "FAIL", 1),
		"1 vacuous":            `{"run": "echo 4", "expected": 4, "actual": 4, "status": "PASS"}`,
		"unknown artifact":     `{"artifact": "sum", "run": "./count.sh beta sample.txt", "expected": 4}`,
		"no row has a case": `{"cases": [{"test_id": "unit/a", "source": "suite", "expected": "", ` +
			`"status": "PASS"}]}`,
		"is not installed": `{"run": "no-such-tool", "expected": 4}`,
		"no case counted":  `{"run": "bash count.sh", "files": {"count.sh": "echo 4"}, "expected": 4}`,
	} {
		p.Write(results.DefaultFile, file)
		p.Run("gate").Want(t, 2, cause, "VERDICT: UNVERIFIED")
	}
}

func TestGateFailsOnAMissWhateverTheRowSays(t *testing.T) {
	t.Parallel()
	p := countProject(t)
	p.Write("count.sh", testkit.BuggyCount)
	p.Write("theirs.json", "["+honestRow+`, "and more"]`)
	p.Run("gate", "theirs.json", "--results", results.DefaultFile).Want(t, 1, "got 2, want 4", "VERDICT: FAIL")

	row := verifierRows(p.Results())[0]
	want := "earnedpass case --artifact count --run './count.sh beta sample.txt' --stdout 4 --exit any"
	if row.Replay != want {
		t.Errorf("the replay line is %s", row.Replay)
	}
	p.Remove(results.DefaultFile)
	testkit.Run(t, p.Command("bash", "-c", row.Replay)).Want(t, 1, "got 2, want 4")
	if again := verifierRows(p.Results())[0]; again.ID != row.ID {
		t.Errorf("the replay line ran %s, not %s", again.ID, row.ID)
	}
	p.Run("gate", "theirs.json", "--results", "./theirs.json").Want(t, 3, "would overwrite")
	p.Run("gate", "").Want(t, 3, "FILE is empty")
}

func TestGateKeepsAParameterAsText(t *testing.T) {
	t.Parallel()
	p := countProject(t)
	const text = `a'; echo 9 $(echo b) #`
	p.Write("odd name.txt", text+" "+text+"\n")
	p.Write(results.DefaultFile, `{"pattern": "`+text+`", "file": "odd name.txt", "expected": 2}`)
	p.Run("gate").Want(t, 0, "VERDICT: PASS")
}

func TestGateFollowsNoLink(t *testing.T) {
	t.Parallel()
	p := countProject(t)
	elsewhere := testkit.NewProject(t, map[string]string{"r.json": honestRow})
	if err := os.Symlink(
		filepath.Join(elsewhere.Dir, "r.json"), filepath.Join(p.Dir, results.DefaultFile),
	); err != nil {
		t.Fatal(err)
	}
	p.Run("gate").Want(t, 2, "never followed")
}

func TestAnOldBugWarnsUnderAnUnchangedSpec(t *testing.T) {
	t.Parallel()
	p := countProject(t)
	p.Write("count.sh", testkit.BuggyCount)
	base := p.Commit()
	p.Write("count.sh", testkit.BuggyCount+"# a comment\n")
	gate := func(row string) testkit.Output {
		p.Write("theirs.json", row)
		return p.Run("gate", "theirs.json", "--base", base, "--results", results.DefaultFile)
	}
	const failingRow = `{"pattern": "beta", "file": "sample.txt", "expected": 4, "actual": 2, "status": "FAIL"}`

	gate(failingRow).Want(t, 0, "VERDICT: PASS")
	wantFindings(t, p.Results(), rules.AlreadyOnBase)
	gate(honestRow).Want(t, 1, "got 2, want 4")
	gate(`{"pattern": "beta", "file": "sample.txt", "expected": 4, "actual": "4"}`).Want(t, 1, "got 2, want 4")
	gate(`{"run": "./invented.sh", "expected": 4}`).Want(t, 2, "failed without reaching the artifact")

	p.Write("SPEC.md", p.Read("SPEC.md")+"\nThis now matters.\n")
	gate(failingRow).Want(t, 1, "got 2, want 4")
}

func TestGateIsRequiredWhereNothingIsTouched(t *testing.T) {
	t.Parallel()
	p := countProject(t)
	base := p.Commit()
	p.Write("README.md", "Words.\n")
	p.Run("gate", "--base", base).Want(t, 2, "no such file")
	p.Write(results.DefaultFile, honestRow)
	p.Run("gate", "--base", base).Want(t, 0, "VERDICT: PASS")
}

func TestGateHoldsARowWithACaseToItsExpectedToo(t *testing.T) {
	t.Parallel()
	p := countProject(t)
	for expected, exit := range map[string]int{"4": 0, "5": 1} {
		p.Write(
			"rows.json",
			`{"case": {"run": "./count.sh beta sample.txt", "expect": {"stdout": "4"}}, `+
				`"expected": `+expected+`, "status": "PASS"}`,
		)
		p.Run("gate", "rows.json").Want(t, exit)
	}
}
