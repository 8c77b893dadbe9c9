package mutate

import (
	"encoding/json"
	"flag"
	"fmt"
	"go/parser"
	gotoken "go/token"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
	"mvdan.cc/sh/v3/syntax"

	"github.com/earnedpass/earnedpass/internal/testkit"

	"github.com/earnedpass/earnedpass/internal/lang"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// samples returns the source files in testdata. Their comments and strings hold the word QUIET.
func samples(t testing.TB) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob("testdata/[sS]ample.*")
	all := map[string]string{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all[strings.TrimSuffix(filepath.Base(path), ".txt")] = string(data)
	}
	return all
}

func TestEdits(t *testing.T) {
	for name, source := range samples(t) {
		var got strings.Builder
		for _, e := range Edits(name, source) {
			line := fmt.Sprintf("%2d  %-38s %s",
				e.Line, e.Change, strings.TrimSpace(strings.Split(e.Apply(source), "\n")[e.Line-1]))
			got.WriteString(strings.TrimSpace(line) + "\n")
		}
		path := filepath.Join("testdata", "edits"+filepath.Ext(name)+".txt")
		if *update {
			if err := os.WriteFile(path, []byte(got.String()), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, _ := os.ReadFile(path); got.String() != string(want) {
			t.Errorf("%s differs; run with -update to accept:\n%s", path, got.String())
		}
	}
}

func TestLineEndsAndMarksChangeNothing(t *testing.T) {
	changes := func(name, source string) (all []string) {
		for _, e := range Edits(name, source) {
			all = append(all, fmt.Sprint(e.Line, e.Change))
		}
		return all
	}
	for name, source := range samples(t) {
		saved := "\ufeff" + strings.ReplaceAll(source, "\n", "\r\n")
		if want, got := changes(name, source), changes(name, saved); name != "sample.sh" &&
			fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s with a mark and CRLF: got %q, want %q", name, got, want)
		}
	}
}

func TestLanguageOfAScriptWithNoEnding(t *testing.T) {
	for first, want := range map[string]lang.Syntax{
		"#!/bin/sh -e": lang.SyntaxShell, "#!/usr/bin/env python3.12": lang.SyntaxPython,
		"#!/usr/bin/env node": lang.SyntaxJavaScript, "#!/usr/bin/fish": "", "plain": "",
	} {
		if got := lang.SyntaxOf("bin/tool", first+"\nbash\n"); got != want {
			t.Errorf("%q: got %q, want %q", first, got, want)
		}
	}
}

// chroma is a second opinion on what is a comment or a string. It knows neither JSX text nor Java's text blocks.
func TestCommentsAndStringsAreLeftAlone(t *testing.T) {
	for name, source := range samples(t) {
		tokens, err := chroma.Tokenise(lexers.Match(name), nil, source)
		if err != nil {
			t.Fatal(err)
		}
		edits, start, quiet := Edits(name, source), 0, 0
		for _, token := range tokens {
			end := start + len(token.Value)
			if (token.Type.InCategory(chroma.Comment) || token.Type.InSubCategory(chroma.String)) &&
				token.Type != chroma.CommentPreproc {
				quiet++
				for _, e := range edits {
					if start < e.Start && e.Start < end || start < e.End && e.End < end {
						t.Errorf("%s:%d: %s cuts into %q", name, e.Line, e.Change, token.Value)
					}
				}
			}
			start = end
		}
		if quiet == 0 || len(edits) == 0 {
			t.Errorf("%s: %d comments and strings, and %d edits", name, quiet, len(edits))
		}
	}
}

func TestEveryDefectParses(t *testing.T) {
	all := samples(t)
	mutants := func(name string) (sources []string) {
		for _, e := range Edits(name, all[name]) {
			sources = append(sources, e.Apply(all[name]))
		}
		return sources
	}
	for _, source := range mutants("sample.go") {
		if _, err := parser.ParseFile(gotoken.NewFileSet(), "", source, 0); err != nil {
			t.Errorf("%v:\n%s", err, source)
		}
	}
	for _, source := range mutants("sample.sh") {
		if _, err := syntax.NewParser().Parse(strings.NewReader(source), ""); err != nil {
			t.Errorf("%v:\n%s", err, source)
		}
	}
	for name, check := range map[string][]string{
		"sample.py": {"python3", "-c", "import ast, json, sys\nfor s in json.load(sys.stdin): ast.parse(s)"},
		"sample.js": {"node", "-e", "for (const s of JSON.parse(fs.readFileSync(0))) new vm.Script(s)"},
	} {
		t.Run(name, func(t *testing.T) {
			sources, _ := json.Marshal(mutants(name))
			cmd := exec.Command(testkit.Program(t, check[0]), check[1:]...)
			cmd.Stdin, cmd.Env = strings.NewReader(string(sources)), testkit.Env(t)
			testkit.Run(t, cmd).Want(t, 0)
		})
	}
}

func FuzzEdits(f *testing.F) {
	for _, source := range samples(f) {
		f.Add(source)
	}
	f.Add(strings.Repeat("`${", 1000))
	f.Add(strings.Repeat("f'{", 1000))
	f.Fuzz(func(t *testing.T, source string) {
		for _, ending := range []string{"sh", "go", "py", "js", "ts", "tsx", "rs", "java", "c"} {
			for _, e := range Edits("a."+ending, source) {
				if e.Apply(source) == source || e.Line != 1+strings.Count(source[:e.Start], "\n") {
					t.Errorf("%s: %+v changes nothing, or names the wrong line", ending, e)
				}
			}
		}
	})
}
