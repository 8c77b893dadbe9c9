package coverage

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/lang"
)

//go:embed probes/marks.go.txt
var goProbe string

// markedGo is a Go file with a mark before each changed statement, and at the start of each function that holds one.
// A mark is a call on the statement's own line, so that line numbers stay.
type markedGo struct {
	target *codediff.File
	key    string   // the same in every meter, so that a binary can be built under one and run under another
	marks  []goMark // the first has no lines, and shows that the file was loaded

	positions *token.File
	edits     []lang.Edit
}

// goMark is where a mark stands in the text, and the lines that it stands for.
type goMark struct {
	offset int
	lines  []int
}

// markGo returns nil for a file that does not parse.
func markGo(target *codediff.File) *markedGo {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, "", target.Text, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	sum := sha256.Sum256(fmt.Append(nil, target.Path, target.Lines, target.Text))
	g := &markedGo{
		target: target, key: fmt.Sprintf("%x", sum[:6]), marks: []goMark{{}}, positions: positions.File(file.Pos()),
	}
	g.insert(file.Name.End(), `; import (earnedpassOs "os"; earnedpassRuntime "runtime"; earnedpassStrconv "strconv")`)
	for _, declaration := range file.Decls {
		if g.isChanged(g.lines(declaration.Pos(), declaration.End())) {
			g.markWithin(declaration)
		}
	}
	slices.SortStableFunc(g.edits, func(a, b lang.Edit) int { return cmp.Compare(a.Start, b.Start) })
	return g
}

// text returns the marked file. Its programs log in folder where their environment names none.
func (g *markedGo) text(folder string) string {
	filled := strings.NewReplacer("KEY", g.key, "COUNT", strconv.Itoa(len(g.marks)), "FOLDER", strconv.Quote(folder))
	return g.target.Apply(g.edits...) + "\n" + filled.Replace(goProbe)
}

func (g *markedGo) markWithin(declaration ast.Decl) {
	var entry ast.Stmt
	if function, ok := declaration.(*ast.FuncDecl); ok && function.Body != nil {
		if body := function.Body; len(body.List) == 0 {
			g.mark(body.Lbrace+1, g.lines(body.Rbrace, body.Rbrace))
		} else {
			entry = body.List[0]
		}
	}
	for node := range ast.Preorder(declaration) {
		switch node := node.(type) {
		case *ast.BlockStmt:
			g.markEach(node.List, entry)
		case *ast.CaseClause:
			g.markIfChanged(node.Colon+1, g.lines(node.Pos(), node.Colon))
			g.markEach(node.Body, nil)
		case *ast.CommClause:
			g.markIfChanged(node.Colon+1, g.lines(node.Pos(), node.Colon))
			g.markEach(node.Body, nil)
		case *ast.IfStmt:
			g.markElse(node.Else)
		}
	}
}

func (g *markedGo) markEach(statements []ast.Stmt, entry ast.Stmt) {
	for _, statement := range statements {
		at, isEntry := statement.Pos(), statement == entry
		switch s := statement.(type) {
		case *ast.CaseClause, *ast.CommClause:
			continue
		case *ast.LabeledStmt:
			statement = s.Stmt
			if !mustFollowLabel(statement) {
				at = statement.Pos() // where a goto passes it too
			}
		}
		if isEntry {
			g.insert(at, fmt.Sprintf(" earnedpassEnter%s(%d);", g.key, len(g.marks)))
		}
		if lines := g.ownLines(statement); isEntry || g.isChanged(lines) {
			g.mark(at, lines)
		}
	}
}

// mustFollowLabel reports whether a break or a continue can name a statement's label.
func mustFollowLabel(statement ast.Stmt) bool {
	switch statement.(type) {
	case *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
		return true
	}
	return false
}

func (g *markedGo) markElse(branch ast.Stmt) {
	switch branch := branch.(type) {
	case *ast.BlockStmt:
		g.markIfChanged(branch.Lbrace+1, g.lines(branch.Lbrace, branch.Lbrace))
	case *ast.IfStmt:
		if lines := g.ownLines(branch); g.isChanged(lines) {
			g.insert(branch.Pos(), "{")
			g.mark(branch.Pos(), lines)
			g.insert(branch.End(), "}")
		}
	}
}

// ownLines returns the lines of a statement that are in none of its blocks or function literals.
func (g *markedGo) ownLines(statement ast.Stmt) []int {
	end := statement.End()
	if branching, ok := statement.(*ast.IfStmt); ok {
		end = branching.Body.Lbrace
	}
	lines := g.lines(statement.Pos(), end)
	ast.Inspect(statement, func(node ast.Node) bool {
		block, isBlock := node.(*ast.BlockStmt)
		if isBlock {
			first, last := g.line(block.Lbrace), g.line(block.Rbrace)
			lines = slices.DeleteFunc(lines, func(line int) bool { return first < line && line < last })
		}
		return !isBlock
	})
	return lines
}

func (g *markedGo) markIfChanged(at token.Pos, lines []int) {
	if g.isChanged(lines) {
		g.mark(at, lines)
	}
}

func (g *markedGo) mark(at token.Pos, lines []int) {
	g.insert(at, fmt.Sprintf(" earnedpassMark%s(%d);", g.key, len(g.marks)))
	g.marks = append(g.marks, goMark{g.positions.Offset(at), lines})
}

func (g *markedGo) insert(at token.Pos, text string) {
	offset := g.positions.Offset(at)
	g.edits = append(g.edits, lang.Edit{Start: offset, End: offset, New: text})
}

func (g *markedGo) isChanged(lines []int) bool {
	return slices.ContainsFunc(lines, func(line int) bool {
		_, found := slices.BinarySearch(g.target.Lines, line)
		return found
	})
}

// line takes no notice of a //line comment.
func (g *markedGo) line(at token.Pos) int { return g.positions.PositionFor(at, false).Line }

func (g *markedGo) lines(from, to token.Pos) (lines []int) {
	for line := g.line(from); line <= g.line(to); line++ {
		lines = append(lines, line)
	}
	return lines
}

// offset returns where a line and a column of a profile are in the text, or -1.
func (g *markedGo) offset(line, column string) int {
	l, _ := strconv.Atoi(line)
	c, _ := strconv.Atoi(column)
	if l < 1 || l > g.positions.LineCount() {
		return -1
	}
	return g.positions.Offset(g.positions.LineStart(l)) + c - 1
}

// linesBetween returns the lines of the marks between two offsets.
func (g *markedGo) linesBetween(from, to int) (lines []int) {
	for _, mark := range g.marks {
		if from <= mark.offset && mark.offset <= to {
			lines = append(lines, mark.lines...)
		}
	}
	return lines
}
