package lang_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/lang"
)

func TestWhichLanguage(t *testing.T) {
	for _, tc := range []struct {
		name, text string
		want       lang.Language
	}{
		{"a/b.TSX", "", lang.JavaScript},
		{"b.rb", "", lang.Ruby},
		{"b.zig", "", lang.Other},
		{"notes.txt", "#!/bin/sh\n", lang.None},
		{"bin/tool", "#!/usr/bin/env python3\n", lang.Python},
		{"bin/tool", "#!/bin/bash -e\n", lang.Shell},
		{"bin/tool", "text\n", lang.None},
	} {
		if got := lang.OfText(tc.name, tc.text); got != tc.want {
			t.Errorf("%s with %q is %q, want %q", tc.name, tc.text, got, tc.want)
		}
	}
}

func TestWhichFilesAreTests(t *testing.T) {
	for name := range strings.FieldsSeq(`a_test.go testdata/in.txt test_a.py tests/data.json a.spec.ts
		__snapshots__/a.snap spec/a_spec.rb src/test/java/A.java CalcTest.php t/basic.t cli.bats`) {
		if !lang.IsTest(name) || lang.IsProductCode(name) {
			t.Errorf("%s must be a test, and no product code", name)
		}
	}
	for name := range strings.FieldsSeq("latest.go contest/a.py src/testing.js lib/inspect.rb tests.go") {
		if lang.IsTest(name) || !lang.IsProductCode(name) {
			t.Errorf("%s must be product code", name)
		}
	}
	for name := range strings.FieldsSeq("vendor/a.go conftest.py a.min.js a.d.ts") {
		if lang.IsProductCode(name) {
			t.Errorf("%s must be no product code", name)
		}
	}
}

func outlines() map[string]struct{ text, want string } {
	return map[string]struct{ text, want string }{
		"a_test.go": {
			"package a\n\nfunc (s *S) help[T any]() {}\n\nfunc TestA(t *testing.T) {\n\tit(\"x\")\n}\n",
			"help 3-3; test TestA 5-7",
		},
		"a.py": {
			"class A:\n  @mark(\n    1,\n  )\n  def test_a(\n    self,\n  ):\n    pass\n\n  def b(self): pass\n",
			"test test_a 2-8; b 10-10",
		},
		"a.js": {"function f() {\n  g()\n}\nit.only('adds', () => {\n  f()\n})\n", "f 1-3; test adds 4-6"},
		"a.rb": {
			"class A\n  def test_a\n    x\n  end\n  it \"adds\" do\n    y\n  end\nend\n",
			"test test_a 2-4; test adds 5-7",
		},
		"a.rs": {
			"pub fn f() {}\nmod t {\n  #[test] fn a() { f() }\n  fn h() {}\n  #[test]\n  fn b() {\n    f()\n  }\n}\n",
			"f 1-1; test a 3-3; h 4-4; test b 5-8",
		},
		"A.java": {
			"class A {\n  @Test\n  void a() {\n    return f(x,\n      y);\n  }\n  static int[] b(int n) { x(); }\n}\n",
			"test a 2-6; b 7-7",
		},
		"A.php": {"class A\n{\n  public function testA()\n  {\n    x();\n  }\n}\n", "test testA 3-6"},
	}
}

func TestOutline(t *testing.T) {
	for name, tc := range outlines() {
		var got []string
		for _, d := range lang.Outline(name, strings.Split(tc.text, "\n")) {
			text := fmt.Sprintf("%s %d-%d", d.Name, d.First, d.Last)
			if d.IsTest {
				text = "test " + text
			}
			got = append(got, text)
		}
		if got := strings.Join(got, "; "); got != tc.want {
			t.Errorf("%s holds %s, want %s", name, got, tc.want)
		}
	}
}

func FuzzOutline(f *testing.F) {
	for name, tc := range outlines() {
		f.Add(name, tc.text)
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		lines := strings.Split(text, "\n")
		for _, d := range lang.Outline(name, lines) {
			if d.First < 1 || d.First > d.Line || d.Line > d.Last || d.Last > len(lines) {
				t.Fatalf("%+v is no span of %d lines", d, len(lines))
			}
		}
	})
}
