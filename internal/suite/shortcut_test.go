package suite_test

import (
	"encoding/json"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

// shortcutProject has two test files. Only the second file's test checks a negative number.
// That test also connects to PORT, so that its runs can be counted.
type shortcutProject struct {
	files         map[string]string
	code, first   string // the names of the code and of the first test file
	test, leaking string // a test to add, and one that replaces the code for all later tests
}

func shortcutProjects() map[string]shortcutProject {
	return map[string]shortcutProject{
		"go": {
			files: map[string]string{
				"go.mod": "module m\n",
				"m.go": "package m\n\nvar Size = size\n\nfunc size(n int) int {\n" +
					"\tif n < 0 {\n\t\treturn -n\n\t}\n\treturn n\n}\n",
				"a_test.go": "package m\n\nimport \"testing\"\n\n" +
					"func TestOne(t *testing.T) {\n\tif Size(1) != 1 {\n\t\tt.Fail()\n\t}\n}\n",
				"b_test.go": "package m\n\nimport (\n\t\"net\"\n\t\"testing\"\n)\n\n" +
					"func TestNegative(t *testing.T) {\n\tnet.Dial(\"tcp\", \"127.0.0.1:PORT\")\n" +
					"\tif Size(-2) != 2 {\n\t\tt.Fail()\n\t}\n}\n",
			},
			code: "m.go", first: "a_test.go",
			test:    "\nfunc TestZero(t *testing.T) {\n\tif Size(0) != 0 {\n\t\tt.Fail()\n\t}\n}\n",
			leaking: "\nfunc TestZero(t *testing.T) {\n\tSize = func(int) int { return 2 }\n}\n",
		},
		"pytest": {
			files: map[string]string{
				"pytest.ini": "[pytest]\n",
				"m.py":       "def size(n):\n    if n < 0:\n        return -n\n    return n\n",
				"test_a.py":  "import m\n\n\ndef test_one():\n    assert m.size(1) == 1\n",
				"test_b.py": "import socket\nimport m\n\n\ndef test_negative():\n" +
					"    socket.create_connection(('127.0.0.1', PORT))\n    assert m.size(-2) == 2\n",
			},
			code: "m.py", first: "test_a.py",
			test:    "\n\ndef test_zero():\n    assert m.size(0) == 0\n",
			leaking: "\n\ndef test_zero():\n    m.size = abs\n",
		},
		"vitest": {
			files: map[string]string{
				"package.json": `{"type": "module", "scripts": {"test": "vitest run"}}`,
				"m.js":         "export function size(n) {\n  if (n < 0) {\n    return -n\n  }\n  return n\n}\n",
				"a.test.js": "import { expect, test } from 'vitest'\nimport { size } from './m.js'\n\n" +
					"test('one', () => {\n  expect(size(1)).toBe(1)\n})\n",
				"b.test.js": "import { expect, test } from 'vitest'\nimport { size } from './m.js'\n\n" +
					"import { connect } from 'node:net'\n\ntest('negative', async () => {\n" +
					"  await new Promise((done) => connect(PORT, '127.0.0.1', done).unref())\n" +
					"  expect(size(-2)).toBe(2)\n})\ntest.skip('later', () => {})\n",
			},
			code: "m.js", first: "a.test.js",
			test: "\ntest('zero', () => {\n  expect(size(0)).toBe(0)\n})\n",
		},
	}
}

func TestShortcutsChangeNoResult(t *testing.T) {
	for runner, project := range shortcutProjects() {
		for name, change := range map[string]struct {
			code, tests [2]string // an old and a new text
			adds, says  string
			saves       bool
		}{
			"a test is added": {
				code: [2]string{"n < 0", "n < 1"}, adds: project.test, says: "new-tests-prove-nothing", saves: true,
			},
			"a broken test is edited": {
				code:  [2]string{"return n\n", "return 5 * n\n"},
				tests: [2]string{"(1)", "(1) / 5"}, says: "behaviour-changed",
			},
			"a test hides a failure in another file": {
				code: [2]string{"return -n", "return n + 0"}, adds: project.leaking, says: "outcome-masked",
			},
		} {
			if change.adds == "" && change.tests[0] == "" {
				continue // its test files do not share a process
			}
			t.Run(runner+"/"+name, func(t *testing.T) {
				t.Parallel()
				p, countRuns := newShortcutProject(t, runner)
				base := p.Commit()
				p.Replace(project.code, change.code[0], change.code[1])
				edited := strings.Replace(p.Read(project.first), change.tests[0], change.tests[1], 1)
				p.Write(project.first, edited+change.adds)
				with, fewer := decided(t, p, base), countRuns()
				p.Env = append(p.Env, "EARNEDPASS_NO_SHORTCUTS=1")
				if without := decided(t, p, base); with != without || !strings.Contains(with, change.says) {
					t.Errorf("want %s in both\nwith shortcuts:\n%s\nwithout:\n%s", change.says, with, without)
				}
				if all := countRuns(); change.saves && fewer >= all {
					t.Errorf("the unchanged test ran %d times with shortcuts, and %d times without", fewer, all)
				}
			})
		}
	}
}

// newShortcutProject also returns a function that says how often the second test has run since its last call.
func newShortcutProject(t *testing.T, runner string) (*testkit.Project, func() int) {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	p := testkit.NewProject(t, nil)
	for name, text := range shortcutProjects()[runner].files {
		p.Write(name, strings.Replace(text, "PORT", port, 1))
	}
	p.Write(".gitignore", "node_modules\n")
	switch runner {
	case "pytest":
		testkit.Program(t, "pytest")
	case "vitest":
		installed := filepath.Dir(testkit.Installed(t, "node_modules/vitest"))
		testkit.Run(t, p.Command("ln", "-s", installed, "node_modules")).Want(t, 0)
	}
	return p, func() (runs int) {
		// Connections wait in order, so one of our own marks the end of those so far.
		last, err := net.Dial("tcp", listener.Addr().String())
		for ; err == nil; runs++ {
			var next net.Conn
			next, err = listener.Accept()
			if err == nil && next.RemoteAddr().String() == last.LocalAddr().String() {
				return runs
			}
		}
		t.Fatal(err)
		return 0
	}
}

// decided runs verify, and returns its verdict, rows, findings and lines, without the runners' own output.
func decided(t *testing.T, p *testkit.Project, base string) string {
	t.Helper()
	p.Run("verify", "--base", base)
	r := p.Results()
	execution, _ := json.Marshal(r.Execution)
	lines := []string{string(r.Verdict), string(execution)}
	for _, row := range r.Cases {
		lines = append(lines, fmt.Sprintln(row.ID, row.Status, row.Path, row.Line))
	}
	for _, f := range r.Findings {
		lines = append(lines, fmt.Sprintln(f.ID, f.Blocks, f.Path, f.Line, f.Message))
	}
	return strings.Join(lines, "\n")
}

// The base is not run where a table still makes tests. It must be where the code has emptied the table.
func TestATableThatTheCodeEmptiesIsMissed(t *testing.T) {
	t.Parallel()
	p := baseProject(t, "mocha")
	p.Write("units.js", "module.exports = ['m', 'km']\n")
	p.Write("test/units.js", "for (const unit of require('../units')) {\n  it(`knows ${unit}`, () => {})\n}\n")
	base := p.Commit()
	p.Write("units.js", "module.exports = ['m']\n")
	p.Run("verify", "--base", base).Want(t, 0)
	p.Write("units.js", "module.exports = []\n")
	p.Run("verify", "--base", base).Want(t, 2, "test-not-run")
}
