package cases_test

import (
	"testing"

	"github.com/earnedpass/earnedpass/internal/cases"
)

func TestAStarThatTheShellLeavesAloneNamesNoFile(t *testing.T) {
	for run, want := range map[string]bool{
		"./calc '2 * 3'":       false,
		`./calc 2 "*" 3`:       false,
		`./calc 2 \* 3`:        false,
		"./calc $((2 * 3))":    false,
		"./calc *":             true,
		"./calc ./*":           true,
		"sh -c './calc *.mod'": true,
	} {
		if got := (&cases.Case{Run: run}).Mentions().File("go.mod"); got != want {
			t.Errorf("%s names go.mod: %v, want %v", run, got, want)
		}
	}
}
