package mutate

import (
	"go/ast"
	"go/parser"
	gotoken "go/token"
	"regexp"
)

func (e *editor) golang() {
	file, err := parser.ParseFile(gotoken.NewFileSet(), "", e.source, parser.SkipObjectResolution)
	if err != nil {
		return
	}
	g := goEditor{e, file.FileStart}
	ast.PreorderStack(file, nil, func(node ast.Node, stack []ast.Node) bool {
		switch n := node.(type) {
		case *ast.ArrayType:
			return false
		case *ast.BinaryExpr:
			if n.Op != gotoken.ADD || !isGoString(n) {
				g.operator(n.OpPos, n.Op.String())
			}
		case *ast.UnaryExpr:
			if n.Op == gotoken.NOT {
				e.drop(g.at(n.OpPos), g.at(n.X.Pos()), "")
			}
		case *ast.AssignStmt:
			if !isGoString(n.Rhs[0]) {
				g.operator(n.TokPos, n.Tok.String())
			}
		case *ast.IncDecStmt:
			g.operator(n.TokPos, n.Tok.String())
		case *ast.Ident:
			if n.Name == "true" || n.Name == "false" {
				g.operator(n.Pos(), n.Name)
			}
		case *ast.BasicLit:
			if !isCapacity(n, stack) {
				e.number(g.at(n.Pos()), n.Value)
			}
		case *ast.ReturnStmt:
			g.returned(n, stack)
		case *ast.BlockStmt:
			g.statements(n.List)
		case *ast.CaseClause:
			g.statements(n.Body)
		case *ast.CommClause:
			g.statements(n.Body)
		}
		return true
	})
}

type goEditor struct {
	*editor
	start gotoken.Pos
}

func (g goEditor) at(pos gotoken.Pos) int { return int(pos - g.start) }

func (g goEditor) text(n ast.Node) string {
	return g.source[g.at(n.Pos()):min(g.at(n.End()), len(g.source))]
}

func (g goEditor) operator(pos gotoken.Pos, text string) { g.swap(g.at(pos), text, mistaken(text)) }

func isGoString(x ast.Expr) bool {
	if sum, ok := x.(*ast.BinaryExpr); ok {
		return sum.Op == gotoken.ADD && (isGoString(sum.Y) || isGoString(sum.X))
	}
	literal, ok := x.(*ast.BasicLit)
	return ok && literal.Kind == gotoken.STRING
}

// isCapacity reports whether a number is make's hint, which no check can see.
func isCapacity(n ast.Expr, stack []ast.Node) bool {
	call, ok := stack[len(stack)-1].(*ast.CallExpr)
	if !ok || len(call.Args) != 3 || call.Args[2] != n {
		return false
	}
	name, ok := call.Fun.(*ast.Ident)
	return ok && name.Name == "make"
}

func (g goEditor) statements(list []ast.Stmt) {
	for _, statement := range list {
		switch s := statement.(type) {
		case *ast.AssignStmt:
			if s.Tok == gotoken.DEFINE {
				continue
			}
		case *ast.ExprStmt, *ast.IncDecStmt, *ast.BranchStmt:
		default:
			continue
		}
		g.drop(g.at(statement.Pos()), g.at(statement.End()), "")
	}
}

// returned replaces each returned value with its type's zero, where the type's name tells it.
func (g goEditor) returned(statement *ast.ReturnStmt, stack []ast.Node) {
	var results *ast.FieldList
	for _, outer := range stack {
		switch f := outer.(type) {
		case *ast.FuncDecl:
			results = f.Type.Results
		case *ast.FuncLit:
			results = f.Type.Results
		}
	}
	if results == nil || results.NumFields() != len(statement.Results) {
		return
	}
	values := statement.Results
	for _, field := range results.List {
		for range max(1, len(field.Names)) {
			g.returns(g.at(values[0].Pos()), g.at(values[0].End()), goZero(g.text(field.Type)))
			values = values[1:]
		}
	}
}

var (
	goNumeric = regexp.MustCompile(`^(u?int\d*|float\d+|byte|rune)$`)
	goNilable = regexp.MustCompile(`^(error$|any$|\*|\[\]|map\[|func\()`)
)

func goZero(typeName string) string {
	switch {
	case typeName == "string":
		return `""`
	case typeName == "bool":
		return "false"
	case goNumeric.MatchString(typeName):
		return "0"
	case goNilable.MatchString(typeName):
		return "nil"
	}
	return ""
}
