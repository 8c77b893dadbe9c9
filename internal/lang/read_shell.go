package lang

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var shellSign = regexp.MustCompile(`[\w-]+|[;&|<>]+|[^\s\\]`)

func (r *reader) readShell() {
	source := r.Text
	if rest, found := strings.CutPrefix(source, byteOrderMark); found {
		source = strings.Repeat(" ", len(byteOrderMark)) + rest
	}
	if nestsTooDeep(source) {
		r.readPlain()
		return
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(source), "")
	if err != nil {
		r.readPlain()
		return
	}
	r.start(SyntaxShell, shellTokens(file, source))
	r.mark(0, len(r.List), Inert)
	r.shellStatements(file.Stmts, scope{})
}

// nestsTooDeep guards the parser, which has no limit of its own and would run out of stack.
func nestsTooDeep(source string) bool {
	const deepest = 10_000
	open := 0
	for i := 0; i < len(source) && open <= deepest; i++ {
		switch source[i] {
		case '(', '{':
			open++
		case ')', '}':
			open = max(0, open-1)
		}
	}
	return open > deepest
}

// shellTokens returns the words that the parser found, and the signs and keywords between them.
func shellTokens(file *syntax.File, source string) []Token {
	var known []syntax.Node
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node.(type) {
		case *syntax.Word, *syntax.Comment:
			known = append(known, node)
			return false
		}
		return true
	})
	slices.SortFunc(known, func(a, b syntax.Node) int { return int(a.Pos().Offset()) - int(b.Pos().Offset()) })
	var list []Token
	at := 0
	addSigns := func(end int) {
		for _, span := range shellSign.FindAllStringIndex(source[at:end], -1) {
			token := Token{Text: source[at+span[0] : at+span[1]], Start: at + span[0]}
			if isLetter(token.Text[0]) {
				token.Kind = Word
			}
			list = append(list, token)
		}
	}
	for _, node := range known {
		start, end := int(node.Pos().Offset()), min(int(node.End().Offset()), len(source))
		if start < at || end <= start {
			continue
		}
		addSigns(start)
		if word, ok := node.(*syntax.Word); ok && word.Lit() == "" {
			list = append(list, Token{Text: source[start:end], Start: start, Kind: Literal})
		} else if ok {
			list = append(list, Token{Text: source[start:end], Start: start, Kind: Word})
		}
		at = end
	}
	addSigns(len(source))
	return list
}

func (r *reader) shellToken(pos syntax.Pos) int { return r.tokenAt(int(pos.Offset())) }

func (r *reader) shellStatements(list []*syntax.Stmt, s scope) {
	for _, stmt := range list {
		s.trap = before(int(stmt.Pos().Offset()))
		r.shellStatement(stmt, s)
	}
}

func (r *reader) shellStatement(stmt *syntax.Stmt, s scope) {
	from, to := r.shellToken(stmt.Pos()), r.shellToken(stmt.End())
	role := Statement
	if r.Is(from, "source", ".") && !s.inFunction {
		role = Declares
	}
	s = r.add(from, to, role, s)
	if s.depth < maxDepth {
		r.shellCommand(stmt.Cmd, s)
	}
}

// shellCommand reads the blocks of a command that is recorded already.
func (r *reader) shellCommand(command syntax.Command, s scope) {
	inner := s.inner(holdsCode)
	keywords := func(positions ...syntax.Pos) {
		for _, pos := range positions {
			if at := r.shellToken(pos); pos.IsValid() {
				r.mark(at, at+1, Inert)
			}
		}
	}
	switch n := command.(type) {
	case *syntax.FuncDecl:
		r.shellFunction(n, s)
	case *syntax.Block:
		r.shellStatements(n.Stmts, inner)
	case *syntax.Subshell:
		r.shellStatements(n.Stmts, inner)
	case *syntax.IfClause:
		for clause := n; clause != nil; clause = clause.Else {
			if clause != n && clause.ThenPos.IsValid() {
				r.add(r.shellToken(clause.Position), r.shellToken(clause.ThenPos), Statement, s)
			} else if clause != n {
				r.add(r.shellToken(clause.Position), r.shellToken(clause.Position)+1, Inert, s)
			}
			keywords(clause.ThenPos, clause.FiPos)
			r.shellStatements(clause.Then, inner)
		}
	case *syntax.WhileClause:
		keywords(n.DoPos, n.DonePos)
		r.shellStatements(n.Do, inner)
	case *syntax.ForClause:
		keywords(n.DoPos, n.DonePos)
		r.shellStatements(n.Do, inner)
	case *syntax.CaseClause:
		keywords(n.Esac)
		for _, item := range n.Items {
			r.add(r.shellToken(item.Pos()), r.shellToken(item.Patterns[len(item.Patterns)-1].End()), Statement, inner)
			keywords(item.OpPos)
			r.shellStatements(item.Stmts, inner)
		}
	case *syntax.BinaryCmd:
		for _, side := range []*syntax.Stmt{n.X, n.Y} {
			if s.depth < maxDepth {
				r.shellCommand(side.Cmd, inner)
			}
		}
	}
}

func (r *reader) shellFunction(n *syntax.FuncDecl, s scope) {
	open := r.shellToken(n.Body.Pos())
	if n.Name == nil || !r.Is(open, "{", "(") {
		return
	}
	closing := r.shellToken(n.Body.Cmd.End()) - 1
	f := &Function{Name: n.Name.Value, from: r.shellToken(n.Pos()), nameAt: r.shellToken(n.Name.Pos())}
	f.bodyFrom, f.bodyTo, f.to = open+1, closing, closing+1
	f.BodyStart, f.BodyEnd = r.endOf(open), r.startOf(closing)
	s = r.addFunction(f, s)
	if _, isArithmetic := n.Body.Cmd.(*syntax.ArithmCmd); !isArithmetic {
		f.entry = before(f.BodyStart)
	}
	r.shellCommand(n.Body.Cmd, s)
}
