package testrunner

import (
	"slices"
	"strings"
	"testing"
)

const (
	unittestModule = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n"
	pytestModule   = "def test_a(): pass\n"
	toxTable       = `[tool.tox.env_run_base]
set_env = {A = "1"}
commands = [["pytest", "-m", "not slow", {replace = "posargs", default = ["tests"]}]]`
)

type fileMap = map[string]string

func scripts(json string) string { return `{"scripts": {` + json + `}}` }

func TestWhichCommandAProjectHas(t *testing.T) {
	for name, tc := range map[string]struct {
		files fileMap
		want  string
	}{
		"a runner behind launchers": {
			fileMap{"package.json": scripts(`"test": "cross-env A=1 c8 --all jest"`), "a.test.js": ""},
			"jest: npm test",
		},
		"scripts by a pattern": {
			fileMap{
				"package.json":   scripts(`"test": "pnpm run '/^test:/'", "test:a": "vitest"`),
				"pnpm-lock.yaml": "", "a.test.js": "",
			},
			"vitest: pnpm test",
		},
		"a manifest saved on Windows": {
			fileMap{"package.json": "\uFEFF" + scripts("\r\n\"test\": \"jest\"\r\n"), "yarn.lock": "", "a.test.js": ""},
			"jest: yarn test",
		},
		"a script that calls itself": {fileMap{"package.json": scripts(`"test": "npm test"`)}, ""},
		"npm's placeholder":          {fileMap{"package.json": scripts(`"test": "echo none && exit 1"`)}, ""},
		"only a linter":              {fileMap{"package.json": scripts(`"test": "eslint ."`)}, ""},
		"an unknown script":          {fileMap{"package.json": scripts(`"test": "tape t.js"`)}, "npm: npm test"},
		"a script that is no bash":   {fileMap{"package.json": scripts(`"test": "a (("`)}, "npm: npm test"},
		"a workspace as one": {
			fileMap{
				"package.json": scripts(`"test": "pnpm -r test"`), "pnpm-workspace.yaml": "packages: [p/*]",
				"p/a/package.json": scripts(`"test": "vitest"`), "p/a/a.test.js": "",
				"other/package.json": scripts(`"test": "jest"`), "other/a.test.js": "",
			},
			"other:jest: pnpm test; vitest: pnpm test",
		},
		"unittest in a package": {
			fileMap{"tests/__init__.py": "", "tests/test_a.py": unittestModule}, "unittest: python3 -m unittest",
		},
		"unittest in a folder": {
			fileMap{"tests/test_a.py": unittestModule}, "unittest: python3 -m unittest discover -s tests",
		},
		"a test that unittest would miss": {
			fileMap{"test_a.py": unittestModule, "test_b.py": pytestModule}, "pytest: pytest",
		},
		"uv":     {fileMap{"test_a.py": pytestModule, "uv.lock": ""}, "pytest: uv run pytest"},
		"Poetry": {fileMap{"test_a.py": pytestModule, "poetry.lock": ""}, "pytest: poetry run pytest"},
		"Django": {fileMap{"app/tests.py": unittestModule, "manage.py": ""}, "unittest: python3 manage.py test"},
		"Django under pytest": {
			fileMap{"site/test_a.py": unittestModule, "site/manage.py": "", "pytest.ini": ""}, "pytest: pytest",
		},
		"tox in TOML": {
			fileMap{"test_a.py": pytestModule, "pyproject.toml": toxTable},
			`pytest: export A="1" && pytest -m 'not slow' tests`,
		},
		"tox saved on Windows": {
			fileMap{
				"test_a.py": pytestModule,
				"tox.ini": "\uFEFF[testenv]\r\ncommands =\r\n  pip install x\r\n  {envpython} -m \\\r\n" +
					"    unittest\r\n",
			},
			"unittest: python3 -m unittest",
		},
		"tox that cannot be followed": {
			fileMap{
				"test_a.py": pytestModule,
				"tox.ini":   "[testenv]\ncommands = pytest {[base]flags}\n",
			}, "pytest: pytest",
		},
		"make, through a script": {
			fileMap{"Makefile": "test:\n\t./ci.sh\n", "ci.sh": "pytest -q\n", "test_a.py": pytestModule},
			"pytest: make test",
		},
		"make alone": {fileMap{"Makefile": "all test: a.out ; ./a.out\n"}, "make: make test"},
		"make that starts no runner": {
			fileMap{"Makefile": "test:\n\t./e2e\n", "test_a.py": pytestModule}, "make: make test; pytest: pytest",
		},
		"make that needs a container": {
			fileMap{"Makefile": "test:\n\tdocker run x pytest\n", "test_a.py": pytestModule}, "pytest: pytest",
		},
		"make with no test target": {fileMap{"Makefile": ".PHONY: test\ntest_data = 1\n"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, s := range suitesOf(t, tc.files) {
				got = append(got, s.Name+": "+s.Run)
			}
			if got := strings.Join(got, "; "); got != tc.want {
				t.Errorf("got  %s\nwant %s", got, tc.want)
			}
		})
	}
}

func TestADroppedStatusIsNamed(t *testing.T) {
	suites := suitesOf(t, fileMap{"package.json": scripts(`"test": "jest || true"`), "a.test.js": ""})
	if notes := suites[0].Notes; len(notes) != 1 || !strings.Contains(notes[0], "`|| true` was disarmed") {
		t.Errorf("the notes are %q", notes)
	}
}

func FuzzMakefile(f *testing.F) {
	f.Add("A = $(A)$(A)\ntest: $(B) test ; $(MAKE) test\n\t@$$x \\\n y\n")
	f.Fuzz(func(t *testing.T, text string) {
		suites := suitesOf(t, fileMap{"Makefile": "test:\n" + text})
		if len(suites) != 1 || suites[0].Run != "make test" {
			t.Fatalf("%d suites, though there is a test target", len(suites))
		}
	})
}

func FuzzTox(f *testing.F) {
	f.Add("[testenv]\nsetenv = A={env:B:{toxinidir}}\ncommands = !a: coverage run -m pytest --cov x {posargs}\n")
	f.Add(toxTable)
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"tox.ini", "pyproject.toml"} {
			suites := suitesOf(t, fileMap{name: text, "test_a.py": pytestModule})
			if len(suites) != 1 || slices.Contains([]string{"", "tox"}, suites[0].Run) {
				t.Fatalf("%s gives %d suites, though there is one test module", name, len(suites))
			}
		}
	})
}
