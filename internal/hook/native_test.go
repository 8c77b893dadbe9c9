package hook_test

import (
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

func TestTheVerifierOfAProjectWithOnlyASuite(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "node")
	const header = "const { test } = require('node:test');\nconst assert = require('node:assert');\n" +
		"const calc = require('./calc.js');\n"
	p := testkit.NewProject(t, map[string]string{
		"package.json": `{"scripts": {"test": "node --test"}}`,
		"calc.js":      "exports.half = (a) => {\n  return Math.floor(a / 2);\n};\n",
		"calc.test.js": header + "test('halves', () => assert.equal(calc.half(6), 3));\n",
	})
	p.Run("init", "--claude").Want(t, 0)
	p.Commit()
	propose := func(path, body string) testkit.Output {
		return p.Run("case", "--test", path, "--source", header+"test('new', () => {\n  "+body+";\n});\n",
			"--why", "Halves are kept.")
	}
	p.Run("case", "--test", "a.test.js", "--source", header, "--stdout", "4").Want(t, 3, "--stdout is for a command")

	a := agent{p, t, "one"}
	a.send("SubagentStart", nil).Want(t, 0, "earnedpass case --test")
	a.stop("VERDICT: PASS").Want(t, 2, "Nothing was executed", "earnedpass case --test")
	propose("idle.test.js", "assert.equal(1, 1)").Want(t, 1, "VACUOUS")
	a.stop("VERDICT: PASS").Want(t, 2, "UNVERIFIED", "none of its tests counts")
	propose("even.test.js", "assert.equal(calc.half(8), 4)").Want(t, 0)
	a.stop("VERDICT: PASS").Want(t, 0)
	a.returned(2).Want(t, 0, "as tests (1)")

	a = started(t, p, "two")
	propose("odd.test.js", "assert.equal(calc.half(7), 3.5)").Want(t, 1, "FAIL")
	executed := p.Read("results.json")
	if !strings.Contains(executed, "Halves are kept.") {
		t.Errorf("--why is lost:\n%s", executed)
	}
	p.Write("results.json", strings.ReplaceAll(executed, "half(7)", "half(9)"))
	a.stop("VERDICT: FAIL").Want(t, 2, "typed, not executed")
	p.Remove("results.json")
	a.stop("VERDICT: PASS").Want(t, 2, "do not all pass", "odd.test.js")
	if changed := p.Git("status", "--short"); changed != "" {
		t.Errorf("the tests left files behind:\n%s", changed)
	}
}
