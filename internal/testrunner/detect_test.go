package testrunner

import (
	"fmt"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

func suitesOf(t testing.TB, files map[string]string) []*config.Suite {
	t.Helper()
	contents := make(map[string]*snapshot.Content)
	for name, text := range files {
		contents[name] = snapshot.Bytes(snapshot.Regular, []byte(text))
	}
	return Detect(snapshot.New("", nil).With(contents))
}

func monorepo() map[string]string {
	return map[string]string{
		"go.mod":                              "module example.com/top\nrequire example.com/lib v0.0.0\n",
		"top_test.go":                         "",
		"tools/setup.py":                      "",
		"tools/test_connection.py":            "ping()\n",
		"lib/go.mod":                          "module example.com/lib\n",
		"lib/lib_test.go":                     "",
		"untested/go.mod":                     "module example.com/untested\n",
		"untested/testdata/a_test.go":         "",
		"testdata/broken/go.mod":              "",
		"testdata/broken/a_test.go":           "",
		"testdata/test_broken.py":             "",
		"scripts/test_release.py":             "",
		"api/pyproject.toml":                  "[project]\nname = 'api'\ndependencies = ['own_core']\n",
		"api/tests/test_api.py":               "",
		"core/pyproject.toml":                 "[project]\nname = 'own-core'\n",
		"examples/demo/setup.py":              "",
		"examples/demo/test_demo.py":          "",
		"web/package.json":                    `{"workspaces": ["*"]}`,
		"web/app/package.json":                `{"dependencies": {"ui": "*"}, "devDependencies": {"vitest": "4"}}`,
		"web/app/app.test.ts":                 "",
		"web/ui/package.json":                 `{"name": "ui", "jest": {}}`,
		"web/ui/__tests__/a.js":               "",
		"web/ui/test/projects/x/package.json": `{"scripts": {"test": "jest"}}`,
		"web/ui/test/projects/x/a.test.js":    "",
		"web/old/package.json":                `{"scripts": {"test": "echo no tests && exit 1"}}`,
		"web/old/test/a.js":                   "",
	}
}

func TestWhichSuitesAChangeTouches(t *testing.T) {
	suites := suitesOf(t, monorepo())
	var names []string
	for _, s := range suites {
		names = append(names, s.Name)
	}
	if got, want := strings.Join(names, " "), "api:pytest go lib:go pytest web/app:vitest web/ui:jest"; got != want {
		t.Fatalf("the suites are %s, want %s", got, want)
	}
	if got, want := suites[3].Run, `pytest --ignore=api --ignore=examples/demo --ignore=testdata`; got != want {
		t.Errorf("the root's pytest is %s, want %s", got, want)
	}
	for file, want := range map[string]string{
		"top.go":                 "go",
		"lib/lib.go":             "go lib:go",
		"lib/lib_test.go":        "lib:go",
		"docs/gen.go":            "go",
		"docs/conf.py":           "",
		"README.md":              "",
		"api/tests/README.md":    "",
		"scripts/release.py":     "pytest",
		"release.sh":             "go pytest",
		"api/app.py":             "api:pytest",
		"api/tests/conftest.py":  "api:pytest",
		"core/core.py":           "api:pytest pytest",
		"web/app/style.css":      "web/app:vitest",
		"web/ui/button.tsx":      "web/app:vitest web/ui:jest",
		"web/ui/__tests__/a.js":  "web/ui:jest",
		".earnedpass/config.yml": "",
	} {
		var touched []string
		for _, s := range suites {
			if s.Paths.Match(file) || s.Tests.Match(file) || s.Harness.Match(file) {
				touched = append(touched, s.Name)
			}
		}
		if got := strings.Join(touched, " "); got != want {
			t.Errorf("%s touches %q, want %q", file, got, want)
		}
	}
}

func TestGoWorkspaceImports(t *testing.T) {
	suites := suitesOf(t, map[string]string{
		"go.work":     "use (\n./a\n./b\n./c\n)",
		"a/go.mod":    "module x/a",
		"b/go.mod":    "module x/b",
		"c/go.mod":    "module x/c",
		"a/a_test.go": "package a\nimport \"x/b/deep\"\n",
	})
	if paths := suites[0].Paths; !paths.Match("b/deep/b.go") || !paths.Match("go.work") || paths.Match("c/c.go") {
		t.Error("the suite of a must cover go.work and b, which it imports, and not c")
	}
}

func FuzzDetectSuites(f *testing.F) {
	for _, text := range monorepo() {
		f.Add(text)
	}
	f.Add(`{"scripts": {"test": "A=1 npm run test && jest --bail"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		files := map[string]string{"a_test.go": text, "test_a.py": "", "a.test.js": text, "go.work": ""}
		for _, manifest := range []string{"go.mod", "pyproject.toml", "b/setup.py", "package.json"} {
			files[manifest] = text
		}
		if suites := suitesOf(t, files); len(suites) < 2 {
			t.Fatalf("%d suites, though go's and pytest's need nothing from a manifest", len(suites))
		}
	})
}

func BenchmarkDetectSuites50000(b *testing.B) {
	var names []string
	for i := range 50_000 {
		names = append(
			names,
			fmt.Sprintf("src/p%d/q%d/%s", i/500, i/10,
				fmt.Sprintf([]string{"f%d.go", "f%d_test.go", "test_%d.py", "f%d.js", "f%d.py"}[i%5], i)),
		)
	}
	files := snapshot.New(b.TempDir(), append(names, "go.mod", "pyproject.toml"))
	for b.Loop() {
		if suites := Detect(files); len(suites) != 2 {
			b.Fatalf("%d suites", len(suites))
		}
	}
}
