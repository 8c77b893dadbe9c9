package setup_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

// withGate returns a project in which doctor has only the suites to complain of.
func withGate(t *testing.T, content files) *testkit.Project {
	t.Helper()
	p := testkit.NewProject(t, with(content, files{codeowners: "* @acme/leads\n"}))
	p.Run("init", "--action", "acme/earnedpass@v1").Want(t, 0)
	return p
}

func TestDoctorCountsAsEachRunnerDoes(t *testing.T) {
	const scriptTests = `test("a", () => {}); test.skip("b", () => {}); describe("c", () => { test("d", () => {}) });`
	for _, tc := range []struct {
		runner, program string
		files           files
	}{
		{"go", "go", with(goProject(), files{"more_test.go": "package sum\nimport \"testing\"\n" +
			`func TestMore(t *testing.T) { t.Run("a", func(t *testing.T) { t.Skip() }) }`})},
		{"pytest", "pytest", files{"test_a.py": "import pytest\ndef test_a(): pass\n" +
			"def test_b(): pytest.skip()\n@pytest.mark.xfail\ndef test_c(): assert 0\n"}},
		{"unittest", "python3", files{"test_a.py": "import unittest\nclass T(unittest.TestCase):\n" +
			"  def test_a(self): pass\n  def test_b(self): self.skipTest('')\n" +
			"  def test_c(self):\n    for i in 1, 2:\n      with self.subTest(i): pass\n"}},
		{"node", "npm", nodeProject("", files{
			"test/a.test.js": `const {test, describe} = require("node:test");` + scriptTests,
		})},
		{"jest", "npm", files{"package.json": `{"scripts": {"test": "jest"}}`, "a.test.js": scriptTests}},
		{"vitest", "npm", files{
			"package.json": `{"scripts": {"test": "vitest --globals"}}`, "a.test.js": scriptTests,
		}},
	} {
		t.Run(tc.runner, func(t *testing.T) {
			t.Parallel()
			testkit.Program(t, tc.program)
			p := withGate(t, tc.files)
			if tc.program == "npm" && tc.runner != "node" {
				installed := filepath.Dir(testkit.Installed(t, "node_modules/"+tc.runner))
				if err := os.Symlink(installed, filepath.Join(p.Dir, "node_modules")); err != nil {
					t.Fatal(err)
				}
			}
			p.Run("doctor").Want(t, 0, "suite "+tc.runner+": ", "agree: each passes with 3 tests", "warnings: 0")
		})
	}
}

func TestDoctorSaysHowASuiteDiffers(t *testing.T) {
	const failing = "package sum\nimport \"testing\"\nfunc TestBad(t *testing.T) { t.Fatal(\"no luck\") }\n"
	for name, tc := range map[string]struct {
		recipe, extraTest string
		want              []string
	}{
		"a status thrown away": {"go test ./... || true", failing, []string{
			"`make test` passes with 2 tests, and the suite go fails with 2 tests", "was disarmed", "[suite-differs]",
		}},
		"a linter": {"go test ./...\n\tgolint --no-such-flag", "", []string{
			"`make test` fails with 1 test, and the suite go passes", "`golint` was left out", "[suite-differs]",
		}},
		"a count": {"go test ./...\n\t@echo '--- PASS: TestUnseen (0s)'", "", []string{
			"The counts differ: `make test` passes with 2 tests, and the suite go passes with 1 test",
		}},
		"no count":  {"go test ./... >/dev/null", "", []string{"cannot be read", "[suite-uncounted]"}},
		"both fail": {"go test ./...", failing, []string{"[suite-fails]", "no luck"}},
		"no runner": {"touch made", "", []string{"counts as one test", "warnings: 0"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testkit.Program(t, "make")
			p := withGate(t, with(goProject(), files{"Makefile": "test:\n\t" + tc.recipe + "\n"}))
			if tc.extraTest != "" {
				p.Write("bad_test.go", tc.extraTest)
			}
			p.Commit()
			p.Run("doctor").Want(t, 0, tc.want...)
			wantText(t, p.Run("doctor", "--no-run").Stdout, "warnings: 0", "!make test")
			if status := p.Git("status", "--porcelain"); status != "" {
				t.Errorf("doctor changed the checkout: %s", status)
			}
		})
	}
}
