package lang

import "strings"

// This file reads the statements of Java, C, C++, C#, Kotlin, PHP, Perl and Rust, and of Go that does not parse.

const modifiers = "public private protected internal static final abstract sealed open override virtual inline " +
	"extern default synchronized native strictfp partial readonly async unsafe pub data suspend operator " +
	"infix companion inner explicit friend constexpr consteval"

// afterModifiers returns the token that says what a statement declares.
func (r *reader) afterModifiers(at int) int {
	for {
		at = r.afterAttributes(at)
		switch {
		case r.Is(at, "pub") && r.Is(at+1, "("):
			at = r.After(at + 1)
		case r.Is(at, "template"):
			at = max(at+1, r.afterAngles(at+1))
		case r.Is(at, "extern") && r.Get(at+1).Kind == Literal:
			at += 2
		case r.isAmong(at, modifiers) && (r.isWord(at+1) || r.Is(at+1, "@", "<", "~", "?")),
			r.Is(at, "const") && r.isAmong(at+1, "fn unsafe async extern"):
			at++
		default:
			return at
		}
	}
}

// typedEnd returns the end of a statement, and the brace of the block that ends it, or -1.
func (r *reader) typedEnd(keyword, to int, s scope) (end, open int) {
	// The braces of a value do not end its statement.
	isValue := r.isAmong(keyword, "return throw let use new yield echo") ||
		r.Syntax == SyntaxPerl && !r.isAmong(keyword, "sub package BEGIN END")
	for at := keyword; at < to; at = r.After(at) {
		switch {
		case at > keyword && r.endsAtLine(at):
			return at, -1
		case r.Is(at, ";", "?>"), r.Is(at, ",") && r.Syntax == SyntaxRust && s.holds == holdsCode && !isValue:
			return at + 1, -1
		case r.Is(at, "=") && !r.Is(at-1, "operator"), r.Is(at, "=>") && r.Syntax != SyntaxRust:
			isValue = true
		case r.Is(at, "<") && s.holds != holdsCode && !r.Is(at-1, "operator"), r.Is(at, "<") && r.Is(keyword, "fn"):
			at = max(at, r.afterAngles(at)-1)
		case !r.Is(at, "{") || isValue:
		case r.Syntax == SyntaxC && r.Is(r.After(at), ",", "{"): // a member's first value, before a constructor's body
		case s.holds == holdsCode && r.isAmong(r.After(at), ". -> = ?"):
		default:
			return min(r.After(at), to), at
		}
	}
	return to, -1
}

func (r *reader) typedStatement(from, to int, s scope) int {
	if r.Is(from, "#") && r.Is(from+1, "!") {
		r.addType(from, r.After(from+2), s)
		return r.After(from + 2)
	}
	keyword := min(r.afterModifiers(from), to)
	if r.Syntax == SyntaxC && r.isAmong(from, "public private protected") && r.Is(from+1, ":") {
		r.addType(from, from+2, s)
		return from + 2
	}
	end, open := r.typedEnd(keyword, to, s)
	head := end
	if open >= 0 {
		head = open
	}
	f := r.typedFunction(keyword, head, s)
	switch {
	case r.Syntax == SyntaxRust && r.isRustTest(from, keyword), r.isTypeDeclaration(keyword, f, open):
		if r.Syntax == SyntaxC && open >= 0 {
			end = r.statementEnd(open, to)
		}
		r.addType(from, end, s)
	case open < 0 && s.holds != holdsCode && r.isUnfinished(keyword, end):
		r.add(from, end, Statement, s)
	case r.isImport(keyword, open, s):
		r.add(from, end, Declares, s)
	case f != nil:
		f.from = from
		f.isConstant = r.find(from, keyword, "const", "constexpr", "consteval") < keyword
		r.typedBody(f, end, open, s)
	case open >= 0 && r.typedContainer(from, keyword, open, s):
	case s.holds != holdsCode && open < 0 && r.onlyDeclares(keyword, end, s):
		r.addType(from, end, s)
	default:
		r.typedExpression(keyword, end, r.add(from, end, Statement, s))
		r.mark(from, r.afterAttributes(from), Inert)
	}
	return end
}

func (r *reader) isRustTest(from, keyword int) bool {
	for at := from; at < keyword; at = r.After(at) {
		if r.Is(at, "[") {
			attribute := r.joined(at+1, r.Partner[at])
			if rustTestAttribute.MatchString(attribute) || rustOnlyInTests.MatchString(attribute) {
				return true
			}
		}
	}
	return false
}

func (r *reader) isTypeDeclaration(keyword int, f *Function, open int) bool {
	switch r.Syntax {
	case SyntaxRust, SyntaxGo:
		return r.isAmong(keyword, "struct enum union type") && r.isWord(keyword+1)
	case SyntaxC:
		return r.isAmong(keyword, "typedef using") || f == nil && open >= 0 && r.isAmong(keyword, "enum union")
	case SyntaxJava:
		return r.Is(keyword, "@") // an annotation's own declaration
	}
	return r.Is(keyword, "typealias")
}

func (r *reader) isImport(keyword, open int, s scope) bool {
	const words = "import package use using namespace mod crate declare require require_once include include_once no"
	isTrueValue := r.Syntax == SyntaxPerl && r.Is(keyword, "1") // which ends a module
	return s.holds != holdsCode && open < 0 && (r.isAmong(keyword, words) || isTrueValue) ||
		r.Syntax == SyntaxRust && r.Is(keyword, "use")
}

// onlyDeclares reports whether a statement outside any function is a field or a prototype.
func (r *reader) onlyDeclares(keyword, end int, s scope) bool {
	mayDeclare := s.holds != holdsItems || r.Syntax == SyntaxC
	return mayDeclare && r.find(keyword, end, "=", "=>", "!", "by") == end && r.isWord(keyword) &&
		!r.Is(keyword+1, "(", ",") && (r.Syntax == SyntaxKotlin || !r.isProse(keyword, end))
}

// typedFunction returns the function that a statement's head declares, or nil.
func (r *reader) typedFunction(keyword, head int, s scope) *Function {
	word := map[Syntax]string{
		SyntaxRust: "fn", SyntaxGo: "func", SyntaxPHP: "function", SyntaxKotlin: "fun", SyntaxPerl: "sub",
	}[r.Syntax]
	if word == "" {
		return r.functionAfterType(keyword, head, s)
	}
	if !r.Is(keyword, word) {
		return nil
	}
	name := r.afterAngles(keyword + 1)
	if r.Is(name, "&") || r.Syntax == SyntaxGo && r.Is(name, "(") {
		name = r.After(name)
	}
	for r.Is(r.afterAngles(name+1), ".") { // the type that a Kotlin function extends
		name = r.afterAngles(name+1) + 1
	}
	if name >= head || r.Get(name).Kind == Symbol {
		return nil
	}
	f := &Function{Name: s.qualified(r.List[name].Text), nameAt: name}
	f.isConstructor = r.Is(name, "__construct")
	if after := r.After(r.find(r.afterAngles(name+1), head, "(")); r.Is(after, "->", ":") {
		f.result = r.joined(after+1, r.find(after, head, "where", "="))
	}
	return f
}

// functionAfterType reads a head such as `int name(int a) const`.
func (r *reader) functionAfterType(keyword, head int, s scope) *Function {
	if s.holds == holdsCode || r.isAmong(keyword, "record class namespace interface") {
		return nil
	}
	open := -1
	for at := keyword; at < head && !r.Is(at, "=", ":", "=>", "where"); at = max(r.After(at), r.afterAngles(at)) {
		isOperator := r.Is(at, "operator")
		if isOperator {
			at = r.find(at+2, head, "(")
		}
		// The last list is the parameters, since macros may stand before the name.
		isName := r.isWord(at-1) && !r.isAmong(at-1, "noexcept throw __attribute__ decltype requires") ||
			r.Is(at-1, ">") && r.Syntax == SyntaxCSharp
		if r.Is(at, "(") && at > keyword && (isOperator || isName) {
			open = at
		}
	}
	if open < 0 {
		return nil
	}
	name := min(open-1, r.find(keyword, open, "operator"))
	for name > keyword && r.Is(open-1, ">") && !r.Is(name+1, "<") && !r.Is(name, "operator") {
		name--
	}
	start := name
	for start > keyword && r.Is(start-1, "~") || start > keyword+1 && r.Is(start-1, "::") {
		start -= len(r.List[start-1].Text) // "~" is one token, and "::" comes with its class
	}
	text, _, _ := strings.Cut(r.joined(start, open), "<")
	f := &Function{Name: s.qualified(strings.ReplaceAll(text, "::", ".")), nameAt: name}
	f.result = r.joined(r.afterAngles(keyword), start)
	f.isConstructor = f.result == ""
	return f
}

// typedBody reads a function's body, which is a block or an expression. With neither it only declares.
func (r *reader) typedBody(f *Function, end, open int, s scope) {
	arrow := r.find(f.nameAt, end, "=", "=>")
	switch {
	case open >= 0:
		r.bracedFunction(f, open, r.add(f.from, end, Statement, s))
	case arrow+1 < end && (r.Syntax == SyntaxKotlin || r.Syntax == SyntaxCSharp):
		s = r.add(f.from, end, Statement, s)
		r.setBody(f, arrow+1, end)
		f.isExpression = true
		r.typedExpression(arrow+1, end, r.add(arrow+1, end, Statement, r.addFunction(f, s)))
	default:
		r.addType(f.from, end, s)
	}
}

// typedContainer reads a class or a namespace, and reports whether the statement is one.
func (r *reader) typedContainer(from, keyword, open int, s scope) bool {
	holds, owner := holdsMembers, r.Get(keyword+1).Text
	switch {
	case r.isAmong(keyword, "namespace mod package"), keyword == open && r.Is(from, "extern"):
		holds, owner = holdsItems, s.owner
	case r.Is(keyword, "impl"):
		at := r.afterAngles(keyword + 1)
		if target := r.find(at, open, "for", "where"); r.Is(target, "for") {
			at = target + 1
		}
		for at+1 < open && (!r.isWord(at) || r.Is(at-1, "'") || r.Is(at+1, "::") || r.Is(at, "dyn", "mut")) {
			at++
		}
		owner = r.Get(at).Text
	case !r.isAmong(keyword, "class struct interface enum record trait object") || r.Is(keyword+1, ".", "("):
		return false
	case owner == "{":
		owner = s.owner
	case owner == "class": // as in `enum class`
		owner = r.Get(keyword + 2).Text
	}
	inner := r.add(from, open, Declares, s).inner(holds)
	inner.owner = owner
	body := open + 1
	if r.Is(keyword, "enum") && r.Syntax != SyntaxPHP { // its constants come first
		body = r.find(body, r.Partner[open], ";")
		r.typedExpression(open+1, body, r.add(open+1, body, Statement, inner))
	}
	r.block(body, r.Partner[open], inner)
	return true
}

// typedExpression reads the blocks in a statement that is recorded already.
func (r *reader) typedExpression(from, to int, s scope) {
	for at := from; at < to; at++ {
		if r.Is(at, "else") {
			r.mark(at, at+1, Inert)
		}
		isData := r.isAmong(at-1, "= ] , { ( return") && r.Syntax != SyntaxRust ||
			r.Syntax == SyntaxPerl && !r.Is(at-1, "sub", "do", "eval", ")")
		if !r.Is(at, "{") || isData {
			continue
		}
		inner := s.inner(holdsCode)
		if r.Syntax == SyntaxJava && (s.holds == holdsMembers && r.isWord(at-1) && at > from+1 || r.isNewClass(at, s)) {
			inner.holds = holdsMembers
		}
		r.braces(at, inner)
		at = r.Partner[at]
	}
}

// isNewClass reports whether a brace opens a Java class with no name, as after `new Runnable()`.
func (r *reader) isNewClass(open int, s scope) bool {
	if !r.Is(open-1, ")") {
		return false
	}
	name := r.Partner[open-1] - 1
	return r.Is(name, ">", ">>") || r.Is(name-1, "new", ".") || s.holds == holdsMembers && !r.Is(name, "switch")
}
