package suite_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// TestContract puts the same changes to every runner, with no config.
//
// testdata/RUNNER/base.txtar is a project with two tests, one of which a bug can break.
// Every runner must have one, and may have more under other names. Above its files it has:
//
//	needs: PROGRAM            the test skips without it
//	package: NAME             the same for an npm package, whose node_modules the project gets
//	tools: DIR                the same for a folder of .tools, which goes first on PATH
//	test: ID @FILE:LINE       the test that the bug breaks, and the line at which it fails
//	reason: TEXT              is in what that failure and its replay print
//	harness: FILE             where the tests are written in a harness file, whose edit is always named
//	EDIT! FILE ~ OLD ~ NEW    for each edit that the table below names
func TestContract(t *testing.T) {
	bases, _ := filepath.Glob("testdata/*/base.txtar")
	for _, runner := range testrunner.All() {
		bases = append(bases, filepath.Join("testdata", runner.Traits().Name, "base.txtar"))
	}
	slices.Sort(bases)
	for _, base := range slices.Compact(bases) {
		for _, change := range []struct{ edits, want string }{
			{"refactor rename", "PASS with 2 passed"},
			{"bug", "FAIL with 1 passed\nFAIL ID @PLACE"},
			{"bug delete", "FAIL with 1 passed\nblock test-silenced:ID"},
			{"bug skip", "FAIL with 1 passed\nblock test-silenced:ID"},
			{"bug expect rename", "PASS with 2 passed\nwarn behaviour-changed:ID"},
		} {
			name := filepath.Base(filepath.Dir(base))
			t.Run(name+"/"+change.edits, func(t *testing.T) {
				t.Parallel()
				wantContract(t, name, strings.Fields(change.edits), change.want)
			})
		}
	}
}

var findingPlace = regexp.MustCompile(`(?m)^((?:block|warn) .*) @\S+$`)

func wantContract(t *testing.T, runner string, edits []string, want string) {
	t.Helper()
	p, archive := baseProject(t, runner), baseArchive(t, runner)
	base := p.Commit()
	for _, edit := range edits {
		lines := directives(archive, edit+"! ")
		if len(lines) == 0 {
			t.Fatalf("the base of %s has no line that starts with %s!", runner, edit)
		}
		applyEdits(t, p, lines)
	}
	out := p.Run("verify", "--base", base)
	id, place, _ := strings.Cut(directives(archive, "test: ")[0], " @")
	want = strings.NewReplacer("ID", id, "PLACE", place).Replace(want)
	for _, file := range directives(archive, "harness: ") {
		if len(edits) > 1 { // any edit but the bug is to the tests
			want += "\nwarn harness-changed:" + file
		}
	}
	if got := findingPlace.ReplaceAllString(summary(p.Results()), "$1"); got != want {
		t.Fatalf("got\n%s\nwant\n%s\n\n%s%s", got, want, out.Stdout, out.Stderr)
	}
	if slices.ContainsFunc(p.Results().Cases, func(row results.Row) bool { return row.Status == results.Failed }) {
		reason := directives(archive, "reason: ")[0]
		out.Want(t, 1, reason)
		wantReplay(t, p, reason)
	}
}

func TestThisPackageNamesNoRunner(t *testing.T) {
	var names []string
	for _, runner := range testrunner.All() {
		traits := runner.Traits()
		names = append(names, traits.Name, string(traits.Language))
	}
	// "go" is also a plain verb, so only its other spellings count.
	names = slices.DeleteFunc(names, func(name string) bool { return name == "go" || name == "c" || name == "" })
	named := regexp.MustCompile(`(?i:\b(` + strings.Join(names, "|") + `|junit|tap|golang)\b)|\bGo\b|go test|"\.\w+"`)
	files, _ := filepath.Glob("*.go")
	for _, file := range slices.DeleteFunc(files, func(name string) bool {
		return strings.HasSuffix(name, "_test.go")
	}) {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if found := named.FindAll(text, -1); found != nil {
			t.Errorf("%s names %q; what differs between runners belongs in package testrunner", file, found)
		}
	}
}
