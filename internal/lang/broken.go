package lang

import (
	"slices"
	"strings"
)

// Text that is not valid in its language must count as code. Taken for a type, a bracket or a comment,
// it would let a file that nothing loads pass as a change with no line to run.

// noteBroken makes a statement of each line with a bracket that has no partner, or with a comment that never ends.
func (r *reader) noteBroken() {
	for i, token := range r.List {
		if token.Kind != Symbol || r.Syntax == SyntaxShell || !r.isAmong(i, "( ) [ ] { }") {
			continue
		}
		partner := r.Partner[i]
		if !among(r.Get(min(i, partner)).Text+r.Get(max(i, partner)).Text, "() [] {}") {
			r.breaks(i)
		}
	}
	last := len(r.List) - 1
	if r.Syntax == SyntaxPlain && last >= 0 && r.hasNoStatement() {
		r.breaks(last) // no language has a file of nothing but brackets and closing words
	}
	after := r.Text[r.endOf(last):]
	if last >= 0 && r.Syntax != SyntaxPlain && r.Syntax.hasSlashComments() && endsInComment(after) {
		r.breaks(max(0, last-1)) // the very last may be a semicolon, which is only layout
	}
}

func (r *reader) breaks(i int) {
	r.notes[i].role, r.notes[i].isType = Statement, false
	line := &r.lines[r.lineOf(i)]
	line.role, line.statement = Statement, r.notes[i].statement
}

func (r *reader) hasNoStatement() bool {
	return !slices.ContainsFunc(r.lines, func(l lineNote) bool { return l.role == Statement })
}

// endsInComment takes a text of nothing but space and comments.
func endsInComment(text string) bool {
	opening := strings.LastIndex("\n"+text, "\n/*")
	return opening >= 0 && !strings.Contains(text[opening:], "*/")
}

// isUnfinished reports whether a declaration lacks the semicolon that its language demands.
func (r *reader) isUnfinished(from, end int) bool {
	isMacro := r.Syntax == SyntaxC && isUpper(r.Get(from).Text) // as in END_DECLS
	return !r.Is(end-1, ";") && !isMacro &&
		slices.Contains([]Syntax{SyntaxC, SyntaxCSharp, SyntaxJava, SyntaxRust}, r.Syntax)
}

// isProse reports whether more plain words follow each other than a type and a name account for.
func (r *reader) isProse(from, to int) bool {
	const qualifiers = "volatile transient const event required struct enum union class static extern inline " +
		"mutable register typename new fixed ref"
	words := 0
	for i := from; i < to && words <= 2; i++ {
		switch text := r.List[i].Text; {
		case !r.isWord(i):
			words = 0
		case !r.Syntax.IsKeyword(text) && !among(text, qualifiers) && !among(text, modifiers) && !isUpper(text):
			words++
		}
	}
	return words > 2
}

func isUpper(word string) bool { return len(word) > 1 && word == strings.ToUpper(word) }

// isClosedString reports whether a Python literal ends in the quotes that it starts with.
func isClosedString(text string) bool {
	text = text[max(0, strings.IndexAny(text, `"'`)):]
	quotes := text[:1]
	if triple := strings.Repeat(quotes, 3); strings.HasPrefix(text, triple) {
		quotes = triple
	}
	return strings.HasSuffix(text[len(quotes):], quotes)
}
