package bench

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

// The size of a generated project. Each function has a test, and each module imports a common one.
const (
	modules   = 20
	functions = 10
)

// language says how to generate a project whose tests compile, import and compute.
// No two modules have the same text, or coverage would take one for a copy of another.
// In each text, <M> is a module's number, <F> a function's, <N> the rounds of its loop and <WANT> its result.
type language struct {
	name, plain        string
	rounds             int
	fixed              map[string]string
	codeFile, testFile string
	codeTop, testTop   string
	function, test     string
}

func languages() []language {
	return []language{{
		name: "go", plain: "go test -count=1 ./...", rounds: 2_000_000,
		fixed: map[string]string{
			"go.mod":           "module m\n\ngo 1.24\n",
			"common/common.go": "package common\n\nfunc Mix(a, b int) int { return (a*31 + b) % 1000003 }\n",
		},
		codeFile: "m<M>/m.go", codeTop: "package m<M>\n\nimport \"m/common\"\n",
		testFile: "m<M>/m_test.go", testTop: "package m<M>\n\nimport \"testing\"\n",
		function: "\nfunc F<F>(n int) int {\n\tif n < 0 {\n\t\treturn 0\n\t}\n\tsum := <F>\n\tfor i := range n {\n" +
			"\t\tsum = common.Mix(sum, i)\n\t}\n\treturn sum\n}\n",
		test: "\nfunc TestF<F>At<N>(t *testing.T) {\n\tif got := F<F>(<N>); got != <WANT> {\n" +
			"\t\tt.Fatal(got)\n\t}\n}\n",
	}, {
		name: "pytest", plain: "pytest", rounds: 400_000,
		fixed: map[string]string{
			"pytest.ini":      "[pytest]\npythonpath = .\n",
			"lib/__init__.py": "",
			"lib/common.py":   "def mix(a, b):\n    return (a * 31 + b) % 1000003\n",
		},
		codeFile: "lib/m<M>.py", codeTop: "# Module <M>.\nfrom lib.common import mix\n",
		testFile: "tests/test_m<M>.py", testTop: "from lib import m<M>\n",
		function: "\n\ndef f<F>(n):\n    if n < 0:\n        return 0\n    total = <F>\n    for i in range(n):\n" +
			"        total = mix(total, i)\n    return total\n",
		test: "\n\ndef test_f<F>_at_<N>():\n    assert m<M>.f<F>(<N>) == <WANT>\n",
	}, {
		name: "vitest", plain: "npm test", rounds: 1_000_000,
		fixed: map[string]string{
			"package.json": `{"type": "module", "scripts": {"test": "vitest run"}, ` +
				`"devDependencies": {"vitest": "*"}}`,
			"src/common.ts": "export function mix(a: number, b: number): number {\n" +
				"  return (a * 31 + b) % 1000003\n}\n",
		},
		codeFile: "src/m<M>.ts", codeTop: "import { mix } from './common'\n",
		testFile: "test/m<M>.test.ts",
		testTop:  "import { expect, test } from 'vitest'\nimport * as m from '../src/m<M>'\n",
		function: "\nexport function f<F>(n: number): number {\n  if (n < 0) {\n    return 0\n  }\n  let sum = <F>\n" +
			"  for (let i = 0; i < n; i++) {\n    sum = mix(sum, i)\n  }\n  return sum\n}\n",
		test: "\ntest('f<F> at <N>', () => {\n  expect(m.f<F>(<N>)).toBe(<WANT>)\n})\n",
	}}
}

// fill words one of a language's texts.
func fill(text string, module, function, rounds int) string {
	want := function
	for i := range rounds {
		want = (want*31 + i) % 1000003
	}
	return strings.NewReplacer("<M>", strconv.Itoa(module), "<F>", strconv.Itoa(function),
		"<N>", strconv.Itoa(rounds), "<WANT>", strconv.Itoa(want)).Replace(text)
}

// generate returns the project, uncommitted.
func (l language) generate(b *testing.B) *testkit.Project {
	b.Helper()
	p := testkit.NewProject(b, l.fixed)
	p.Write(".gitignore", "node_modules\nresults.json\n")
	for m := range modules {
		code, tests := fill(l.codeTop, m, 0, 0), fill(l.testTop, m, 0, 0)
		for f := range functions {
			code, tests = code+fill(l.function, m, f, 0), tests+fill(l.test, m, f, l.rounds)
		}
		p.Write(fill(l.codeFile, m, 0, 0), code)
		p.Write(fill(l.testFile, m, 0, 0), tests)
	}
	switch l.name {
	case "pytest":
		testkit.Program(b, "pytest")
	case "vitest":
		installed := filepath.Dir(testkit.Installed(b, "node_modules/vitest"))
		if err := os.Symlink(installed, filepath.Join(p.Dir, "node_modules")); err != nil {
			b.Fatal(err)
		}
	}
	return p
}
