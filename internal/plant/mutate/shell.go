package mutate

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (e *editor) shell() {
	file, err := syntax.NewParser().Parse(strings.NewReader(e.source), "")
	if err != nil {
		return
	}
	e.shellStatements(file.Stmts)
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Stmt:
			if n.Negated && n.Cmd != nil {
				e.drop(offset(n.Pos()), offset(n.Cmd.Pos()), "")
			}
		case *syntax.CallExpr:
			e.shellCall(n)
		case *syntax.Assign:
			e.shellNumber(n.Value)
		case *syntax.BinaryCmd:
			e.shellList(n)
		case *syntax.BinaryTest:
			e.shellComparison(n)
		case *syntax.UnaryTest:
			if n.Op == syntax.TsNot {
				e.drop(offset(n.OpPos), offset(n.X.Pos()), "")
			}
			e.swap(offset(n.OpPos), n.Op.String(), mistakenTest(n.Op.String()))
		case *syntax.BinaryArithm:
			e.swap(offset(n.OpPos), n.Op.String(), mistaken(n.Op.String()))
			e.shellNumber(n.X)
			e.shellNumber(n.Y)
		case *syntax.UnaryArithm:
			if n.Op == syntax.Inc || n.Op == syntax.Dec {
				e.swap(offset(n.OpPos), n.Op.String(), mistaken(n.Op.String()))
			}
		default:
			e.shellStatements(shellBody(node))
		}
		return true
	})
}

func offset(pos syntax.Pos) int { return int(pos.Offset()) }

func shellBody(node syntax.Node) []*syntax.Stmt {
	switch n := node.(type) {
	case *syntax.Block:
		return n.Stmts
	case *syntax.Subshell:
		return n.Stmts
	case *syntax.IfClause:
		return n.Then
	case *syntax.WhileClause:
		return n.Do
	case *syntax.ForClause:
		return n.Do
	case *syntax.CaseItem:
		return n.Stmts
	}
	return nil
}

func (e *editor) shellStatements(list []*syntax.Stmt) {
	for _, s := range list {
		switch command := s.Cmd.(type) {
		case *syntax.CallExpr:
			if len(command.Args) > 0 && isShellSetting(command.Args[0].Lit()) {
				continue
			}
		case *syntax.BinaryCmd:
		default:
			continue
		}
		if !s.Negated && !s.Background && !hasHereDocument(s) {
			e.drop(offset(s.Pos()), statementEnd(s), ":")
		}
	}
}

// statementEnd is where a statement ends, before its semicolon.
func statementEnd(s *syntax.Stmt) int {
	if s.Semicolon.IsValid() {
		return offset(s.Semicolon)
	}
	return offset(s.End())
}

// hasHereDocument reports whether dropping the statement would turn text below it into commands.
func hasHereDocument(s *syntax.Stmt) bool {
	found := false
	syntax.Walk(s, func(node syntax.Node) bool {
		if r, ok := node.(*syntax.Redirect); ok && (r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc) {
			found = true
		}
		return !found
	})
	return found
}

// isShellSetting reports whether a command is left alone, as changing it rarely shows in any output.
func isShellSetting(name string) bool {
	return slices.Contains([]string{"set", "shopt", "trap", "sleep", ":", "true"}, name)
}

func (e *editor) shellList(n *syntax.BinaryCmd) {
	if n.Op == syntax.AndStmt || n.Op == syntax.OrStmt {
		e.swap(offset(n.OpPos), n.Op.String(), mistaken(n.Op.String()))
	} else if !hasHereDocument(n.X) && !hasHereDocument(n.Y) && n.Y.Cmd != nil {
		e.drop(offset(n.OpPos), offset(n.Y.Cmd.End()), "")
	}
}

func (e *editor) shellComparison(n *syntax.BinaryTest) {
	operator := n.Op.String()
	if n.Op == syntax.AndTest || n.Op == syntax.OrTest {
		e.swap(offset(n.OpPos), operator, mistaken(operator))
		return
	}
	e.swap(offset(n.OpPos), operator, mistakenTest(operator))
	e.shellNumber(n.X)
	e.shellNumber(n.Y)
}

func mistakenTest(operator string) string {
	swaps := [...][2]string{
		{"-ge", "-gt"}, {"-le", "-lt"}, {"-eq", "-ne"}, {"-z", "-n"}, {"!=", "="}, {"==", "!="}, {"-f", "-d"},
	}
	for _, pair := range swaps {
		if at := slices.Index(pair[:], operator); at >= 0 {
			return pair[1-at]
		}
	}
	return ""
}

func (e *editor) shellNumber(node syntax.Node) {
	if word, ok := node.(*syntax.Word); ok && word != nil {
		e.number(offset(word.Pos()), word.Lit())
	}
}

func (e *editor) shellCall(call *syntax.CallExpr) {
	if len(call.Args) == 0 {
		return
	}
	name, takesFlags := call.Args[0].Lit(), true
	for i, arg := range call.Args[1:] {
		start, text := offset(arg.Pos()), arg.Lit()
		switch {
		case isShellSetting(name):
		case e.source[start:offset(arg.End())] == `"$@"`:
			e.swap(start, `"$@"`, `"$1"`)
		case name == "exit" || name == "return":
			status := "0"
			if text == "0" {
				status = "1"
			}
			e.add(start, offset(arg.End()), status, name+" "+status)
		case (name == "[" || name == "test") && text == "!":
			e.drop(start, offset(arg.End()), "")
		case name == "[" || name == "test":
			e.swap(start, text, mistakenTest(text))
			e.shellNumber(arg)
		case text == "--":
			takesFlags = false
		case takesFlags && shellFlag.MatchString(text):
			e.shellFlag(name, offset(call.Args[i].End()), start, text)
		case name != "echo" && name != "printf": // their arguments are text
			e.shellNumber(arg)
		}
	}
}

var (
	shellFlag    = regexp.MustCompile(`^--?[A-Za-z0-9][\w=,.-]*$`)
	shellCluster = regexp.MustCompile(`^-[A-Za-z]{2,4}$`)
)

// shellFlag drops a flag, or each flag of a cluster such as -rn.
func (e *editor) shellFlag(command string, previousEnd, start int, flag string) {
	hasLongFlags := slices.Contains([]string{"find", "go", "java", "javac", "gcc", "cc", "openssl"}, command)
	if shellCluster.MatchString(flag) && !hasLongFlags && strings.HasPrefix(e.source[start:], flag) {
		for i := 1; i < len(flag); i++ {
			e.add(start+i, start+i+1, "", "drop -"+flag[i:i+1]+" from "+command)
		}
		return
	}
	end := start + len(flag)
	if start == previousEnd+1 {
		start-- // with the space before it
	}
	e.add(start, end, "", strings.TrimSuffix("drop "+flag+" from "+command, " from "))
}
