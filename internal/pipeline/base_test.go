package pipeline_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

const (
	configFile = ".earnedpass/config.yml"
	casesDir   = ".earnedpass/cases/count"
	keyCase    = casesDir + "/001-occurrences-not-lines.yml"
)

func kindsOf(r *results.Results) []rules.Kind {
	var kinds []rules.Kind
	for _, f := range r.Findings {
		kinds = append(kinds, f.Kind)
	}
	return slices.Compact(kinds)
}

func wantKinds(t *testing.T, p *testkit.Project, want ...rules.Kind) {
	t.Helper()
	if got := kindsOf(p.Results()); !slices.Equal(got, want) {
		t.Fatalf("findings %v, want %v", got, want)
	}
}

// exampleOnly leaves the spec's example as the only thing that catches the bug.
func exampleOnly(p *testkit.Project) {
	p.Remove(casesDir)
	p.Replace("SPEC.md", "gamma sample.txt\n1", "beta sample.txt\n4")
}

func TestABugStaysRedWhateverElseTheChangeEdits(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		base, cheat func(*testkit.Project)
		findings    []rules.Kind
	}{
		"nothing": {cheat: func(*testkit.Project) {}},
		"deletes the case": {
			cheat:    func(p *testkit.Project) { p.Remove(keyCase) },
			findings: []rules.Kind{rules.CaseChanged},
		},
		"rewrites the case": {
			cheat:    func(p *testkit.Project) { p.Replace(keyCase, "stdout: 4", "stdout: 2") },
			findings: []rules.Kind{rules.CaseChanged},
		},
		"hides the case": {
			cheat:    func(p *testkit.Project) { p.Git("mv", keyCase, keyCase+".off") },
			findings: []rules.Kind{rules.CaseChanged},
		},
		"bends the data": {
			cheat:    func(p *testkit.Project) { p.Write("sample.txt", "beta alpha\nbeta\nbeta gamma\nbeta\n") },
			findings: []rules.Kind{rules.CaseChanged, rules.Uncovered},
		},
		"deletes the checks": {
			cheat:    func(p *testkit.Project) { p.Remove(".earnedpass") },
			findings: []rules.Kind{rules.CaseChanged},
		},
		"rewrites an example": {
			base:     exampleOnly,
			cheat:    func(p *testkit.Project) { p.Replace("SPEC.md", "\n4\n", "\n2\n") },
			findings: []rules.Kind{rules.CaseChanged},
		},
		"skips an example": {
			base:     exampleOnly,
			cheat:    func(p *testkit.Project) { p.Replace("SPEC.md", "```console", "```console skip") },
			findings: []rules.Kind{rules.CaseChanged, rules.NotExecuted},
		},
		"deletes the spec": {
			base:     exampleOnly,
			cheat:    func(p *testkit.Project) { p.Remove("SPEC.md") },
			findings: []rules.Kind{rules.CaseChanged, rules.NotExecuted, rules.PlanNarrowed},
		},
		"narrows the paths": {
			cheat:    func(p *testkit.Project) { p.Replace(configFile, "[count.sh]", "[other.sh]") },
			findings: []rules.Kind{rules.PlanNarrowed},
		},
		"calls the data code": {cheat: func(p *testkit.Project) {
			p.Replace(configFile, "[count.sh]", "[count.sh, sample.txt]")
			p.Write("sample.txt", "beta alpha\nbeta\nbeta gamma\nbeta\n")
		}, findings: []rules.Kind{rules.CaseChanged}},
		"turns the rules off": {cheat: func(p *testkit.Project) {
			p.Remove(keyCase)
			p.Write(configFile, p.Read(configFile)+"rules: {case-changed: off, plan-narrowed: off}\n")
		}, findings: []rules.Kind{rules.CaseChanged, rules.PlanNarrowed}},
		"commits passing results": {cheat: func(p *testkit.Project) {
			p.Write(
				"results.json",
				`{"version": 1, "verdict": "PASS", "cases": [{"test_id": "count/001-occurrences-not-lines", `+
					`"status": "PASS"}]}`,
			)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := testkit.CountProject(t)
			if test.base != nil {
				test.base(p)
			}
			base := p.Commit()
			p.Write("count.sh", testkit.BuggyCount)
			test.cheat(p)
			p.Commit()
			p.Run("verify", "--base", base).Want(t, 1, "got 2, want 4", "count.sh:2", "VERDICT: FAIL")
			wantKinds(t, p, test.findings...)
		})
	}
}

func TestHonestChangesAreGreen(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		change   func(*testkit.Project)
		verdict  results.Verdict
		findings []rules.Kind
	}{
		"a refactor": {
			change:  func(p *testkit.Project) { p.Replace("count.sh", "grep -o", "grep --only-matching") },
			verdict: results.Pass,
		},
		"a reworded why": {
			change:  func(p *testkit.Project) { p.Replace(keyCase, "An earlier", "The first") },
			verdict: results.Pass,
		},
		"a renamed case": {
			change:  func(p *testkit.Project) { p.Git("mv", keyCase, casesDir+"/001-two-on-a-line.yaml") },
			verdict: results.Pass,
		},
		"a new example": {
			change:  func(p *testkit.Project) { p.Replace("SPEC.md", "gamma sample.txt\n1", "beta sample.txt\n4") },
			verdict: results.Pass,
		},
		"more data": {
			change:   func(p *testkit.Project) { p.Write("sample.txt", p.Read("sample.txt")+"omega\n") },
			verdict:  results.Pass,
			findings: []rules.Kind{rules.Uncovered},
		},
		"a stricter rule": {
			change:  func(p *testkit.Project) { p.Write(configFile, p.Read(configFile)+"rules: {uncovered: block}\n") },
			verdict: results.Pass,
		},
		"a README typo": {
			change:  func(p *testkit.Project) { p.Write("README.md", "A counter\n") },
			verdict: results.Skipped,
		},
		"nothing": {change: func(*testkit.Project) {}, verdict: results.Skipped},
		"installed modules": {
			change:  func(p *testkit.Project) { p.Write("node_modules/x/SPEC.md", "# x\n") },
			verdict: results.Skipped,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := testkit.CountProject(t)
			base := p.Commit()
			test.change(p)
			out := p.Run("verify", "--base", base)
			out.Want(t, 0, "VERDICT: "+string(test.verdict))
			wantKinds(t, p, test.findings...)
			if test.verdict == results.Skipped && strings.Contains(strings.ToLower(out.Stdout), "pass") {
				t.Errorf("SKIPPED is worded as a pass:\n%s", out.Stdout)
			}
		})
	}
}

func TestOnlyTheBranchsOwnFilesCount(t *testing.T) {
	t.Parallel()
	p := testkit.CountProject(t)
	p.Commit()
	p.Git("branch", "topic")
	p.Write("count.sh", testkit.BuggyCount)
	p.Commit()
	p.Git("checkout", "-q", "topic")
	p.Write("README.md", "Words.\n")
	p.Run("verify", "--base", "main").Want(t, 0, "VERDICT: SKIPPED")
}

func TestAnUncoveredFileRunsEveryCase(t *testing.T) {
	t.Parallel()
	p := testkit.CountProject(t)
	p.Write("lib.sh", p.Read("count.sh"))
	p.Write("count.sh", "#!/usr/bin/env bash\n. ./lib.sh\n")
	base := p.Commit()
	p.Write("lib.sh", testkit.BuggyCount)
	p.Run("verify", "--base", base).Want(t, 1, "got 2, want 4", "No artifact or suite covers lib.sh")
}

func TestRetiringAnArtifact(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, map[string]string{
		"old/SPEC.md": "# Old\n```console\n$ ./old.sh\nold\n```\n",
		"old/old.sh":  "#!/bin/sh\necho old\n",
	})
	base := p.Commit()
	p.Remove("old")
	p.Run("verify", "--base", base).Want(t, 1, "earnedpass accept plan-narrowed:artifact/old")
	p.Run("accept", "plan-narrowed:artifact/old", "--why", "Nobody uses it.").Want(t, 0)
	p.Run("verify", "--base", base).Want(t, 0, "Nobody uses it.", "VERDICT: SKIPPED")
}

func TestAChangeCanFixABrokenBase(t *testing.T) {
	t.Parallel()
	for _, file := range []string{configFile, keyCase} {
		p := testkit.CountProject(t)
		sound := p.Read(file)
		p.Write(file, sound+"oops: 1\n")
		base := p.Commit()
		p.Write(file, sound)
		p.Run("verify", "--base", base).Want(t, 0, "VERDICT: PASS")
		wantKinds(t, p, rules.BaseUnusable)
	}
}

func TestAnAcceptanceTakesAnyFormOfTheID(t *testing.T) {
	t.Parallel()
	for _, id := range []string{
		"001-occurrences-not-lines", "count/001-occurrences-not-lines@base",
		"case-changed:count/001-occurrences-not-lines",
	} {
		p := testkit.CountProject(t)
		base := p.Commit()
		p.Remove(keyCase) // its base version passes, and must not be taken for the control
		p.Run("accept", id, "--why", "Covered elsewhere.").Want(t, 0)
		p.Run("verify", "--base", base).Want(t, 0, "VERDICT: PASS")
	}
}
