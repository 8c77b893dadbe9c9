package lang

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
)

func (r *reader) readGo() {
	file, err := parser.ParseFile(token.NewFileSet(), "", r.Text, parser.SkipObjectResolution)
	if err != nil {
		r.readBraces(SyntaxGo)
		for i := range r.notes { // any part may be what is wrong, so none passes for a type or an import
			isPackageClause := i < 2 && r.Is(0, "package") && r.Get(2).StartsLine
			if n := &r.notes[i]; !isPackageClause && (n.isType || n.role == Declares) {
				n.role, n.isType = Statement, false
			}
		}
		return
	}
	r.start(SyntaxGo, Lex(SyntaxGo, r.Text))
	r.add(0, 2, Declares, scope{})
	for _, decl := range file.Decls {
		switch d := decl.(type) {
		case *ast.FuncDecl:
			r.goFunction(d)
		case *ast.GenDecl:
			start := r.startOf(r.goToken(d.Pos()))
			r.goDeclaration(d, scope{trap: &site{start: start, end: start, prefix: "func init() { ", infix: "}; "}})
		}
	}
}

// goToken returns the token at a position. The first position of the only file in a set is 1.
func (r *reader) goToken(pos token.Pos) int { return r.tokenAt(int(pos) - 1) }

func (r *reader) goFunction(d *ast.FuncDecl) {
	from, to := r.goToken(d.Pos()), r.goToken(d.End())
	if d.Body == nil {
		r.addType(from, to, scope{})
		return
	}
	s := r.add(from, to, Statement, scope{})
	if d.Recv != nil && len(d.Recv.List) > 0 {
		receiver := d.Recv.List[0].Type
		s.owner, _, _ = strings.Cut(r.joined(r.goToken(receiver.Pos()), r.goToken(receiver.End())), "[")
		s.owner = strings.Trim(s.owner, "*()")
	}
	f := &Function{Name: s.qualified(d.Name.Name), from: from, nameAt: r.goToken(d.Name.Pos())}
	r.setBraces(f, r.goToken(d.Body.Lbrace))
	f.entry = before(f.BodyStart)
	if d.Type.Results != nil {
		var results []string
		for _, field := range d.Type.Results.List {
			for range max(1, len(field.Names)) {
				results = append(results, r.Text[field.Type.Pos()-1:field.Type.End()-1])
			}
		}
		f.result = strings.Join(results, resultSeparator)
	}
	r.goStatements(d.Body.List, r.addFunction(f, s))
}

func (r *reader) goDeclaration(d *ast.GenDecl, s scope) {
	from, to := r.goToken(d.Pos()), r.goToken(d.End())
	switch d.Tok {
	case token.TYPE:
		r.addType(from, to, s)
		return
	case token.IMPORT:
		s.trap = nil // nothing may stand before an import
		r.add(from, to, Declares, s)
		return
	}
	r.add(from, to, Inert, s)
	r.markType(from, from+1)
	for _, spec := range d.Specs {
		value, ok := spec.(*ast.ValueSpec)
		if !ok {
			continue
		}
		from, to := r.goToken(spec.Pos()), r.goToken(spec.End())
		switch {
		case value.Names[0].Name == "_" && value.Type != nil: // it only has the compiler check a type
			r.addType(from, to, s)
		case len(value.Values) == 0 && d.Tok == token.VAR && s.holds != holdsCode:
			r.add(from, to, Declares, s)
		case len(value.Names) == 1 && len(value.Values) == 1 && !s.inFunction && r.goNamedLiteral(value, s):
		default:
			r.goBlocks(spec, r.add(from, to, Statement, s))
		}
	}
}

// goNamedLiteral reads `var name = func() {...}` as a function, and reports whether it is one.
func (r *reader) goNamedLiteral(value *ast.ValueSpec, s scope) bool {
	literal, ok := value.Values[0].(*ast.FuncLit)
	if ok && s.depth == 0 {
		signature := *literal.Type
		signature.Func = value.Pos()
		r.goFunction(&ast.FuncDecl{Name: value.Names[0], Type: &signature, Body: literal.Body})
	}
	return ok && s.depth == 0
}

func (r *reader) goStatements(list []ast.Stmt, s scope) {
	for _, stmt := range list {
		if !r.Is(r.goToken(stmt.Pos()), "case", "default") {
			s.trap = before(int(stmt.Pos()) - 1)
		}
		r.goStatement(stmt, s)
	}
}

func (r *reader) goStatement(stmt ast.Stmt, s scope) {
	from, to := r.goToken(stmt.Pos()), r.goToken(stmt.End())
	switch n := stmt.(type) {
	case *ast.DeclStmt:
		if d, ok := n.Decl.(*ast.GenDecl); ok {
			r.goDeclaration(d, s)
		}
	case *ast.LabeledStmt:
		r.add(from, from+2, Inert, s)
		r.goStatement(n.Stmt, s)
	case *ast.IfStmt:
		head := r.add(from, r.goToken(n.Body.End()), Statement, s)
		r.goBlocks(&ast.IfStmt{Init: n.Init, Cond: n.Cond, Body: n.Body}, head)
		if n.Else != nil {
			r.add(r.goToken(n.Else.Pos())-1, r.goToken(n.Else.Pos()), Inert, s)
			r.goStatement(n.Else, s)
		}
	default:
		r.goBlocks(stmt, r.add(from, to, Statement, s))
		if r.Is(from, "default") {
			r.mark(from, from+2, Inert)
		}
	}
}

// goBlocks reads the blocks of a statement that is recorded already.
func (r *reader) goBlocks(node ast.Node, s scope) {
	ast.Inspect(node, func(node ast.Node) bool {
		var list []ast.Stmt
		switch n := node.(type) {
		case *ast.BlockStmt:
			list = n.List
		case *ast.CaseClause:
			list = n.Body
		case *ast.CommClause:
			list = n.Body
		default:
			return true
		}
		if s.depth < maxDepth {
			r.goStatements(list, s.inner(holdsCode))
		}
		return false
	})
}
