package lang

import (
	"slices"
	"strings"
)

// Step is a statement without its blocks, and without what a formatter or a type annotation may change.
type Step struct {
	Function *Function // that it is part of, or nil
	Depth    int       // how many blocks are around it, within its function
	Terms    []Term
}

// Term is a token of a step.
type Term struct {
	Text        string
	First, Last int // lines
	Kind        TokenKind
	IsVariable  bool // a word that names no member, key or keyword argument
	IsDeclared  bool // here a local variable or a parameter gets its name
}

// Steps returns the file's statements in order. Two texts with the same steps do the same.
func (c *Code) Steps() []Step {
	type key struct {
		statement int
		function  *Function
	}
	var steps []Step
	places, functions := map[key]int{}, c.Functions
	for i, n := range c.notes {
		for len(functions) > 0 && functions[0].to <= i {
			functions = functions[1:]
		}
		if n.isType || c.isLayout(i) {
			continue
		}
		at, depth := key{statement: n.statement}, c.statements[n.statement].depth
		if len(functions) > 0 && functions[0].from <= i {
			at.function = functions[0]
			depth -= c.statements[c.notes[min(at.function.nameAt, i)].statement].depth
		}
		if _, known := places[at]; !known {
			places[at], steps = len(steps), append(steps, Step{Function: at.function, Depth: depth})
		}
		term := Term{Text: c.plainText(i), First: n.line, Last: c.lastLineOf(i), Kind: c.tokens.List[i].Kind}
		term.IsVariable = c.isVariable(i)
		term.IsDeclared = term.IsVariable && at.function != nil && c.isDeclared(i, at.function)
		steps[places[at]].Terms = append(steps[places[at]].Terms, term)
	}
	return steps
}

// isLayout reports whether a token could be left out, or says only what the depth of a step says.
func (c *Code) isLayout(i int) bool {
	t := &c.tokens
	if t.List[i].Kind != Symbol {
		return false
	}
	open, closing := min(i, t.Partner[i]), max(i, t.Partner[i])
	switch t.List[i].Text {
	case ";":
		return !t.Is(t.Outer[i], "(", "[")
	case ",":
		return t.Is(i+1, ")", "]", "}") && !c.makesTuple(i)
	case "{", "}":
		return closing < len(t.List) && closing > open+1 && c.notes[open+1].statement != c.notes[open].statement
	case "(", ")":
		if t.Syntax == SyntaxShell || closing == len(t.List) {
			return false
		}
		isLoneParameter := t.Is(closing+1, "=>") && closing == open+2
		endsStatement := t.Is(closing+1, ";", "", "}") || t.Is(closing+1, ":") && t.Is(open-1, "if", "elif", "while") ||
			t.Get(closing+1).StartsLine && c.notes[closing+1].statement != c.notes[closing].statement
		wraps := endsStatement && t.isAmong(open-1, "return = => if elif while") && closing > open+1
		return isLoneParameter || wraps && t.find(open+1, closing, ",", "for") == closing
	}
	return false
}

// makesTuple reports whether a last comma is the only one, in brackets where that has a meaning.
func (c *Code) makesTuple(comma int) bool {
	t, open := &c.tokens, c.tokens.Outer[comma]
	if t.Syntax != SyntaxPython && t.Syntax != SyntaxRust || open < 0 || t.Is(open, "{") {
		return false
	}
	return t.Is(open, "(") != t.Syntax.EndsOperand(t.Get(open-1)) && t.find(open+1, comma, ",") == comma
}

// plainText returns a token's text, with one kind of quotes and of line ends.
func (c *Code) plainText(i int) string {
	token, syntax := c.tokens.List[i], c.tokens.Syntax
	text := token.Text
	switch {
	case token.Kind != Literal:
	case syntax.IsScript() && text[0] == '<':
		return strings.NewReplacer("> ", ">", " <", "<", " >", ">").Replace(strings.Join(strings.Fields(text), " "))
	case syntax.IsScript() && text[0] != '`' && text[0] != '/', syntax == SyntaxPython:
		if strings.Count(text, "'") == 2 && !strings.Contains(text, `"`) {
			return strings.ReplaceAll(text, "'", `"`)
		}
	}
	return strings.ReplaceAll(text, "\r\n", "\n")
}

func (c *Code) isVariable(i int) bool {
	t := &c.tokens
	if !t.isWord(i) || t.Is(i-1, ".", "?.", "&.", "->", "::") {
		return false
	}
	inObject := t.Is(t.Outer[i], "{") && t.Is(i-1, "{", ",") && t.Syntax != SyntaxPython
	isShorthand := t.Is(i+1, ",", "}") && (t.Syntax.IsScript() || t.Syntax == SyntaxRust)
	isKeywordArgument := t.Syntax == SyntaxPython && t.Is(i+1, "=") && t.Outer[i] >= 0 && c.notes[i].role != Heading
	return (!inObject || !t.Is(i+1, ":") && !isShorthand) && !isKeywordArgument
}

func (c *Code) isDeclared(i int, f *Function) bool {
	t := &c.tokens
	if i < f.bodyFrom {
		return c.isParameter(i, f)
	}
	const longestList = 16
	first, last := i, i // of a list of names
	for t.Is(first-1, ",") && t.isWord(first-2) && i-first < longestList {
		first -= 2
	}
	for t.Is(last+1, ",") && t.isWord(last+2) && last-i < longestList {
		last += 2
	}
	switch {
	case t.isAmong(first-1, "let var val local my for") && (first == i || t.Syntax != SyntaxShell),
		t.Is(last+1, ":=", "=>") && t.Syntax != SyntaxRust && t.Syntax != SyntaxPHP:
		return true
	case t.Syntax == SyntaxPython, t.Syntax == SyntaxRuby, t.Syntax == SyntaxPHP:
		isAssigned := t.Is(last+1, "=") || t.Is(i-1, "as") || t.Is(i+1, ":") && c.notes[i+1].isType
		return isAssigned && t.List[i].Text[0] != '@' && (t.Syntax != SyntaxRuby || t.List[i].Text[0] != '$')
	case t.Syntax == SyntaxJava, t.Syntax == SyntaxC, t.Syntax == SyntaxCSharp:
		followsType := t.isWord(i-1) && !t.isAmong(i-1, "return else case throw goto") ||
			t.Is(i-1, ">", "]") && t.Is(i+1, "=") || t.Is(i-1, "*") && t.isWord(i-2) && t.Is(i+1, "=")
		return followsType && t.Is(i+1, "=", ";", ":")
	}
	return t.Is(i-1, "const") || t.Is(i-1, "mut") && t.Is(i-2, "let")
}

func (c *Code) isParameter(i int, f *Function) bool {
	t, open := &c.tokens, c.tokens.Outer[i]
	isOwn := open >= f.from && t.Is(open, "(") && t.Outer[open] < f.from && (open > f.nameAt || t.Syntax == SyntaxGo)
	switch {
	case !isOwn:
		return t.Is(i+1, "=>")
	case slices.Contains([]Syntax{SyntaxJava, SyntaxC, SyntaxCSharp, SyntaxPHP}, t.Syntax):
		return t.Is(i+1, ",", ")", "=", "[") && !t.Is(i-1, "=") && (t.Syntax == SyntaxPHP || !t.Is(i-1, "(", ","))
	case t.Syntax == SyntaxGo: // in a list of bare types nothing has a name
		return t.Is(i-1, "(", ",") && !t.Is(i+1, ".", ")") && !t.Is(t.Partner[open]-2, ",")
	}
	return t.Is(i-1, "(", ",", "...", "mut") || t.Is(i-1, "*", "**", "&") && t.Is(i-2, "(", ",")
}
