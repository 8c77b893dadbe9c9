package rules

import (
	"os"
	"regexp"
	"testing"
)

func TestEachKindHasOneRow(t *testing.T) {
	source, err := os.ReadFile("rules.go")
	if err != nil {
		t.Fatal(err)
	}
	names := regexp.MustCompile(`Kind = "([a-z-]+)"`).FindAllSubmatch(source, -1)
	if len(names) != len(table) {
		t.Errorf("%d kinds have %d rows", len(names), len(table))
	}
	for _, name := range names {
		if kind := Kind(name[1]); kind.definition().kind != kind {
			t.Errorf("%s has no row", kind)
		}
	}
}
