package coverage

import (
	"go/parser"
	"go/token"
	"testing"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/lang"
)

const shapesGo = `package shapes

var order string
var first, second = note("1"), plain()

func note(s string) int { order += s; return 0 } // ran
func plain() int { order += "2"; return 0 }
func Unused() int { return 1 } // missed
func Empty() {} // ran

func Area(n int) int {
	later := func() { // ran
		n++ // missed
	}
outer:
	for i := 0; i < 2; i++ { // ran
		switch { // ran
		case n > 100: // missed
			later() // missed
		default: // ran
			continue outer // ran
		}
	}
	if n < 0 { // ran
		return 0 // missed
	} else if n == 1 { // ran
		return 1 // missed
	} else { // ran
		return n * // ran
			n // ran
	}
}
`

const shapesTestGo = `package shapes

import ("os/exec"; "testing")

func TestArea(t *testing.T) {
	Empty()
	if Area(2) != 4 || order != "12" { t.Fatal(order) }
	out, _ := exec.Command("go", "run", "../tool").CombinedOutput()
	t.Log(string(out))
}
`

func TestGoBuilds(t *testing.T) {
	p := newMarkedProject(t, map[string]string{
		"go.mod": "module example.com/m\n\ngo 1.12\n", "shapes/shapes.go": shapesGo, "shapes/a_test.go": shapesTestGo,
		"shapes/a_plan9.go": "package shapes\n\nfunc other() {\n\tEmpty() // missed\n}\n",
		"tool/main.go":      "package main\n\nfunc main() {\n\tpanic(1) // ran\n}\n",
	}, "")
	record := p.expect(t, "go vet ./... && go test ./...", "tool/main.go:4")
	p.expectReach(t, record, "Area", Origin{Folder: "shapes"})
	p.expectReach(t, record, "main", Origin{})
	p.expect(t, "go test -coverprofile c.out ./shapes", "coverage: 68.8%")
	p.expectDoubt(t, "unhooked go test -cover ./shapes", "shapes/shapes.go")
	p.expectDoubt(t, "unhooked go test ./shapes && echo >>shapes/shapes.go", "shapes/shapes.go")
	_, record = p.run(t, "unhooked go build -o t ./tool && env -i ./t", p.targets)
	if !record.RanAny(p.targets) {
		t.Error("nothing ran in a cleared environment")
	}
}

func FuzzMarkGo(f *testing.F) {
	f.Add(shapesGo)
	f.Add("\ufeffpackage p;func f(){if a{}else if b{}else if c{};L:goto L;select{case<-c:};M:}//")
	f.Fuzz(func(t *testing.T, text string) {
		target := &codediff.File{Code: lang.Read("a.go", text)}
		for line := range len(text) {
			target.Lines = append(target.Lines, line+1)
		}
		if marked := markGo(target); marked != nil {
			if _, err := parser.ParseFile(token.NewFileSet(), "", marked.text("."), 0); err != nil {
				t.Errorf("%v\n%s", err, marked.text("."))
			}
		}
	})
}
