package testrunner_test

import (
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

func TestJavaDoesNotRideOnAStrayTest(t *testing.T) {
	t.Parallel()
	const source = "src/main/java/Calc.java"
	p := testkit.NewProject(t, map[string]string{
		"build.gradle": "apply plugin: 'java'\n",
		source:         "class Calc {\n    static int two() {\n        return 2;\n    }\n}\n",
		"go.mod":       "module m\n", "a_test.go": "package a\nimport \"testing\"\nfunc TestA(*testing.T) {}\n",
	})
	for i, entry := range p.Env {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok {
			p.Env[i] = "PATH=" + testkit.Installed(t, "java/bin") + ":" + path
		}
	}
	base := p.Commit()
	p.Write(source, "this is not Java\n")
	p.Run("verify", "--base", base).Want(t, 1, "suite-failed:gradle")
	p.Write(source, "class Calc {\n    static int two() {\n        return 1 + 1;\n    }\n}\n")
	p.Run("verify", "--base", base).Want(t, 0, "VERDICT: SKIPPED", "only compiled")
}
