package plant_test

import (
	"path/filepath"
	"testing"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

func TestBoundaryCasesRemoveASurvivor(t *testing.T) {
	for _, l := range []struct{ program, file, build, run, source string }{
		{"bash", "age.sh", "", "bash age.sh", "if [ \"$1\" -ge 18 ]\nthen echo adult; else echo minor; fi\n"},
		{
			"python3", "age.py", "", "python3 -S age.py",
			"import sys\nage = int(sys.argv[1])\nprint('adult' if age >= 18 else 'minor')\n",
		},
		{
			"node", "age.js", "", "node age.js",
			"const age = Number(process.argv[2])\nconsole.log(age >= 18 ? 'adult' : 'minor')\n",
		},
		{"node", "age.ts", `node "$ROLLDOWN" age.ts -o out.mjs`, "node out.mjs",
			`const ages: Array<number> = [Number(process.argv[2])];
const age = ages[0] as number;
console.log(age >= 18 ? "adult" : "minor");
`},
		{"go", "age.go", "go build -o age age.go", "./age", `package main

import (
	"os"
	"strconv"
)

func main() {
	age, _ := strconv.Atoi(os.Args[1])
	word := "minor"
	if age >= 18 {
		word = "adult"
	}
	os.Stdout.WriteString(word)
}
`},
		{"rustc", "age.rs", "rustc age.rs", "./age", `fn main() {
    let age = std::env::args().nth(1).unwrap().parse::<u32>().unwrap();
    let word = if age >= 18 { "adult" } else { "minor" };
    println!("{}", word);
}
`},
		{"javac", "Age.java", "javac -J-XX:TieredStopAtLevel=1 Age.java", "java Age", `class Age {
    public static void main(String[] args) {
        int age = Integer.parseInt(args[0]);
        String word = age >= 18 ? "adult" : "minor";
        System.out.println(word);
    }
}
`},
		{"gcc", "age.c", "gcc -o age age.c", "./age", `#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
    int age = atoi(argv[1]);
    const char *word = age >= 18 ? "adult" : "minor";
    puts(word);
}
`},
	} {
		t.Run(l.file, func(t *testing.T) {
			t.Parallel()
			testkit.Program(t, l.program)
			boundary := ">= to >"
			switch l.file {
			case "age.sh":
				boundary = "-ge to -gt"
			case "age.ts": // vitest's bundler takes the types out
				l.build = "ROLLDOWN='" + filepath.Join(testkit.Installed(t, "node_modules/rolldown"), "bin",
					"cli.mjs") + "'; " + l.build
			}
			p := toolProject(t, l.file, l.source, l.build, "5", frozen(l.run+" 5", "minor"), "30",
				frozen(l.run+" 30", "adult"))
			changeLinesWith(p, l.file, " 18")
			easy := planted(t, p, 1, "--base", "HEAD")
			wantDefect(t, easy, boundary, results.Survived)
			for _, d := range easy.Defects {
				if d.Line != easy.Defects[0].Line {
					t.Errorf("%s is on a line that did not change", d.ID)
				}
			}

			p.Write(".earnedpass/cases/tool/17.yml", frozen(l.run+" 17", "minor"))
			p.Write(".earnedpass/cases/tool/18.yml", frozen(l.run+" 18", "adult"))
			sharp := planted(t, p, 0, "--base", "HEAD")
			wantDefect(t, sharp, boundary, results.Caught, "tool/18")
			wantDefect(t, sharp, "18 to 17", results.Caught, "tool/17")
		})
	}
}

// A case that compiles as it runs fails on any broken file, which shows nothing about the case.
func TestACompileErrorInACaseIsNoCatch(t *testing.T) {
	for _, l := range []struct{ program, file, run, source, broken string }{
		{"bash", "a.sh", "bash a.sh", "true\n", "fi\n"},
		{"python3", "a.py", "python3 -S a.py", "pass\n", "def (\n"},
		{"node", "a.js", "node a.js", "0\n", "let = (;\n"},
		{"go", "a.go", "go run a.go", "package main\nfunc main() {}\n", "package main\nfunc main() { x := 1 }\n"},
		{"rustc", "a.rs", "rustc --emit=metadata a.rs", "fn main() {}\n", "fn main() { x }\n"},
		{"javac", "A.java", "javac A.java", "class A {}\n", "class A { x }\n"},
		{"gcc", "a.c", "gcc -c a.c", "int a;\n", "int a = x;\n"},
	} {
		t.Run(l.file, func(t *testing.T) {
			t.Parallel()
			testkit.Program(t, l.program)
			p := toolProject(t, l.file, l.broken, "", "runs", frozen(l.run, ""))
			p.Commit()
			p.Write(l.file, l.source)
			wantDefect(t, planted(t, p, 2, "--from", "HEAD"), "as at HEAD", results.Invalid)
		})
	}
}

func TestSuitesCatchDefects(t *testing.T) {
	t.Run("go test", func(t *testing.T) {
		t.Parallel()
		p := testkit.NewProject(t, map[string]string{
			"go.mod": "module age\n\ngo 1.21\n",
			"age.go": "package age\n\nfunc Adult(age int) bool {\n\tadult := age >= 18\n\treturn adult\n}\n",
			"age_test.go": `package age

import "testing"

func TestEighteen(t *testing.T) {
	if !Adult(18) {
		t.Fail()
	}
}
`})
		got := planted(t, p, 1)
		wantDefect(t, got, ">= to >", results.Caught, got.Checks[0].ID+"/TestEighteen")
		wantDefect(t, got, "18 to 17", results.Survived)
		wantDefect(t, got, "return false", results.Invalid) // adult is then unused
		if len(got.Defects) != 4 {
			t.Errorf("the test's own file must be left alone: %+v", got.Defects)
		}
	})
	t.Run("node --test", func(t *testing.T) {
		t.Parallel()
		testkit.Program(t, "node")
		p := testkit.NewProject(t, map[string]string{
			"package.json": `{"scripts": {"test": "node --test"}}`,
			"age.js":       "exports.adult = (age) => {\n  return age >= 18;\n};\n",
			"age.test.js": "require('node:test')('eighteen', " +
				"() => require('node:assert')(require('./age').adult(18)));\n",
		})
		got := planted(t, p, 1)
		wantDefect(t, got, ">= to >", results.Caught, got.Checks[0].ID+"/eighteen")
		wantDefect(t, got, "18 to 17", results.Survived)
	})
}
