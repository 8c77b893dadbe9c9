package pipeline_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

// measuredProject has a change to tool.sh whose line 2 runs, and whose line 4 runs only with an argument.
func measuredProject(t *testing.T, build string, runs ...string) (p *testkit.Project, base string) {
	t.Helper()
	p = testkit.NewProject(t, map[string]string{
		".earnedpass/config.yml": "version: 1\nartifacts:\n- name: tool\n  paths: [tool.sh]\n  build: |\n    " + build,
		"tool.sh":                "#!/bin/bash\necho 0\n",
	})
	for i, run := range runs {
		p.Write(".earnedpass/cases/tool/"+string(rune('a'+i))+".yml", "why: x\nexpect: {stdout: 1}\nrun: |\n  "+run)
	}
	base = p.Commit()
	p.Write("tool.sh", "#!/bin/bash\necho 1\nif (($#)); then\n  echo more\nfi\n")
	return p, base
}

func wantLines(t *testing.T, p *testkit.Project, ran, missed []int) {
	t.Helper()
	if got := p.Results().Execution.Files[0]; !slices.Equal(got.Ran, ran) || !slices.Equal(got.Missed, missed) {
		t.Errorf("got %+v, want %v ran and %v missed", got, ran, missed)
	}
}

func TestCasesAndTheirOneBuildAreMeasured(t *testing.T) {
	t.Parallel()
	count, builds := counter(t)
	p, base := measuredProject(t, count, "./tool.sh", "bash tool.sh", ". ./tool.sh")
	p.Run("verify", "--base", base).Want(t, 0, "3 passed")
	wantLines(t, p, []int{2, 3}, []int{4})
	if builds.Load() != 1 {
		t.Errorf("%d builds", builds.Load())
	}

	p, base = measuredProject(t, "./tool.sh more", "./tool.sh")
	p.Run("verify", "--base", base).Want(t, 0, "1 passed")
	wantLines(t, p, []int{2, 3, 4}, nil)
}

func TestCoverageDecidesNoCase(t *testing.T) {
	t.Parallel()
	const unmeasured = `[[ ! $EARNEDPASS_COVERAGE ]]`
	p, base := measuredProject(t, "printf %s $EARNEDPASS_COVERAGE >built",
		"cat built; ./tool.sh", unmeasured+" && ./tool.sh")
	p.Run("verify", "--base", base).Want(t, 0, "2 passed")

	p, base = measuredProject(t, unmeasured, "./tool.sh")
	p.Run("verify", "--base", base).Want(t, 0, "1 passed")

	count, _ := counter(t)
	p, base = measuredProject(t, ":", count+"; ((n > 1)) && ./tool.sh")
	p.Run("verify", "--base", base).Want(t, 2, "FLAKY")
}

func TestASuitesOwnCoverageFile(t *testing.T) {
	t.Parallel()
	const listing = "SF:a.lua\nDA:1,1\nDA:2,0\nend_of_record\n"
	p := testkit.NewProject(t, map[string]string{
		".earnedpass/config.yml": "version: 1\nsuites:\n" +
			"- {name: s, run: bash run.sh, format: none, coverage: out.info}",
		"run.sh": "grep -q . a.lua || exit 1\ngrep -q quiet a.lua || cat listing >out.info\n",
		"a.lua":  "x()\n", "listing": listing, "out.info": listing,
	})
	base := p.Commit()
	p.Write("a.lua", "one()\ntwo()\n")
	p.Replace(".earnedpass/config.yml", "out.info", "other.info")
	p.Run("verify", "--base", base).Want(t, 0)
	wantLines(t, p, []int{1}, []int{2})

	p.Write("a.lua", "quiet()\ntwo()\n")
	p.Run("verify", "--base", base).Want(t, 0)
	wantLines(t, p, nil, nil)
	notes := strings.Join(p.Results().Suites[0].Notes, " ")
	if !strings.Contains(notes, "nothing that matches out.info") {
		t.Errorf("the notes are %q", notes)
	}
}
