package mutate

import (
	"regexp"
	"strings"

	"github.com/earnedpass/earnedpass/internal/lang"
)

// tokenEditor finds edits in a language that is lexed and not parsed.
type tokenEditor struct {
	*editor
	lang.Tokens
}

func (e *editor) tokens(syntax lang.Syntax) {
	t := &tokenEditor{editor: e, Tokens: lang.Pair(syntax, withoutDirectives(lang.Lex(syntax, e.source)))}
	for i := 0; i < len(t.List); i++ {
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

var numericConstant = regexp.MustCompile(`^#\s*define[ \t]+\w+[ \t]+(\(?\d)`)

// withoutDirectives leaves out preprocessor lines, but for the value of a numeric constant.
func withoutDirectives(tokens []lang.Token) []lang.Token {
	var kept []lang.Token
	for _, token := range tokens {
		if token.Kind != lang.Directive {
			kept = append(kept, token)
		} else if at := numericConstant.FindStringSubmatchIndex(token.Text); at != nil {
			for _, part := range lang.Lex(lang.SyntaxC, token.Text[at[2]:]) {
				part.Start += token.Start + at[2]
				kept = append(kept, part)
			}
		}
	}
	return kept
}

// leftAlone returns the last token of a stretch from i that holds no behaviour, or -1.
func (t *tokenEditor) leftAlone(i int) int {
	switch {
	case t.Syntax == lang.SyntaxRust && t.Is(i, "#") && t.Is(i+1, "["):
		end := t.After(i + 1)
		// Tests live in the same file as the code.
		if t.Is(i+2, "test") || t.Is(i+2, "cfg") && t.Is(i+4, "test") {
			for end < len(t.List) && !t.Is(end, "{", ";") {
				end = t.After(end)
			}
			end = t.After(end)
		}
		return end - 1
	case t.Syntax == lang.SyntaxPython && t.Is(i, "__name__") && t.Is(i+1, "=="):
		return i + 1
	case t.Syntax != lang.SyntaxPython && t.Is(i, "<") && (t.TouchesNext(i) || t.TouchesNext(i-1)):
		return t.typeArguments(i)
	}
	return -1
}

// typeArguments returns the ">" that closes the "<" at i, or -1 if that is a comparison.
func (t *tokenEditor) typeArguments(i int) int {
	if t.Syntax == lang.SyntaxJavaScript {
		return -1
	}
	const longest = 200
	open := 0
	for at := i; at < min(len(t.List), i+longest); at = t.After(at) {
		switch text := t.List[at].Text; {
		case text == "<":
			open++
		case strings.Trim(text, ">") == "":
			open -= len(text)
			if open <= 0 {
				return at
			}
		case t.Is(at, ";", ")", "]", "}", "&&", "||", "==", "!=", "===", "!==", "<=", ">="),
			text == "{" && t.Syntax == lang.SyntaxRust:
			return -1
		}
	}
	return -1
}

func (t *tokenEditor) token(i int) {
	left := i - 1
	if t.Syntax.IsScript() && t.Is(left, "!") && t.TouchesNext(left-1) {
		left-- // TypeScript's mark for "not null"
	}
	here, binary := t.List[i], t.Syntax.EndsOperand(t.Get(left))
	switch {
	case here.Kind == lang.Literal:
	case here.Kind == lang.Number:
		if !t.Is(i-1, ".") && (!t.Is(i+1, ".") || t.Syntax == lang.SyntaxRust) {
			t.number(here.Start, here.Text)
		}
	case t.Syntax == lang.SyntaxPython && t.Is(i, "not"):
		t.drop(here.Start, t.Get(i+1).Start, "")
	case t.Is(i, "!"):
		// In "return!x" the sign also parts two words.
		joins := t.Get(i-1).Kind == lang.Word && t.TouchesNext(i-1)
		if !binary && !joins && !t.Is(i-1, "#", "->") && t.TouchesNext(i) {
			t.drop(here.Start, here.End(), "")
		}
	case t.Is(i, "true", "false", "True", "False"),
		t.Is(i, "++", "--") && t.Syntax != lang.SyntaxPython && t.Syntax != lang.SyntaxRust:
		t.swap(here.Start, here.Text, mistaken(here.Text))
	case binary && t.isOperator(i):
		t.swap(here.Start, here.Text, mistaken(here.Text))
	}
}

var typeName = regexp.MustCompile(`^(?:[A-Z]+[a-z]\w*|\w+_t|FILE|')$`)

// isOperator tells an operator between two values from the same sign in other uses.
func (t *tokenEditor) isOperator(i int) bool {
	left, right := t.Get(i-1), t.Get(i+1)
	switch t.List[i].Text {
	case "and", "or":
		return t.Syntax == lang.SyntaxPython
	case "+", "+=", "%", "*":
		if left.Kind == lang.Literal || right.Kind == lang.Literal {
			return false // text is joined, repeated or formatted
		}
	}
	switch {
	case t.Is(i+1, ")", ",", ""), t.List[i].StartsLine && t.Syntax == lang.SyntaxPython && t.Outer[i] < 0:
		return false
	case t.Syntax == lang.SyntaxC && t.Is(i, "*", "&&"): // or else a pointer or a reference
		return t.TouchesNext(i-1) == t.TouchesNext(i) && !typeName.MatchString(left.Text) && !t.Is(i-2, "struct")
	case t.Syntax == lang.SyntaxRust && t.Is(i, "+"): // or else a list of traits
		return !typeName.MatchString(right.Text) || t.Is(i+2, "::")
	}
	return true
}
