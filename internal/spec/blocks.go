package spec

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/earnedpass/earnedpass/internal/input"
)

var consoleFence = regexp.MustCompile("(?i)^([ \t]*)(`{3,}|~{3,})[ \t]*console[ \t]*\n?$")

// maxHeading is how many characters of a heading each example below it carries.
const maxHeading = 200

// block is the content of one console fence.
type block struct {
	heading string
	line    int // of the opening fence
	text    string
}

func consoleBlocks(name string, source []byte) ([]block, error) {
	lines := bytes.SplitAfter(source, []byte("\n"))
	doc, err := read(name, lines)
	if err == nil && len(doc.strays) > 0 {
		// Markdown takes a fence that is indented too far for plain text, and the example would never run.
		for _, at := range doc.strays {
			outdent(lines[at:])
		}
		doc, err = read(name, lines)
	}
	if err != nil {
		return nil, err
	}
	if len(doc.strays) > 0 {
		return nil, &input.Error{
			File:    name,
			Line:    doc.strays[0] + 1,
			Problem: "Markdown does not read this line as the start of a block",
			Fix:     "put a blank line before it",
		}
	}
	return doc.blocks, nil
}

// outdent moves the fenced block that lines start with to the left margin.
func outdent(lines [][]byte) {
	m := consoleFence.FindSubmatch(lines[0])
	for i := 0; m != nil && i < len(lines); i++ {
		lines[i] = bytes.TrimPrefix(lines[i], m[1])
		if i > 0 && bytes.HasPrefix(bytes.TrimSpace(lines[i]), m[2]) {
			return
		}
	}
}

type document struct {
	source  []byte
	starts  []int  // each line's offset
	settled []bool // by line: part of a fenced block or a comment
	heading string
	blocks  []block
	strays  []int // lines that look like a console fence, and that Markdown does not take for one
}

func read(name string, lines [][]byte) (*document, error) {
	doc := &document{settled: make([]bool, len(lines))}
	for _, line := range lines {
		doc.starts = append(doc.starts, len(doc.source))
		doc.source = append(doc.source, line...)
	}
	root, err := parseBlocks(name, doc.source)
	if err != nil {
		return nil, err
	}
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			doc.visit(node)
		}
		return ast.WalkContinue, nil
	})
	for i, line := range lines {
		if !doc.settled[i] && consoleFence.Match(line) {
			doc.strays = append(doc.strays, i)
		}
	}
	return doc, nil
}

func (d *document) visit(node ast.Node) {
	switch n := node.(type) {
	case *ast.Heading:
		d.heading = fmt.Sprintf("%.*s",
			maxHeading, strings.Join(strings.Fields(string(n.Lines().Value(d.source))), " "))
	case *ast.HTMLBlock:
		if n.HTMLBlockType == ast.HTMLBlockType2 { // a comment
			d.settle(n.Lines())
		}
	case *ast.FencedCodeBlock:
		d.settle(n.Lines())
		if n.Info == nil {
			return
		}
		opening := d.lineOf(n.Info.Segment.Start)
		d.settled[opening] = true
		words := strings.FieldsFunc(strings.ToLower(string(n.Info.Segment.Value(d.source))), func(r rune) bool {
			return unicode.IsSpace(r) || r == ','
		})
		if len(words) > 0 && words[0] == "console" && !slices.Contains(words, "skip") {
			d.blocks = append(d.blocks, block{
				heading: d.heading,
				line:    opening + 1,
				text:    string(n.Lines().Value(d.source)),
			})
		}
	}
}

func (d *document) settle(segments *text.Segments) {
	for i := range segments.Len() {
		d.settled[d.lineOf(segments.At(i).Start)] = true
	}
}

// lineOf returns the index of the line that holds an offset.
func (d *document) lineOf(offset int) int {
	next, _ := slices.BinarySearch(d.starts, offset+1)
	return next - 1
}
