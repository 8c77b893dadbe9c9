package lang

import (
	"cmp"
	"slices"
	"strings"
)

// reader fills in a Code. Each syntax walks the tokens in its own way, and records what it finds through these methods.
// A stretch of tokens runs from one index up to, and without, another.
type reader struct {
	*Code
	*Tokens
}

// scope is what surrounds a statement.
type scope struct {
	owner      string // the class, if any
	holds      contents
	depth      int
	inFunction bool // in a named one
	parent     int  // the statement whose block this is
	trap       *site
}

// contents is what a block holds.
type contents int

const (
	holdsItems   contents = iota // the top of a file or a namespace
	holdsMembers                 // a class
	holdsCode
)

func (s scope) inner(holds contents) scope {
	s.holds, s.depth = holds, s.depth+1
	return s
}

func (s scope) qualified(name string) string {
	if s.owner == "" {
		return name
	}
	return s.owner + "." + name
}

// start takes the file's tokens. Each is part of a statement until something else is known of it.
func (r *reader) start(syntax Syntax, list []Token) {
	r.tokens = Pair(syntax, list)
	r.Tokens, r.notes = &r.tokens, make([]note, len(list))
	line, at := 1, 0
	for i, token := range list {
		line += strings.Count(r.Text[at:token.Start], "\n")
		r.notes[i], at = note{role: Statement, line: line}, token.Start
	}
}

func (r *reader) notesOf(from, to int) []note {
	to = min(to, len(r.notes))
	return r.notes[min(from, to):to]
}

func (r *reader) mark(from, to int, role Role) {
	notes := r.notesOf(from, to)
	for i := range notes {
		notes[i].role = role
	}
}

func (r *reader) markType(from, to int) {
	notes := r.notesOf(from, to)
	for i := range notes {
		notes[i].isType = true
	}
}

func (c *Code) lineOf(i int) int { return c.notes[max(0, min(i, len(c.notes)-1))].line }

func (c *Code) lastLineOf(i int) int {
	return c.lineOf(i) + strings.Count(strings.TrimSuffix(c.tokens.Get(i).Text, "\n"), "\n")
}

// startOf returns a token's offset, or the text's length beyond the last.
func (r *reader) startOf(i int) int {
	if i >= len(r.List) {
		return len(r.Text)
	}
	return r.List[i].Start
}

func (r *reader) endOf(i int) int { return r.Get(min(i, len(r.List)-1)).End() }

// tokenAt returns the first token that starts at an offset or after it.
func (r *reader) tokenAt(offset int) int {
	i, _ := slices.BinarySearchFunc(r.List, offset, func(t Token, at int) int { return cmp.Compare(t.Start, at) })
	return i
}

// add records a statement, and returns the scope of the blocks in it. Those are to be read after it.
func (r *reader) add(from, to int, role Role, s scope) scope {
	notes := r.notesOf(from, to)
	if len(notes) == 0 {
		return s
	}
	first := r.lineOf(from)
	if parent := &r.statements[s.parent]; !parent.hasBlock && first <= parent.last {
		parent.hasBlock, parent.last = true, max(parent.first, r.lineOf(from-1))
	}
	s.parent = len(r.statements)
	last := r.lastLineOf(from + len(notes) - 1)
	r.statements = append(r.statements, statement{first: first, last: last, depth: s.depth, trap: s.trap})
	for i := range notes {
		notes[i].role, notes[i].statement = role, s.parent
	}
	return s
}

// addType records a statement that no run sees.
func (r *reader) addType(from, to int, s scope) {
	for at := from; at < min(to, len(r.List)); at = r.After(at) {
		if r.After(at) > len(r.List) { // a bracket that is never closed must not hide the rest of the file
			r.add(from, to, Statement, s)
			return
		}
	}
	r.add(from, to, Inert, s)
	r.markType(from, to)
}

// addFunction records a function whose tokens are known, and returns the scope of its body.
func (r *reader) addFunction(f *Function, s scope) scope {
	if !s.inFunction {
		f.Line, f.First, f.Last = r.lineOf(f.nameAt), r.lineOf(f.from), r.lastLineOf(f.to-1)
		f.BodyEnd = max(f.BodyStart, f.BodyEnd)
		r.Functions = append(r.Functions, f)
		r.mark(f.from, f.bodyFrom, Heading)
	}
	s.inFunction = true
	return s.inner(holdsCode)
}

// setBraces gives a function the body that a brace opens.
func (r *reader) setBraces(f *Function, open int) {
	f.bodyFrom, f.bodyTo, f.to = open+1, r.Partner[open], min(r.After(open), len(r.List))
	f.BodyStart, f.BodyEnd = r.endOf(open), r.startOf(f.bodyTo)
}

// setBody gives a function a body that has no braces.
func (r *reader) setBody(f *Function, from, to int) {
	f.bodyFrom, f.bodyTo, f.to = from, to, to
	f.BodyStart, f.BodyEnd = r.startOf(from), r.endOf(to-1)
}

// noteLines gives each line the highest role of its tokens.
func (r *reader) noteLines() {
	r.lines = make([]lineNote, strings.Count(r.Text, "\n")+2)
	for i, n := range r.notes {
		if n.isType || n.role == Inert || r.isAmong(i, "( ) [ ] { } ; , ?>") {
			continue
		}
		line := n.line
		for part := range strings.Lines(r.List[i].Text) {
			if n.role > r.lines[line].role && strings.TrimSpace(part) != "" {
				r.lines[line].role, r.lines[line].statement = n.role, n.statement
			}
			line++
		}
	}
	slices.SortStableFunc(r.Functions, func(a, b *Function) int { return cmp.Compare(a.from, b.from) })
	for _, f := range slices.Backward(r.Functions) {
		for line := f.First; line <= f.Last; line++ {
			r.lines[line].function = f
		}
	}
}
