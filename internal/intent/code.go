package intent

import (
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// OfFunction returns a function's doc comment and signature. before is its file on the base.
func OfFunction(code *lang.Code, f *lang.Function, before string) Passage {
	return Passage{
		Where: "the signature and doc comment of " + f.Name + " in " + code.Path,
		Text:  strings.ReplaceAll(commentAbove(code, f)+Signature(code, f), "\r\n", "\n"), Before: before,
	}
}

// Signature returns what stands before a function's first statement. In Python that includes its docstring.
func Signature(code *lang.Code, f *lang.Function) string {
	start := 0
	for range f.First - 1 {
		start += strings.IndexByte(code.Text[start:], '\n') + 1
	}
	if at := slices.Index(code.Functions, f); at > 0 { // another may end on the same line
		start = max(start, code.Functions[at-1].BodyEnd)
	}
	text := code.Text[start:max(start, f.BodyStart)]
	// A comment after the last token is about the body.
	if tokens := lang.Lex(lang.SyntaxOf(code.Path, code.Text), text); len(tokens) > 0 {
		text = text[:tokens[len(tokens)-1].End()]
	}
	return strings.TrimRight(text, " {")
}

var commentLine = regexp.MustCompile(`^\s*(?://|#|/\*|\*)`)

func commentAbove(code *lang.Code, f *lang.Function) string {
	lines := strings.SplitAfter(code.Text, "\n")
	first := f.First
	for first > 1 && commentLine.MatchString(lines[first-2]) && code.Role(first-1) == lang.Inert {
		first--
	}
	return strings.Join(lines[first-1:f.First-1], "")
}

// TextOf returns a file's text with plain line ends, or "" if it is missing, very large or not text.
func TextOf(files *snapshot.Snapshot, name string) string {
	const maxBytes = 1 << 20
	data, err := files.Read(name, maxBytes)
	if err == nil {
		data, err = input.Text(name, data)
	}
	if err != nil || slices.Contains(data, 0) {
		return ""
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}
