// Package mutate lists small edits that turn working source code into a likely bug.
//
// Go and shell are parsed. The other languages are split into tokens, which is
// enough to tell code from comments, strings and types.
package mutate

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/earnedpass/earnedpass/internal/lang"
)

// Edit replaces the bytes from Start to End.
type Edit struct {
	Start, End int
	New        string
	Line       int    // of Start, from 1
	Change     string // such as ">= to >"
}

// Apply returns the source with the edit made.
func (e Edit) Apply(source string) string { return source[:e.Start] + e.New + source[e.End:] }

// Knows reports whether defects can be made in a file's language.
func Knows(name, source string) bool {
	if slices.Contains([]string{"vue", "svelte", "pyi"}, lang.Ending(name)) {
		return false
	}
	syntax := lang.SyntaxOf(name, source)
	return syntax.IsScript() || slices.Contains([]lang.Syntax{
		lang.SyntaxShell, lang.SyntaxGo, lang.SyntaxPython, lang.SyntaxRust, lang.SyntaxJava, lang.SyntaxC,
	}, syntax)
}

// Edits returns a file's edits in order. It returns none for a language that it
// does not know, and for a file that does not parse.
func Edits(name, source string) []Edit {
	e := &editor{source: source}
	switch syntax := lang.SyntaxOf(name, source); {
	case !Knows(name, source):
	case syntax == lang.SyntaxShell:
		e.shell()
	case syntax == lang.SyntaxGo:
		e.golang()
	default:
		e.tokens(syntax)
	}
	slices.SortStableFunc(e.edits, func(a, b Edit) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End), strings.Compare(a.New, b.New))
	})
	edits := slices.CompactFunc(e.edits, func(a, b Edit) bool {
		return a.Start == b.Start && a.End == b.End && a.New == b.New
	})
	line, at := 1, 0
	for i := range edits {
		line += strings.Count(source[at:edits[i].Start], "\n")
		edits[i].Line, at = line, edits[i].Start
	}
	return edits
}

// editor gathers the edits of one file.
type editor struct {
	source string
	edits  []Edit
}

func (e *editor) add(start, end int, replacement, change string) {
	if start < end && end <= len(e.source) && e.source[start:end] != replacement {
		e.edits = append(e.edits, Edit{Start: start, End: end, New: replacement, Change: change})
	}
}

// swap replaces the text old, which stands at start.
func (e *editor) swap(start int, old, replacement string) {
	end := start + len(old)
	if replacement == "" || end > len(e.source) || e.source[start:end] != old {
		return
	}
	change := old + " to " + replacement
	// "a+-b" must not become "a--b", nor "a**p" the start of a comment.
	if next := e.source[end:min(end+1, len(e.source))]; strings.ContainsAny(next, "+-*/&=<>") {
		replacement += " "
	}
	e.add(start, end, replacement, change)
}

// drop replaces a piece of code with one that does nothing.
func (e *editor) drop(start, end int, nothing string) {
	if start < end && end <= len(e.source) {
		e.add(start, end, nothing, "drop "+brief(e.source[start:end]))
	}
}

// returns replaces a returned value.
func (e *editor) returns(start, end int, value string) {
	if value != "" {
		e.add(start, end, value, "return "+value)
	}
}

func brief(code string) string {
	const longest = 30
	text := []rune(strings.Join(strings.Fields(code[:min(len(code), 20*longest)]), " "))
	if len(text) > longest {
		return string(text[:longest]) + "…"
	}
	return string(text)
}

var wholeNumber = regexp.MustCompile(`^(0|[1-9][\d_]*)([uUlLn]{0,3}|[iu](?:\d+|size))$`)

// number moves a decimal whole number by one, each way.
func (e *editor) number(start int, text string) {
	m := wholeNumber.FindStringSubmatch(text)
	if m == nil {
		return
	}
	n, err := strconv.ParseUint(strings.ReplaceAll(m[1], "_", ""), 10, 62)
	if err != nil {
		return
	}
	e.swap(start, text, strconv.FormatUint(n+1, 10)+m[2])
	if n > 0 {
		e.swap(start, text, strconv.FormatUint(n-1, 10)+m[2])
	}
}

// mistaken returns what a programmer might have written for an operator or a truth value.
func mistaken(operator string) string {
	for _, pair := range [...][2]string{
		{"<", "<="}, {">", ">="}, {"==", "!="}, {"===", "!=="},
		{"&&", "||"}, {"and", "or"}, {"true", "false"}, {"True", "False"},
		{"+", "-"}, {"*", "/"}, {"+=", "-="}, {"*=", "/="}, {"++", "--"},
	} {
		if at := slices.Index(pair[:], operator); at >= 0 {
			return pair[1-at]
		}
	}
	if operator == "%" || operator == "//" {
		return "*"
	}
	return ""
}
