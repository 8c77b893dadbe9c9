package lang

// rubyReader also knows which keywords an `end` closes.
type rubyReader struct {
	*reader
	ends map[int]int
}

func (r *reader) readRuby() {
	r.start(SyntaxRuby, Lex(SyntaxRuby, r.Text))
	ruby := rubyReader{r, make(map[int]int)}
	ruby.pairKeywords()
	ruby.block(0, len(r.List), scope{})
}

func (r rubyReader) isKeyword(i int, words string) bool {
	return r.isAmong(i, words) && !r.Is(i-1, ".", "&.", "::", "def")
}

func (r rubyReader) pairKeywords() {
	var open []int
	for i := range r.List {
		top := -1
		if len(open) > 0 {
			top = open[len(open)-1]
		}
		opens := r.isKeyword(i, "class module begin case for")
		switch {
		case r.isKeyword(i, "end") && top >= 0:
			r.ends[top], open = i, open[:len(open)-1]
		case r.isKeyword(i, "def"):
			opens = !r.Is(r.afterSignature(i), "=")
		case r.isKeyword(i, "do"):
			opens = !r.Is(top, "while", "until", "for") || r.lineOf(top) != r.lineOf(i)
		case r.isKeyword(i, "if unless while until"):
			isModifier := r.Syntax.EndsOperand(r.Get(i-1)) || r.isAmong(i-1, "} return next break")
			opens = r.List[i].StartsLine || !isModifier
		}
		if opens {
			open, r.ends[i] = append(open, i), len(r.List)
		}
	}
}

// methodName returns the tokens of the name in a def.
func (r rubyReader) methodName(def int) (from, to int) {
	from = def + 1
	if r.Is(from+1, ".") {
		from += 2
	}
	to = from + 1
	for to < from+4 && r.TouchesNext(to-1) && r.Get(to).Kind == Symbol && !r.Is(to, "(", ";") {
		to++
	}
	return from, to
}

func (r rubyReader) afterSignature(def int) int {
	_, at := r.methodName(def)
	if r.Is(at, "(") && !r.List[at].StartsLine {
		return r.After(at)
	}
	return at
}

// step returns the token after the i-th, or after the bracket or block that it opens.
func (r rubyReader) step(i int) int {
	if end, ok := r.ends[i]; ok {
		return end + 1
	}
	return r.After(i)
}

// statementEnd returns the end of the statement that has a token at i.
func (r rubyReader) statementEnd(i, to int) int {
	for i = r.step(i); i < to && !r.Is(i, ";") && !r.isKeyword(i, "then else elsif when ensure"); i = r.step(i) {
		isComplete := r.Syntax.EndsOperand(r.Get(i-1)) || r.isAmong(i-1, "} return next break rescue case do") ||
			r.Is(i-2, ".")
		if r.List[i].StartsLine && isComplete && !r.Is(i, ".", "&.") {
			break
		}
	}
	return min(i, to)
}

func (r rubyReader) block(from, to int, s scope) {
	to = min(to, len(r.List))
	for at := from; at < to && s.depth < maxDepth; {
		end := at + 1
		switch {
		case r.Is(at, "end") && s.depth == 0: // it closes nothing
			r.add(at, end, Statement, s)
		case r.isAmong(at, "; then else ensure end"):
			r.add(at, end, Inert, s)
		case r.isAmong(at, "elsif when in rescue"):
			end = r.statementEnd(at, to)
			r.expression(at+1, end, r.add(at, end, Statement, s))
		default:
			end = r.statementEnd(at, to)
			s.trap = before(r.startOf(at))
			r.expression(at, end, r.add(at, end, r.role(at, end, s), s))
		}
		at = end
	}
}

func (r rubyReader) role(from, to int, s scope) Role {
	const declarations = "require require_relative autoload class module include extend prepend private protected " +
		"public module_function private_constant private_class_method attr_reader attr_writer attr_accessor alias " +
		"alias_method"
	if !s.inFunction && r.isAmong(from, declarations) && (to == from+1 || !r.Is(from+1, "=", ".")) {
		return Declares
	}
	return Statement
}

// expression reads the methods and blocks in a statement that is recorded already.
func (r rubyReader) expression(from, to int, s scope) {
	for at := from; at < to; at++ {
		end, isBlock := r.ends[at]
		switch {
		case r.isKeyword(at, "def"):
			at = r.method(at, to, s)
		case r.Is(at, "{") && (r.Syntax.EndsOperand(r.Get(at-1)) || r.Is(at-1, "->")):
			r.block(r.afterParameters(at, r.Partner[at]), r.Partner[at], s.inner(holdsCode))
			at = r.Partner[at]
		case isBlock:
			inner, body := s.inner(holdsCode), at+1
			switch r.List[at].Text {
			case "begin":
				r.mark(at, body, Inert)
			case "do":
				body = r.afterParameters(at, end)
			default:
				if !r.Get(body).StartsLine {
					body = r.statementEnd(body, end)
				}
				if r.Is(at, "class", "module") && r.isWord(at+1) {
					inner.owner = r.Get(r.find(at, body, "<") - 1).Text
				}
			}
			r.block(body, end, inner)
			r.mark(end, end+1, Inert)
			at = end
		}
	}
}

func (r rubyReader) afterParameters(open, end int) int {
	switch {
	case r.Is(open+1, "||"):
		return open + 2
	case r.Is(open+1, "|"):
		return r.find(open+2, end, "|") + 1
	}
	return open + 1
}

// method reads a def, and returns its last token.
func (r rubyReader) method(def, to int, s scope) int {
	nameFrom, nameTo := r.methodName(def)
	f := &Function{Name: s.qualified(r.joined(nameFrom, nameTo)), from: def, nameAt: nameFrom}
	body := r.afterSignature(def)
	end, hasEnd := r.ends[def]
	if !hasEnd {
		r.setBody(f, min(body+1, to), to)
		f.isExpression = true
		f.entry = &site{start: f.BodyStart, end: max(f.BodyStart, f.BodyEnd), prefix: "(", suffix: ")"}
		r.add(body+1, to, Statement, r.addFunction(f, s))
		return to
	}
	if body == nameTo && !r.Get(body).StartsLine && !r.Is(body, ";") { // parameters with no brackets
		for body < end && !r.Is(body, ";") && (!r.List[body].StartsLine || r.Is(body-1, ",")) {
			body = r.After(body)
		}
	}
	body = min(body, end)
	f.bodyFrom, f.bodyTo, f.to = body, end, min(end+1, len(r.List))
	f.BodyStart, f.BodyEnd = r.endOf(body-1), r.startOf(end)
	f.entry = &site{start: f.BodyStart, end: f.BodyStart, prefix: ";"}
	r.block(body, end, r.addFunction(f, s))
	r.mark(end, end+1, Inert)
	return end
}
