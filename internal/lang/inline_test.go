package lang_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/earnedpass/earnedpass/internal/lang"
)

// misleadingRust holds statements in which a brace, a quote or a test's attribute is not what it seems.
func misleadingRust() []string {
	return []string{
		`f("}");`, `f("\"{");`, `f("\\");`, `f('}');`, `f('\'', '{');`, `f('"');`, `f(b'{');`, `f('\u{7d}');`,
		`f(r"\");`, `f(r##"}"#{"##);`, `f(br#"}"#);`, `f("é", 'é');`, "f(\"\n}\n#[test] fn a() {\");",
		"// }\n", "// \"\n", "/* { /* } */ { */", "/**/", `let a: &'a T<'b> = r#match;`, `'a: loop { break 'a; }`,
		`#[cfg(test)] f();`, "\r\n",
	}
}

func TestInlineTestsAreFoundWhateverTheyHold(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		body := func() string {
			return strings.Join(rapid.SliceOfN(rapid.SampledFrom(misleadingRust()), 0, 4).Draw(t, "body"), " ")
		}
		file := func(code, tests string) string { return "fn a() {" + code + "}\n" + tests + "\nfn z() {}\n" }
		module := func() string { return "#[cfg(test)]\nmod tests { #[test] fn t() {" + body() + "} }" }
		oldCode, code, oldTests, tests := body(), body(), module(), module()
		got := lang.WithInlineTests(file(code, tests), file(oldCode, oldTests))
		if want := file(code, oldTests); got != want {
			t.Fatalf("got\n%s\nwant\n%s", got, want)
		}
	})
}

func TestWhichItemsAreTests(t *testing.T) {
	for item, want := range map[string]bool{
		"/// Why.\n#[test]\n#[ignore]\npub(crate) async fn a() {}": true,
		`#[tokio::test(flavor = "x")] async fn a() {}`:             true,
		"#[rstest] #[case(1)] fn a(#[case] n: [u8; 2]) {}":         true,
		"#[cfg(test)] use a::{b, c};":                              true,
		"#[cfg(test)] const A: B = B { c: 1 };":                    true,
		"#[cfg(test)] impl A<{ 1 }> for B where B: C, {}":          true,
		"#[ cfg( all(unix, not(miri), test) ) ] mod a;":            true,
		"mod a { #![cfg(test)] fn b() {} }":                        true,
		"#[cfg(not(test))] fn a() {}":                              false,
		"#[cfg(any(test, unix))] fn a() {}":                        false,
		"#[cfg(all(unix, not(test)))] fn a() {}":                   false,
		`#[cfg(feature = "test")] fn a() {}`:                       false,
		"#[cfg_attr(test, derive(Debug))] struct A;":               false,
		"macro_rules! a { () => { #[test] fn b() {} } }":           false,
	} {
		code, tests := lang.SplitInlineTests("\uFEFF#![no_std]\n" + item + "\nfn last() {}")
		if got := tests == item+"\n"; got != want || !want && tests != "" || !strings.Contains(code, "fn last") {
			t.Errorf("%s\ngives the code %q and the tests %q", item, code, tests)
		}
	}
}

func TestSwappedTestsKeepTheirModule(t *testing.T) {
	const test = "#[test] fn t() {}"
	for _, tc := range []struct{ code, tests, want string }{
		{"mod a { fn new() {} }", "mod a { fn old() {} " + test + " }", "mod a { fn new() {} " + test + " }"},
		{"mod b {}", "mod a { " + test + " }", "mod b {}"},
		{"fn a() {} " + test, "", "fn a() {}"},
		{"fn a() {} // no newline", test, "fn a() {} // no newline " + test},
		{"impl A {}", "impl A { #[cfg(test)] fn h() {} }", "impl A { #[cfg(test)] fn h() {} }"},
		{"mod a;", "#[cfg(test)] #[macro_use] mod m; mod a;", "#[cfg(test)] #[macro_use] mod m; mod a;"},
	} {
		if got := lang.WithInlineTests(tc.code, tc.tests); strings.Join(strings.Fields(got), " ") != tc.want {
			t.Errorf("%q with the tests of %q is %q, want %q", tc.code, tc.tests, got, tc.want)
		}
	}
}

func TestOneRustTestIsPutBack(t *testing.T) {
	const old = "fn old() {} #[cfg(test)] mod m { use a; #[test] fn other() {} #[test] fn lost() {} }"
	for code, want := range map[string]string{
		"fn new() {}": "fn new() {} #[cfg(test)] mod m { use a; #[test] fn lost() {} }",
		"mod m { #[test] #[ignore] fn lost() { 1 } }": "mod m { #[test] fn lost() {} }",
		"mod m { use b; }":                            "mod m { use b; #[test] fn lost() {} }",
		"":                                            "fn old() {} #[cfg(test)] mod m { use a; #[test] fn lost() {} }",
	} {
		got := lang.WithRustTest(code, old, strings.Index(old, "lost"))
		if strings.Join(strings.Fields(got), " ") != want {
			t.Errorf("%q became %q, want %q", code, got, want)
		}
	}
}

func FuzzInlineTests(f *testing.F) {
	for _, text := range misleadingRust() {
		f.Add("mod a { fn b() {"+text+"} #[test] fn c() {} }", "mod a { #[cfg(test)] mod d {"+text+"} }")
	}
	f.Fuzz(func(t *testing.T, code, tests string) {
		lang.WithInlineTests(code, tests)
		lang.WithRustTest(code, tests, len(tests)/2)
		if got := lang.WithInlineTests(code, code); got != code {
			t.Fatalf("with its own tests, %q became %q", code, got)
		}
	})
}
