package coverage

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/sandbox"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

// compiledRun is a command in a project of its own. The target's lines are marked "// ran" or "// missed".
type compiledRun struct {
	script      string
	path        string // goes first on PATH
	ran, missed State  // what the record should show of the lines with each mark
}

func (run compiledRun) check(t *testing.T, name string, files map[string]string) {
	t.Helper()
	dir, env := t.TempDir(), testkit.Env(t)
	if err := sandbox.Fill(dir, files); err != nil {
		t.Fatal(err)
	}
	if run.path != "" {
		env[0] = strings.Replace(env[0], "PATH=", "PATH="+run.path+":", 1)
	}
	target, record, out := measured(t, sandbox.Options{Root: dir, Environ: env}, files, name, run.script)
	if strings.Contains(out.Stderr, "Picked up") {
		t.Fatalf("the JVM tells of the agent:\n%s", out.Stderr)
	}
	for i, line := range strings.Split(target.Text, "\n") {
		if strings.HasPrefix(line, "///") && record[name] != nil && record[name].Lines[i+1] {
			t.Errorf("%s: a comment counts as code that ran", line)
		}
		_, mark, _ := strings.Cut(line, "// ")
		want, isMarked := map[string]State{"ran": run.ran, "missed": run.missed}[mark]
		if got := record.State(target, i+1); isMarked && got != want {
			t.Errorf("%s: the state is %d, not %d\n%s", line, got, want, out.Stderr)
		}
	}
}

func TestC(t *testing.T) {
	files := map[string]string{
		"src/size.c": `#include <stdio.h>
int triple(int n) {
    return n * 3; // missed
}
int size(int n) {
    if (n < 0) { // ran
        puts("negative"); // missed
    }
    return n + 1; // ran
}
`,
		"test.c": `#include <stdlib.h>
int size(int n);
int main(int argc, char **argv) {
    if (argv[1]) { size(-1); abort(); }
    return size(argc) != 2;
}
`,
		"tests/inside.c": "#include \"../src/size.c\"\nint main(void) { return size(1) != 2; }\n",
		"other.c":        "int main(void) { return 0; }\n",
		"Makefile": "CC = gcc\nCFLAGS = -O2 -Wall -Werror\n" +
			"test: test.o src/size.o\n\t$(CC) $^ -o t && env -i ./t\n\trm -f t *.o *.gc* src/*.o src/*.gc*\n",
		"CMakeLists.txt": "cmake_minimum_required(VERSION 3.21)\nproject(size C)\nenable_testing()\n" +
			"add_library(size SHARED src/size.c)\nadd_executable(t test.c)\ntarget_link_libraries(t size)\n" +
			"add_test(NAME t COMMAND t)\n",
	}
	const build = "cc test.c src/size.c -o t; ./t; "
	for name, run := range map[string]compiledRun{
		"a Makefile with its own flags":  {script: "make test", ran: Ran, missed: Missed},
		"CMake":                          {script: "cmake -B b; cd b; make; ctest", ran: Ran, missed: Missed},
		"a test that includes the file":  {script: "cd tests; g++ -O2 inside.c; ./a.out", ran: Ran, missed: Missed},
		"a program that is built again":  {script: build + "cc other.c src/size.c -o t; ./t", ran: Ran, missed: Missed},
		"a process that aborts":          {script: build + "./t abort || true", ran: Ran},
		"a project that measures itself": {script: "cc --coverage test.c src/size.c -o t; ./t; ls *.gcda"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, program := range []string{"g++", "gcov", "make", "cmake"} {
				testkit.Program(t, program)
			}
			run.check(t, "src/size.c", files)
		})
	}
}

func TestRust(t *testing.T) {
	files := map[string]string{
		"Cargo.toml":         "[package]\nname = \"size\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		".cargo/config.toml": "build.rustflags = [\"--cfg\", \"own_flag\"]\n",
		"src/lib.rs": `#[cfg(not(any(own_flag, doc)))]
compile_error!("the rustflags are lost");
/// ~~~
/// #![allow(dead_code)]
/// #![allow(unused)]
/// assert_eq!(size::same(size::size(1)), 1);
/// ~~~
pub fn triple(n: i32) -> i32 {
    n * 3 // missed
}
pub fn size(n: i32) -> i32 {
    if n < 0 { // ran
        return -n; // missed
    }
    n // ran
}
pub fn same<T>(value: T) -> T {
    value // ran
}
`,
		"src/main.rs": `fn main() {
    size::same(size::size(1));
    if std::env::args().count() > 1 { size::size(-1); std::process::abort() }
}
`,
	}
	const build = "cargo build; env -i target/debug/size; "
	for name, run := range map[string]compiledRun{
		"a doctest":             {script: "cargo test --doc", ran: Ran, missed: Missed},
		"a cleared environment": {script: build + "! ls *.profraw", ran: Ran, missed: Missed},
		"a process that aborts": {script: build + "target/debug/size abort || true", ran: Ran},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testkit.Program(t, "cargo")
			run.path = testkit.Installed(t, "llvm/bin")
			run.check(t, "src/lib.rs", files)
		})
	}
	t.Run("no tools that match", func(t *testing.T) {
		tools := t.TempDir()
		const future = "#!/bin/sh\necho 'host: none LLVM version: 99.0.0'\n"
		if err := sandbox.Fill(tools, map[string]string{"rustc": future}); err != nil {
			t.Fatal(err)
		}
		script := `[[ $(rustc) == *99* ]]; [[ ! $RUSTC_WORKSPACE_WRAPPER ]]`
		compiledRun{script: script, path: tools}.check(t, "src/lib.rs", files)
	})
}

// The contract in package suite has the agent under Maven and Gradle.
func TestJava(t *testing.T) {
	files := map[string]string{"src/shop/Size.java": `package shop;

public class Size {
    static int triple(int n) {
        return n * 3; // missed
    }

    static void check(int n) {
        if (n > 0) { // ran
            System.out.println(n); // missed
        }
        throw new IllegalStateException(n == 0 ? "zero" : "other"); // ran
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            new ProcessBuilder(args).start();
        }
        try {
            check(0); // ran
        } finally {
            Runtime.getRuntime().halt(0);
        }
    }
}
`}
	const start = `javac -J-XX:TieredStopAtLevel=1 -d out src/shop/Size.java
"$(type -aP java | sed -n 2p)" "$(bash "$EARNEDPASS_COVERAGE/java/agent")" -cp out shop.Size`
	for name, run := range map[string]compiledRun{
		"a call that throws, and a halt": {script: start, ran: Ran, missed: Missed},
		"a test that starts a process":   {script: start + " true", ran: Ran},
		"another JVM":                    {script: start + "; java -cp out shop.Size", ran: Ran},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testkit.Program(t, "javac")
			if jars, _ := filepath.Glob("/usr/share/java/asm-[0-9]*.jar"); jars == nil {
				testkit.Missing(t, "libasm-java")
			}
			run.check(t, "src/shop/Size.java", files)
		})
	}
}
