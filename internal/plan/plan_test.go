package plan_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/change"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// files maps paths to content. gone deletes the file, and linkTo starts a link's target.
type files map[string]string

const (
	gone       = "\x00gone"
	linkTo     = "\x00link "
	configFile = ".earnedpass/config.yml"
	accepted   = ".earnedpass/accepted/x.yml"
	toolCase   = ".earnedpass/cases/tool/1.yml"
	toolEntry  = "artifacts: [{name: tool, paths: [tool.sh, src], watch: lib, spec: SPEC.md}]\n"
)

func caseRunning(command string) string {
	return fmt.Sprintf("why: x\nrun: %q\nexpect: {stdout: 1}\n", command)
}

func accepting(id string) string { return "ids: " + id + "\nwhy: x\n" }

func (f files) with(edits files) files {
	out := maps.Clone(f)
	maps.Copy(out, edits)
	maps.DeleteFunc(out, func(_, content string) bool { return content == gone })
	return out
}

func (f files) snapshot() *snapshot.Snapshot {
	contents := map[string]*snapshot.Content{}
	for name, content := range f {
		mode := snapshot.Regular
		if target, isLink := strings.CutPrefix(content, linkTo); isLink {
			mode, content = snapshot.Link, target
		}
		contents[name] = snapshot.Bytes(mode, []byte(content))
	}
	return snapshot.New("", nil).With(contents)
}

// tool is a project with one configured artifact and one frozen case.
func tool() files {
	return files{
		configFile: toolEntry, toolCase: caseRunning("./tool.sh data.txt"), "SPEC.md": "# Tool\n",
		"tool.sh": "a\nb\nc\n", "src/x.c": "", "lib/y.sh": "", "data.txt": "old",
	}
}

func changeOf(base, edits files) *change.Change {
	return &change.Change{
		Base: "base", Files: slices.Sorted(maps.Keys(edits)), BaseFiles: base.snapshot(),
		HeadFiles: base.with(edits).snapshot(),
	}
}

func build(t *testing.T, base, edits files) *plan.Plan {
	t.Helper()
	p, err := plan.Build(changeOf(base, edits), plan.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// summary lists what runs, with ! for an artifact that owes evidence, and then the findings.
func summary(p *plan.Plan) string {
	var words []string
	for _, a := range p.Artifacts {
		if !a.Runs {
			continue
		}
		var ids []string
		for _, job := range a.Jobs {
			ids = append(ids, job.ID[strings.LastIndex(job.ID, "/")+1:])
		}
		for _, suite := range a.CoveredBy {
			ids = append(ids, "by "+suite)
		}
		words = append(words, fmt.Sprint(a.Name, map[bool]string{true: "!"}[a.Touched], ids))
	}
	for _, s := range p.Suites {
		if s.Touched {
			words = append(words, fmt.Sprintf("%s(%s)", s.Name, s.Run))
		}
	}
	for _, f := range p.Findings {
		words = append(words, f.ID)
	}
	return strings.TrimSpace(strings.Join(words, " ") + " " + p.Skipped)
}

type scenario struct {
	base, edits files // base is on top of tool()
	want        string
}

func check(t *testing.T, scenarios map[string]scenario) {
	t.Helper()
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			if got := summary(build(t, tool().with(s.base), s.edits)); got != s.want {
				t.Errorf("got  %s\nwant %s", got, s.want)
			}
		})
	}
}

func TestWhatAChangeTouches(t *testing.T) {
	const unit = "suites: [{name: unit, run: go, format: tap, paths: src, tests: t, harness: h.ini}, {name: other, " +
		"run: x, format: tap, paths: o}]\n"
	bare := files{configFile: gone, toolCase: gone, "SPEC.md": gone}
	check(t, map[string]scenario{
		"its file":       {edits: files{"src/x.c": "new"}, want: "tool![1]"},
		"a deleted file": {edits: files{"src/x.c": gone}, want: "tool![1]"},
		"a watched file": {edits: files{"lib/y.sh": "new"}, want: "tool![1]"},
		"its spec":       {edits: files{"SPEC.md": "# New\n"}, want: "tool![1]"},
		"a new case":     {edits: files{".earnedpass/cases/tool/2.yml": caseRunning("x")}, want: "tool![1 2]"},
		"named docs":     {edits: files{"src/README.md": ""}, want: "tool![1]"},
		"documentation": {
			edits: files{"README.md": "", "docs/a.py": "", "LICENSE-MIT": "", ".github/x.yml": ""},
			want:  "Only documentation changed.",
		},
		"code named so": {edits: files{"license.go": ""}, want: "tool[1] uncovered:license.go"},
		"nothing":       {want: "Nothing changed since the base."},
		"a stray of ours": {
			edits: files{".earnedpass/cases/tool/notes.txt": ""},
			want:  "The change touches no artifact and no suite.",
		},
		"uncovered, no job": {
			base:  files{toolCase: gone},
			edits: files{"x": ""},
			want:  "uncovered:x The change touches no artifact and no suite.",
		},
		"no checks at all": {base: bare, edits: files{"x.c": ""}, want: "uncovered:x.c"},
		"no checks, docs":  {base: bare, edits: files{"x.md": ""}, want: "Only documentation changed."},
		"a config comment": {
			base:  files{configFile: toolEntry + unit},
			edits: files{configFile: toolEntry + unit + "# x\n"},
			want:  "tool[1] unit(go) other(x)",
		},
		"a suite's tests":   {base: files{configFile: toolEntry + unit}, edits: files{"t/a": ""}, want: "unit(go)"},
		"a suite's harness": {base: files{configFile: toolEntry + unit}, edits: files{"h.ini": ""}, want: "unit(go)"},
		"not a suite's": {
			base:  files{configFile: toolEntry + "suites: {name: all, run: x, format: tap}"},
			edits: files{toolCase: caseRunning("./tool.sh data.txt") + "# x"},
			want:  "tool![1]",
		},
		"a stand-in": {
			base:  files{configFile: toolEntry + unit, toolCase: gone},
			edits: files{"src/x.c": "new"},
			want:  "tool![by unit] unit(go)",
		},
		"half a stand-in": {
			base:  files{configFile: toolEntry + unit, toolCase: gone},
			edits: files{"src/x.c": "new", "tool.sh": ""},
			want:  "tool![] unit(go)",
		},
		"a spec's stand-in": {
			base:  files{configFile: toolEntry + unit, toolCase: gone, "tool.sh": gone},
			edits: files{"SPEC.md": "x"},
			want:  "tool![by unit] unit(go)",
		},
		"cases come first": {
			base:  files{configFile: toolEntry + unit},
			edits: files{"src/x.c": "new"},
			want:  "tool![1] unit(go)",
		},
		"the nearest spec": {
			base:  files{configFile: gone, toolCase: gone, "src/SPEC.md": ""},
			edits: files{"src/x.c": "new"},
			want:  "src![]",
		},
		"a nearer spec": {
			base:  files{configFile: gone, toolCase: gone},
			edits: files{"src/SPEC.md": ""},
			want:  "src![]",
		},
		"a copy of a standard": {
			base:  files{configFile: gone, toolCase: gone},
			edits: files{"docs/SPEC.md": "# A format\n", "docs/guide.md": ""},
			want:  "uncovered:docs/SPEC.md The change touches no artifact and no suite.",
		},
		"examples among the documents": {
			base:  files{configFile: gone, toolCase: gone},
			edits: files{"docs/SPEC.md": "```console\n$ x\n```\n"},
			want:  "docs![example-2d7116]",
		},
		"a planning note": {
			base:  files{configFile: gone, toolCase: gone},
			edits: files{"plans/one/spec.md": ""},
			want:  "Only documentation changed.",
		},
	})
}

func TestTheBasesCasesStillRun(t *testing.T) {
	const example = "# T\n```console\n$ x\n1\n```\n"
	reads := func(command string, more files) files { return files{toolCase: caseRunning(command)}.with(more) }
	watched := files{"lib/data/a b.txt": "old"}
	bent := files{"lib/data/a b.txt": "new"}
	check(t, map[string]scenario{
		"edited":  {edits: files{toolCase: caseRunning("other")}, want: "tool![1 1@base] case-changed:tool/1"},
		"removed": {edits: files{toolCase: gone}, want: "tool![1@base] case-changed:tool/1"},
		"moved":   {edits: files{toolCase: gone, ".earnedpass/cases/tool/2.yml": tool()[toolCase]}, want: "tool![2]"},
		"unreadable on base": {
			base:  files{toolCase: "{"},
			edits: files{toolCase: gone},
			want:  "tool![] base-unusable:" + toolCase,
		},
		"example rewritten": {
			base:  files{"SPEC.md": example},
			edits: files{"SPEC.md": strings.Replace(example, "1", "2", 1)},
			want:  "tool![1 t-2d7116 t-2d7116@base]",
		},
		"example moved": {
			base:  files{"SPEC.md": example},
			edits: files{"SPEC.md": strings.Replace(example, "T", "U", 1)},
			want:  "tool![1 u-2d7116]",
		},
		"spec unreadable": {
			base:  files{"SPEC.md": "\xff"},
			edits: files{"SPEC.md": ""},
			want:  "tool![1] base-unusable:SPEC.md",
		},
		"data edited":  {edits: files{"data.txt": "new"}, want: "tool[1 1@base] uncovered:data.txt"},
		"data deleted": {edits: files{"data.txt": gone}, want: "tool[1 1@base] uncovered:data.txt"},
		"data added": {
			base:  files{"data.txt": gone},
			edits: files{"data.txt": "new"},
			want:  "tool[1] uncovered:data.txt",
		},
		"data in a document": {
			base:  reads("x <README.md", files{"README.md": ""}),
			edits: files{"README.md": "new"},
			want:  "tool[1 1@base]",
		},
		"data quoted": {
			base:  reads(`x --in="$PWD/lib/data/a b.txt"; x "lib/data/a b.txt"`, watched),
			edits: bent,
			want:  "tool![1 1@base]",
		},
		"data by a glob":     {base: reads("x lib/*/*.txt", watched), edits: bent, want: "tool![1 1@base]"},
		"data by its folder": {base: reads("cd lib && x data", watched), edits: bent, want: "tool![1 1@base]"},
		"a folder of code":   {base: reads("make -C lib", watched), edits: bent, want: "tool![1]"},
		"a library":          {base: reads(". lib/y.sh", nil), edits: files{"lib/y.sh": "new"}, want: "tool![1]"},
		"the case's own": {
			base:  files{toolCase: tool()[toolCase] + "files: {data.txt: own}"},
			edits: files{"data.txt": "new"},
			want:  "tool[1] uncovered:data.txt",
		},
	})
}

func TestABaseCaseCarriesTheBasesDataAndItsFinding(t *testing.T) {
	base := tool().with(files{
		toolCase: tool()[toolCase] + "files: {own: x}\n", "data.txt": "same\nold", "SPEC.md": "```console\n$ x\n```\n",
	})
	for _, tc := range []struct {
		edits      files
		says, at   string
		line, held int
	}{
		{files{"data.txt": "same\nnew"}, "edits data.txt, which tool/1 reads", "data.txt", 2, 2},
		{files{toolCase: "why: x\nrun: y\nexpect: {exit: 0}"}, "edits the frozen case", toolCase, 2, 1},
		{files{toolCase: gone}, "removes the frozen case", toolCase, 1, 1},
		{files{"SPEC.md": ""}, "the base's version now fails", "SPEC.md", 1, 0},
	} {
		jobs := build(t, base, tc.edits).Artifacts[0].Jobs
		job := jobs[len(jobs)-1]
		f := job.Finding
		if !job.FromBase || !strings.Contains(f.Message, tc.says) || f.Path != tc.at || f.Line != tc.line ||
			f.Artifact != "tool" || !strings.Contains(f.Fix, "earnedpass accept") {
			t.Errorf("%s: %+v", tc.says, f)
		}
		if len(job.Case.Files) != tc.held ||
			tc.held == 2 && (job.Case.Files["data.txt"] != "same\nold" || len(jobs[0].Case.Files) != 1) {
			t.Errorf("%s: the base's case has %v, the head's %v", tc.says, job.Case.Files, jobs[0].Case.Files)
		}
	}
}

func TestFailuresAreShownOnTheFirstChangedLine(t *testing.T) {
	for want, edits := range map[string]files{
		"tool.sh:2":  {"tool.sh": "a\nB\nC\n", "lib/y.sh": "new", "src/x.c": gone},
		"lib/y.sh:1": {"lib/y.sh": "new"},
		"case:7":     {"src/x.c": gone},
	} {
		if path, line := build(t, tool(), edits).Artifacts[0].Locate("case", 7); fmt.Sprint(path, ":", line) != want {
			t.Errorf("got %s:%d, want %s", path, line, want)
		}
	}
	if _, line := build(t, tool(), nil).Artifacts[0].Locate("", 1); line != 0 {
		t.Errorf("line %d of no file", line)
	}
}

func TestWithoutABaseEverythingRuns(t *testing.T) {
	head := tool().with(files{
		configFile: toolEntry + "suites: {name: unit, run: go, format: tap}", "SPEC.md": "```console\n$ x\n```\n",
		accepted: "{",
	})
	for scope, want := range map[plan.Scope]string{
		plan.AllCases: "tool![1 example-2d7116] unit(go)", plan.FrozenOnly: "tool![1] unit(go)",
	} {
		p, err := plan.Build(&change.Change{HeadFiles: head.snapshot()}, plan.Options{Scope: scope})
		if err != nil || summary(p) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if p, err := plan.Build(&change.Change{HeadFiles: files{}.snapshot()}, plan.Options{}); err != nil ||
		p.Skipped != "" {
		t.Errorf("an empty project is skipped, or %v", err)
	}
}

func TestFaultsOfTheHead(t *testing.T) {
	for want, edits := range map[string]files{
		`the folder "tol" names no artifact; did you mean "tool"?`: {".earnedpass/cases/tol/1.yml": ""},
		"must be in the folder of its artifact":                    {".earnedpass/cases/1.yml": ""},
		"add a SPEC.md": {
			configFile: "", "SPEC.md": gone, accepted: accepting("artifact/tool"),
		},
		"the same id":               {".earnedpass/cases/tool/1.YML": caseRunning("x")},
		"has no `run`":              {toolCase: "why: x"},
		"must start with a command": {"SPEC.md": "```console\nx\n```\n"},
		`the spec "SPEC.md" is not among`: {
			"SPEC.md": gone, accepted: accepting("artifact/tool"),
		},
		"needs both":                         {accepted: "why: x"},
		"unknown key":                        {configFile: "x: 1"},
		`both make an artifact named "root"`: {configFile: "", "root/SPEC.md": "", "root/a.sh": ""},
	} {
		if _, err := plan.Build(changeOf(tool(), edits), plan.Options{}); err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
