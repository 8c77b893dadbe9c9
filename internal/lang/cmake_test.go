package lang_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/lang"
)

const cmakeSample = "# a(\n#[[ b()\n]]ADD_TEST (NAME \"c )#\"\r\n  [=[ ]]) ]=] d\\) # e)\n)\nif((F) OR G)\n"

func TestCMakeCommands(t *testing.T) {
	var got []string
	for _, c := range lang.ParseCMake(cmakeSample) {
		got = append(got, fmt.Sprint(c.Line, " ", c.Name, " ", strings.Join(c.Args, "|")))
	}
	if want := `3 add_test NAME|c )#|[=[ ]]) ]=]|d\), 6 if F|OR|G`; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func FuzzParseCMake(f *testing.F) {
	f.Add(cmakeSample)
	f.Fuzz(func(t *testing.T, text string) {
		for _, c := range lang.ParseCMake(text) {
			if c.Line > strings.Count(text, "\n")+1 {
				t.Fatalf("%s is on line %d, past the end", c, c.Line)
			}
		}
	})
}
