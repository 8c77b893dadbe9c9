package lang

import "strings"

// pythonLine is a logical line, which brackets and backslashes may carry over several lines of text.
type pythonLine struct{ from, to, indent int }

func (r *reader) readPython() {
	r.start(SyntaxPython, Lex(SyntaxPython, r.Text))
	var lines []pythonLine
	for i, token := range r.List {
		// A bracket that is never closed does not take the rest of the file with it.
		outer := r.Outer[i]
		if token.StartsLine && !r.Is(i, ")", "]", "}") && (outer < 0 || r.Partner[outer] == len(r.List)) || i == 0 {
			margin := r.Text[strings.LastIndexByte(r.Text[:token.Start], '\n')+1 : token.Start]
			lines = append(lines, pythonLine{from: i, indent: len(strings.TrimPrefix(margin, byteOrderMark))})
		}
		lines[len(lines)-1].to = i + 1
	}
	r.pythonBlock(lines, scope{})
}

// pythonBlock returns the first place in the block where a trap can stand.
func (r *reader) pythonBlock(lines []pythonLine, s scope) (first *site) {
	for at := 0; at < len(lines) && s.depth < maxDepth; {
		from := lines[at].from
		for at+1 < len(lines) && r.Is(lines[at].from, "@") {
			at++
		}
		line, end := lines[at], at+1
		colon := r.pythonColon(line)
		var trap *site
		if colon == line.to {
			trap = r.pythonSimple(from, line.to, s)
		} else {
			for end < len(lines) && lines[end].indent > line.indent {
				end++
			}
			body := lines[at+1 : end]
			if colon+1 < line.to {
				body = append([]pythonLine{{colon + 1, line.to, line.indent + 1}}, body...)
			}
			trap = r.pythonCompound(from, line.from, colon, body, s)
		}
		if trap != nil {
			s.trap = trap
		}
		if first == nil {
			first = trap
		}
		at = end
	}
	return first
}

// pythonColon returns the colon that opens a line's block, or the line's end.
func (r *reader) pythonColon(line pythonLine) int {
	isMatch := r.Is(line.from, "match") && r.Is(line.to-1, ":")
	isCase := r.Is(line.from, "case") && !r.Is(line.from+1, ":", "=", ".")
	if !isMatch && !isCase && !r.isAmong(line.from, "def class if elif else for while try except finally with async") {
		return line.to
	}
	at := r.find(line.from, line.to, ":", "lambda")
	for at < line.to && r.Is(at, "lambda") {
		at = r.find(r.find(at, line.to, ":")+1, line.to, ":", "lambda")
	}
	return at
}

func (r *reader) pythonSimple(from, to int, s scope) *site {
	role, isText := Statement, true
	for i := from; i < to && isText; i++ {
		isText = r.List[i].Kind == Literal && !strings.ContainsAny(r.List[i].Text[:1], "fF") &&
			isClosedString(r.List[i].Text)
	}
	colon := r.find(from, to, ":", "=", "lambda", ";")
	isAnnotated := colon < to && r.Is(colon, ":") && !r.Syntax.IsKeyword(r.List[from].Text) && r.isWord(from)
	value := r.find(colon, to, "=", ";")
	isAlias := r.Is(from, "type") && r.isWord(from+1) || isAnnotated && r.Is(value-1, "TypeAlias") ||
		r.Is(from+1, "=") && r.isAmong(from+2, "TypeVar ParamSpec NewType")
	switch {
	case isText, to == from+1 && r.Is(from, "..."), isAnnotated && value == to && colon+1 < to, isAlias:
		r.addType(from, to, s)
		return nil
	case r.Is(from, "global", "nonlocal") && r.find(from, to, ";") == to:
		role = Inert
	case s.inFunction:
	case r.Is(from, "import", "from", "__all__") && r.find(from, to, ";") == to,
		r.Is(from, "pass") && s.holds == holdsMembers:
		role = Declares
	}
	s.trap = &site{start: r.startOf(from), end: r.startOf(from), infix: "; "}
	if r.Is(from+1, "__future__") {
		s.trap = nil // nothing may stand before it
	}
	r.add(from, to, role, s)
	if isAnnotated && colon+1 < to {
		r.markType(colon, value)
	}
	return s.trap
}

// pythonCompound reads a statement that has a block. Its decorators start at from.
func (r *reader) pythonCompound(from, keyword, colon int, body []pythonLine, s scope) *site {
	if r.Is(keyword, "async") {
		keyword++
	}
	to := colon + 1
	if len(body) > 0 {
		to = body[len(body)-1].to
	}
	switch {
	case r.Is(keyword, "def"):
		r.pythonFunction(&Function{from: from, nameAt: keyword + 1, to: to}, colon, body, s)
		return nil
	case r.Is(keyword, "if") && r.Is(colon-1, "TYPE_CHECKING") && (colon == keyword+2 || colon == keyword+4):
		r.addType(from, to, s)
		return nil
	case r.Is(keyword, "class"):
		inner := r.add(from, colon+1, Declares, s).inner(holdsMembers)
		inner.owner = s.qualified(r.Get(keyword + 1).Text)
		return r.pythonBlock(body, inner)
	case r.Is(keyword, "else", "try", "finally"):
		first := r.pythonBlock(body, r.add(from, colon+1, Inert, s).inner(holdsCode))
		if r.Is(keyword, "try") {
			return first
		}
		return nil
	}
	trap := r.pythonHeadTrap(keyword, colon)
	if trap != nil {
		s.trap = trap
	}
	r.pythonBlock(body, r.add(from, colon+1, Statement, s).inner(holdsCode))
	return trap
}

// pythonHeadTrap puts a trap into a heading's expression, since no statement may stand before one on its line.
func (r *reader) pythonHeadTrap(keyword, colon int) *site {
	from := keyword + 1
	switch r.List[keyword].Text {
	case "with":
		for r.Is(from, "(") {
			from++
		}
		return &site{start: r.startOf(from), end: r.startOf(from), prefix: " ", infix: " or "}
	case "for":
		from = r.find(from, colon, "in") + 1
	case "except", "case":
		return nil
	}
	if from >= colon {
		return nil
	}
	return &site{start: r.startOf(from), end: r.endOf(colon - 1), prefix: " ", infix: " or (", suffix: ")"}
}

func (r *reader) pythonFunction(f *Function, colon int, body []pythonLine, s scope) {
	code := body
	if len(code) > 0 && code[0].to == code[0].from+1 && r.List[code[0].from].Kind == Literal {
		code = code[1:]
	}
	if len(code) == 1 && code[0].to == code[0].from+1 && r.Is(code[0].from, "...") {
		r.addType(f.from, f.to, s)
		return
	}
	s = r.add(f.from, colon+1, Statement, s)
	f.Name = s.qualified(r.Get(f.nameAt).Text)
	if open := r.find(f.nameAt, colon, "("); open < colon {
		r.markType(f.nameAt+1, open)
		closing := min(r.Partner[open], colon)
		for at := open + 1; at < closing; at = r.find(at, closing, ",") + 1 {
			if mark := r.find(at, closing, ":", "=", ","); r.Is(mark, ":") {
				r.markType(mark, r.find(mark, closing, "=", ","))
			}
		}
		r.markType(closing+1, colon)
		f.result = r.joined(closing+2, colon)
	}
	f.bodyFrom, f.bodyTo = f.to, f.to
	f.BodyStart = r.endOf(f.to - 1)
	if len(code) > 0 {
		r.setBody(f, code[0].from, f.to)
	}
	f.entry = r.pythonBlock(body, r.addFunction(f, s))
	if f.entry == nil && len(code) < len(body) { // only a docstring
		f.entry = &site{start: r.endOf(body[0].from), end: r.endOf(body[0].from), prefix: "; "}
	}
}
