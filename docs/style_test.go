package docs

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

// sourceFiles lists the module's Go files, without tests and their data.
func sourceFiles(t *testing.T) []string {
	t.Helper()
	var names []string
	for _, root := range []string{"../action", "../cmd", "../internal"} {
		err := filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.Name() == "testdata":
				return filepath.SkipDir
			case strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go"):
				names = append(names, name)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return names
}

// headerOf returns the statement before the semicolon of an if or a switch, or nil.
func headerOf(node ast.Node) ast.Stmt {
	switch node := node.(type) {
	case *ast.IfStmt:
		return node.Init
	case *ast.SwitchStmt:
		return node.Init
	case *ast.TypeSwitchStmt:
		return node.Init
	}
	return nil
}

// A reader takes a header for a question, and misses a write in it. Declaring a variable with := is fine.
func TestNoHeaderHidesAnAssignment(t *testing.T) {
	positions := token.NewFileSet()
	for _, name := range sourceFiles(t) {
		file, err := parser.ParseFile(positions, name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			header := headerOf(node)
			assignment, assigns := header.(*ast.AssignStmt)
			_, counts := header.(*ast.IncDecStmt)
			if counts || assigns && assignment.Tok != token.DEFINE {
				t.Errorf("%s: move this assignment to a line of its own", positions.Position(header.Pos()))
			}
		}
	}
}
