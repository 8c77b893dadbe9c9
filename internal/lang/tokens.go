package lang

import (
	"slices"
	"strings"
)

// TokenKind tells the sorts of token apart.
type TokenKind uint8

// The kinds of token.
const (
	Symbol TokenKind = iota
	Word
	Number
	Literal   // a string, a character, a regular expression or markup, with any code inside it
	Directive // a whole preprocessor line
)

// Token is a piece of source text. Spaces and comments are none.
type Token struct {
	Text       string
	Start      int
	Kind       TokenKind
	StartsLine bool
}

// End returns the offset after the token.
func (t Token) End() int { return t.Start + len(t.Text) }

// Tokens is a list of tokens whose brackets are paired.
type Tokens struct {
	Syntax  Syntax
	List    []Token
	Partner []int // of each bracket: the other of its pair, or the list's length if it has none
	Outer   []int // of each token: the innermost bracket around it, or -1
}

// Pair pairs the brackets of a list.
func Pair(syntax Syntax, list []Token) Tokens {
	t := Tokens{syntax, list, slices.Repeat([]int{len(list)}, len(list)), make([]int, len(list))}
	open := -1
	for i := range list {
		if t.Is(i, ")", "]", "}") && open >= 0 {
			t.Partner[i], t.Partner[open] = open, i
			open = t.Outer[open]
		}
		t.Outer[i] = open
		if t.Opens(i) {
			open = i
		}
	}
	return t
}

// Get returns the i-th token, or one with no text beyond either end.
func (t *Tokens) Get(i int) Token {
	if i < 0 || i >= len(t.List) {
		return Token{}
	}
	return t.List[i]
}

// Is reports whether the i-th token has one of the texts.
func (t *Tokens) Is(i int, texts ...string) bool { return slices.Contains(texts, t.Get(i).Text) }

// Opens reports whether the i-th token is an opening bracket.
func (t *Tokens) Opens(i int) bool { return t.Is(i, "(", "[", "{") }

// After returns the token that follows the i-th, or the whole bracket that it opens.
func (t *Tokens) After(i int) int {
	if t.Opens(i) {
		return t.Partner[i] + 1
	}
	return i + 1
}

// TouchesNext reports whether nothing stands between the i-th token and the next.
func (t *Tokens) TouchesNext(i int) bool { return t.Get(i).End() == t.Get(i+1).Start }

func (t *Tokens) isAmong(i int, words string) bool {
	return t.Get(i).Kind != Literal && among(t.Get(i).Text, words)
}

func (t *Tokens) isWord(i int) bool { return t.Get(i).Kind == Word }

// find returns the first token of a stretch that has one of the texts and is in no bracket, or the stretch's end.
func (t *Tokens) find(from, to int, texts ...string) int {
	for from < to && !t.Is(from, texts...) {
		from = t.After(from)
	}
	return min(from, to)
}

// afterAngles returns the token after the type arguments that start at i, or i if there are none.
func (t *Tokens) afterAngles(i int) int {
	const longest = 150
	open := 0
	for at, n := i, 0; n < longest && t.Is(i, "<"); at, n = t.After(at), n+1 {
		switch text := t.Get(at).Text; text {
		case "<":
			open++
		case ">", ">>", ">>>":
			open -= len(text)
			if open <= 0 {
				return at + 1
			}
		case "", ";", ")", "]", "}", "&&", "||", "==", "===", "!=", "!==", "+=":
			return i
		}
	}
	return i
}

// joined returns the texts of a stretch, with a space only between words.
func (t *Tokens) joined(from, to int) string {
	var text strings.Builder
	for i := from; i < min(to, len(t.List)); i++ {
		if i > from && t.isWord(i-1) && t.Get(i).Kind != Symbol {
			text.WriteByte(' ')
		}
		text.WriteString(t.Get(i).Text)
	}
	return text.String()
}
