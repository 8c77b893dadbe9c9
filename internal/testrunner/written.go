package testrunner

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

var (
	// skippedDeclaration matches the forms of a skipped test that an outline does not know.
	skippedDeclaration = regexp.MustCompile(`^\s*x(?:it|test|specify)[( ]\s*['"\x60](.*?)['"\x60]`)
	computedTitle      = regexp.MustCompile(`\$[{\w]|#\{|%[a-z#]|\\`)
	turnsOff           = regexp.MustCompile(`(?i)skip|ignore|disabled|xfail|expectedFailure|\btodo\b|\bpending\b|` +
		`\.fail(ing|s)\b|\bx(it|test)\b|markTestIncomplete`)
)

// Written is a test as its file declares it, whether or not it runs.
type Written struct {
	lang.Declaration
	File  string
	Lines []string // from its first decorator to its end
}

// HasFixedTitle reports whether a report would show the title as it is written.
func (w Written) HasFixedTitle() bool { return w.Name != "" && !computedTitle.MatchString(w.Name) }

// TurnOffs counts the words in the test that could skip it.
func (w Written) TurnOffs() int { return len(turnsOff.FindAllString(strings.Join(w.Lines, "\n"), -1)) }

// Written returns the tests that a file declares. A file among the tests' data declares none.
func (f *Files) Written(name string) []Written {
	if !lang.IsSource(name) || lang.AnyFolder(name, isDataFolder) {
		return nil
	}
	return once(f, "tests written in "+name, func() []Written {
		var tests []Written
		lines := slices.Clone(f.Lines(name))
		for i, line := range lines {
			if skippedDeclaration.MatchString(line) {
				lines[i] = strings.Replace(line, "x", "", 1)
			}
		}
		for _, d := range lang.Outline(name, lines) {
			if d.IsTest && !isOnlyNamedLikeATest(name, lines, d) {
				tests = append(tests, Written{d, name, f.Lines(name)[d.First-1 : d.Last]})
			}
		}
		return tests
	})
}

// Shadowed returns the tests that are defined again further down in the same block, and so cannot run.
func (f *Files) Shadowed(name string) []Written {
	var hidden []Written
	written, lines := f.Written(name), f.Lines(name)
	for i, w := range written {
		depth := indentOf(w.Lines[0])
		leavesBlock := func(line string) bool { return strings.TrimSpace(line) != "" && indentOf(line) < depth }
		replaces := func(later Written) bool {
			return later.Name == w.Name && indentOf(later.Lines[0]) == depth &&
				!slices.ContainsFunc(lines[w.Line:later.Line], leavesBlock)
		}
		if strings.Contains(lines[w.Line-1], "def "+w.Name) && slices.ContainsFunc(written[i+1:], replaces) {
			hidden = append(hidden, w)
		}
	}
	return hidden
}

// isOnlyNamedLikeATest finds fixtures, helpers, comments, and calls such as pattern.test("text").
func isOnlyNamedLikeATest(file string, lines []string, d lang.Declaration) bool {
	heading, line := strings.Join(lines[d.First-1:d.Line], "\n"), strings.TrimSpace(lines[d.Line-1])
	switch language := lang.Of(file); {
	case hasAnyPrefix(line, "//", "# ", "* ", "private ", "protected "), path.Base(file) == "conftest.py":
		return true
	case language == lang.Go:
		return !strings.Contains(line, "*testing.")
	case language == lang.JavaScript:
		return containsAny(line, "/.test(", ").test(") || !callsTest.MatchString(line)
	}
	return containsAny(heading, "fixture", "@property", "@staticmethod", ".route(", "@Before", "@After")
}

var callsTest = regexp.MustCompile(`(?:^|[^.\w]|\bt\.)(?:test|it|specify)\b`)

// AsTest returns a test that has no result, so that it can be restored. It is nil for a language with no runner.
func (s *Source) AsTest(w Written) *Test {
	at := slices.IndexFunc(All(), func(r Runner) bool { return r.Traits().Language == lang.Of(w.File) })
	if at < 0 {
		return nil
	}
	t := &Test{Test: &testreport.Test{Name: w.Name, Line: w.Line}, Title: w.Name, Path: w.File, runner: All()[at]}
	if t.runner.Traits().UnitIsPackage {
		t.Path, t.Folder, t.Line = "", path.Dir(w.File), 0
	}
	t.nameWithin(w.File)
	return t
}

// Doctests counts what looks like the start of a doctest in a file.
func (f *Files) Doctests(name string) int {
	if lang.Of(name) == lang.Rust {
		return strings.Count(f.text(name), "```")
	}
	return strings.Count(f.text(name), ">>> ")
}
