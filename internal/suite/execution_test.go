package suite_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
)

// TestUncalledCode adds nothing but a function that no test calls, for one runner of each language.
// TestContract adds it beside a tested edit, for every runner.
func TestUncalledCode(t *testing.T) {
	for _, runner := range []string{"cargo", "ctest", "go", "maven", "minitest", "node", "phpunit", "pytest"} {
		t.Run(runner, func(t *testing.T) {
			t.Parallel()
			p, archive := baseProject(t, runner), baseArchive(t, runner)
			base := p.Commit()
			applyEdits(t, p, directives(archive, "uncalled! "))
			out := p.Run("verify", "--base", base)
			out.Want(t, 0, "and none ran this change")
			wantSummary(t, p, out, "SKIPPED with 2 passed")
			wantUncalled(t, p.Results(), archive, "not-run")
		})
	}
}

var lastWord = regexp.MustCompile(`\w+\.$`)

// wantUncalled wants one finding about the changed lines, which names the function that the edit uncalled! adds.
func wantUncalled(t *testing.T, r *results.Results, base *txtar.Archive, status string) {
	t.Helper()
	file, _, _ := strings.Cut(directives(base, "uncalled! ")[0], " ")
	// Breaking the functions gives the same verdict, and would hide an instrument that records nothing.
	if slices.Contains([]string{".java", ".rs"}, filepath.Ext(file)) && r.Execution.File(file).ByFunction {
		t.Errorf("the lines of %s were not measured", file)
	}
	got := []string{fmt.Sprint(r.Execution.File(file).Status)}
	for _, f := range r.Findings {
		if f.Kind == rules.NotExecuted || f.Kind == rules.NotChecked {
			got = append(got, f.ID, lastWord.FindString(f.Message))
		}
	}
	if want := []string{status, "not-executed:" + file, "triple."}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCodeForCIMustRunLikeAnyOther(t *testing.T) {
	t.Parallel()
	const script = ".github/actions/label/index.js"
	p := baseProject(t, "node")
	p.Write(script, "exports.label = (n) => {\n  return n + 1\n}\n")
	base := p.Commit()
	p.Replace(script, "n + 1", "n + 2")
	p.Run("verify", "--base", base).Want(t, 0, "not-executed:"+script, "VERDICT: SKIPPED")
	p.Replace("size.js", "n < 0", "n <= 0")
	p.Run("verify", "--base", base).Want(t, 0, "not-executed:"+script, "1 of 2 changed lines ran")
}
