package spec

import (
	"bytes"
	"fmt"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"github.com/earnedpass/earnedpass/internal/input"
)

// maxSteps bounds the parser's time and memory, which grow with lines times depth and not with size.
// A step opens a block, or carries a list or a quote over a line.
const maxSteps = 2_000_000

// parseBlocks parses Markdown's blocks, and none of the text in them, within the limits.
func parseBlocks(name string, source []byte) (root ast.Node, err error) {
	steps, parsers := new(0), parser.DefaultBlockParsers()
	for i, p := range parsers {
		parsers[i].Value = bounded{p.Value.(parser.BlockParser), steps}
	}
	reader := text.NewReader(source)
	// The parser has no other way to stop.
	defer func() {
		switch stop := recover().(type) {
		case nil:
		case *input.Error:
			_, at := reader.Position()
			stop.File, stop.Line = name, 1+bytes.Count(source[:min(at.Start, len(source))], []byte("\n"))
			err = stop
		default:
			panic(stop)
		}
	}()
	return parser.NewParser(parser.WithBlockParsers(parsers...)).Parse(reader), nil
}

// bounded is a block parser that panics with an *input.Error past a limit.
type bounded struct {
	parser.BlockParser
	steps *int
}

func (b bounded) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	node, state := b.BlockParser.Open(parent, reader, pc)
	if node == nil {
		return nil, state
	}
	b.step()
	if nests(node) && depth(parent) >= input.MaxNesting {
		panic(&input.Error{
			Problem: fmt.Sprintf("nested deeper than the limit of %d", input.MaxNesting),
			Fix:     "flatten it",
		})
	}
	return node, state
}

func (b bounded) Continue(node ast.Node, reader text.Reader, pc parser.Context) parser.State {
	if nests(node) {
		b.step()
	}
	return b.BlockParser.Continue(node, reader, pc)
}

func (b bounded) step() {
	*b.steps++
	if *b.steps > maxSteps {
		panic(&input.Error{
			Problem: "more than the limit of 2,000,000 blocks and nested lines",
			Fix:     "split the spec, or flatten it",
		})
	}
}

func nests(node ast.Node) bool {
	return node.Kind() == ast.KindListItem || node.Kind() == ast.KindBlockquote
}

func depth(node ast.Node) (levels int) {
	for ; node != nil; node = node.Parent() {
		if nests(node) {
			levels++
		}
	}
	return levels
}
