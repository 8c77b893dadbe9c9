package pipeline_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/earnedpass/earnedpass/internal/pipeline"
	"github.com/earnedpass/earnedpass/internal/report"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

func TestBadInputNamesFileLineAndFix(t *testing.T) {
	t.Parallel()
	bomb := []string{"a: &a [x, x, x, x, x, x, x, x]"}
	for c := 'b'; c <= 'm'; c++ {
		bomb = append(bomb, string(c)+": &"+string(c)+" ["+strings.Repeat("*"+string(c-1)+", ", 8)+"]")
	}
	for name, test := range map[string]struct{ file, content, want string }{
		"unknown key": {
			configFile, "version: 1\nartefacts: []\n",
			configFile + `:2: unknown key "artefacts"; did you mean "artifacts"?`,
		},
		"later version":  {configFile, "new: 1\nversion: 2\n", ":2: version \"2\""},
		"tab":            {configFile, "artifacts:\n\t- name: count\n", ":2: indented with a tab"},
		"no-break space": {configFile, "version:\u00a01\nshare: x\n", ":1: a no-break space"},
		"pasted fence":   {keyCase, "```yaml\nwhy: x\n```\n", ":1: a Markdown fence"},
		"bare exclusion": {
			configFile, "artifacts:\n  - name: count\n    paths:\n      - !vendor\n",
			":4: a value that starts with ! is a YAML tag; put the value in quotes",
		},
		"unknown rule": {
			configFile, "rules:\n  case-chnged: off\n", `:2: unknown key "case-chnged"; did you mean "case-changed"?`,
		},
		"fixed rule": {configFile, "rules: {no-evidence: off}\n", `:1: unknown key "no-evidence"`},
		"no paths":   {configFile, "artifacts:\n  - name: count\n", ":2: this artifact has no `paths`"},
		"missing spec": {
			configFile, "artifacts:\n  - {name: count, paths: count.sh, spec: SPCE.md}\n", `:2: the spec "SPCE.md"`,
		},
		"two configs":  {".earnedpass/config.yaml", "", "a second config"},
		"large config": {configFile, strings.Repeat("# padding\n", 110_000), "limit of 1 MiB"},
		"deep config": {
			configFile, "share: " + strings.Repeat("[", 101) + strings.Repeat("]", 101), "limit of 100",
		},
		"alias bomb":      {configFile, strings.Join(bomb, "\n"), "aliases expand past the limit"},
		"no why":          {keyCase, "run: 'true'\nexpect: {exit: 0}\n", keyCase + ":1: the case has no `why`"},
		"cannot fail":     {keyCase, "why: x\nrun: 'true'\nexpect:\n  exit: any\n", ":4: the case expects nothing"},
		"repeated key":    {keyCase, "why: x\nrun: a\nrun: b\n", `:3: "run" is already given on line 2`},
		"second document": {keyCase, "why: x\n---\nwhy: y\n", ":2: a second YAML document"},
		"file outside": {
			keyCase, "why: x\nrun: a\nfiles:\n  ../x: y\nexpect: {exit: 0}\n", `:4: the path "../x" leaves the tree`,
		},
		"dir outside": {
			keyCase, "why: x\nrun: a\ndir: /etc\nexpect: {exit: 0}\n", `:3: the path "/etc" leaves the tree`,
		},
		"bare time-out": {
			keyCase, "why: x\nrun: a\ntimeout: 5\nexpect: {exit: 0}\n",
			":3: \"5\" is not a length of time; give it with a unit",
		},
		"bad pattern":      {keyCase, "why: x\nrun: a\nexpect:\n  stdout_matches: (\n", ":4: error parsing regexp"},
		"Latin-1":          {keyCase, "run: a\nwhy: caf\xe9\n", ":2: not UTF-8 or UTF-16 text; save it as UTF-8"},
		"large case":       {keyCase, strings.Repeat("# padding\n", 850_000), "limit of 8 MiB"},
		"cut JSON":         {casesDir + "/004-x.json", "{\n\"why\": \"x\",\n", "004-x.json:2: the JSON is cut short"},
		"unknown artifact": {".earnedpass/cases/cuont/001-x.yml", "", `names no artifact; did you mean "count"?`},
		"same id": {
			casesDir + "/002-absent-pattern.yaml", "why: x\nrun: a\nexpect: {exit: 0}\n", "the same id",
		},
		"example lacks $": {
			"SPEC.md", "# x\n\n```console\n./count.sh\n```\n", "SPEC.md:4: a console block must start with a command",
		},
		"large spec":         {"SPEC.md", strings.Repeat("padding..\n", 850_000), "limit of 8 MiB"},
		"acceptance, no why": {".earnedpass/accepted/x.yml", "ids: a\n", "x.yml:1: an acceptance needs both"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := testkit.CountProject(t)
			base := p.Commit()
			p.Write(test.file, test.content)
			// Under a cap on processor time, so that a refusal must be quick.
			out := testkit.Run(t,
				p.Command("bash", "-c", `ulimit -t 10; exec "$@"`, "-", testkit.Binary(t), "verify", "--base", base))
			out.Want(t, 3, test.want, "VERDICT: ERROR")
			if r := p.Results(); r.Verdict != results.Error || r.Fault.Path == "" || p.Read(test.file) != test.content {
				t.Errorf("verdict %s with %+v, or the file was changed", r.Verdict, r.Fault)
			}
		})
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	wide := func(text string, first, second int) string {
		var b []byte
		for _, unit := range utf16.Encode([]rune(text)) {
			b = append(b, byte(unit>>first), byte(unit>>second))
		}
		return string(b)
	}
	for name, save := range map[string]func(string) string{
		"BOM":             func(s string) string { return "\uFEFF" + s },
		"CRLF":            func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":              func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"UTF-16 LE":       func(s string) string { return wide("\uFEFF"+strings.ReplaceAll(s, "\n", "\r\n"), 0, 8) },
		"UTF-16 BE, bare": func(s string) string { return wide(s, 8, 0) },
		"no last newline": strings.TrimSpace,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := testkit.CountProject(t)
			base := p.Commit()
			for _, file := range []string{configFile, keyCase, "SPEC.md"} {
				p.Write(file, save(p.Read(file)))
			}
			p.Git("mv", keyCase, strings.TrimSuffix(keyCase, "yml")+"YAML")
			for _, stray := range []string{
				".DS_Store", "._002-absent-pattern.yml", "README.md", "003-single-occurrence.yml~",
			} {
				p.Write(casesDir+"/"+stray, "\x00junk")
			}
			p.Run("verify", "--base", base).Want(t, 0, "4 passed, 0 failed")
			wantKinds(t, p)
		})
	}
}

func TestAFullDiskLeavesTheEarlierResultsWhole(t *testing.T) {
	t.Parallel()
	p := testkit.CountProject(t)
	p.Run("verify").Want(t, 0)
	p.Commit()
	// A limit on file size fails the write half way, as a full disk does.
	testkit.Run(
		t, p.Command("bash", "-c", `ulimit -f 1; exec "$@"`, "-", testkit.Binary(t), "verify"),
	).Want(t, 3, "writing results.json")
	if status := p.Git("status", "--porcelain"); status != "" {
		t.Errorf("the checkout changed:\n%s", status)
	}
}

func TestACaseWhoseFilesCannotBeWrittenIsNamed(t *testing.T) {
	t.Parallel()
	p := testkit.CountProject(t)
	link(t, p, "out", t.TempDir())
	for _, files := range []string{
		`{"sample.txt/a": "x"}`, `{"a": "x", "a/b": "x"}`, `{"out/a": "x"}`,
		`{"` + strings.Repeat("n", 300) + `": "x"}`,
	} {
		c := `{"why": "x", "run": "./count.sh a a", "files": ` + files + `, "expect": {"stdout": "0"}}`
		p.Write("rows.json", `{"case": `+c+`}`)
		p.Run("gate", "rows.json").Want(t, 2, "rows.json:1: ")
		p.Write(casesDir+"/004-a.json", c)
		p.Run("verify").Want(t, 3, casesDir+"/004-a.json:1: ")
		p.Remove(casesDir + "/004-a.json")
	}
	p.Run("case", "--run", "true", "--file", "sample.txt/a=x", "--exit",
		"0").Want(t, 3, "sample.txt is a file, not a folder")
}

func TestAnAbsoluteLocationIsMadeRelative(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, map[string]string{"tool/SPEC.md": "# tool\n", "notes.json": "mine"})
	root := filepath.Join(p.Dir, "tool")
	p.Write("tool/results.json", `{"version": 1, "dir": "tool", "cases": [
		{"test_id": "below", "status": "FAIL", "path": "`+root+`/a.sh", "line": 2},
		{"test_id": "beside", "status": "FAIL", "path": "`+p.Dir+`/lib/b.sh", "line": 3},
		{"test_id": "outside", "status": "FAIL", "path": "/usr/lib/c.sh", "line": 4}]}`)
	var places []string
	for _, a := range report.Annotations(pipeline.Load(root, []string{"results.json"}, nil)) {
		places = append(places, a.Path)
	}
	if want := []string{"tool/a.sh", "lib/b.sh", ""}; !slices.Equal(places, want) {
		t.Errorf("annotated %q, want %q", places, want)
	}
	r := pipeline.Verify(t.Context(),
		workspace.Options{Root: p.Dir, Results: filepath.Join(p.Dir, "notes.json"), Environ: p.Env}, pipeline.Options{})
	if r.Fault == nil || r.Fault.Path != "notes.json" {
		t.Errorf("got the fault %+v", r.Fault)
	}
}
