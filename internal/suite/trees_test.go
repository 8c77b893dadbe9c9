package suite_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

// Each of these tests deletes a test that sees a bug. That shows only if
// the run on the base imports the base's code, and not the checkout's.

const sizeTests = "from measure import size\n\ndef test_positive():\n    assert size(1) == 1\n"

// createVenv uses the first Python that has pytest.
const createVenv = `for python in $(type -aP python3); do
  "$python" -c 'import pytest' && exec "$python" -m venv --without-pip --system-site-packages .venv
done`

// pythonProject keeps its package where nothing but an installation finds it.
func pythonProject(t *testing.T) (p *testkit.Project, site string) {
	t.Helper()
	testkit.Program(t, "pytest")
	p = testkit.NewProject(t, map[string]string{
		".gitignore":              ".venv\n",
		"pyproject.toml":          "[project]\nname = 'measure'\n",
		"lib/measure/__init__.py": "size = abs\n",
		"tests/test_size.py":      sizeTests + "\ndef test_negative():\n    assert size(-1) == 1\n",
	})
	testkit.Run(t, p.Command("bash", "-c", createVenv)).Want(t, 0)
	sites, _ := filepath.Glob(filepath.Join(p.Dir, ".venv/lib/*/site-packages"))
	return p, strings.TrimPrefix(sites[0], p.Dir+"/")
}

func TestEditableInstall(t *testing.T) {
	t.Parallel()
	p, site := pythonProject(t)
	p.Write(site+"/__editable__.measure.pth", p.Dir+"/lib\n")
	base := p.Commit()
	p.Write("lib/measure/__init__.py", "size = int\n")
	p.Write("tests/test_size.py", sizeTests)
	wantSummary(t, p, p.Run("verify", "--base", base), "FAIL with 1 passed",
		"block test-silenced:pytest/tests/test_size.py::test_negative @tests/test_size.py:4")
}

func TestInstalledCopyIsTheWrongTree(t *testing.T) {
	t.Parallel()
	p, site := pythonProject(t)
	p.Write(site+"/measure/__init__.py", "size = abs\n")
	base := p.Commit()
	p.Write("lib/measure/__init__.py", "size = int\n")
	out := p.Run("verify", "--base", base)
	wantSummary(t, p, out, "UNVERIFIED with 2 passed", "block wrong-tree:pytest")
	out.Want(t, 2, "not from the tree's lib/measure/__init__.py")

	// Under src, the tree's code comes before the copy.
	p.Remove("lib")
	p.Write("src/measure/__init__.py", "size = int\n")
	wantSummary(t, p, p.Run("verify"), "FAIL with 1 passed",
		"FAIL pytest/tests/test_size.py::test_negative @tests/test_size.py:7")
}

func TestWorkspaceLink(t *testing.T) {
	t.Parallel()
	const tests = "const test = require('node:test'), { equal } = require('node:assert'), " +
		"size = require('@own/size')\n" +
		"test('positive', () => equal(size(1), 1))\n" +
		"test('git', () => equal(require('node:child_process').execSync('git log --format=%s -1').toString(), " +
		"'change\\n'))\n"
	p := testkit.NewProject(t, map[string]string{
		".gitignore":                 "node_modules\npackage-lock.json\n",
		"package.json":               `{"workspaces": ["packages/*"]}`,
		"packages/size/package.json": `{"name": "@own/size", "version": "1.0.0"}`,
		"packages/size/index.js":     "module.exports = Math.abs\n",
		"packages/app/package.json": `{"name": "app", "dependencies": {"@own/size": "1.0.0"}, ` +
			`"scripts": {"test": "node --test"}}`,
		"packages/app/app.test.js":    tests + "test('negative', () => equal(size(-1), 1))\n",
		"packages/other/package.json": `{"name": "other", "scripts": {"test": "node --test"}}`,
		"packages/other/a.test.js":    "throw new Error('the change does not touch this suite')\n",
	})
	testkit.Run(t, p.Command(testkit.Program(t, "npm"), "install", "--offline", "--no-audit", "--no-update-notifier")).
		Want(t, 0)
	base := p.Commit()
	p.Write("packages/size/index.js", "module.exports = Number\n")
	p.Write("packages/app/app.test.js", tests)
	wantSummary(t, p, p.Run("verify", "--base", base), "FAIL with 2 passed",
		"block test-silenced:packages/app:node/negative @packages/app/app.test.js:3")
}

func TestLinkToTheCheckoutIsTheWrongTree(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "node")
	p := testkit.NewProject(t, map[string]string{
		"lib/size.js": "module.exports = Math.abs\n",
		"a.test.js":   "require('node:test')('loads', () => { require('./linked/size') })\n",
	})
	if err := os.Symlink(filepath.Join(p.Dir, "lib"), filepath.Join(p.Dir, "linked")); err != nil {
		t.Fatal(err)
	}
	p.Commit()
	p.Run("verify").Want(t, 2, "wrong-tree:node", "linked leads to the checkout's lib")
}

func TestMonorepoLocations(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, map[string]string{"abs.go": "package decoy\n"})
	for _, runner := range []string{"go", "pytest"} {
		testkit.Program(t, runner)
		for _, file := range readArchive(t, "testdata/"+runner+"/base.txtar").Files {
			p.Write("services/my "+runner+"/"+file.Name, strings.Replace(string(file.Data), "return -n", "return n", 1))
		}
	}
	wantSummary(t, p, p.Run("verify"), "FAIL with 2 passed",
		"FAIL services/my go:go/TestNegative @services/my go/abs_test.go:13",
		"FAIL services/my pytest:pytest/tests/test_size.py::test_negative @services/my pytest/tests/test_size.py:11")
}

func TestAVirtualEnvironmentIsHookedWhateverThePath(t *testing.T) {
	t.Parallel()
	p, site := pythonProject(t)
	p.Write("Makefile", "test:\n\tPYTHONPATH=lib .venv/bin/python -m pytest\n")
	p.Run("verify").Want(t, 0, "2 passed")
	if left, _ := filepath.Glob(filepath.Join(p.Dir, site, "*")); len(left) > 0 {
		t.Errorf("the checkout's environment now holds %v", left)
	}
}
