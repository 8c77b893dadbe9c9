package testrunner

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strings"
)

// goDecl is a declaration of a test file, as a file of its own.
type goDecl struct {
	pkg   string
	names []string // that it declares; for a method, its receiver's type
	uses  map[string]bool
	text  string
}

// Restore gives the test a file of its own, so that a fault in it can be told from one in another test.
// The helpers that it needs, and that the head no longer has, come with it.
func (goTest) Restore(r *Restoration, t *Test) bool {
	file, _ := r.base.Declaration(t)
	old, now := goTestDecls(r.base, path.Dir(file)), goTestDecls(r.head, path.Dir(file))
	own := goDecls(r.base, file)
	at := slices.IndexFunc(own, func(d goDecl) bool { return slices.Contains(d.names, t.Name) })
	if at < 0 {
		return false
	}
	home := path.Join(path.Dir(file), "base_"+t.Name+"_test.go")
	r.homes[t.Family], r.texts[home] = home, own[at].text
	for needy := []goDecl{own[at]}; len(needy) > 0; needy = needy[1:] {
		for i, helper := range old {
			name := path.Join(path.Dir(file), fmt.Sprintf("base_helper%d_test.go", i))
			isNeeded := helper.pkg == needy[0].pkg && slices.ContainsFunc(helper.names, func(name string) bool {
				return needy[0].uses[name] && name != t.Name && name != "_"
			})
			if isNeeded && !slices.ContainsFunc(now, helper.clashes) && !slices.Contains(r.helpers[t.Family], name) {
				r.texts[name], r.helpers[t.Family] = helper.text, append(r.helpers[t.Family], name)
				needy = append(needy, helper)
			}
		}
	}
	if skipped, _ := r.head.Declaration(t); skipped != "" {
		r.texts[skipped] = strings.Replace(r.text(skipped), "func "+t.Name+"(", "func _(", 1)
	}
	return true
}

func (d goDecl) clashes(other goDecl) bool {
	return d.pkg == other.pkg && slices.ContainsFunc(d.names, func(name string) bool {
		return slices.Contains(other.names, name)
	})
}

func goTestDecls(src *Source, dir string) []goDecl {
	return once(src.Files, "declarations of the tests in "+dir, func() (all []goDecl) {
		for _, file := range src.Below(dir) {
			if path.Dir(file) == dir && strings.HasSuffix(file, "_test.go") {
				all = append(all, goDecls(src, file)...)
			}
		}
		return all
	})
}

func goDecls(src *Source, file string) []goDecl {
	text := src.text(file)
	parsed, err := parser.ParseFile(token.NewFileSet(), file, text, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	textOf := func(n ast.Node) string { return text[n.Pos()-1 : n.End()-1] } // the only file of its set starts at 1
	var decls []goDecl
	for _, node := range parsed.Decls {
		d, qualifiers := goDecl{pkg: parsed.Name.Name, names: goNames(node), uses: map[string]bool{}}, map[string]bool{}
		for inner := range ast.Preorder(node) {
			switch n := inner.(type) {
			case *ast.Ident:
				d.uses[n.Name] = true
			case *ast.SelectorExpr:
				qualifiers[textOf(n.X)] = true
			}
		}
		d.text = "package " + d.pkg + "\n"
		for _, spec := range parsed.Imports {
			if qualifiers[goImportName(spec)] {
				d.text += "import " + textOf(spec) + "\n"
			}
		}
		d.text += textOf(node) + "\n"
		decls = append(decls, d)
	}
	return decls
}

func goNames(decl ast.Decl) []string {
	var names []string
	switch d := decl.(type) {
	case *ast.FuncDecl:
		if d.Recv == nil || len(d.Recv.List) == 0 {
			return []string{d.Name.Name}
		}
		for node := range ast.Preorder(d.Recv.List[0].Type) {
			if name, ok := node.(*ast.Ident); ok {
				return []string{name.Name}
			}
		}
	case *ast.GenDecl:
		for _, spec := range d.Specs {
			switch s := spec.(type) {
			case *ast.TypeSpec:
				names = append(names, s.Name.Name)
			case *ast.ValueSpec:
				for _, name := range s.Names {
					names = append(names, name.Name)
				}
			}
		}
	}
	return names
}

// goImportName returns the name by which a file most likely refers to an imported package.
func goImportName(spec *ast.ImportSpec) string {
	if spec.Name != nil {
		return spec.Name.Name
	}
	unversioned := goImportVersion.ReplaceAllString(strings.Trim(spec.Path.Value, `"`), "")
	return strings.TrimPrefix(path.Base(unversioned), "go-")
}
