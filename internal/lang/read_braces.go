package lang

import (
	"regexp"
	"strings"
)

var scriptBlock = regexp.MustCompile(`(?s)<script\b(?:"[^"]*"|[^>"])*>(.*?)</script>`)

// readBraces reads a language whose blocks are in braces.
func (r *reader) readBraces(syntax Syntax) {
	var list []Token
	if among(Ending(r.Path), "vue svelte") {
		for _, at := range scriptBlock.FindAllStringSubmatchIndex(r.Text, -1) {
			list = append(list, (&lexer{syntax: syntax, source: r.Text[:at[3]], at: at[2]}).all()...)
		}
	} else {
		list = preprocessed(Lex(syntax, r.Text))
	}
	r.start(syntax, list)
	s := scope{}
	if syntax == SyntaxRust && strings.Contains(r.joined(0, 20), "#![cfg(test)]") {
		r.addType(0, len(list), s)
		return
	}
	r.block(0, len(list), s)
}

// preprocessed leaves out directives and what `#if 0` turns off.
// Where each branch of an #if opens the same bracket, only the first branch keeps it.
func preprocessed(list []Token) []Token {
	type branch struct {
		openBefore        int
		isOff, unbalanced bool
	}
	branches, kept, open := []branch{{}}, list[:0], 0
	for _, token := range list {
		top := &branches[len(branches)-1]
		if token.Kind != Directive {
			step := 0
			if token.Kind == Symbol {
				step = map[string]int{"{": 1, "(": 1, "}": -1, ")": -1}[token.Text]
			}
			if !top.isOff && (step == 0 || !top.unbalanced) {
				kept, open = append(kept, token), open+step
			}
			continue
		}
		switch words := strings.Fields(token.Text[1:] + " . ."); {
		case strings.HasPrefix(words[0], "if"):
			branches = append(branches, branch{open, top.isOff || words[0] == "if" && words[1] == "0", top.unbalanced})
		case len(branches) == 1:
		case strings.HasPrefix(words[0], "el"):
			top.isOff, top.unbalanced = branches[len(branches)-2].isOff, top.unbalanced || open != top.openBefore
		case strings.HasPrefix(words[0], "endif"):
			branches = branches[:len(branches)-1]
		}
	}
	return kept
}

// braces reads the block that a brace opens.
func (r *reader) braces(open int, s scope) { r.block(open+1, r.Partner[open], s) }

func (r *reader) block(from, to int, s scope) {
	isBody := false // of an if or a loop, with no braces around it
	for at := from; at < to && s.depth < maxDepth; {
		continues := isBody || r.isAmong(at, "else elseif elsif catch finally case default") ||
			r.Is(at, "while") && r.Is(r.After(at+1), ";")
		if !continues {
			s.trap = r.siteBefore(at, s)
		}
		own := s
		if isBody && !r.Is(at, "{") && !r.Is(at-1, "else") || r.Is(at-1, "else") && !r.Is(at, "{", "if") {
			own.depth++
		}
		next, isHead := r.control(at, to, own)
		switch {
		case next > at:
		case r.Syntax.IsScript():
			next = r.scriptStatement(at, to, own)
		default:
			next = r.typedStatement(at, to, own)
		}
		at, isBody = max(next, at+1), isHead
	}
}

// siteBefore returns the place for a trap before a statement, if code may stand there.
func (r *reader) siteBefore(at int, s scope) *site {
	runsFromTop := r.Syntax.IsScript() || r.Syntax == SyntaxPHP || r.Syntax == SyntaxPerl
	mustBeFirst := r.Syntax == SyntaxPHP && (r.Is(at, "declare", "namespace", "=") || r.List[at].Kind == Literal)
	switch {
	case s.holds == holdsMembers:
		return s.trap
	case s.inFunction, mustBeFirst, !runsFromTop && (s.holds == holdsItems || r.Syntax == SyntaxRust):
		return nil
	}
	return &site{start: r.startOf(at), end: r.startOf(at), prefix: ";"}
}

// control reads a block, a label or the head of an if or a loop. isHead says that a body follows.
func (r *reader) control(at, to int, s scope) (next int, isHead bool) {
	hasParentheses := r.Syntax != SyntaxRust && r.Syntax != SyntaxGo
	next = at + 1
	switch {
	case r.Is(at, ";", "?>", ","):
	case r.Is(at, "{"):
		r.braces(at, s.inner(holdsCode))
		next = r.After(at)
	case s.holds == holdsMembers:
		return at, false
	case r.Is(at, "else"), r.isAmong(at, "do try finally loop unsafe") && r.Is(next, "{"):
		r.add(at, next, Inert, s)
		return next, true
	case r.Is(at, "default") && r.Is(next, ":"):
		next++
		r.add(at, next, Inert, s)
	case r.Is(at, "case") && r.Syntax != SyntaxRust && r.Syntax != SyntaxKotlin:
		next = min(r.find(at, to, ":", "->", ";")+1, to)
		r.add(at, next, Statement, s)
	case !r.isAmong(at, "if elseif elsif unless while until for foreach switch when catch try synchronized lock"):
		return at, false
	case hasParentheses:
		for next < at+3 && (r.isWord(next) || r.Is(next, "!")) { // as in `for await (` and `for my $x (`
			next++
		}
		if r.Is(next, "(") {
			next = min(r.After(next), to)
		} else if !r.Is(at, "catch") {
			return at, false
		}
		r.head(at, next, s)
		return next, true
	case r.Is(at, "if", "while", "for", "switch"):
		next = r.find(at, to, "{")
		r.head(at, next, s)
		return next, true
	default:
		return at, false
	}
	return next, false
}

func (r *reader) head(from, to int, s scope) {
	switch {
	case !r.Syntax.IsScript():
		r.typedExpression(from, to, r.add(from, to, Statement, s))
	case r.Is(from, "catch"): // it tests nothing
		r.add(from, to, Inert, s)
	default:
		r.scriptExpression(from+1, to, r.add(from, to, Statement, s))
	}
}

// endsAtLine reports whether a statement ends, with no semicolon, before the i-th token.
func (r *reader) endsAtLine(i int) bool {
	if !r.Get(i).StartsLine || !r.Syntax.IsScript() && r.Syntax != SyntaxGo && r.Syntax != SyntaxKotlin {
		return false
	}
	isComplete := r.Syntax.EndsOperand(r.Get(i-1)) || r.isAmong(i-1, "} return break continue ! void const") ||
		r.Is(i-2, ".", "?.") || r.Is(i-1, ">", ">>", "?", "*") && r.TouchesNext(i-2)
	startsAnew := r.List[i].Kind != Symbol || r.isAmong(i, "@ ++ -- !")
	return isComplete && startsAnew && !r.isAmong(i, "instanceof in as satisfies extends implements")
}

// statementEnd returns the token after the statement that has a token at i.
func (r *reader) statementEnd(i, to int) int {
	for !r.Is(i, ";", "?>") {
		i = r.After(i)
		if i >= to || r.endsAtLine(i) {
			return min(i, to)
		}
	}
	return i + 1
}

// afterAttributes steps over decorators, annotations and attributes.
func (r *reader) afterAttributes(at int) int {
	for {
		switch {
		case r.Is(at, "@") && !r.Is(at+1, "interface"):
			at += 2
			for r.Is(at, ".") {
				at += 2
			}
			if r.Is(at, "(") {
				at = r.After(at)
			}
		case r.Is(at, "#") && r.Is(at+1, "["):
			at = r.After(at + 1)
		case r.Is(at, "[") && (r.Syntax == SyntaxCSharp || r.Syntax == SyntaxC):
			at = r.After(at)
		default:
			return at
		}
	}
}

// bracedFunction reads a function whose body a brace opens, as part of a statement that is recorded already.
func (r *reader) bracedFunction(f *Function, open int, s scope) {
	r.setBraces(f, open)
	at := f.bodyFrom
	for r.Is(at, "#") && r.Is(at+1, "!") && r.Is(at+2, "[") {
		at = r.After(at + 2)
	}
	callsOther := f.isConstructor && r.Is(at, "super", "this") && r.Is(at+1, "(")
	if callsOther { // which must come first
		at = r.statementEnd(at, f.bodyTo)
	}
	f.entry = before(r.endOf(at - 1))
	switch {
	case callsOther && !r.Is(at-1, ";"):
		f.entry.prefix = ";"
	case r.Syntax == SyntaxC: // old C wants declarations at the start of a block
		f.entry.end, f.entry.infix, f.entry.suffix = max(f.entry.start, f.BodyEnd), "{", "}"
	}
	r.braces(open, r.addFunction(f, s))
}
