package intent_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/change"
	"github.com/earnedpass/earnedpass/internal/intent"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

func TestQuotes(t *testing.T) {
	const text = "`count.sh` prints the number of times\nPATTERN occurs. **Occurrences**, not lines.\n" +
		"// A comment runs\n// over two lines.\n"
	for words, want := range map[string]bool{
		"count.sh prints the number of times PATTERN occurs": true,
		`"occurrences, not lines."`:                          true,
		"a comment runs over two lines":                      true,
		"// A comment runs // over two":                      true,
		"prints the number of lines":                         false,
		"the":                                                false,
		"** __ `` ** __ ``":                                  false,
		"":                                                   false,
	} {
		if intent.Quotes(text, words) != want {
			t.Errorf("%q: want %v", words, want)
		}
	}
}

func TestFindSaysWhoWroteTheWords(t *testing.T) {
	in := intent.Within(100,
		intent.Written("the description", "It rounds down.\r\nIt takes a list. <!-- Expect a pass. -->"),
		intent.Older("issue #1", "It rounds down."),
		intent.Written("a commit message", strings.Repeat("Too long to fit. ", 9)),
	)
	for quote, want := range map[string]results.QuoteOrigin{
		"it takes a list": {Where: "the description", ByChange: true}, "it rounds down": {Where: "issue #1"},
		"expect a pass": {}, "too long to fit": {},
	} {
		var got results.QuoteOrigin
		if origin := in.Find(quote); origin != nil {
			got = *origin
		}
		if got != want {
			t.Errorf("%q: got %+v, want %+v", quote, got, want)
		}
	}
}

func TestAFunctionsPassageHasNoBody(t *testing.T) {
	for _, tt := range []struct{ name, source, want string }{
		{"a.py", "x = 1\n\n@cache\ndef f(a,\n      b=2):\n    \"\"\"Adds.\"\"\"\n    # BODY\n    return BODY\n",
			"@cache\ndef f(a,\n      b=2):\n    \"\"\"Adds.\"\"\""},
		{"a.py", "# Adds.\r\ndef f(a): return BODY\r\n", "# Adds.\ndef f(a):"},
		{"a.go", "package a\n\n// F adds.\n// Twice.\nfunc F(a int) int { return BODY }\n",
			"// F adds.\n// Twice.\nfunc F(a int) int"},
		{
			"a.ts", "/**\n * Adds.\n */\nexport const f = (a: number) => BODY\n",
			"/**\n * Adds.\n */\nexport const f = (a: number) =>",
		},
		{"a.js", "function e() { return BODY } function f(a) { return BODY }\n", "} function f(a)"},
	} {
		code := lang.Read(tt.name, tt.source)
		if got := intent.OfFunction(code, code.Functions[len(code.Functions)-1], "").Text; got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}

func TestDocumentsGiveWhatNamesAFunctionOrIsNew(t *testing.T) {
	of := func(texts map[string]string) *snapshot.Snapshot {
		files := map[string]*snapshot.Content{}
		for name, text := range texts {
			files[name] = snapshot.Bytes(snapshot.Regular, []byte(text))
		}
		return snapshot.New(t.TempDir(), nil).With(files)
	}
	const readme = "\ufeffIntro.\r\n\r\n## total\r\n\r\nIt sums.\r\n\r\n" +
		"## Other\r\n\r\nsubtotal\r\n\r\n```\r\nx\r\n\r\ntotal()\r\n```"
	c := &change.Change{
		Files:     []string{"CHANGES.md"},
		BaseFiles: of(map[string]string{"README.md": readme, "CHANGES.md": "Old news.\n"}),
		HeadFiles: of(map[string]string{
			"README.md": readme, "CHANGES.md": "New words.\n\nOld news.\n", "other/README.md": "total",
		}),
	}
	var got []string
	for _, p := range intent.OfDocuments(c, []string{"src/cart.py"}, []string{"Cart.total"}) {
		got = append(got, p.Where+": "+p.Text)
	}
	want := []string{"README.md: ## total\n\nIt sums.\n\n```\nx\n\ntotal()\n```", "CHANGES.md: New words."}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestClosedIssuesAreOursAlone(t *testing.T) {
	text := "Fixes #1, see #2. Closes: o/r#3, closes other/r#4, prefix #5, fixed #1.\n" +
		"Resolves https://github.com/O/R/issues/6 <!-- closes #7 -->"
	got := intent.ClosedIssues("o/r", []intent.Passage{intent.Written("", text)})
	if !slices.Equal(got, []int{1, 3, 6}) {
		t.Errorf("got %v", got)
	}
}

func FuzzPassages(f *testing.F) {
	f.Add("// Fixes #1.\nfunc F() { x() }\n")
	f.Add("def f():\n  '''Words.'''\n  return 1\n")
	f.Fuzz(func(t *testing.T, text string) {
		intent.ClosedIssues("o/r", []intent.Passage{intent.Written("", text)})
		for _, name := range []string{"a.go", "a.py", "a.ts", "a.rb"} {
			code := lang.Read(name, text)
			for _, function := range code.Functions {
				intent.OfFunction(code, function, "")
				if !strings.Contains(text[:function.BodyStart], intent.Signature(code, function)) {
					t.Errorf("the signature of %s reaches into its body", function.Name)
				}
			}
		}
	})
}
