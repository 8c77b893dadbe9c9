package lang

import (
	"regexp"
	"slices"
	"strings"
)

// Declaration is a function, or a test that is declared with a title. Lines count from 1.
type Declaration struct {
	Name   string // the function's name, or the test's title
	Line   int    // where that name stands
	First  int    // its first line, which may be a decorator or an attribute
	Last   int
	IsTest bool
}

var (
	keywordFunction = regexp.MustCompile(`^\s*(?:(?:pub(?:\([\w ]+\))?|async|unsafe|const|export|public|protected|` +
		`private|internal|static|final|override)\s+)*(?:func|def|fn|fun|function) (?:\([^)]*\) |self\.)?(\w+[?!]?)`)
	typedFunction = regexp.MustCompile(
		`^\s*(?:@\w+(?:\([^)]*\))?\s+)*(?:[\w:<>\[\]?,.]+[\s*&]+)+(\w+)\s*\([^;]*(?:$|\{)`)
	notAType     = regexp.MustCompile(`^\s*(?:return|new|else|throw|await|case|assert|yield)\b`)
	inlineMarker = regexp.MustCompile(`^\s*(?:#\[[^\]]*\]\s*)+`)
	testMarker   = regexp.MustCompile(`#\[[\w:]*(?i:test)\w*[\](]|@\w*[Tt]est\b|\[(?:Fact|Theory|Test\w*)[\](]`)
	titledTest   = regexp.MustCompile(
		"\\b(?:test|it|specify)(?:\\.\\w+)*[( ]\\s*(?:'([^']*)'|\"([^\"]*)\"|`([^`]*)`)")
)

// Outline returns a file's functions and tests, in order.
// It reads line by line, and takes the end of a declaration from the indentation.
func Outline(name string, lines []string) []Declaration {
	l := Of(name)
	var found []Declaration
	for i, line := range lines {
		if function := l.functionOn(line); function != "" {
			d := declarationAt(lines, i, function)
			isMarked := slices.ContainsFunc(lines[d.First-1:d.Line], testMarker.MatchString)
			d.IsTest = isMarked || l.namesTest(function)
			found = append(found, d)
		}
		for _, title := range l.titlesOn(line) {
			d := declarationAt(lines, i, title)
			d.IsTest = true
			found = append(found, d)
		}
	}
	return found
}

// functionOn returns the name of the function that a line declares, or "".
func (l Language) functionOn(line string) string {
	if strings.Contains(line, "def ") || strings.Contains(line, "fn ") || strings.Contains(line, "fun") {
		if match := keywordFunction.FindStringSubmatch(inlineMarker.ReplaceAllString(line, "")); match != nil {
			return match[1]
		}
	}
	startsWithType := l == Java || l == C || l == CSharp
	if startsWithType && strings.Contains(line, "(") && !notAType.MatchString(line) {
		if match := typedFunction.FindStringSubmatch(line); match != nil {
			return match[1]
		}
	}
	return ""
}

// titlesOn returns the titles of the tests that a line declares, as in it("adds", ...).
func (l Language) titlesOn(line string) []string {
	if l == Go || l == Python || l == Rust || !mayNameTest(line) {
		return nil
	}
	var titles []string
	for _, match := range titledTest.FindAllStringSubmatch(line, -1) {
		titles = append(titles, strings.Join(match[1:], ""))
	}
	return titles
}

// mayNameTest spares most lines the slower patterns.
func mayNameTest(line string) bool {
	return strings.Contains(line, "est") || strings.Contains(line, "it") || strings.Contains(line, "specify")
}

// namesTest reports whether a function is a test by its name alone.
func (l Language) namesTest(function string) bool {
	switch l {
	case Go:
		return function != "TestMain" && (strings.HasPrefix(function, "Test") || strings.HasPrefix(function, "Fuzz"))
	case Rust, JavaScript:
		return false
	}
	return strings.HasPrefix(function, "test")
}

func declarationAt(lines []string, at int, name string) Declaration {
	d := Declaration{Name: name, Line: at + 1, First: at + 1, Last: at + 1}
	depth := indentOf(lines[at])
	// A decorator may run over several lines, which are indented further or close its brackets.
	for i := at - 1; i >= 0; i-- {
		text := strings.TrimSpace(lines[i])
		if indentOf(lines[i]) == depth && isDecorator(text) {
			d.First = i + 1
		} else if text == "" || indentOf(lines[i]) <= depth && !closesBracket(text) {
			break
		}
	}
	for i := at + 1; i < len(lines); i++ {
		text := strings.TrimSpace(lines[i])
		switch indent := indentOf(lines[i]); {
		case text == "":
		case indent > depth, indent == depth && (closesBracket(text) || text == "{"):
			d.Last = i + 1
		case indent == depth && (text[0] == '}' || text == "end"):
			d.Last = i + 1
			return d
		default:
			return d
		}
	}
	return d
}

// isDecorator is false for an attribute that has its own function on the same line.
func isDecorator(text string) bool {
	isAttribute := strings.HasPrefix(text, "#[") || strings.HasPrefix(text, "[")
	return (isAttribute || strings.HasPrefix(text, "@")) && !strings.HasSuffix(text, "}")
}

func closesBracket(text string) bool { return text[0] == ')' || text[0] == ']' }

// Block returns a line and the lines that are indented below it. Lines count from 1.
func Block(lines []string, line int) []string {
	if line < 1 || line > len(lines) {
		return nil
	}
	end := line
	for i := line; i < len(lines); i++ {
		if strings.TrimSpace(lines[i]) == "" {
			continue
		}
		if indentOf(lines[i]) <= indentOf(lines[line-1]) {
			break
		}
		end = i + 1
	}
	return lines[line-1 : end]
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
