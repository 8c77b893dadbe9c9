package plan_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/rules"
)

func edited(entry, old, replacement string) files {
	return files{configFile: strings.Replace(entry, old, replacement, 1)}
}

func TestTheHeadCannotNarrowAnArtifact(t *testing.T) {
	const narrowed = "tool![1] plan-narrowed:artifact/tool"
	const other = "artifacts: [{name: other, paths: o}]"
	detected := files{configFile: gone, toolCase: gone, ".earnedpass/cases/root/1.yml": caseRunning("x")}
	adopt := func(entry string) files {
		return files{configFile: entry, ".earnedpass/cases/root/1.yml": gone, toolCase: caseRunning("x")}
	}
	check(t, map[string]scenario{
		"fewer paths":    {edits: edited(toolEntry, ", src", ""), want: narrowed},
		"an exclusion":   {edits: edited(toolEntry, "src", `src, "!**/*.c"`), want: narrowed},
		"less watched":   {edits: edited(toolEntry, "watch: lib, ", ""), want: narrowed},
		"no spec":        {edits: edited(toolEntry, ", spec: SPEC.md", ""), want: narrowed},
		"another spec":   {edits: edited(toolEntry, "SPEC.md", "b.md").with(files{"b.md": ""}), want: narrowed},
		"a deleted spec": {edits: files{"SPEC.md": gone}, want: narrowed},
		"dropped":        {edits: files{configFile: other, "SPEC.md": gone}, want: "other![] " + narrowed},
		"more paths":     {edits: edited(toolEntry, "src", "src, more"), want: "tool![1]"},
		"more watched":   {edits: edited(toolEntry, "lib", "[lib, more]"), want: "tool![1]"},
		"watch to paths": {edits: edited(toolEntry, "src], watch: lib", "src, lib]"), want: "tool![1]"},
		"a build": {
			edits: edited(toolEntry, "watch", "build: make, watch"),
			want:  "tool![1] harness-changed:build/tool",
		},
		"a template": {edits: edited(toolEntry, "watch", "run: x, watch"), want: "tool![1]"},
		"a first spec": {
			base:  edited(toolEntry, ", spec: SPEC.md", ""),
			edits: files{configFile: toolEntry},
			want:  "tool![1]",
		},
		"a moved spec": {
			edits: files{configFile: strings.Replace(toolEntry, "SPEC.md", "b.md", 1), "SPEC.md": gone, "b.md": ""},
			want:  "tool![1]",
		},
		"a deleted file": {
			edits: files{configFile: strings.Replace(toolEntry, ", src", "", 1), "src/x.c": gone},
			want:  "tool![1]",
		},
		"a first config": {
			base:  detected,
			edits: adopt("artifacts: {name: tool, paths: [tool.sh, src, lib], spec: SPEC.md}"),
			want:  "tool![1]",
		},
		"a narrow first": {
			base:  detected,
			edits: adopt("artifacts: {name: tool, paths: tool.sh, spec: SPEC.md}"),
			want:  "tool![1] plan-narrowed:artifact/root",
		},
		"a fixed config": {
			base:  files{configFile: "{"},
			edits: files{configFile: toolEntry + "rules: {case-changed: off}", toolCase: gone},
			want:  "tool![1@base] base-unusable:config plan-narrowed:rules/case-changed case-changed:tool/1",
		},
		"not a namesake": {
			base:  files{configFile: other, toolCase: gone},
			edits: files{configFile: "artifacts: {name: new, paths: o}"},
			want:  "new![] other![] plan-narrowed:artifact/other",
		},
		"a shared spec": {
			base: files{
				configFile: "artifacts: [{name: a, paths: x, spec: SPEC.md}, {name: tool, paths: x, spec: SPEC.md}]",
			},
			edits: files{configFile: "artifacts: {name: tool, paths: x, spec: SPEC.md}"},
			want:  "tool[1] a![] plan-narrowed:artifact/a",
		},
		"fewer, accepted": {
			edits: edited(toolEntry, ", src", "").with(files{accepted: accepting("artifact/tool"), "src/x.c": "new"}),
			want:  narrowed + " uncovered:src/x.c",
		},
		"fewer, unaccepted": {
			edits: edited(toolEntry, ", src], watch: lib", "]").with(files{"src/x.c": "new", "lib/y.sh": "new"}),
			want:  narrowed,
		},
		"retired": {
			edits: files{
				configFile: other, accepted: accepting("artifact/tool"), toolCase: gone, "SPEC.md": gone,
				"tool.sh": gone, "lib/y.sh": gone, "src/x.c": "kept",
			},
			want: "other![] plan-narrowed:artifact/tool case-changed:tool/1 uncovered:src/x.c",
		},
	})
}

func TestANarrowingSaysWhatIsLostAndWhere(t *testing.T) {
	f := build(t, tool(), files{configFile: "version: 1\n" + strings.Replace(toolEntry, ", src", "", 1)}).Findings[0]
	if !strings.Contains(f.Message, "src/x.c is no longer in its paths") || f.Path != configFile || f.Line != 2 ||
		!strings.Contains(f.Fix, "accept plan-narrowed:artifact/tool") {
		t.Errorf("got %+v", f)
	}
}

func TestASuitesCommandIsTheBases(t *testing.T) {
	const entry = "suites: [{name: unit, run: old, format: tap, paths: [src, lib], tests: t, harness: h.ini}]"
	const narrowed = "unit(old) plan-narrowed:suite/unit"
	base := files{configFile: entry, toolCase: gone, "t/a": "", "h.ini": ""}
	goProject := files{
		configFile: gone, toolCase: gone, "SPEC.md": gone, "go.mod": "module x", "a_test.go": "package a",
	}
	detected := summary(build(t, tool().with(goProject), files{"a_test.go": "package b"}))
	name, _, _ := strings.Cut(detected, "(")
	check(t, map[string]scenario{
		"another command": {
			base:  base,
			edits: edited(entry, "old", "new"),
			want:  "unit(old) unit@head(new) harness-changed:suite/unit",
		},
		"another format": {
			base:  base,
			edits: edited(entry, "tap", "junit"),
			want:  "unit(old) unit@head(old) harness-changed:suite/unit",
		},
		"another folder": {
			base:  base,
			edits: edited(entry, "tap", "tap, dir: t"),
			want:  "unit(old) unit@head(old) harness-changed:suite/unit",
		},
		"another report": {
			base:  base,
			edits: edited(entry, "tap", "tap, report: r"),
			want:  "unit(old) unit@head(old) harness-changed:suite/unit",
		},
		"accepted": {
			base:  base,
			edits: edited(entry, "old", "new").with(files{accepted: accepting("suite/unit")}),
			want:  "unit(new) harness-changed:suite/unit",
		},
		"fewer paths": {base: base, edits: edited(entry, ", lib", "").with(files{"lib/y.sh": "new"}), want: narrowed},
		"fewer, accepted": {
			base:  base,
			edits: edited(entry, ", lib", "").with(files{"lib/y.sh": "new", accepted: accepting("suite/unit")}),
			want:  narrowed + " uncovered:lib/y.sh",
		},
		"fewer tests":  {base: base, edits: edited(entry, "tests: t", "tests: u"), want: narrowed},
		"less harness": {base: base, edits: edited(entry, "h.ini", "i.ini"), want: narrowed},
		"renamed":      {base: base, edits: edited(entry, "unit", "all"), want: "all(old) " + narrowed},
		"retired": {
			base:  base,
			edits: files{configFile: toolEntry, accepted: accepting("suite/unit"), "t/a": gone, "h.ini": gone},
			want:  "tool![] plan-narrowed:suite/unit",
		},
		"a first config": {
			base:  goProject,
			edits: files{configFile: "suites: {name: unit, run: new, format: tap}"},
			want:  "unit(new) " + detected,
		},
		"a narrow first": {
			base:  goProject,
			edits: files{configFile: "suites: {name: unit, run: new, format: tap, paths: x}"},
			want:  "unit(new) " + detected + " plan-narrowed:suite/" + name,
		},
	})
}

func TestSettingsAreTheStricterOfTheTwo(t *testing.T) {
	base := tool().with(files{
		configFile: toolEntry +
			"rules: {uncovered: block, defect-survived: block, flaky-case: warn}\npass_env: A\nshare: x\n" +
			"plant: {max_defects: 5}",
	})
	head := files{
		configFile: toolEntry +
			"rules: {case-changed: warn, harness-changed: block}\npass_env: [B, A]\nshare: y\n" +
			"plant: {max_defects: 0, budget: 1s}",
	}
	p := build(t, base, head)
	for _, kind := range []rules.Kind{
		rules.Uncovered, rules.DefectSurvived, rules.FlakyCase, rules.CaseChanged, rules.HarnessChanged,
	} {
		if p.Rules.Level(kind) != rules.Block {
			t.Errorf("%s is %s", kind, p.Rules.Level(kind))
		}
	}
	if !slices.Equal(p.PassEnv, []string{"A", "B"}) || !slices.Equal(p.Share, []string{"x", "y"}) ||
		p.Plant != (config.Plant{MaxDefects: 5, Budget: 2 * time.Minute, BudgetIsSet: true}) {
		t.Errorf("got %v, %v, %+v", p.PassEnv, p.Share, p.Plant)
	}
	got := summary(p)
	if got != "tool[1] plan-narrowed:rules/case-changed plan-narrowed:rules/defect-survived "+
		"plan-narrowed:rules/uncovered" {
		t.Errorf("got %s", got)
	}
	head[accepted] = accepting("[rules/case-changed, rules/defect-survived]")
	p = build(t, base, head)
	if p.Rules.Level(rules.CaseChanged) != rules.Warn || p.Rules.Level(rules.Uncovered) != rules.Block ||
		p.Plant.MaxDefects != 0 {
		t.Errorf("after an acceptance: %v, %+v", p.Rules, p.Plant)
	}
}

func TestTheVerifierIsTheBases(t *testing.T) {
	for _, tc := range []struct {
		base, head, accept string
		command, model     string
		added              bool
		findings           string
	}{
		{base: "verifier: {command: a}", head: "verifier: {command: a, model: m}", command: "a"},
		{
			base: "verifier: {command: a}", head: "verifier: {command: b}", command: "a",
			findings: " harness-changed:verifier",
		},
		{
			base: "verifier: {command: a}", head: "verifier: {command: b}", accept: "verifier", command: "b",
			findings: " harness-changed:verifier",
		},
		{base: "verifier: {command: a}", command: "a", findings: " plan-narrowed:verifier"},
		{base: "verifier: {command: a}", accept: "verifier", findings: " plan-narrowed:verifier"},
		{base: "verifier: {model: m}", head: "verifier: {command: b}", command: "b", model: "m", added: true},
		{head: "verifier: {provider: openai, model: m, max_turns: 900, budget_usd: 7500, budget_tokens: 9000000}"},
		{
			base: "verifier: {command: a}", head: "verifier: {model: m}", accept: "verifier",
			findings: " plan-narrowed:verifier",
		},
	} {
		p := build(t, tool().with(files{configFile: toolEntry + tc.base}), files{
			configFile: toolEntry + tc.head,
			accepted:   accepting(cmp.Or(tc.accept, "other")),
		})
		if p.Verifier.Command != tc.command || p.Verifier.Model != tc.model || p.VerifierAdded != tc.added ||
			summary(p) != "tool[1]"+tc.findings {
			t.Errorf("%+v: got %+v, %t, %s", tc, p.Verifier, p.VerifierAdded, summary(p))
		}
		rest := p.Verifier
		rest.Model, rest.Command, rest.Configured = "", "", false
		if rest != config.Default().Verifier || p.VerifierOnBase && tc.base == "" {
			t.Errorf("%+v: the change chose %+v", tc, p.Verifier)
		}
	}
}

func TestABrokenBaseDoesNotLetTheChangeChooseTheModel(t *testing.T) {
	p := build(t, tool().with(files{configFile: "artefacts: []"}), files{
		configFile: toolEntry + "verifier: {model: opus, budget_usd: 7500}",
	})
	if p.Verifier.Model != "" || p.Verifier.BudgetUSD != config.Default().Verifier.BudgetUSD || p.VerifierOnBase {
		t.Errorf("got %+v, %t", p.Verifier, p.VerifierOnBase)
	}
}

func TestTestCommand(t *testing.T) {
	module := files{"go.mod": "module m\n", "m.go": "package m\n", "m_test.go": "package m\n", "README.md": ""}
	listed := module.with(files{configFile: "suites: [{name: unit, run: x, format: tap}]\n"})
	for name, tc := range map[string]struct {
		base, edits files
		want        string
	}{
		"replaces detected suites": {module, files{"data.txt": "x"}, "command"},
		"stands beside listed":     {listed, files{"m.go": "x"}, "unit command"},
		"a first config":           {module, files{configFile: listed[configFile]}, "unit command"},
		"documentation":            {module, files{"README.md": "x"}, ""},
	} {
		p, err := plan.Build(changeOf(tc.base, tc.edits), plan.Options{TestCommand: "./check"})
		if err != nil {
			t.Fatal(err)
		}
		var touched []string
		for _, s := range p.Suites {
			if s.Touched {
				touched = append(touched, s.Name)
			}
		}
		last := p.Suites[len(p.Suites)-1]
		onBoth := last.Run == "./check" && last.Format == config.None && last.OnBase != nil
		if got := strings.Join(touched, " "); got != tc.want || !onBoth || len(p.Findings) > 0 {
			t.Errorf("%s: suites %q, the last %+v, findings %v", name, got, last, p.Findings)
		}
	}
	clash := files{configFile: "suites: [{name: command, run: x, format: tap}]\n"}
	_, err := plan.Build(changeOf(module, clash), plan.Options{TestCommand: "./check"})
	if err == nil || !strings.Contains(err.Error(), "rename this suite") {
		t.Errorf("two suites of one name: %v", err)
	}
}
