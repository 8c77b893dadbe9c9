package lang

// This file finds TypeScript's types.

// afterType returns the end of the type that starts at a token.
func (r *reader) afterType(at int) int {
	const longest = 2000
	for conditions, n := 0, 0; n < longest; n++ {
		for r.isAmong(at, "| & - keyof typeof readonly unique infer new abstract") ||
			r.Is(at, "asserts") && r.isWord(at+1) {
			at++
		}
		at = r.afterAngles(at)
		if r.Get(at).Kind == Symbol && !r.Opens(at) {
			return at
		}
		isParameters := r.Is(at, "(") && (r.Is(at+1, ")", "...", "{", "[") || r.Is(at+2, ":", ",", "?", ")"))
		if r.Is(at, "import") {
			at++
		}
		at = r.afterAngles(r.After(at))
		for r.Is(at, "[") && !r.List[at].StartsLine {
			at = r.After(at)
		}
		switch {
		case r.Is(at, "extends"):
			conditions++
		case r.Is(at, ":") && conditions > 0:
			conditions--
		case r.Is(at, "|", "&", ".", "is"), r.Is(at, "=>") && isParameters, r.Is(at, "?") && conditions > 0:
		default:
			return at
		}
		at++
	}
	return at
}

// annotation marks the annotation at a token, if there is one, and returns its end.
func (r *reader) annotation(at int) int {
	end := at
	if r.Is(end, "?", "!") {
		end++
	}
	if r.Is(end, ":") {
		end = r.afterType(end + 1)
	}
	r.markType(at, end)
	return end
}

// afterSignature steps over type parameters, parameters and a result type. It returns at if there are no parameters.
func (r *reader) afterSignature(at int) int {
	open := r.afterAngles(at)
	if !r.Is(open, "(") {
		return at
	}
	end := r.After(open)
	if r.Is(end, ":") && r.Syntax.isTypeScript() {
		return r.afterType(end + 1)
	}
	return end
}

// signature marks the types in a function's signature.
func (r *reader) signature(f *Function, from, to int) {
	open := r.afterAngles(from)
	if !r.Is(open, "(") || !r.Syntax.isTypeScript() {
		return
	}
	r.markType(from, open)
	closing := r.Partner[open]
	for at := open + 1; at < closing; {
		at = r.find(at, closing, ":", "?", "=", ",")
		at = r.find(r.annotation(at), closing, ",") + 1
	}
	r.markType(closing+1, to)
	f.result = r.joined(closing+2, to)
}

// typeDeclarationEnd returns the end of an interface, an alias or a `declare`, or keyword if the statement is none.
func (r *reader) typeDeclarationEnd(keyword, to int) int {
	switch {
	case !r.Syntax.isTypeScript(), r.Get(keyword + 1).StartsLine:
	case r.Is(keyword, "interface") && r.isWord(keyword+1):
		return min(r.After(r.classBrace(keyword, to)), to)
	case r.Is(keyword, "type") && r.isWord(keyword+1):
		last := r.afterAngles(keyword + 2)
		if r.Is(last, "=") {
			last = r.afterType(last+1) - 1
		}
		if r.Is(last+1, ";") || r.Get(last+1).StartsLine {
			return min(last+1, to)
		}
		return r.statementEnd(keyword, to)
	case r.Is(keyword, "declare") && r.isWord(keyword+1),
		r.Is(keyword, "type") && r.Is(keyword+1, "{", "*"),
		r.Is(keyword, "import") && r.Is(keyword+1, "type") && !r.Is(keyword+2, "from"):
		return r.statementEnd(keyword, to)
	}
	return keyword
}

// typeInExpression returns the end of a cast, of type arguments or of the mark for "not null", or at if there is none.
func (r *reader) typeInExpression(at int) int {
	if !r.Syntax.isTypeScript() || !r.Is(at, "as", "satisfies", "<", "!") {
		return at
	}
	switch {
	case !r.Syntax.EndsOperand(r.Get(at-1)) && !r.Is(at-1, "}"):
	case r.Is(at, "as", "satisfies"):
		return r.afterType(at + 1)
	case r.Is(at, "!") && r.TouchesNext(at-1):
		return at + 1
	case r.Is(r.afterAngles(at), "("):
		return r.afterAngles(at)
	}
	return at
}

// expressionType marks what typeInExpression finds.
func (r *reader) expressionType(at int) int {
	end := r.typeInExpression(at)
	r.markType(at, end)
	return end
}

// afterOperand steps over a token, a bracket or a type, whose commas end nothing.
func (r *reader) afterOperand(at int) int {
	if r.Is(at, "<") && r.Is(at-1, "=>") {
		return max(at+1, r.afterAngles(at))
	}
	if r.Is(at, "(") && r.Is(r.afterSignature(at), "=>") {
		return r.afterSignature(at)
	}
	return max(r.After(at), r.typeInExpression(at))
}
