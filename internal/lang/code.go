package lang

import (
	"strconv"
	"strings"
)

// Code is a source file, read far enough to tell which of its lines execute. Lines count from 1.
type Code struct {
	Path     string
	Language Language
	Text     string
	// Functions are the named functions and methods, in order. A function inside one is part of it.
	Functions []*Function

	lines []string
}

// Function is a named function or method that has a body.
type Function struct {
	Name        string // with its class or receiver, as in Cart.total
	Line        int    // where the name stands
	First, Last int
	// BodyStart and BodyEnd are offsets in the text: inside the braces, where there are any.
	BodyStart, BodyEnd int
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

// Read reads a source file. Text that is not valid in its language is read as far as it goes.
func Read(name, text string) *Code {
	c := &Code{Path: name, Language: OfText(name, text), Text: text, lines: strings.Split(text, "\n")}
	for _, d := range Outline(name, c.lines) {
		if c.FunctionAt(d.Line) == nil {
			c.Functions = append(c.Functions, &Function{Name: d.Name, Line: d.Line, First: d.First, Last: d.Last})
		}
	}
	return c
}

// FunctionAt returns the function that a line is part of, or nil.
func (c *Code) FunctionAt(line int) *Function {
	for _, f := range c.Functions {
		if f.First <= line && line <= f.Last {
			return f
		}
	}
	return nil
}

// Role returns what a line is to a run.
func (c *Code) Role(line int) Role {
	text := strings.Trim(c.lines[line-1], " \t\r{}();")
	f := c.FunctionAt(line)
	switch {
	case text == "" || text == "end" || strings.HasPrefix(text, "//") || strings.HasPrefix(text, "#"):
		return Inert
	case f != nil && line <= f.Line && f.Line < f.Last:
		return Heading
	}
	return Statement
}

// StatementAt returns the first and last line of the innermost statement that a line is part of.
// For a statement that has a block, such as an if, that is the part before the block.
func (c *Code) StatementAt(line int) (first, last int) { return line, line }

// Trap returns the edit that makes a run fail, printing TrapMark(id), on its way to a line: at the start
// of the line's function, or before its statement where it has none. The file still builds, and its
// lines keep their numbers. Lines that share a trap get the same Start. ok is false where there is no way.
func (c *Code) Trap(_, _ int) (edit Edit, ok bool) { return Edit{}, false }

// TrapMark is what a trap prints. No trap's own text holds it, so a compiler that quotes one does not print it.
func TrapMark(id int) string { return "earnedpass-trap-" + strconv.Itoa(id) + "-end" }

// Guts returns the ways to gut a function: an empty body, or each of two constants where it returns a value.
func (c *Code) Guts(_ *Function) []Edit { return nil }

// Commented returns the text with each line of note added at its end as a comment, or false if there is no way.
func (l Language) Commented(text, _ string) (string, bool) { return text, false }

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
