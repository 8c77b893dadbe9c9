package suite

import (
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	gotoken "go/token"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/suite/testreport"
)

const maxGraftRuns = 3

var importVersion = regexp.MustCompile(`[./]v\d+$`)

// graftLostTests runs the tests that the change removes or skips, where the base's file or package no longer loads.
// Each one's base version is put among the head's tests. Otherwise renaming any function would hide a deleted test.
func (c *comparison) graftLostTests(ctx context.Context) error {
	if c.command.runner != goTest && c.command.runner != pytest {
		return nil
	}
	lost := filter(c.passedOnBase(), func(t *test) bool {
		return t.Parent == "" && c.cross.byID[t.id] == nil && c.isLost(t) && c.brokenUnit(c.cross, t) != nil && c.brokenUnit(c.head, t) == nil
	})
	for i := 0; i < maxGraftRuns && len(lost) > 0; i++ {
		g := graft{base: c.base.source, head: c.head.source, texts: make(map[string]string), homes: make(map[string]string)}
		if lost = filter(lost, g.add); len(lost) == 0 {
			break
		}
		r, err := c.run(ctx, g.files(), selection{only: lost})
		if err != nil {
			return err
		}
		wanted := among(distinct(lost, func(t *test) string { return t.family }))
		failing := r.where(func(t *test) bool {
			return wanted(t.family) && t.is(testreport.Failed) && t.Assertion && c.base.byID[t.id].is(testreport.Passed)
		})
		if err := c.chargeFailing(ctx, r, failing); err != nil {
			return err
		}
		// In Go, one that uses what the change removed keeps the others of its package from building.
		lost = filter(lost, func(t *test) bool {
			cause := c.brokenUnit(r, t)
			return cause != nil && t.pkg != "" && !strings.Contains(cause.Detail, path.Base(g.homes[t.family]))
		})
	}
	return nil
}

// graft is the head's files, with the base's versions of some tests put in.
type graft struct {
	base, head *source
	texts      map[string]string // by file
	homes      map[string]string // the file of each whole test
}

func (g *graft) files() *snapshot.Snapshot {
	edits := make(map[string]*snapshot.Content)
	for name, text := range g.texts {
		edits[name] = snapshot.Bytes(snapshot.Regular, []byte(text))
	}
	return g.head.files.With(edits)
}

func (g *graft) text(file string) string {
	if text, ok := g.texts[file]; ok {
		return text
	}
	return strings.Join(g.head.linesOf(file), "\n")
}

// add reports whether it found a way to put the test in.
func (g *graft) add(t *test) bool {
	file, line := g.base.declaration(t)
	switch {
	case g.homes[t.family] != "":
		return true
	case line == 0:
		return false
	case t.pkg != "":
		return g.addGo(t, file)
	case !g.head.files.Has(file):
		return false
	}
	// In Python a later definition wins, and a class can extend its own earlier self.
	text := g.text(file) + "\n\n"
	if names := strings.Split(t.family, "::"); len(names) > 2 {
		if len(names) > 3 || !strings.Contains(text, "class "+names[1]) {
			return false
		}
		text += fmt.Sprintf("class %s(%[1]s):\n", names[1])
	}
	g.texts[file], g.homes[t.family] = text+strings.Join(pythonFunction(g.base.linesOf(file), line-1), "\n")+"\n", file
	return true
}

// pythonFunction returns the function that starts at an index, with its decorators.
func pythonFunction(lines []string, at int) []string {
	depth := indentOf(lines[at])
	isInner := func(line string) bool {
		text := strings.TrimSpace(line)
		return text == "" || indentOf(line) > depth || strings.ContainsAny(text[:1], ")]")
	}
	from, to := at, at+1
	for i := at - 1; i >= 0 && (isInner(lines[i]) || lines[i][indentOf(lines[i])] == '@'); i-- {
		if !isInner(lines[i]) {
			from = i
		}
	}
	for to < len(lines) && isInner(lines[to]) {
		to++
	}
	return lines[from:to]
}

// addGo gives the test a file of its own, with the imports that it uses.
func (g *graft) addGo(t *test, file string) bool {
	old, positions := strings.Join(g.base.linesOf(file), "\n"), gotoken.NewFileSet()
	parsed, err := parser.ParseFile(positions, file, old, parser.SkipObjectResolution)
	if err != nil {
		return false
	}
	textOf := func(n ast.Node) string {
		return old[positions.Position(n.Pos()).Offset:positions.Position(n.End()).Offset]
	}
	at := slices.IndexFunc(parsed.Decls, func(d ast.Decl) bool {
		function, ok := d.(*ast.FuncDecl)
		return ok && function.Recv == nil && function.Name.Name == t.Name
	})
	if at < 0 {
		return false
	}
	used := make(map[string]bool)
	for node := range ast.Preorder(parsed.Decls[at]) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			used[textOf(selector.X)] = true
		}
	}
	parts := []string{"package " + parsed.Name.Name}
	for _, spec := range parsed.Imports {
		name := strings.TrimPrefix(path.Base(importVersion.ReplaceAllString(strings.Trim(spec.Path.Value, `"`), "")), "go-")
		if spec.Name != nil {
			name = spec.Name.Name
		}
		if used[name] {
			parts = append(parts, "import "+textOf(spec))
		}
	}
	home := path.Join(path.Dir(file), "base_"+t.Name+"_test.go")
	g.homes[t.family] = home
	g.texts[home] = strings.Join(append(parts, textOf(parsed.Decls[at]), ""), "\n")
	if skipped, _ := g.head.declaration(t); skipped != "" {
		g.texts[skipped] = strings.Replace(g.text(skipped), "func "+t.Name+"(", "func _(", 1)
	}
	return true
}
