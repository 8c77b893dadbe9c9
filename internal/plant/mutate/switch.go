package mutate

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/parser"
	gotoken "go/token"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Unedited is the number that switches to a copy of each function that has no edit.
// A test that fails then can tell that the code was moved, as by reading the stack.
const Unedited = 1

// goSwitchReader ends each switched file, with the file's key in place of KEY. It must build under any go.mod.
// The call through an interface hides its variable from the analysis that orders the package's initialization.
const goSwitchReader = `
type earnedpassKEY struct{}

var earnedpassNumberKEY int

func earnedpassSwitchKEY() int { return interface{ number() int }(earnedpassKEY{}).number() }

//go:norace
func (earnedpassKEY) number() int {
	if earnedpassNumberKEY == 0 {
		program, _ := earnedpassOs.Executable()
		text, _ := earnedpassOs.ReadFile(program + ".switch")
		number, _ := earnedpassStrconv.Atoi(earnedpassStrings.TrimSpace(string(text)))
		earnedpassNumberKEY = number + 1
	}
	return earnedpassNumberKEY - 1
}

func init() { earnedpassSwitchKEY() }
`

var goRefusal = regexp.MustCompile(`earnedpass_edit_(\d+)\.go:\d+`)

// RefusedByGo returns the numbers of the edits that a compiler's output complains of.
func RefusedByGo(output string) (numbers []int) {
	for _, match := range goRefusal.FindAllStringSubmatch(output, -1) {
		number, _ := strconv.Atoi(match[1])
		numbers = append(numbers, number)
	}
	return numbers
}

// GoSwitch returns a Go file that holds many edits at once, and the numbers of those that it holds.
// Each must be above Unedited.
//
// An edit becomes a copy of its function. The function calls that copy if the file PROGRAM.switch, beside the running
// program, holds the edit's number. An edit outside a function is left out, and so is one that frees an import.
func GoSwitch(name, source string, edits map[int]Edit) (text string, held []int) {
	file, err := parser.ParseFile(gotoken.NewFileSet(), "", source, parser.ParseComments)
	hasDotImport := err == nil && slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool {
		return spec.Name != nil && spec.Name.Name == "."
	})
	if err != nil || hasDotImport {
		return source, nil
	}
	key := fmt.Sprintf("%.6x", sha256.Sum256([]byte(name)))
	s := &goSwitch{goEditor: goEditor{&editor{source: source}, file.FileStart}, key: key}
	s.insert(file.Name.End(), `; import (earnedpassOs "os"; earnedpassStrconv "strconv"; earnedpassStrings "strings")`)
	imports := len(usedPackages(file))
	for _, declaration := range file.Decls {
		function, ok := declaration.(*ast.FuncDecl)
		if !ok || !canBeCopied(function) {
			continue
		}
		own := maps.Clone(edits)
		maps.DeleteFunc(own, func(_ int, e Edit) bool {
			isInside := s.at(function.Body.Lbrace) < e.Start && e.End <= s.at(function.Body.Rbrace)
			return !isInside || !stillUses(e.Apply(source), imports)
		})
		if len(own) > 0 {
			held = slices.AppendSeq(held, maps.Keys(own))
			s.add(function, own)
		}
	}
	if len(held) == 0 {
		return source, nil
	}
	return Apply(source, s.edits) + strings.ReplaceAll(goSwitchReader, "KEY", key) + s.copies.String(), held
}

// Apply returns the source with edits that do not overlap.
func Apply(source string, edits []Edit) string {
	var text strings.Builder
	at := 0
	byStart := func(a, b Edit) int { return cmp.Compare(a.Start, b.Start) }
	for _, e := range slices.SortedStableFunc(slices.Values(edits), byStart) {
		text.WriteString(source[at:e.Start] + e.New)
		at = e.End
	}
	return text.String() + source[at:]
}

// usedPackages returns the names before a dot that the file does not declare. Its imports are among them.
func usedPackages(file *ast.File) map[string]bool {
	used := map[string]bool{}
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if name, ok := selector.X.(*ast.Ident); ok && name.Obj == nil {
				used[name.Name] = true
			}
		}
	}
	return used
}

// stillUses reports whether an edited file parses, and uses as many packages as before.
func stillUses(edited string, packages int) bool {
	file, err := parser.ParseFile(gotoken.NewFileSet(), "", edited, 0)
	return err == nil && len(usedPackages(file)) >= packages
}

// canBeCopied reports whether a function does the same when it only calls a copy of itself.
func canBeCopied(function *ast.FuncDecl) bool {
	hasDirective := function.Doc != nil && slices.ContainsFunc(function.Doc.List, func(c *ast.Comment) bool {
		return strings.HasPrefix(c.Text, "//go:") || strings.HasPrefix(c.Text, "//export")
	})
	if function.Body == nil || hasDirective {
		return false
	}
	recovers := false // which works only in the very function that was deferred
	ast.Inspect(function.Body, func(node ast.Node) bool {
		name, isName := node.(*ast.Ident)
		_, isLiteral := node.(*ast.FuncLit)
		recovers = recovers || isName && name.Name == "recover"
		return !isLiteral
	})
	return !recovers
}

// goSwitch gathers what one file gains.
type goSwitch struct {
	goEditor
	key    string
	copies strings.Builder
}

func (s *goSwitch) insert(at gotoken.Pos, text string) {
	s.edits = append(s.edits, Edit{Start: s.at(at), End: s.at(at), New: text})
}

// add copies a function for each edit, and puts the switch on its first line, so that line numbers stay.
func (s *goSwitch) add(function *ast.FuncDecl, edits map[int]Edit) {
	receiver, arguments := "", "("+s.nameAll(function.Type.Params)+")"
	if function.Recv != nil {
		receiver = s.nameAll(function.Recv) + "."
	}
	if function.Type.TypeParams != nil {
		arguments = "[" + s.nameAll(function.Type.TypeParams) + "]" + arguments
	}
	start, end := s.at(function.Pos()), s.at(function.End())
	edits[Unedited] = Edit{Start: end, End: end}
	var cases strings.Builder
	for _, number := range slices.Sorted(maps.Keys(edits)) {
		name, e := fmt.Sprintf("earnedpass%s_%d_%d", s.key, start, number), edits[number]
		fmt.Fprintf(&s.copies, "\n//go:noinline\n//line earnedpass_edit_%d.go:1\n%s%s%s%s%s\n", number,
			s.source[start:s.at(function.Name.Pos())], name,
			s.source[s.at(function.Name.End()):e.Start], e.New, s.source[e.End:end])
		form := "case %d: return %s; "
		if function.Type.Results.NumFields() == 0 {
			form = "case %d: %s; return; "
		}
		fmt.Fprintf(&cases, form, number, receiver+name+arguments)
	}
	s.insert(function.Body.Lbrace+1, fmt.Sprintf(" switch earnedpassSwitch%s() { %s};", s.key, &cases))
}

// nameAll gives a name to each parameter that has none, and returns the arguments that pass them all on.
func (s *goSwitch) nameAll(parameters *ast.FieldList) string {
	var names []string
	for _, field := range parameters.List {
		if len(field.Names) == 0 {
			names = append(names, fmt.Sprint("earnedpass", field.Pos()))
			s.insert(field.Pos(), names[len(names)-1]+" ")
		}
		for _, name := range field.Names {
			names = append(names, name.Name)
			if name.Name == "_" {
				names[len(names)-1] = fmt.Sprint("earnedpass", name.Pos(), "_")
				s.insert(name.Pos(), fmt.Sprint("earnedpass", name.Pos()))
			}
		}
		if _, isVariadic := field.Type.(*ast.Ellipsis); isVariadic {
			names[len(names)-1] += "..."
		}
	}
	return strings.Join(names, ", ")
}
