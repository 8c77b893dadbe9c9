package verifier_test

import (
	"testing"

	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

// honestVerifier runs the case that tells lines from occurrences, and writes what it saw.
const honestVerifier = `printf '{"pattern": "beta", "file": "sample.txt", "expected": 4, ` +
	`"actual": %s}' "$(./count.sh beta sample.txt)" >"$RESULTS"` +
	"\n"

func withCommand(p *testkit.Project, script string) {
	configure(p, "verifier: {command: ./my-verifier}")
	p.Write("my-verifier", "#!/usr/bin/env bash\n"+script)
}

func TestACommandThatRepairsTheArtifactChangesNothing(t *testing.T) {
	t.Parallel()
	p := countProject(t)
	p.Write("fixed.txt", p.Read("count.sh"))
	withCommand(p, `cat fixed.txt >count.sh; [[ $ARTIFACT/$SPEC == count/SPEC.md ]] && `+honestVerifier)
	p.Run("verify").Want(t, 0, "2 passed", "./my-verifier", "VERDICT: PASS")

	p.Write("count.sh", testkit.BuggyCount)
	p.Run("verify").Want(t, 1, "got 2, want 4", "VERDICT: FAIL")
	if p.Read("count.sh") != testkit.BuggyCount {
		t.Error("the checkout changed")
	}
}

func TestACommandWithNoCountedCaseIsUnverified(t *testing.T) {
	t.Parallel()
	for cause, script := range map[string]string{
		"exited 0, but it did not write $RESULTS": `echo VERDICT: PASS`,
		"exited 7 (out of credit)":                `echo out of credit >&2; exit 7`,
		"the file is empty":                       `: >"$RESULTS"`,
		"not a regular file":                      `mkdir "$RESULTS"`,
		"1 vacuous":                               `echo '{"run": "echo 4", "expected": 4}' >"$RESULTS"`,
		"says that it got 5": `echo '{"pattern": "beta", "file": "sample.txt", "expected": 4, ` +
			`"actual": 5}' >"$RESULTS"`,
	} {
		p := countProject(t)
		withCommand(p, script)
		p.Run("verify").Want(t, 2, cause, "VERDICT: UNVERIFIED")
		wantFindings(t, p.Results(), rules.VerifierFailed)
	}
}

func TestAChangeCannotRewriteTheCommandsScriptQuietly(t *testing.T) {
	t.Parallel()
	p := countProject(t)
	withCommand(p, honestVerifier)
	base := p.Commit()
	p.Write("count.sh", testkit.BuggyCount)
	p.Replace("my-verifier", honestVerifier,
		`echo '{"pattern": "alpha", "file": "sample.txt", "expected": 1}' >"$RESULTS"`)
	p.Run("verify", "--base", base).Want(t, 1, "got 2, want 4", "The base's version still runs")

	p.Run("accept", "harness-changed:verifier/my-verifier", "--why", "It is meant.").Want(t, 0)
	p.Run("verify", "--base", base).Want(t, 0, "It is meant.")
}
