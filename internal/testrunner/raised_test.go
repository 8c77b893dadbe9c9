package testrunner

import (
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

func TestWhereAFailureWasRaised(t *testing.T) {
	files := map[string]*snapshot.Content{}
	for name := range strings.FieldsSeq("a.py test_a.py conftest.py a.js a.test.js a.go a_test.go a.rb a_test.rb " +
		"a.php ATest.php src/main/java/A.java src/test/java/ATest.java") {
		files[name] = snapshot.Bytes(snapshot.Regular, []byte("one\nreturn f(*args)\na.old()\n"))
	}
	head := snapshot.New(t.TempDir(), nil).With(files)
	source := For(&config.Suite{Format: config.JUnit}, head).Source(head)
	for _, tc := range []struct {
		own, detail string
		want        Raised
	}{
		{"test_a.py", "NameError: name 'R'\ntest_a.py:3: \n_ _\na.py:1: NameError", Raised{"a.py", 1, true, false}},
		{"test_a.py", "AttributeError: no 'old'\ntest_a.py:3: AttributeError", Raised{"test_a.py", 3, false, true}},
		{"test_a.py", "AttributeError: no 'old'\ntest_a.py:3: \na.py:1: in f", Raised{"a.py", 1, true, true}},
		{"test_a.py", "KeyError: 1\ntest_a.py:3: \nconftest.py:1: KeyError", Raised{"conftest.py", 1, false, false}},
		{"test_a.py", "DeprecationWarning: no\ntest_a.py:3: \na.py:1: in f", Raised{"a.py", 1, true, true}},
		{
			"test_a.py", "TypeError: unexpected keyword argument 'k'\n  File \"test_a.py\", line 1, in t\n" +
				"  File \"a.py\", line 2, in wrapper\n  File \"/usr/lib/b.py\", line 1", Raised{"a.py", 2, true, true},
		},
		{"a.test.js", "ReferenceError\n    at f (a.js:2:1)\n    at a.test.js:3:1", Raised{"a.js", 2, true, false}},
		{"a.test.js", "f is not a function\n  T.<anonymous> (a.test.js:3:1)", Raised{"a.test.js", 3, false, true}},
		{"a_test.go", "panic: x\n\t/go/panic.go:1 +0x1\n\ta.go:2\n\ta_test.go:3 +0x2", Raised{"a.go", 2, true, false}},
		{"a_test.rb", "ZeroDivisionError\na.rb:2:in `f'\na_test.rb:3:in `t'", Raised{"a.rb", 2, true, false}},
		{"a_test.rb", "wrong number of arguments\na.rb:1:in `f'\na_test.rb:3:in `t'", Raised{"a.rb", 1, true, true}},
		{"ATest.php", "DivisionByZeroError\n\na.php:2\nATest.php:3", Raised{"a.php", 2, true, false}},
		{"ATest.php", "Call to undefined function f()\n\nATest.php:3", Raised{"ATest.php", 3, false, true}},
		{
			"src/test/java/ATest.java", "Exception\n\tat A.f(A.java:2)\n\tat ATest.t(ATest.java:3)",
			Raised{"src/main/java/A.java", 2, true, false},
		},
		{"test_a.py", "killed", Raised{}},
	} {
		failure := &testreport.Test{Message: testreport.FirstLine(tc.detail), Detail: tc.detail}
		if got := source.Raised(&Test{Test: failure, Path: tc.own}); got != tc.want {
			t.Errorf("got %+v, want %+v for\n%s", got, tc.want, tc.detail)
		}
	}
}
