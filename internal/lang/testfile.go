package lang

import (
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// TestFile is a file of tests, read far enough to turn each of them off or to take it out.
type TestFile struct {
	Path, Text string
	Tests      []*TestFunction
}

// TestFunction is one test of a file, with all of its subtests and parameters.
type TestFunction struct {
	Title string // what the source calls it
	Name  string // the title, and a number if the file repeats it

	start, end int  // offsets in the text
	off        Edit // keeps it from running
}

var (
	scriptTest    = regexp.MustCompile("(?m)(?:^|[;{]|=>)\\s*(?:await )?((?:test|it|specify)(?:\\.\\w+)*)\\s*[(`]")
	scriptHook    = regexp.MustCompile(`\.(?:before|after|macro|extend|todo|describe|suite|mock)`)
	scriptTitle   = regexp.MustCompile("(?:^[\\w.]+|[)`])\\s*\\(\\s*(?:'(.*?)'|\"(.*?)\"|`(.*?)`)\\s*,")
	scriptToken   = regexp.MustCompile("(?s)//[^\n]*|/\\*.*?\\*/|\\\\.|[()]|" + quotedTokens)
	rubyTitled    = regexp.MustCompile(`^\s*(it|test|specify)\b`)
	namedTest     = regexp.MustCompile(`\b(?:def|function) (test)([\pL\pM\pN_]*)`)
	goTestName    = regexp.MustCompile(`^Test(?:$|[^a-z])`)
	manyBlanks    = regexp.MustCompile(`\n{4,}`)
	emptyGrouping = regexp.MustCompile(`(?m)^class \w+.*:\n+(?:\z|(\S))|^[ \t]*describe\(.*\{\s*\}\);?\n`)
)

const quotedTokens = `'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|` + "`(?:\\\\.|[^`\\\\])*`"

// ReadTests finds the tests of a file in Go, Python, JavaScript, Ruby or PHP.
func ReadTests(name, text string) *TestFile {
	f := &TestFile{Path: name, Text: text}
	switch Of(name) {
	case Go:
		f.readGo()
	case JavaScript:
		f.readScript()
	default:
		f.readOutline()
	}
	seen := map[string]int{}
	for _, t := range f.Tests {
		seen[t.Title]++
		t.Name = t.Title
		if seen[t.Title] > 1 {
			t.Name += " #" + strconv.Itoa(seen[t.Title])
		}
	}
	return f
}

func (f *TestFile) readGo() {
	positions := token.NewFileSet()
	// A file with an error still gives the functions that can be read, and the compiler will say the rest.
	parsed, _ := parser.ParseFile(positions, f.Path, f.Text, parser.ParseComments|parser.SkipObjectResolution)
	offset := func(at token.Pos) int { return min(positions.Position(at).Offset, len(f.Text)) }
	for _, d := range parsed.Decls {
		function, ok := d.(*ast.FuncDecl)
		if !ok || function.Recv != nil || !goTestName.MatchString(function.Name.Name) {
			continue
		}
		t := &TestFunction{Title: function.Name.Name, start: offset(function.Pos()), end: offset(function.End())}
		t.off = Edit{Start: offset(function.Name.Pos()), End: offset(function.Name.End()), New: "_"}
		if function.Doc != nil {
			t.start = offset(function.Doc.Pos())
		}
		t.end = max(t.end, t.off.End)
		f.Tests = append(f.Tests, t)
	}
}

func (f *TestFile) readScript() {
	after := 0
	for _, match := range scriptTest.FindAllStringSubmatchIndex(f.Text, -1) {
		start := match[2]
		if start < after || scriptHook.MatchString(f.Text[start:match[3]]) {
			continue
		}
		after = start + endOfCalls(f.Text[start:])
		t := &TestFunction{Title: "test", start: start, end: after, off: Edit{Start: start, End: start, New: "0 && "}}
		if title := scriptTitle.FindStringSubmatch(f.Text[start:]); title != nil {
			t.Title = strings.ReplaceAll(strings.Join(title[1:], ""), `\`, "")
		}
		f.Tests = append(f.Tests, t)
	}
}

// endOfCalls returns the length of a call such as test.each(rows)(title, body); or 0 if it has no end.
func endOfCalls(text string) int {
	depth := 0
	for at := 0; ; {
		found := scriptToken.FindStringIndex(text[at:])
		if found == nil {
			return 0
		}
		first := text[at+found[0]]
		at += found[1]
		switch first {
		case '(':
			depth++
		case ')':
			depth--
		}
		if first == ')' && depth == 0 && !strings.HasPrefix(text[at:], "(") {
			return len(text) - len(strings.TrimPrefix(text[at:], ";"))
		}
	}
}

func (f *TestFile) readOutline() {
	lines := strings.Split(f.Text, "\n")
	starts := make([]int, len(lines)+1)
	for i, line := range lines {
		starts[i+1] = starts[i] + len(line) + 1
	}
	after := 0
	for _, d := range Outline(f.Path, lines) {
		if d.First <= after {
			continue
		}
		after = d.Last
		line, at := lines[d.Line-1], starts[d.Line-1]
		t := &TestFunction{Title: d.Name, start: starts[d.First-1], end: min(starts[d.Last], len(f.Text))}
		isFixture := strings.Contains(f.Text[t.start:at], "fixture")
		named, titled := namedTest.FindStringSubmatchIndex(line), rubyTitled.FindStringSubmatchIndex(line)
		switch {
		case named != nil && !isFixture:
			t.Title = norm.NFKC.String(line[named[2]:named[5]]) // as Python reads a name
			t.off = Edit{Start: at + named[2], End: at + named[3], New: "_off"}
		case titled != nil && d.IsTest:
			t.off = Edit{Start: at + titled[2], End: at + titled[2], New: "false and "}
		default:
			continue
		}
		f.Tests = append(f.Tests, t)
	}
}

// Named returns the test that has a name, or nil.
func (f *TestFile) Named(name string) *TestFunction {
	at := slices.IndexFunc(f.Tests, func(t *TestFunction) bool { return t.Name == name })
	if at < 0 {
		return nil
	}
	return f.Tests[at]
}

// Running returns the text with all other tests turned off. Its lines keep their numbers.
func (f *TestFile) Running(tests ...*TestFunction) string {
	var edits []Edit
	for _, t := range f.Tests {
		if !slices.Contains(tests, t) {
			edits = append(edits, t.off)
		}
	}
	return (&Code{Text: f.Text}).Apply(edits...)
}

// Alone returns the text without the other tests, and without the imports that only they use.
// An unusual layout may leave it invalid, so it must be run before it is trusted.
func (f *TestFile) Alone(test *TestFunction) string {
	var edits []Edit
	for _, t := range f.Tests {
		if t != test {
			edits = append(edits, Edit{Start: t.start, End: t.end})
		}
	}
	if len(edits) == 0 {
		return f.Text
	}
	text := (&Code{Text: f.Text}).Apply(edits...)
	for before := ""; before != text; {
		before, text = text, emptyGrouping.ReplaceAllString(text, "$1")
	}
	text = Of(f.Path).withoutImports(text, f.Text)
	return strings.TrimRight(manyBlanks.ReplaceAllString(text, "\n\n\n"), " \t\n") + "\n"
}

var (
	goImport      = regexp.MustCompile(`(?m)^(?:import|\t) ?(?:(\w+) )?"(?:.*?/)??(?:go-)?(\w+)(?:[./]v\d+)?"\n`)
	importedNames = regexp.MustCompile(`(?m)^from \S+ import (?:\(([^)]*)\)|([\w, ]+)$)|^import \{([^}]*)\}`)
)

// withoutImports takes out of a part of a file the imported names that only the rest of the whole uses.
func (l Language) withoutImports(part, whole string) string {
	isLeftOver := func(name, then string) bool {
		use := regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + then)
		isUsedIn := func(text string) bool {
			return use.MatchString(importedNames.ReplaceAllString(goImport.ReplaceAllString(text, ""), ""))
		}
		return isUsedIn(whole) && !isUsedIn(part)
	}
	if l == Go {
		return goImport.ReplaceAllStringFunc(part, func(line string) string {
			match := goImport.FindStringSubmatch(line)
			if match[1] == "" && isLeftOver(match[2], `\.`) || match[1] != "" && isLeftOver(match[1], `\.`) {
				return ""
			}
			return line
		})
	}
	return importedNames.ReplaceAllStringFunc(part, func(statement string) string {
		list := strings.Join(importedNames.FindStringSubmatch(statement)[1:], "")
		kept := slices.DeleteFunc(strings.Split(list, ","), func(item string) bool {
			words := strings.Fields(item)
			return len(words) > 0 && isLeftOver(words[len(words)-1], `\b`)
		})
		names := strings.Join(kept, ",")
		if l == Python && strings.TrimSpace(names) == "" {
			return ""
		}
		at := strings.LastIndex(statement, list)
		return statement[:at] + names + statement[at+len(list):]
	})
}

// Body returns the text of one test.
func (f *TestFile) Body(t *TestFunction) string { return f.Text[t.start:t.end] }

var firstLines = regexp.MustCompile(`\A(?:#!.*\n|<\?php.*\n|#.*coding[:=].*\n)*`)

// WithHeader returns a test file's text with a note as a comment at its top.
func WithHeader(name, text, note string) string {
	mark := "// "
	if Of(name) == Python || Of(name) == Ruby {
		mark = "# "
	}
	var comment strings.Builder
	isBreak := func(r rune) bool { return unicode.IsControl(r) || r == '\u2028' || r == '\u2029' }
	for _, line := range strings.FieldsFunc(strings.ReplaceAll(note, "?>", "? >"), isBreak) {
		comment.WriteString(mark + strings.TrimSpace(line) + "\n")
	}
	head := firstLines.FindString(text)
	return head + comment.String() + "\n" + text[len(head):]
}
