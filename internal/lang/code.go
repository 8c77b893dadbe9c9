package lang

import "strings"

// Code is a source file, read far enough to tell which of its lines execute. Lines count from 1.
type Code struct {
	Path     string
	Language Language
	Text     string
	// Functions are the named functions and methods, in order. A function inside one is part of it.
	Functions []*Function

	tokens     Tokens
	notes      []note // one for each token
	statements []statement
	lines      []lineNote // by line number
}

// Function is a named function or method that has a body.
type Function struct {
	Name        string // with its class or receiver, as in Cart.total
	Line        int    // where the name stands
	First, Last int
	// BodyStart and BodyEnd are offsets in the text: inside the braces, where there are any.
	BodyStart, BodyEnd int

	// These count tokens.
	from, to         int
	nameAt           int
	bodyFrom, bodyTo int

	entry         *site  // where its trap goes
	result        string // the type that it is declared to return
	isExpression  bool   // its body is one expression, with no braces
	isConstructor bool
	isConstant    bool // the compiler may run it
}

// Role is what a line is to a run.
type Role int

// The roles.
const (
	Inert     Role = iota // blank, a comment, a docstring, a type, or only brackets and closing words
	Declares              // an import, an export or a class's heading, which only loading the file runs
	Heading               // a function's decorators, name and parameters
	Statement             // anything else, and so also a whole function on one line
)

// Edit replaces a part of a file's text.
type Edit struct {
	Start, End int
	New        string
	Change     string // in words, such as "return 0"
}

// note is what is known of a token.
type note struct {
	role      Role
	isType    bool // it is part of an annotation, or of something else that no run sees
	statement int
	line      int
}

// statement leaves out the blocks that it holds.
type statement struct {
	first, last int // lines; the last is the one on which its first block opens
	depth       int // how many blocks are around it
	trap        *site
	hasBlock    bool
}

type lineNote struct {
	role      Role
	statement int
	function  *Function
}

// Read reads a source file. Text that is not valid in its language is read as far as it goes.
func Read(name, text string) *Code {
	r := &reader{Code: &Code{Path: name, Language: OfText(name, text), Text: text, statements: []statement{{}}}}
	switch syntax := SyntaxOf(name, text); syntax {
	case SyntaxPlain:
		r.readPlain()
	case SyntaxShell:
		r.readShell()
	case SyntaxGo:
		r.readGo()
	case SyntaxPython:
		r.readPython()
	case SyntaxRuby:
		r.readRuby()
	default:
		r.readBraces(syntax)
	}
	if hasAnySuffix(name, ".pyi", ".d.ts", ".d.mts", ".d.cts") {
		r.Functions = nil
		r.markType(0, len(r.List))
	}
	r.noteLines()
	r.noteBroken()
	return r.Code
}

func (c *Code) line(number int) lineNote {
	if number < 1 || number >= len(c.lines) {
		return lineNote{}
	}
	return c.lines[number]
}

// FunctionAt returns the function that a line is part of, or nil.
func (c *Code) FunctionAt(line int) *Function { return c.line(line).function }

// Role returns what a line is to a run.
func (c *Code) Role(line int) Role { return c.line(line).role }

// StatementAt returns the first and last line of the innermost statement that a line is part of.
// For a statement that has a block, such as an if, that is the part before the block.
func (c *Code) StatementAt(line int) (first, last int) {
	at := c.line(line).statement
	if at == 0 {
		return line, line
	}
	return min(line, c.statements[at].first), max(line, c.statements[at].last)
}

// Apply returns the text with edits that are in order and do not overlap.
func (c *Code) Apply(edits ...Edit) string {
	var b strings.Builder
	at := 0
	for _, e := range edits {
		b.WriteString(c.Text[at:e.Start] + e.New)
		at = e.End
	}
	return b.String() + c.Text[at:]
}
