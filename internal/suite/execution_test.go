package suite_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// TestUncalledCode adds a function that nothing calls to each runner's base, with its edit uncalled!.
// TestContract has the tested edit alone.
func TestUncalledCode(t *testing.T) {
	bases, _ := filepath.Glob("testdata/*/base.txtar")
	for _, base := range bases {
		runner := filepath.Base(filepath.Dir(base))
		for _, change := range []struct{ edits, verdict, file, says string }{
			{"uncalled", "SKIPPED", "not-run", "and none ran this change"},
			{"refactor uncalled", "PASS", "partial", "1 of 2 changed lines ran"},
		} {
			t.Run(runner+"/"+change.edits, func(t *testing.T) {
				t.Parallel()
				p, archive := baseProject(t, runner), baseArchive(t, runner)
				base := p.Commit()
				for edit := range strings.FieldsSeq(change.edits) {
					applyEdits(t, p, directives(archive, edit+"! "))
				}
				out := p.Run("verify", "--base", base)
				out.Want(t, 0, change.says, "triple.")
				file, _, _ := strings.Cut(directives(archive, "uncalled! ")[0], " ")
				r := p.Results()
				// Breaking the functions gives the same verdict, and would hide an instrument that records nothing.
				if slices.Contains([]string{".java", ".rs"}, filepath.Ext(file)) && r.Execution.File(file).ByFunction {
					t.Errorf("the lines of %s were not measured", file)
				}
				got := fmt.Sprintln(r.Verdict, r.Execution.File(file).Status, len(r.Findings), r.Findings[0].ID)
				if want := fmt.Sprintln(change.verdict, change.file, 1, "not-executed:"+file); got != want {
					t.Errorf("got %swant %s\n%s", got, want, out.Stdout)
				}
			})
		}
	}
}
