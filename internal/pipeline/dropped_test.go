package pipeline_test

import (
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

func TestADroppedExampleWarnsOnlyIfItWasTheOnlyCatch(t *testing.T) {
	t.Parallel()
	const (
		noCommand = "```console\njust output\n```\n"
		one       = "```console\n$ sh say.sh a\na\n```\n"
		two       = "```console\n$ sh say.sh a b\na b\n```\n"
	)
	p := testkit.NewProject(t, map[string]string{"say.sh": "echo \"$@\"\n", "SPEC.md": noCommand + one + two})
	base := p.Commit()
	p.Write("SPEC.md", noCommand+one)
	p.Run("verify", "--base", base).Want(t, 0, "test-weakened", "the only example that catches a defect at say.sh:1")
	p.Write("SPEC.md", noCommand+two)
	out := p.Run("verify", "--base", base)
	out.Want(t, 0, "VERDICT: PASS")
	if strings.Contains(out.Stdout, "WARN") {
		t.Errorf("an example that caught nothing of its own gives a warning:\n%s", out.Stdout)
	}
}

func TestAChangeToOnlyAWorkflowWarns(t *testing.T) {
	t.Parallel()
	const workflow = ".github/workflows/ci.yml"
	p := testkit.NewProject(t, map[string]string{workflow: "steps:\n  - run: earnedpass verify\n"})
	base := p.Commit()
	p.Replace(workflow, "verify", "verify || true")
	p.Run("verify", "--base", base).Want(t, 0, "harness-changed:"+workflow, "runs this very check")
}
