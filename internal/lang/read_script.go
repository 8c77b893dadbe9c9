package lang

import "strings"

// This file reads the statements of JavaScript and TypeScript.

func (r *reader) scriptStatement(from, to int, s scope) int {
	if s.holds == holdsMembers {
		return r.scriptMember(from, to, s)
	}
	keyword := r.afterAttributes(from)
	for r.isAmong(keyword, "export default abstract") && !r.Is(keyword+1, ".", "(", "=") {
		keyword++
	}
	if end := r.typeDeclarationEnd(keyword, to); end > keyword {
		r.addType(from, end, s)
		return end
	}
	if next := r.scriptDeclaration(from, keyword, to, s); next > from {
		return next
	}
	end := r.statementEnd(keyword, to)
	role := Statement
	if !s.inFunction && r.scriptDeclares(from, keyword, end) {
		role = Declares
	}
	s = r.add(from, end, role, s)
	target, value := keyword, r.afterName(keyword)
	if r.Is(keyword, "const", "let", "var") {
		target++
		value = r.annotation(r.After(target))
	}
	f := &Function{from: from, nameAt: target}
	switch {
	case r.Is(keyword-1, "default") && keyword > from:
		f.Name, f.nameAt, value = "default", keyword-1, keyword
	case r.Is(value, "=") && r.isWord(target):
		f.Name, value = assignedName(r.joined(target, r.afterName(target))), value+1
	default:
		value = keyword
	}
	if f.Name != "" && r.Is(value, "{") && !strings.Contains(f.Name, "exports") && f.Name != "default" {
		s.owner = f.Name
	}
	r.scriptExpression(r.scriptFunction(f, value, end, s), end, s)
	return end
}

func assignedName(target string) string {
	for _, prefix := range []string{"module.exports.", "exports.", "this."} {
		target = strings.TrimPrefix(target, prefix)
	}
	return strings.Replace(target, ".prototype.", ".", 1)
}

// afterName steps over a name such as a.b.c.
func (r *reader) afterName(at int) int {
	for r.isWord(at) && r.Is(at+1, ".") {
		at += 2
	}
	if r.isWord(at) {
		at++
	}
	return at
}

// scriptDeclaration reads a function, a class or a namespace. It returns from if the statement is none.
func (r *reader) scriptDeclaration(from, keyword, to int, s scope) int {
	switch {
	case r.Is(keyword, "function"), r.Is(keyword, "async") && r.Is(keyword+1, "function"):
		open := r.afterSignature(r.find(keyword, min(to, keyword+5), "(", "<"))
		if !r.Is(open, "{") { // an overload
			end := r.statementEnd(max(keyword, open-1), to)
			r.addType(from, end, s)
			return end
		}
		end := min(r.After(open), to)
		f := &Function{Name: "default", from: from, nameAt: keyword}
		r.scriptFunction(f, keyword, end, r.add(from, end, Statement, s))
		return end
	case r.Is(keyword, "class"):
		end := min(r.After(r.classBrace(keyword, to)), to)
		r.scriptClass(keyword, end, r.add(from, end, Declares, s))
		return end
	case r.Is(keyword, "namespace", "module") && r.isWord(keyword+1) && r.Is(r.afterName(keyword+1), "{"):
		open := r.afterName(keyword + 1)
		r.braces(open, r.add(from, open, Declares, s).inner(holdsItems))
		return r.After(open)
	}
	return from
}

// scriptDeclares reports whether a statement only imports, exports or names something.
func (r *reader) scriptDeclares(from, keyword, end int) bool {
	if r.Is(end-1, ";") {
		end--
	}
	equals := r.find(keyword, end, "=")
	isBinding := r.Is(keyword, "const", "let", "var")
	isExport := r.Is(keyword, "exports") || r.Is(keyword, "module") && r.Is(keyword+2, "exports")
	switch {
	case r.Is(keyword, "import"):
		return !r.Is(keyword+1, "(", ".")
	case r.Is(from, "export") && r.Is(from+1, "{", "*"), isBinding && equals == end:
		return true
	case r.Is(from, "export") && r.Is(from+1, "default", "="):
		return r.isNameOrList(from+2, end, true)
	case r.Is(keyword, "require"):
		return r.After(keyword+1) == end
	case isExport || isBinding:
		isRequire := r.Is(equals+1, "require") && r.Is(equals+2, "(") &&
			(r.After(equals+2) == end || r.Is(r.After(equals+2), ".") && r.afterName(r.After(equals+2)+1) == end)
		return isRequire || r.isNameOrList(equals+1, end, isExport)
	}
	return r.Get(keyword).Kind == Literal && end == keyword+1 && strings.HasPrefix(r.List[keyword].Text[1:], "use ")
}

// isNameOrList reports whether a value is an object of only functions and names. One that is not exported
// must have a function, and one that is may also be a bare name.
func (r *reader) isNameOrList(from, to int, isExported bool) bool {
	isName := func(from, to int) bool {
		return from < to && r.afterName(from) == to && !r.isAmong(from, "true false null undefined")
	}
	if !r.Is(from, "{") || r.After(from) != to {
		return isExported && isName(from, to)
	}
	hasFunction := false
	for at := from + 1; at < to-1; at = r.find(at, to-1, ",") + 1 {
		end := r.find(at, to-1, ",")
		switch {
		case r.find(at, end, "=>", "function") < end, r.Is(end-1, "}") && !r.Is(at+1, ":"):
			hasFunction = true
		case !isName(at, end) && (!r.Is(at+1, ":") || !isName(at+2, end)) && !r.Is(at, "..."):
			return false
		}
	}
	return isExported || hasFunction
}

func (r *reader) classBrace(keyword, to int) int {
	at := keyword
	for at < to && !r.Is(at, "{") {
		at = max(r.After(at), r.afterAngles(at))
	}
	return min(at, to)
}

// scriptClass reads a class in a statement that is recorded already, and returns its end.
func (r *reader) scriptClass(keyword, to int, s scope) int {
	open := r.classBrace(keyword, to)
	if open == to {
		return to
	}
	inner := s.inner(holdsMembers)
	if r.isWord(keyword+1) && !r.Is(keyword+1, "extends") {
		inner.owner = r.List[keyword+1].Text
	} else if r.Is(keyword-1, "=") {
		inner.owner = r.Get(keyword - 2).Text
	}
	r.mark(keyword, open, Declares)
	r.markType(r.find(keyword, open, "implements"), open)
	r.braces(open, inner)
	return r.After(open)
}

// memberName steps over words such as static and get.
func (r *reader) memberName(at int) int {
	const words = "static async get set public private protected readonly override abstract declare accessor"
	for r.Is(at, "*") || r.isAmong(at, words) && (r.Get(at+1).Kind != Symbol || r.Is(at+1, "*", "[")) {
		at++
	}
	return at
}

// scriptMethod returns a method's brace, or whatever follows its signature, or name if the member is no method.
func (r *reader) scriptMethod(name int) int {
	at := r.After(name)
	if r.Is(at, "?") {
		at++
	}
	if !r.Is(r.afterAngles(at), "(") || r.Get(name).Kind == Symbol && !r.Is(name, "[") {
		return name
	}
	return r.afterSignature(at)
}

func (r *reader) memberFunction(from, name int, s scope) *Function {
	text := strings.Trim(r.joined(name, r.After(name)), `"'`)
	return &Function{Name: s.qualified(text), from: from, nameAt: name, isConstructor: text == "constructor"}
}

func (r *reader) scriptMember(from, to int, s scope) int {
	if r.Is(from, "static") && r.Is(from+1, "{") {
		r.add(from, from+1, Inert, s)
		return from + 1
	}
	name := r.memberName(r.afterAttributes(from))
	f := r.memberFunction(from, name, s)
	if open := r.scriptMethod(name); r.Is(open, "{") {
		s = r.add(from, r.After(open), Statement, s)
		r.signature(f, r.After(name), open)
		r.bracedFunction(f, open, s)
		return r.After(open)
	} else if open > name { // an overload, or an abstract method
		r.addType(from, open, s)
		return open
	}
	equals := r.annotation(r.After(name))
	if !r.Is(equals, "=") {
		r.addType(from, equals, s)
		return equals
	}
	end := r.statementEnd(equals, to)
	if r.find(from, name, "static") == name { // its value is made for each new object
		s.trap = r.siteInExpression(equals + 1)
	}
	s = r.add(from, end, Statement, s)
	r.scriptExpression(r.scriptFunction(f, equals+1, end, s), end, s)
	return end
}

// siteInExpression returns a place before an expression, whose type stays as it is.
func (r *reader) siteInExpression(at int) *site {
	return &site{start: r.startOf(at), end: r.startOf(at), isValue: true, infix: " ? (() => { throw 0 })() : "}
}

// scriptFunction reads a function or an arrow at a token, and returns its end, or that token if there is none.
// f has the name that it is given, if any.
func (r *reader) scriptFunction(f *Function, at, to int, s scope) int {
	parameters := at
	if r.Is(at, "async") && !r.Is(at+1, "=>") {
		parameters++
	}
	isKeyword := r.Is(parameters, "function") && !r.Is(parameters-1, ".")
	if isKeyword {
		parameters = r.find(parameters, min(to, parameters+4), "(", "<")
		needsName := f.Name == "" || among(f.Name, "default module.exports")
		if needsName && r.isWord(parameters-1) && !r.Is(parameters-1, "function") {
			f.Name, f.nameAt = r.List[parameters-1].Text, parameters-1
		}
	}
	body := parameters + 1
	if !r.isWord(parameters) {
		body = r.afterSignature(parameters)
	}
	if body >= to || body == parameters || isKeyword && !r.Is(body, "{") || !isKeyword && !r.Is(body, "=>") {
		return at
	}
	r.signature(f, parameters, body)
	if !isKeyword {
		body++
	}
	if !r.Is(body, "{") {
		return r.arrowExpression(f, body, to, s)
	}
	end := r.After(body)
	isCalledAtOnce := isKeyword && f.from == at && (r.Is(end, "(") || r.Is(at-1, "(") && !r.isWord(at-2))
	if f.Name == "" || isCalledAtOnce {
		inner := s.inner(holdsCode)
		inner.owner = ""
		r.braces(body, inner)
	} else {
		r.bracedFunction(f, body, s)
	}
	return end
}

func (r *reader) arrowExpression(f *Function, body, to int, s scope) int {
	end := body
	for conditions := 0; end < to && !r.Is(end, ",", ";", ")", "]", "}"); end = r.afterOperand(end) {
		if r.Is(end, "?") {
			conditions++
		} else if r.Is(end, ":") && !r.Is(end-1, ")") || r.Is(end, ":") && conditions > 0 {
			conditions--
		}
		if conditions < 0 {
			break
		}
	}
	end = min(end, to)
	if end == body || s.depth >= maxDepth {
		return end
	}
	inner := s.inner(holdsCode)
	if f.Name != "" {
		r.setBody(f, body, end)
		f.isExpression, f.entry = true, r.siteInExpression(body)
		inner = r.addFunction(f, s)
	}
	if f.Name != "" && !s.inFunction || r.List[body].StartsLine {
		inner.trap = r.siteInExpression(body)
		inner = r.add(body, end, Statement, inner)
	}
	r.scriptExpression(body, end, inner)
	return end
}

// scriptExpression reads the functions, classes and types in a statement that is recorded already.
func (r *reader) scriptExpression(from, to int, s scope) {
	for at := from; at < to; {
		next := at
		startsMember := r.Is(at-1, "{", ",") && r.Is(r.Outer[at], "{") && r.Outer[at] >= from
		switch {
		case r.notes[at].isType:
		case startsMember:
			next = r.objectMember(at, to, s)
		case r.Is(at-1, ".", "?."):
		case r.Is(at, "class") && (r.isWord(at+1) || r.Is(at+1, "{")):
			next = r.scriptClass(at, to, s)
		case r.isAmong(at, "function async ( <"), r.Is(at+1, "=>"):
			f := &Function{from: at, nameAt: at}
			if r.Is(at-1, "=") && r.isWord(at-2) && !r.Is(r.Outer[at], "(") {
				f.Name, f.nameAt, f.from = r.List[at-2].Text, at-2, at-2
			}
			if !r.Is(at, "(", "<") || !r.Syntax.EndsOperand(r.Get(at-1)) {
				next = r.scriptFunction(f, at, to, s)
			}
		}
		if next == at {
			next = r.expressionType(at)
		}
		at = max(next, at+1)
	}
}

// objectMember reads a member of an object if it is a function, and returns its end, or else from.
func (r *reader) objectMember(from, to int, s scope) int {
	name := r.memberName(from)
	if open := r.scriptMethod(name); open > name && open < to && r.Is(open, "{") {
		f := r.memberFunction(from, name, s)
		r.signature(f, r.After(name), open)
		r.bracedFunction(f, open, s)
		return r.After(open)
	}
	if value := r.After(name) + 1; r.Is(value-1, ":") {
		if end := r.scriptFunction(r.memberFunction(from, name, s), value, to, s); end > value {
			return end
		}
	}
	return from
}
