package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Call is one simple command. Its words are as typed, quotes included.
type Call struct {
	Assigns []string // NAME=VALUE before the program
	Args    []string // the program and its arguments
}

// Calls returns every simple command in a script, in order. A script that does not parse has none.
func Calls(script string) []Call {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	var calls []Call
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok {
			calls = append(calls, asTyped(script, call))
		}
	}
	return calls
}

// OnlyCall returns the script's command, if the script is one simple command and nothing else.
func OnlyCall(script string) (Call, bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil || len(file.Stmts) != 1 {
		return Call{}, false
	}
	statement := file.Stmts[0]
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(statement.Redirs) > 0 || statement.Negated {
		return Call{}, false
	}
	return asTyped(script, call), true
}

func asTyped(script string, call *syntax.CallExpr) Call {
	var c Call
	for _, assign := range call.Assigns {
		c.Assigns = append(c.Assigns, script[assign.Pos().Offset():assign.End().Offset()])
	}
	for _, arg := range call.Args {
		c.Args = append(c.Args, script[arg.Pos().Offset():arg.End().Offset()])
	}
	return c
}

// IsAssignment reports whether a word has the form NAME=VALUE.
func IsAssignment(word string) bool {
	name, _, found := strings.Cut(word, "=")
	return found && syntax.ValidName(name)
}
