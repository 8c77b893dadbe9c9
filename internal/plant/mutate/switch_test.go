package mutate

import (
	"go/parser"
	gotoken "go/token"
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

const signatures = `package p

import "errors"

var outside = true

type T[E any] struct{}

func (T[_]) unnamed(int, ...string) bool { return true }
func (_ *T[E]) blank(_, b int) { b++ }
func generic[A, _ any, N ~int](n N, more ...A) (sum N, err error) { sum += n; return }
func frees() error { return errors.New("") }
func recovers() { _ = recover() != nil }
func defers() { defer func() { _ = recover() == nil }() }

//go:nosplit
func pinned(n int) { n++ }
`

func numbered(source string) map[int]Edit {
	edits := map[int]Edit{}
	for i, e := range Edits("a.go", source) {
		edits[Unedited+1+i] = e
	}
	return edits
}

func TestGoSwitch(t *testing.T) {
	edits := numbered(signatures)
	text, held := GoSwitch("a.go", signatures, edits)
	var lines []int
	for _, number := range held {
		lines = append(lines, edits[number].Line)
	}
	if slices.Sort(lines); !slices.Equal(slices.Compact(lines), []int{9, 10, 11, 14}) {
		t.Errorf("it holds edits on the lines %v", lines)
	}
	built := testkit.Run(t, testkit.NewProject(t, map[string]string{"a.go": text}).Command("go", "build", "a.go"))
	if built.Code != 0 || !strings.HasPrefix(strings.Split(text, "\n")[16], "func pinned") {
		t.Errorf("it does not build, or lines have moved: %s\n%s", built.Stderr, text)
	}
}

func FuzzGoSwitch(f *testing.F) {
	f.Add(signatures)
	f.Add(samples(f)["sample.go"])
	f.Fuzz(func(t *testing.T, source string) {
		text, held := GoSwitch("a.go", source, numbered(source))
		if _, err := parser.ParseFile(gotoken.NewFileSet(), "", text, 0); err != nil && len(held) > 0 {
			t.Errorf("%v:\n%s", err, text)
		}
	})
}
