package mutate

import (
	"regexp"
	"slices"
	"strings"
)

// tokenEditor finds edits in a language that is lexed and not parsed.
type tokenEditor struct {
	*editor
	lang    language
	list    []token
	partner []int // of each bracket: the other of its pair, or the list's length if it has none
	outer   []int // of each token: the innermost bracket around it, or -1
}

func (e *editor) tokens(lang language) {
	t := &tokenEditor{editor: e, lang: lang, list: lex(lang, e.source)}
	t.pairBrackets()
	for i := 0; i < len(t.list); i++ {
		if last := t.leftAlone(i); last >= i {
			i = last
			continue
		}
		t.token(i)
		if t.startsStatement(i) {
			t.statement(i)
		}
	}
}

func (t *tokenEditor) pairBrackets() {
	t.partner, t.outer = slices.Repeat([]int{len(t.list)}, len(t.list)), make([]int, len(t.list))
	open := -1
	for i := range t.list {
		if t.is(i, ")", "]", "}") && open >= 0 {
			t.partner[i], t.partner[open] = open, i
			open = t.outer[open]
		}
		t.outer[i] = open
		if t.opens(i) {
			open = i
		}
	}
}

// get returns the i-th token, or one with no text beyond either end.
func (t *tokenEditor) get(i int) token {
	if i < 0 || i >= len(t.list) {
		return token{}
	}
	return t.list[i]
}

func (t *tokenEditor) is(i int, texts ...string) bool { return slices.Contains(texts, t.get(i).text) }

func (t *tokenEditor) opens(i int) bool { return t.is(i, "(", "[", "{") }

// after returns the token that follows the i-th, or the whole bracket that it opens.
func (t *tokenEditor) after(i int) int {
	if t.opens(i) {
		return t.partner[i] + 1
	}
	return i + 1
}

func (t *tokenEditor) touchesNext(i int) bool { return t.get(i).end() == t.get(i+1).start }

// leftAlone returns the last token of a stretch from i that holds no behaviour, or -1.
func (t *tokenEditor) leftAlone(i int) int {
	switch {
	case t.lang == rust && t.is(i, "#") && t.is(i+1, "["):
		end := t.after(i + 1)
		// Tests live in the same file as the code.
		if t.is(i+2, "test") || t.is(i+2, "cfg") && t.is(i+4, "test") {
			for end < len(t.list) && !t.is(end, "{", ";") {
				end = t.after(end)
			}
			end = t.after(end)
		}
		return end - 1
	case t.lang == python && t.is(i, "__name__") && t.is(i+1, "=="):
		return i + 1
	case t.lang != python && t.is(i, "<") && (t.touchesNext(i) || t.touchesNext(i-1)):
		return t.typeArguments(i)
	}
	return -1
}

// typeArguments returns the ">" that closes the "<" at i, or -1 if that is a comparison.
func (t *tokenEditor) typeArguments(i int) int {
	if t.lang == javascript {
		return -1
	}
	const longest = 200
	open := 0
	for at := i; at < min(len(t.list), i+longest); at = t.after(at) {
		switch text := t.list[at].text; {
		case text == "<":
			open++
		case strings.Trim(text, ">") == "":
			open -= len(text)
			if open <= 0 {
				return at
			}
		case t.is(at, ";", ")", "]", "}", "&&", "||", "==", "!=", "===", "!==", "<=", ">="),
			text == "{" && t.lang == rust:
			return -1
		}
	}
	return -1
}

func (t *tokenEditor) token(i int) {
	left := i - 1
	if t.lang.isScript() && t.is(left, "!") && t.touchesNext(left-1) {
		left-- // TypeScript's mark for "not null"
	}
	here, binary := t.list[i], endsOperand(t.lang, t.get(left))
	switch {
	case here.kind == literal:
	case here.kind == number:
		if !t.is(i-1, ".") && (!t.is(i+1, ".") || t.lang == rust) {
			t.number(here.start, here.text)
		}
	case t.lang == python && t.is(i, "not"):
		t.drop(here.start, t.get(i+1).start, "")
	case t.is(i, "!"):
		// In "return!x" the sign also parts two words.
		joins := t.get(i-1).kind == word && t.touchesNext(i-1)
		if !binary && !joins && !t.is(i-1, "#", "->") && t.touchesNext(i) {
			t.drop(here.start, here.end(), "")
		}
	case t.is(i, "true", "false", "True", "False"), t.is(i, "++", "--") && t.lang != python && t.lang != rust:
		t.swap(here.start, here.text, mistaken(here.text))
	case binary && t.isOperator(i):
		t.swap(here.start, here.text, mistaken(here.text))
	}
}

var typeName = regexp.MustCompile(`^(?:[A-Z]+[a-z]\w*|\w+_t|FILE|')$`)

// isOperator tells an operator between two values from the same sign in other uses.
func (t *tokenEditor) isOperator(i int) bool {
	left, right := t.get(i-1), t.get(i+1)
	switch t.list[i].text {
	case "and", "or":
		return t.lang == python
	case "+", "+=", "%", "*":
		if left.kind == literal || right.kind == literal {
			return false // text is joined, repeated or formatted
		}
	}
	switch {
	case t.is(i+1, ")", ",", ""), t.list[i].startsLine && t.lang == python && t.outer[i] < 0:
		return false
	case t.lang == c && t.is(i, "*", "&&"): // or else a pointer or a reference
		return t.touchesNext(i-1) == t.touchesNext(i) && !typeName.MatchString(left.text) && !t.is(i-2, "struct")
	case t.lang == rust && t.is(i, "+"): // or else a list of traits
		return !typeName.MatchString(right.text) || t.is(i+2, "::")
	}
	return true
}
