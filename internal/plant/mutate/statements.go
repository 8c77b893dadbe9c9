package mutate

import "slices"

func (t *tokenEditor) startsStatement(i int) bool {
	if t.lang == python {
		return t.outer[i] < 0 && (t.list[i].startsLine || t.is(i-1, ";") || t.is(i, "return"))
	}
	inBlock := t.outer[i] < 0 || t.is(t.outer[i], "{")
	isReturn := t.is(i, "return") && !t.is(i-1, ".")
	return inBlock && (t.is(i-1, "", ";", "{", "}") || isReturn || t.lineEndsStatement(i))
}

// lineEndsStatement reports whether a statement ends, with no semicolon, before the i-th token.
func (t *tokenEditor) lineEndsStatement(i int) bool {
	here := t.get(i)
	if t.lang == python {
		return here.startsLine
	}
	return t.lang.isScript() && here.startsLine && here.kind == word &&
		(endsOperand(t.lang, t.get(i-1)) || t.is(i-1, "}", "return", "break", "continue"))
}

// statementEnd returns the token after the statement that starts at i, or -1 for a very long one.
func (t *tokenEditor) statementEnd(i int) int {
	const longest = 500
	for end, n := t.after(i), 0; n < longest && end <= len(t.list); end, n = t.after(end), n+1 {
		if t.is(end, "", ";", "}", ")", "]") || t.lineEndsStatement(end) {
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
	from, to := t.list[i].start, t.list[end-1].end()
	needsSemicolon := t.lang != python && !t.lang.isScript()
	switch {
	case t.is(i, "return"):
		if end > i+1 {
			t.returned(i+1, end)
		}
	case t.lang == rust && t.is(end, "}") && t.isFunctionBody(t.outer[i]):
		if !t.is(end-1, "}") && !t.is(i, "else", ".") {
			t.returned(i, end)
		}
	case needsSemicolon && !t.is(end, ";"), !t.isEffect(i, end):
	case t.lang == python:
		t.drop(from, to, "pass")
	case t.is(end, ";"):
		t.drop(from, to, "")
	default:
		t.drop(from, to, ";")
	}
}

// isEffect reports whether the tokens are a call, an assignment or a jump: a statement that declares nothing.
func (t *tokenEditor) isEffect(i, end int) bool {
	for at := i; at < end; at = t.after(at) {
		if t.is(at, ",", ":", "{") { // a list of members, or a definition
			return false
		}
	}
	if t.is(i, "break", "continue", "throw", "raise") {
		return true
	}
	if t.is(i, "await") {
		i++
	}
	if t.get(i).kind != word || isKeyword(t.lang, t.get(i).text) || t.is(i, "super") {
		return false
	}
	at := i + 1
	for at < end && (t.is(at, "(", "[", ".", "?.", "->", "::", "!", "?") || t.is(at-1, ".", "?.", "->", "::")) {
		at = t.after(at)
	}
	switch {
	case at >= end:
		return t.is(end-1, ")", "?")
	case t.is(at, "="):
		// In Python a bare name's first value declares it, as does a field's in a script's class.
		return at > i+1 || t.lang != python && (!t.lang.isScript() || t.is(t.outer[i]-1, ")", "else", "=>"))
	}
	return t.is(at, "+=", "-=", "*=", "/=", "%=", "|=", "&=", "++", "--")
}

// returned replaces the value that the tokens from i to end return.
func (t *tokenEditor) returned(i, end int) {
	if end == i+1 &&
		(t.list[i].kind == number || t.is(i, "true", "false", "True", "False", "None", "null", "undefined", "NULL")) {
		return // a constant is changed on its own, or is empty already
	}
	var value string
	switch t.lang {
	case python:
		value = "None"
	case javascript:
		value = "null"
	case typescript, tsx:
		value = "null as never"
	case rust:
		value = t.rustZero(i)
	case java:
		value = t.javaZero(i)
	default:
		value = "0"
	}
	if t.get(i-1).kind != word || !t.touchesNext(i-1) {
		t.returns(t.list[i].start, t.list[end-1].end(), value)
	}
}

// header returns the tokens that lead up to the brace at i, without what is in brackets.
func (t *tokenEditor) header(i int) []string {
	const longest = 100
	var texts []string
	for at := i - 1; !t.is(at, "", ";", "{", "}", "(", "[") && len(texts) < longest; at-- {
		if t.is(at, ")", "]") && t.partner[at] < at {
			at = t.partner[at]
		}
		texts = append(texts, t.list[at].text)
	}
	slices.Reverse(texts)
	return texts
}

func (t *tokenEditor) isFunctionBody(i int) bool { return slices.Contains(t.header(i), "fn") }

// rustZero is the default of the enclosing function's result, for the types that surely have one.
func (t *tokenEditor) rustZero(i int) string {
	for open := t.outer[i]; open >= 0; open = t.outer[open] {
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
	for open := t.outer[i]; open >= 0; open = t.outer[open] {
		header := t.header(open)
		parameters := slices.Index(header, "(")
		switch {
		case slices.Contains(header, "->"):
			return ""
		case parameters < 2 || isKeyword(java, header[parameters-1]):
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
