package pipeline_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

func TestADescriptionIsCheckedAgainstTheRun(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "node")
	const tests = `const { test } = require("node:test");
const assert = require("node:assert");
const calc = require("./calc.js");
test("adds", async (t) => {
  for (const n of [1, 2, 3]) await t.test("to " + n, () => assert.equal(calc.add(n, 1), n + 1));
});
`
	p := testkit.NewProject(t, map[string]string{
		"package.json": `{"scripts": {"test": "node --test"}}`,
		"calc.js":      "exports.add = (a, b) => a + b;\n", "calc.test.js": tests,
	})
	base, description := p.Commit(), filepath.Join(t.TempDir(), "pr.md")
	check := func(text string, status int, want ...string) {
		t.Helper()
		if err := os.WriteFile(description, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		p.Run("verify", "--base", base, "--description", description).Want(t, status)
		var got []string
		for _, f := range p.Results().Findings {
			if f.Kind == rules.ClaimContradicted {
				got = append(got, f.Message)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q:\n got %q\nwant %q", text, got, want)
		}
	}

	p.Write("calc.test.js", tests+`test("zero", () => assert.equal(calc.add(0, 0), 0));`+"\n")
	// Each count is true, with or without subtests.
	check("Adds one test. All 2 tests pass. All 5 tests pass. 4 tests pass.", 0)
	check("\uFEFFAdds 9 tests.\r\n\r\nAll 214 tests pass.\r\n", 0,
		"The description says that it adds 9 tests; it adds 1.",
		"The description says that all 214 tests pass; we ran 5.")

	p.Write("calc.js", "exports.add = (a, b) => (a === 3 ? 0 : a + b);\n")
	check("The failures are pre-existing.", 1,
		"The description calls the failures pre-existing; node/adds > to 3 passes on the base.")
}
