package lang_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

// Each line of a sample starts with its role, its function and a bar.
func samples(t testing.TB) (sources, notes map[string]string) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "roles.txt"))
	if err != nil {
		t.Fatal(err)
	}
	sources, notes = map[string]string{}, map[string]string{}
	name := ""
	for line := range strings.Lines(string(data)) {
		if note, code, ok := strings.Cut(line, "|"); ok {
			sources[name] += code
			notes[name] += strings.Join(strings.Fields(note), " ") + "\n"
		} else {
			name = strings.TrimSpace(line)
		}
	}
	return sources, notes
}

func TestRolesAndFunctions(t *testing.T) {
	sources, notes := samples(t)
	for name, source := range sources {
		for _, text := range []string{source, "\ufeff" + strings.ReplaceAll(source, "\n", "\r\n")} {
			code := lang.Read(name, text)
			for i, want := range strings.Split(strings.TrimSpace(notes[name]), "\n") {
				got := string(".DHS"[code.Role(i+1)])
				if f := code.FunctionAt(i + 1); f != nil {
					got += " " + f.Name
				}
				if got != want {
					t.Errorf("%s:%d: got %q, want %q", name, i+1, got, want)
				}
			}
		}
	}
}

func TestStatementAt(t *testing.T) {
	for name, source := range map[string]string{
		"a.py": "def f():\n    if (a and\n        b):\n        g(1,\n          2)\n",
		"a.js": "function f() {\n  if (a &&\n    b) {\n    g(1,\n      2)\n  }\n}\n",
		"a.go": "package p; func f() {\n\tif a &&\n\t\tb {\n\t\tg(1,\n\t\t\t2)\n\t}\n}\n",
		"a.rb": "def f\n  if a &&\n    b\n    g(1,\n      2)\n  end\nend\n",
		"a.rs": "fn f() {\n  if a &&\n    b {\n    g(1,\n      2);\n  }\n}\n",
		"a.sh": "f() {\n  if a &&\n    b; then\n    g 1 \\\n      2\n  fi\n}\n",
	} {
		for line, want := range map[int][2]int{2: {2, 3}, 3: {2, 3}, 4: {4, 5}, 5: {4, 5}} {
			if first, last := lang.Read(name, source).StatementAt(line); [2]int{first, last} != want {
				t.Errorf("%s:%d: got %d to %d, want %v", name, line, first, last, want)
			}
		}
	}
}

// Each program prints what `used` returns, which is 42, inside a handler of errors. The second line is in `used`,
// and the first is in code that does not run.
func TestTrapsAndGutsRun(t *testing.T) {
	for name, tc := range map[string]struct{ program, run, source string }{
		"a.go": {"go", "go run a.go", "package main; import \"fmt\"; import \"os\"; func unused() { os.Exit(1) }\n" +
			"func used() int { return 42 }\nfunc main() { defer func() { recover() }(); fmt.Println(used()) }\n"},
		"a.sh": {"bash", "bash a.sh", "unused() { echo; }\nused() { echo 42; }\necho \"$(used)\"\n"},
		"a.py": {"python3", "python3 a.py", "def unused(): pass\ndef used():\n    'Doc'\n    if n := 42: return n\n" +
			"try: print(used())\nexcept: pass\n"},
		"a.js": {"node", "node a.js", "function unused() {}\nconst used = () => 42\n" +
			"try { console.log(used()) } catch {}\n"},
		"a.rb": {"ruby", "ruby a.rb", "def unused; 1; end\ndef used() = 42\nbegin; p used; rescue; end\n"},
		"a.php": {"php", "php a.php",
			"<?php function unused() { }\nfunction used(): int { return 42; }\necho used();\n"},
		"a.c": {"gcc", "gcc -std=c89 -pedantic -Wall -Wextra -Werror a.c && ./a.out", "void unused(void) { }\n" +
			"int used(void) { int n = 42; return n; }\n#include <stdio.h>\n" +
			"int main(void) { printf(\"%d\", used()); return 0; }\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			program := testkit.Program(t, tc.program)
			code := lang.Read(name, tc.source)
			run := func(edit lang.Edit) (output string, passed bool) {
				p := testkit.NewProject(t, map[string]string{name: code.Apply(edit)})
				out, err := p.Command("bash", "-c", program+strings.TrimPrefix(tc.run, tc.program)).CombinedOutput()
				return string(out), err == nil
			}
			unused, _ := code.Trap(1, 1)
			if out, passed := run(unused); unused.New == "" || !passed || !strings.Contains(out, "42") {
				t.Errorf("a trap in code that does not run: %q\n%s", unused.New, out)
			}
			used, _ := code.Trap(2, 7)
			if out, passed := run(used); passed || !strings.Contains(out, lang.TrapMark(7)) {
				t.Errorf("a trap in code that runs: %q\n%s", used.New, out)
			}
			if out, passed := run(code.Guts(code.FunctionAt(2))[0]); !passed || strings.Contains(out, "42") {
				t.Errorf("gutted: %s", out)
			}
		})
	}
}

func TestACallbackHasItsOwnTrap(t *testing.T) {
	for name, source := range map[string]string{
		"a.js": "app.get('/', (req, res) => {\n  send()\n})\n",
		"b.js": "app.get('/', (req, res) =>\n  send())\n",
		"a.rb": "get '/' do\n  send()\nend\n",
		"a.go": "package p; var c = T{Run: func() {\n\tsend()\n}}\n",
		"a.py": "if __name__ == '__main__':\n  send()\n",
	} {
		if trap, ok := lang.Read(name, source).Trap(2, 1); !ok || trap.Start != strings.Index(source, "send") {
			t.Errorf("%s: got %+v", name, trap)
		}
	}
}

func TestGutsFitTheResult(t *testing.T) {
	for _, tc := range [][3]string{
		{"a.go", "package p; func f() (string, error) { g() }", `return "", nil; return "A", nil`},
		{"a.go", "package p; func f() error { return nil }", "return struct{ error }{}"},
		{"a.go", "package p; func f() T { g() }", "return *new(T)"},
		{"a.py", "def f() -> bool: return g()", "return False; return True"},
		{"a.py", "def f(): g()", "an empty body"},
		{"a.ts", "async function f(): Promise<string> { return g() }", `return ""; return "A"`},
		{"a.rs", "fn f() -> Result<u8, E> { g() }", "return Ok(0); return Ok(1)"},
		{"a.rs", "fn f() -> Point { g() }", ""},
		{"A.java", "class A { A() { x = 1; } }", ""},
		{"A.java", "class A { double f() { return g(); } }", "return 0.0; return 1.0"},
	} {
		code := lang.Read(tc[0], tc[1])
		var got []string
		for _, edit := range code.Guts(code.Functions[0]) {
			got = append(got, edit.Change)
		}
		if strings.Join(got, "; ") != tc[2] {
			t.Errorf("%s: got %q, want %s", tc[1], got, tc[2])
		}
	}
}

func TestCommented(t *testing.T) {
	if got, ok := lang.Python.Commented("a\r\nb", "x\ny"); !ok || got != "a\r\nb\r\n# x\r\n# y\r\n" {
		t.Errorf("got %q", got)
	}
	if got, ok := lang.PHP.Commented("<?php a(); ?>\n", "x"); ok {
		t.Errorf("a comment outside PHP's tags is output: %q", got)
	}
}

func FuzzRead(f *testing.F) {
	sources, _ := samples(f)
	var names []string
	for name := range sources {
		names = append(names, name)
	}
	slices.Sort(names)
	for i, name := range names {
		f.Add(uint8(i), sources[name])
	}
	f.Fuzz(func(t *testing.T, i uint8, text string) { readWhole(t, names[int(i)%len(names)], text) })
}

func TestCutOffFilesAreRead(t *testing.T) {
	sources, _ := samples(t)
	for name, text := range sources {
		for at := range text {
			readWhole(t, name, text[:at])
			readWhole(t, name, text[at:])
		}
	}
}

func readWhole(t *testing.T, name, text string) {
	t.Helper()
	code, lines := lang.Read(name, text), strings.Count(text, "\n")
	code.Steps()
	lang.NamedPaths(name, text)
	var edits []lang.Edit
	for line := range lines + 2 {
		if edit, ok := code.Trap(line, line); ok {
			edits = append(edits, edit)
		}
	}
	for _, f := range code.Functions {
		edits = append(edits, code.Guts(f)...)
	}
	for _, edit := range edits {
		if strings.Count(code.Apply(edit), "\n") != lines {
			t.Errorf("%s: %q moves lines in %q", name, edit.New, text)
		}
	}
}

func BenchmarkReadOneLongLine(b *testing.B) {
	for _, name := range []string{"a.ts", "a.py", "a.rb", "a.cpp", "a.rs", "a.sh"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				for _, piece := range []string{"f(a, b); ", "(", "a < ", "x => ", "/[", "{", "a, ", "def f ", "a: "} {
					lang.Read(name, strings.Repeat(piece, 1<<20/len(piece))).Steps()
				}
			}
		})
	}
}
