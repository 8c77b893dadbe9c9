package testreport

import (
	"strings"
	"testing"
	"unicode/utf8"
)

// reasons has the ways in which runners put a failure's values after its first line.
func reasons() map[string]struct{ message, detail, want string } {
	long := strings.Repeat("x", 400)
	return map[string]struct{ message, detail, want string }{
		"a whole first line": {
			"got 3, want 4", "    a_test.go:9: got 3, want 4\n    a_test.go:10: other", "got 3, want 4",
		},
		"node": {
			"Expected values to be strictly equal:",
			"error: |-\n  Expected values to be strictly equal:\n\n  3 !== 4\n\nexpected: 4\nactual: 3\nstack: |-",
			"got 3, want 4",
		},
		"node's diff": {
			"Expected values to be strictly deep-equal:",
			"error: |-\n  Expected values to be strictly deep-equal:\n  + actual - expected\n\n    {\n  +   c: 2\n" +
				"  -   c: 3\n    }\ncode: 'ERR_ASSERTION'\nexpected:\n  c: 3\nactual:\n  c: 2",
			"got c: 2, want c: 3",
		},
		"node's falsy value": {
			"The expression evaluated to a falsy value:",
			"error: |-\n  The expression evaluated to a falsy value:\n\n    ok(a > b)\n\ncode: 'ERR_ASSERTION'\n" +
				"expected: true\nactual: false",
			"The expression evaluated to a falsy value: ok(a > b)",
		},
		"the author's own words": {
			"totals differ", "error: |-\n  totals differ\nexpected: 4\nactual: 3", "got 3, want 4 (totals differ)",
		},
		"jest": {
			"Error: expect(received).toBeGreaterThan(expected)",
			"Error: expect(received).toBeGreaterThan(expected)\n\nExpected: > 4\nReceived:   3\n    at a.js:1:1",
			"got 3, want > 4 (Error: expect(received).toBeGreaterThan(expected))",
		},
		"jest's diff": {
			"Error: expect(received).toEqual(expected) // deep equality",
			"Error: expect(received).toEqual(expected) // deep equality\n\n- Expected  - 1\n+ Received  + 0\n\n" +
				"  Array [\n    1,\n-   2,\n  ]\n    at a.js:1:1",
			"got nothing there, want 2",
		},
		"vitest's values of two types": {
			"AssertionError: expected [Function f] to throw an error",
			"AssertionError: expected [Function f] to throw an error\n\n- Expected:\nnull\n\n+ Received:\n" +
				"undefined\n    at a.js:1:1",
			"got undefined, want null (AssertionError: expected [Function f] to throw an error)",
		},
		"testify": {
			"Error Trace:\ta_test.go:9",
			"    a_test.go:9: \n        \tError Trace:\ta_test.go:9\n        \tError:      \tNot equal: \n" +
				"        \t            \texpected: 4\n        \t            \tactual  : 3\n" +
				"        \tTest:       \tTestA",
			"got 3, want 4",
		},
		"go-cmp": {
			"mismatch (-got +want):", "    a_test.go:9: mismatch (-got +want):\n          T{\n        - \tN: 3,\n" +
				"        + \tN: 4,\n          }", "got N: 3, want N: 4 (mismatch (-got +want))",
		},
		"a Go example": {"got:", "got:\na\nb\nwant:\na\nc", "got a b, want a c"},
		"Go's own lines": {
			"expected", "    a_test.go:9: expected\n        4\n        but saw\n        3", "expected: 4 but saw 3",
		},
		"pytest's shortened values": {
			"assert [0, 1, ...] == [0, 1, ...]",
			">   assert a == b\nE   assert [0, 1, ...] == [0, 1, ...]\nE     At index 29 diff: 29 != 7\n" +
				"E     Use -v to get more diff\n\ntest_a.py:3: AssertionError",
			"assert [0, 1, ...] == [0, 1, ...]: At index 29 diff: 29 != 7",
		},
		"pytest's where": {
			"assert False", "E   assert False\nE    +  where False = f(3)", "assert False: where False = f(3)",
		},
		"phpunit": {
			"Failed asserting that two strings are identical.",
			"T::testA\nFailed asserting that two strings are identical.\n" +
				"--- Expected\n+++ Actual\n@@ @@\n-'a'\n+'b'\n\nT.php:9",
			"got 'b', want 'a'",
		},
		"AssertJ": {
			"org.opentest4j.AssertionFailedError:",
			"org.opentest4j.AssertionFailedError: \nexpected: 4\n but was: 3\n\tat T.a(T.java:9)", "got 3, want 4",
		},
		"Hamcrest": {
			"Expected: is <4>", "java.lang.AssertionError: \nExpected: is <4>\n     but: was <3>",
			"got <3>, want is <4>",
		},
		"xUnit": {
			"Assert.Equal() Failure", "Assert.Equal() Failure\nExpected: 4\nActual:   3",
			"got 3, want 4 (Assert.Equal() Failure)",
		},
		"long values": {
			FirstLine("expected: " + long + "4 got: " + long + "3"),
			"\nexpected: " + long + "4\n     got: " + long + "3",
			"got …" + long[:20] + "3, want …" + long[:20] + "4",
		},
		"a long line": {
			FirstLine("got " + long + ", want 4"), "a_test.go:9: got " + long + ", want 4", "got " + long + ", want 4",
		},
	}
}

func TestReasonHoldsTheValues(t *testing.T) {
	for name, c := range reasons() {
		test := Test{Status: Failed, Assertion: true, Message: c.message, Detail: c.detail}
		if got := test.Reason(); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestVitestsValuesComeFromItsOutput(t *testing.T) {
	const message = "AssertionError: expected { Object (a, b, ...) } to deeply equal { Object (a, b, ...) }"
	failure := func(name, got string) string {
		return " FAIL  a.test.js > " + name + "\n" + message + "\n\n- Expected\n+ Received\n\n" +
			"-  \"c\": 3,\n+  \"c\": " + got + ",\n\n ❯ a.test.js:2:7\n"
	}
	test := Test{Name: "second", Status: Failed, Assertion: true, Message: message, Detail: message}
	test.AddVitestValues("⎯ Failed Tests 2 ⎯\n" + failure("first", "1") + failure("second", "2"))
	if got, want := test.Reason(), `got "c": 2, want "c": 3`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzReason(f *testing.F) {
	for _, c := range reasons() {
		f.Add(c.message, c.detail)
	}
	f.Fuzz(func(t *testing.T, message, detail string) {
		test := Test{Status: Failed, Assertion: true, Message: FirstLine(Excerpt(message)), Detail: Excerpt(detail)}
		got := test.Reason()
		if strings.Contains(got, "\n") || !utf8.ValidString(got) || len(got) > 2*maxReason {
			t.Errorf("got %q", got)
		}
	})
}
