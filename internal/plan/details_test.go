package plan_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// twoTools adds a second artifact with a case.
func twoTools() files {
	return files{
		configFile:                    "artifacts: [{name: tool, paths: tool.sh}, {name: two, paths: two.sh}]\n",
		".earnedpass/cases/two/2.yml": caseRunning("two"),
	}
}

func TestEachArtifactKeepsItsOwnChecks(t *testing.T) {
	const second = ".earnedpass/cases/two/2.yml"
	check(t, map[string]scenario{
		"the second's case is removed": {
			base:  twoTools(),
			edits: files{second: gone},
			want:  "two![2@base] case-changed:two/2",
		},
		"both are retired": {
			base: twoTools(),
			edits: files{
				configFile: "suites: {name: s, run: x, format: tap}",
				accepted:   accepting("[artifact/tool, artifact/two]"), toolCase: gone, second: gone,
			},
			want: "s(x) plan-narrowed:artifact/tool plan-narrowed:artifact/two case-changed:tool/1 case-changed:two/2",
		},
		"an uncovered file beside one of each": {
			base:  files{configFile: toolEntry + "suites: {name: s, run: x, format: tap, paths: o}", toolCase: gone},
			edits: files{"x": ""},
			want:  "uncovered:x The change touches no artifact and no suite.",
		},
	})
}

func TestASuiteWithANewCommandKeepsBothRevisionsFiles(t *testing.T) {
	base := tool().with(files{configFile: toolEntry + "suites: {name: s, run: old, format: tap, paths: src}"})
	s := build(t, base, files{
		configFile: toolEntry + "suites: {name: s, run: new, format: tap, paths: [src, lib], timeout: 1h}",
	}).Suites[0]
	if s.Run != "old" || !s.Covers("lib/y.sh") || s.Timeout != time.Hour || s.OnBase == nil ||
		s.OnBase.Paths.Match("lib/y.sh") {
		t.Errorf("got %+v", s)
	}
}

func TestADetectedSuiteRunsAfterItsLastTestIsGone(t *testing.T) {
	base := files{"go.mod": "module x", "a_test.go": "package a"}
	got := summary(build(t, base, files{"a_test.go": gone}))
	if !strings.HasPrefix(got, "go(") || !strings.HasSuffix(got, "plan-narrowed:suite/go") {
		t.Errorf("got %s", got)
	}
}

func TestEveryFindingSaysWhereAndWhatToDo(t *testing.T) {
	const top = "version: 1\nshare: x\n"
	const suite = "suites: {name: s, run: old, format: tap}\n"
	for _, tc := range []struct{ base, head, place, says string }{
		{toolEntry + suite, top + suite, ":3", "accept plan-narrowed:artifact/tool"},
		{suite + toolEntry, top + toolEntry, ":3", "accept plan-narrowed:suite/s"},
		{toolEntry, top + toolEntry + "rules: {case-changed: off}", ":4", "accept plan-narrowed:rules/case-changed"},
		{"verifier: {command: old}\n" + toolEntry, top + toolEntry, ":3", "accept plan-narrowed:verifier"},
		{
			"verifier: {command: old}\n" + toolEntry, top + "verifier: {command: new}\n" + toolEntry, ":3",
			"base: old\nhead: new The base's command still runs",
		},
		{toolEntry, top + strings.Replace(toolEntry, "watch", "build: new, watch", 1), ":3", "base: \nhead: new"},
		{toolEntry, gone, ":1", "accept plan-narrowed:artifact/tool"},
	} {
		base := tool().with(files{configFile: top + tc.base, toolCase: gone, "SPEC.md": "", "src/x.c": gone})
		if tc.head == gone {
			base["src/data"] = "no code, so detection leaves it out"
		}
		f := build(t, base, files{configFile: tc.head}).Findings[0]
		if fmt.Sprint(f.Path, ":", f.Line) != configFile+tc.place || !strings.Contains(f.Detail+" "+f.Fix, tc.says) {
			t.Errorf("want %s and %q, got %+v", tc.place, tc.says, f)
		}
	}
	if f := build(t, tool(), files{"x": ""}).Findings[0]; f.Path != "x" || f.Line != 1 || f.Fix == "" {
		t.Errorf("got %+v", f)
	}
	for _, name := range []string{".earnedpass/cases/tool/1.yaml", ".earnedpass/cases/other/1.yml"} {
		if _, err := plan.Build(changeOf(tool(), files{name: caseRunning("x")}), plan.Options{}); err == nil ||
			!strings.Contains(err.Error(), ".yml:1: ") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// A base file that git cannot give us must stop the run. Passing over it would drop some of the checks.
func TestAnUnreadableBaseIsAnError(t *testing.T) {
	broken := errors.New("git failed")
	retire := files{
		configFile: "suites: {name: s, run: x, format: tap}",
		accepted:   accepting("artifact/tool"),
		toolCase:   gone,
	}
	for _, tc := range []struct {
		unreadable string
		edits      files
	}{
		{configFile, files{configFile: toolEntry + "#"}},
		{toolCase, files{toolCase: gone}},
		{toolCase, retire},
		{"SPEC.md", files{"SPEC.md": ""}},
		{"data.txt", files{"data.txt": "new"}},
	} {
		c := changeOf(tool(), tc.edits)
		c.BaseFiles = c.BaseFiles.With(map[string]*snapshot.Content{tc.unreadable: {
			Mode: snapshot.Regular,
			Load: func() ([]byte, error) { return nil, broken },
		}})
		if _, err := plan.Build(c, plan.Options{}); !errors.Is(err, broken) {
			t.Errorf("%s: got %v", tc.unreadable, err)
		}
	}
}

func TestCodeForOtherToolsNeedNotRun(t *testing.T) {
	p := build(t, tool(), files{})
	for name, want := range map[string]bool{
		"lib/sort.js": true, ".github/setup.sh": true, ".github/actions/label/index.js": true,
		".github/hooks/stop.sh": false, ".claude/hooks/stop.sh": false, "app/.claude/hooks/stop.sh": true,

		"benchmarks/accept.bench.mjs": false, "src/sort.benchmark.ts": false, "core/benches/parse.rs": false,
		"src/bench.js": true, "src/benches/park.rs": true, "benches/park.py": true, "benchmarks/score.js": true,

		"setup.py": false, "eslint.config.mjs": false, ".prettierrc.js": false, "Gruntfile.js": false,
		"app/setup.py": true, "app.config.ts": true, "setup.js": true,
	} {
		if got := p.MustRun(name); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestCodeForCIIsNoDocumentation(t *testing.T) {
	const script = ".github/scripts/label.py"
	const uncovered = "uncovered:" + script + " The change touches no artifact and no suite."
	suite := func(keys string) files {
		return files{configFile: "suites: [{name: unit, run: check, format: none" + keys + "}]", toolCase: gone}
	}
	check(t, map[string]scenario{
		"a suite with no paths runs": {suite(""), files{script: "x"}, "unit(check)"},
		"one with other paths":       {suite(", paths: src"), files{script: "x"}, uncovered},
		"an agent's hook":            {suite(""), files{".github/hooks/stop.sh": "x"}, "Only documentation changed."},
	})
}
