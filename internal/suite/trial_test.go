package suite_test

import (
	"testing"

	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// TestTally reads each runner's real closing lines, with a test that passes, is skipped and fails.
func TestTally(t *testing.T) {
	for _, runner := range testrunner.All() {
		traits := runner.Traits()
		for edit, want := range map[string]string{
			"refactor": "agree: each passes with 2 tests",
			"skip":     "agree: each passes with 2 tests",
			"bug":      "fails with 2 tests, and the suite " + traits.Name + " fails with 2 tests",
		} {
			if edit == "refactor" && traits.Name != "phpunit" { // only its line has another form with no skip
				continue
			}
			if traits.Tally.Line == nil { // it prints no count to compare
				continue
			}
			t.Run(traits.Name+"/"+edit, func(t *testing.T) {
				t.Parallel()
				if traits.Name == "ava" && edit == "bug" { // beside a failure, it counts no pass
					want = "Both runs fail"
				}
				p := baseProject(t, traits.Name)
				applyEdits(t, p, directives(baseArchive(t, traits.Name), edit+"! "))
				p.Run("doctor").Want(t, 1, want) // the fault is that there is no workflow
			})
		}
	}
}
