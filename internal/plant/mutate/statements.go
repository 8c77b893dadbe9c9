package mutate

import (
	"slices"

	"github.com/earnedpass/earnedpass/internal/lang"
)

func (t *tokenEditor) startsStatement(i int) bool {
	if t.Syntax == lang.SyntaxPython {
		return t.Outer[i] < 0 && (t.List[i].StartsLine || t.Is(i-1, ";") || t.Is(i, "return"))
	}
	inBlock := t.Outer[i] < 0 || t.Is(t.Outer[i], "{")
	isReturn := t.Is(i, "return") && !t.Is(i-1, ".")
	return inBlock && (t.Is(i-1, "", ";", "{", "}") || isReturn || t.lineEndsStatement(i))
}

// lineEndsStatement reports whether a statement ends, with no semicolon, before the i-th token.
func (t *tokenEditor) lineEndsStatement(i int) bool {
	here := t.Get(i)
	if t.Syntax == lang.SyntaxPython {
		return here.StartsLine
	}
	return t.Syntax.IsScript() && here.StartsLine && here.Kind == lang.Word &&
		(t.Syntax.EndsOperand(t.Get(i-1)) || t.Is(i-1, "}", "return", "break", "continue"))
}

// statementEnd returns the token after the statement that starts at i, or -1 for a very long one.
func (t *tokenEditor) statementEnd(i int) int {
	const longest = 500
	for end, n := t.After(i), 0; n < longest && end <= len(t.List); end, n = t.After(end), n+1 {
		if t.Is(end, "", ";", "}", ")", "]") || t.lineEndsStatement(end) {
			return end
		}
	}
	return -1
}

func (t *tokenEditor) statement(i int) {
	end := t.statementEnd(i)
	if end < 0 {
		return
	}
	from, to := t.List[i].Start, t.List[end-1].End()
	needsSemicolon := t.Syntax != lang.SyntaxPython && !t.Syntax.IsScript()
	switch {
	case t.Is(i, "return"):
		if end > i+1 {
			t.returned(i+1, end)
		}
	case t.Syntax == lang.SyntaxRust && t.Is(end, "}") && t.isFunctionBody(t.Outer[i]):
		if !t.Is(end-1, "}") && !t.Is(i, "else", ".") {
			t.returned(i, end)
		}
	case needsSemicolon && !t.Is(end, ";"), !t.isEffect(i, end):
	case t.Syntax == lang.SyntaxPython:
		t.drop(from, to, "pass")
	case t.Is(end, ";"):
		t.drop(from, to, "")
	default:
		t.drop(from, to, ";")
	}
}

// isEffect reports whether the tokens are a call, an assignment or a jump: a statement that declares nothing.
func (t *tokenEditor) isEffect(i, end int) bool {
	for at := i; at < end; at = t.After(at) {
		if t.Is(at, ",", ":", "{") { // a list of members, or a definition
			return false
		}
	}
	if t.Is(i, "break", "continue", "throw", "raise") {
		return true
	}
	if t.Is(i, "await") {
		i++
	}
	if t.Get(i).Kind != lang.Word || t.Syntax.IsKeyword(t.Get(i).Text) || t.Is(i, "super") {
		return false
	}
	at := i + 1
	for at < end && (t.Is(at, "(", "[", ".", "?.", "->", "::", "!", "?") || t.Is(at-1, ".", "?.", "->", "::")) {
		at = t.After(at)
	}
	switch {
	case at >= end:
		return t.Is(end-1, ")", "?")
	case t.Is(at, "="):
		// In Python a bare name's first value declares it, as does a field's in a script's class.
		return at > i+1 || t.Syntax != lang.SyntaxPython &&
			(!t.Syntax.IsScript() || t.Is(t.Outer[i]-1, ")", "else", "=>"))
	}
	return t.Is(at, "+=", "-=", "*=", "/=", "%=", "|=", "&=", "++", "--")
}

// returned replaces the value that the tokens from i to end return.
func (t *tokenEditor) returned(i, end int) {
	if end == i+1 &&
		(t.List[i].Kind == lang.Number ||
			t.Is(i, "true", "false", "True", "False", "None", "null", "undefined", "NULL")) {
		return // a constant is changed on its own, or is empty already
	}
	var value string
	switch t.Syntax {
	case lang.SyntaxPython:
		value = "None"
	case lang.SyntaxJavaScript:
		value = "null"
	case lang.SyntaxTypeScript, lang.SyntaxTSX:
		value = "null as never"
	case lang.SyntaxRust:
		value = t.rustZero(i)
	case lang.SyntaxJava:
		value = t.javaZero(i)
	default:
		value = "0"
	}
	if t.Get(i-1).Kind != lang.Word || !t.TouchesNext(i-1) {
		t.returns(t.List[i].Start, t.List[end-1].End(), value)
	}
}

// header returns the tokens that lead up to the brace at i, without what is in brackets.
func (t *tokenEditor) header(i int) []string {
	const longest = 100
	var texts []string
	for at := i - 1; !t.Is(at, "", ";", "{", "}", "(", "[") && len(texts) < longest; at-- {
		if t.Is(at, ")", "]") && t.Partner[at] < at {
			at = t.Partner[at]
		}
		texts = append(texts, t.List[at].Text)
	}
	slices.Reverse(texts)
	return texts
}

func (t *tokenEditor) isFunctionBody(i int) bool { return slices.Contains(t.header(i), "fn") }

// rustZero is the default of the enclosing function's result, for the types that surely have one.
func (t *tokenEditor) rustZero(i int) string {
	for open := t.Outer[i]; open >= 0; open = t.Outer[open] {
		if header := t.header(open); slices.Contains(header, "fn") {
			if arrow := slices.Index(header, "->"); arrow >= 0 && arrow+1 < len(header) {
				name := header[arrow+1]
				hasDefault := []string{"bool", "String", "Vec", "Option", "usize", "isize"}
				if slices.Contains(hasDefault, name) || wholeNumber.MatchString("0"+name) {
					return "Default::default()"
				}
			}
			break
		}
	}
	return ""
}

// javaZero is the zero of the enclosing method's result.
func (t *tokenEditor) javaZero(i int) string {
	for open := t.Outer[i]; open >= 0; open = t.Outer[open] {
		header := t.header(open)
		parameters := slices.Index(header, "(")
		switch {
		case slices.Contains(header, "->"):
			return ""
		case parameters < 2 || t.Syntax.IsKeyword(header[parameters-1]):
			continue
		}
		switch header[parameters-2] {
		case "boolean":
			return "false"
		case "int", "long", "short", "byte", "char", "float", "double":
			return "0"
		}
		return "null"
	}
	return ""
}
