package testreport_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

// These are cut down from what cargo 1.95 and nextest 0.9 print.
const (
	cargoStart = `{"reason":"compiler-artifact","target":{"src_path":"/p/src/lib.rs"},"executable":"/p/deps/c-1"}
     Running unittests src/lib.rs (target/debug/deps/c-1)

`
	cargoFailed  = "error: test failed, to rerun pass `--lib`\n"
	nextestStart = `{"packages":[{"name":"c","targets":[{"name":"it","kind":["test"],"src_path":"/p/tests/it.rs"}]}]}
        SKIP [         ] (───) c::it b
<?xml version="1.0" encoding="UTF-8"?>
<testsuites><testsuite name="c::it"><testcase name="a" classname="c::it">`
	nextestEnd = "</testcase></testsuite></testsuites>"
)

type rustExample struct {
	format     config.Format
	text, want string
}

func rustExamples() map[string]rustExample {
	return map[string]rustExample{
		"a child's output among the results": {testreport.Cargo, cargoStart + `running 4 tests
test b ... ignored, why
childtest c - should panic ... ok
test a ... says ok
FAILED
test tests/ui/x.rs ... ok
test d ... hiok

failures:

---- a stdout ----
test e ... ok
test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out
thread 'a' (18267) panicked at src/lib.rs:12:16:
assertion failed
  left: 1
 right: 2

failures:
    a

test result: FAILED. 2 passed; 1 failed; 1 ignored; 0 measured; 0 filtered out; finished in 0.01s
` + cargoFailed, "lib.rs b skipped why; lib.rs c passed; lib.rs a failed assertion failed (left: 1, right: 2); " +
			"lib.rs d passed"},
		"doctests in two runs": {testreport.Cargo, `   Doc-tests c
running 1 test
test src/lib.rs - abs (line 7) - compile fail ... ok
test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out
running 1 test
test src/lib.rs - (line 1) - compile ... ok
test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out
`, "src/lib.rs:1 passed; src/lib.rs:7 abs passed"},
		"a summary of tests that are not listed": {testreport.Cargo,
			cargoStart + "running 1 test\ntest result: ok. 1 passed; 0 failed; 0 ignored; 0 measured\n",
			"the results of lib.rs do not add up to its summary"},
		"an exit with 0": {testreport.Cargo, cargoStart + "running 2 tests\ntest a ... ok\ntest b ...    Doc-tests c\n",
			"lib.rs a passed; lib.rs stopped before the end of its 2 tests"},
		"a crash": {testreport.Cargo,
			cargoStart + "running 1 test\nthread 'a' has overflowed its stack\n" + cargoFailed,
			"it ended with an error: thread 'a' has overflowed its stack"},
		"a program with no harness": {testreport.Cargo, cargoStart + "Error: no\n" + cargoFailed,
			"lib.rs (whole target) failed Error: no"},
		"an error after a warning": {testreport.Cargo, "warning: w\n --> a.rs:1:1\nerror[E1]: e\n --> b.rs:2:1\n",
			"does not build: error[E1]: e"},
		"nextest's pass and skip": {testreport.Nextest,
			nextestStart + "<system-out>running 1 test\ntest result: ok.</system-out>" + nextestEnd,
			"it.rs a passed; it.rs b skipped"},
		"nextest's pass of an exit": {testreport.Nextest,
			nextestStart + "<system-out>running 1 test</system-out>" + nextestEnd,
			"it.rs a passed; it.rs b skipped; a ended its process before it had a result"},
	}
}

func TestRustReports(t *testing.T) {
	words := map[testreport.Status]string{
		testreport.Passed: "passed", testreport.Failed: "failed", testreport.Skipped: "skipped",
	}
	for name, e := range rustExamples() {
		r, err := testreport.Read(e.format, strings.NewReader(e.text))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var parts []string
		for _, test := range r.Tests {
			where := test.Group[strings.LastIndex(test.Group, "/")+1:]
			if test.File != "" {
				where = fmt.Sprintf("%s:%d", test.File, test.Line)
			}
			parts = append(parts, strings.TrimSpace(fmt.Sprintln(where, test.Name, words[test.Status], test.Message)))
		}
		for _, cause := range r.Faults {
			parts = append(parts, cause.Message)
		}
		got := strings.TrimSuffix(strings.Join(append(parts, r.Incomplete), "; "), "; ")
		if strings.ReplaceAll(got, "  ", " ") != e.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, e.want)
		}
	}
}

func FuzzRustReports(f *testing.F) {
	for _, e := range rustExamples() {
		f.Add(e.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, format := range []config.Format{testreport.Cargo, testreport.Nextest} {
			r, err := testreport.Read(format, strings.NewReader(text))
			if err == nil && r.Count(0) > 0 {
				t.Fatalf("%s: %d tests have no status", format, r.Count(0))
			}
		}
	})
}
