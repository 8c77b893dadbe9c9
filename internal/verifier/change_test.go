package verifier_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/earnedpass/earnedpass/internal/report"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/testkit"
	"github.com/earnedpass/earnedpass/internal/testkit/fakemodel"
)

const (
	openAIBlock = "verifier: {provider: openai, model: scripted}\n"
	tripleWords = "return three times the number"
)

var (
	isBlind   = fakemodel.SystemHas("This stage: without the new code")
	isSighted = fakemodel.SystemHas("This stage: with the diff")
	isOpinion = fakemodel.HasTool(toolPrefix + "give_opinion")
	isJudge   = fakemodel.HasTool(toolPrefix + "judge")
)

// changed is a project with no spec, whose base is committed and whose change is not.
type changed struct {
	*testkit.Project
	model *fakemodel.Server
	parts map[string]string
}

// newChange lays out an archive of testdata. With Claude Code there is no config, so a run needs --verifier.
func newChange(t *testing.T, language, provider string, agents ...fakemodel.Agent) *changed {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/" + language + ".txtar")
	if err != nil {
		t.Fatal(err)
	}
	c := &changed{model: fakemodel.Start(t, agents...), parts: map[string]string{}}
	c.Project = testkit.NewProject(t, map[string]string{".gitignore": "node_modules\nresults.json\n*.local\n"})
	if provider == "openai" {
		c.Env = c.model.ChatEnv(t)
		c.Write(configFile, openAIBlock)
	} else {
		c.Env = c.model.Env(t)
	}
	switch language {
	case "python":
		testkit.Program(t, "pytest")
	case "typescript":
		link(t, filepath.Dir(testkit.Installed(t, "node_modules/vitest")), filepath.Join(c.Dir, "node_modules"))
	}
	for _, revision := range []string{"base/", "head/"} {
		if revision == "head/" {
			c.Commit()
		}
		for _, file := range archive.Files {
			c.parts[file.Name] = string(file.Data)
			if name, ok := strings.CutPrefix(file.Name, revision); ok {
				c.Write(name, string(file.Data))
			}
		}
	}
	return c
}

func link(t *testing.T, target, name string) {
	t.Helper()
	if err := os.Symlink(target, name); err != nil {
		t.Fatal(err)
	}
}

func (c *changed) verify(flags ...string) testkit.Output {
	return c.Run(append([]string{"verify", "--base", "HEAD"}, flags...)...)
}

func testFile(path, source string) args {
	return args{"path": path, "source": source, "why": "An edge may be missed.", "quote": tripleWords}
}

// pytestOf is a file with one test.
func pytestOf(name, body string) args {
	return testFile("tests/test_"+name+".py", "import calc\n\n\ndef test_"+name+"():\n    "+body+"\n")
}

func runTests(all ...args) fakemodel.Step {
	return fakemodel.Call(toolPrefix+"run_tests", args{"tests": all})
}

func agent(when func(*fakemodel.Request) bool, steps ...fakemodel.Step) fakemodel.Agent {
	return fakemodel.Agent{When: when, Steps: append(steps, fakemodel.Say("done"))}
}

func wantUnsent(t *testing.T, requests []*fakemodel.Request, texts ...string) {
	t.Helper()
	if len(requests) == 0 {
		t.Error("there was no such request")
	}
	for _, r := range requests {
		for _, text := range texts {
			if strings.Contains(r.Latest(), text) {
				t.Errorf("the model was shown %q:\n%s", text, r.Latest())
			}
		}
	}
}

func TestEachRowOfTheTable(t *testing.T) {
	t.Parallel()
	for _, language := range []string{"python", "go", "typescript"} {
		for _, provider := range []string{"claude", "openai"} {
			t.Run(language+"/"+provider, func(t *testing.T) {
				t.Parallel()
				testTheTable(t, newChange(t, language, provider), provider)
			})
		}
	}
}

func testTheTable(t *testing.T, c *changed, provider string) {
	run := runTests(testFile(strings.TrimSpace(c.parts["path"]), c.parts["test"]))
	second := agent(isSighted) // one script only says "done", and the other repeats its call
	if provider == "openai" {
		second = agent(isSighted, run)
	}
	c.model.Script(agent(isBlind, run), second,
		agent(isOpinion, fakemodel.Call(toolPrefix+"give_opinion", args{"reason": "It says so.", "agrees": true})),
		agent(isJudge, fakemodel.Call(toolPrefix+"judge", args{"reason": "Nobody asked.", "intended": false})))
	state := func() string { return c.Git("status", "--porcelain", "--ignored") + c.Git("diff") }
	before, elsewhere := state(), filepath.Join(t.TempDir(), "results.json")

	c.verify("--verifier", "--results", elsewhere).Want(t, 1, "Verifier: ", "VERDICT: FAIL")

	if after := state(); after != before {
		t.Errorf("the checkout changed:\n%s", after)
	}
	r, err := results.File{Name: elsewhere}.Read()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, row := range verifierRows(r) {
		kind, _, _ := strings.Cut(row.Finding, ":")
		kind = cmp.Or(kind, string(row.Status))
		got = append(got, fmt.Sprintf("%s %s %s:%d\n", row.Test.Name, kind, row.Path, row.Line))
		isAnnotated := slices.ContainsFunc(report.Annotations(r), func(a report.Annotation) bool {
			return a.Path == row.Path && a.Line == row.Line && strings.Contains(a.Title+a.Message, row.Test.Name)
		})
		if row.Test.HasCaught() && !isAnnotated {
			t.Errorf("%s has no annotation on its line: %+v", row.ID, report.Annotations(r))
		}
		origin := row.Test.Origin
		if origin == nil || !origin.ByChange || !strings.Contains(origin.Where, "doc comment") {
			t.Errorf("the quote of %s is from %+v", row.ID, origin)
		}
	}
	slices.Sort(got)
	if strings.Join(got, "") != c.parts["want"] {
		t.Errorf("got\n%swant\n%s", strings.Join(got, ""), c.parts["want"])
	}
	wantUnsent(t, c.model.Requests(isBlind), "n + n + 70", "n >> 1", "sum(items) / len(items)", "text!.length")
	wantUnsent(t, c.model.Requests(isOpinion), "n + n + 70", "2070")
	wantHeard(t, c.model.Requests(isBlind)[0], "new; nothing ran its changed lines", "<existing_test")
	wantHeard(t, c.model.Requests(isSighted)[0], "n + n + 70", "<tests_so_far>")
}

func TestWorkThatShowsNothingIsUnverified(t *testing.T) {
	t.Parallel()
	outside := pytestOf("out", "assert calc.half(4) == 2")
	outside["path"] = "../test_out.py"
	mocking := pytestOf("own", "calc.half = lambda n: 2; calc.half(4)")
	inPlace := testFile("calc.py", "def test_mean():\n    assert True\n")
	for _, provider := range []string{"claude", "openai"} {
		for cause, steps := range map[string][]fakemodel.Step{
			"it ran no test":               nil,
			"it executes no changed line":  {runTests(pytestOf("true", "assert True"))},
			"must be inside the tree":      {runTests(outside)},
			"which is the code under test": {runTests(inPlace, mocking)},
		} {
			t.Run(provider+"/"+cause, func(t *testing.T) {
				t.Parallel()
				c := newChange(t, "python", provider, agent(nil, steps...))
				c.verify("--verifier").Want(t, 2, "verifier-failed:tests", cause, "VERDICT: UNVERIFIED")
				_, err := os.Stat(filepath.Join(c.Dir, "../test_out.py"))
				if err == nil || c.Read("calc.py") != c.parts["head/calc.py"] {
					t.Error("a proposed file was written")
				}
			})
		}
	}
}

func TestWhatEachStageCanReadAndUndo(t *testing.T) {
	t.Parallel()
	look := func(*fakemodel.Request) fakemodel.Reply {
		calls := []fakemodel.ToolCall{
			{Name: "list_files"},
			{Name: "search", Input: args{"pattern": "return|PRIVATE"}},
			{Name: "search", Input: args{"pattern": "^def half", "path": "calc.py"}},
		}
		for _, name := range []string{"calc.py", "new.md", "out.md", "key.local", "notes.txt", ".git/config", "../x"} {
			calls = append(calls, fakemodel.ToolCall{Name: "read_file", Input: args{"path": name}})
		}
		return fakemodel.Reply{Calls: calls}
	}
	judge := func(quote string) fakemodel.Step {
		return fakemodel.Call("judge", args{"reason": "It is asked for.", "intended": true, "quote": quote})
	}
	c := newChange(t, "python", "openai",
		agent(isBlind, look, runTests(pytestOf("wrong", "assert calc.double(-1) == -2"))),
		agent(isSighted, look, runTests(
			pytestOf("wrong", "assert calc.double(-1) == 0"), pytestOf("new", "assert calc.triple(1) == 3"))),
		agent(isOpinion, fakemodel.Fail(400)),
		agent(isJudge, judge("words that nobody wrote"), judge("doubles to zero")))
	outside := testkit.NewProject(t, map[string]string{
		"note": "PRIVATE", "pr.md": "\ufeffA negative number\r\ndoubles to zero.\r\n",
	})
	c.Write("key.local", "PRIVATE")
	c.Write("notes.txt", "PRIVATE")
	link(t, filepath.Join(outside.Dir, "note"), filepath.Join(c.Dir, "out.md"))
	link(t, "calc.py", filepath.Join(c.Dir, "new.md"))

	c.verify("--description", "absent.md").Want(t, 3, "absent.md")
	c.verify("--description", filepath.Join(outside.Dir, "pr.md")).Want(t, 0, "did not reach", "mean in calc.py")

	blind, sighted := c.model.Requests(isBlind), c.model.Requests(isSighted)
	wantUnsent(t, c.model.Requests(), "PRIVATE", "repositoryformatversion")
	wantUnsent(t, blind, "abs(n)", "n + n + 70")
	wantHeard(t, blind[0], "A negative number\ndoubles to zero.", "1. half in calc.py",
		"4. mean in calc.py: edited, at line 1 on the base\n")
	wantHeard(t, blind[1], "6\t    return n * 2", "calc.py:10: return n // 2", "calc.py:9: def half", "tests/\n")
	wantHeard(t, sighted[1], "6\t    return n + abs(n)")
	wantHeard(t, sighted[2], "test_wrong has failed, and stays on the record")
	wantHeard(t, c.model.Requests(isJudge)[1], "`quote` is not in the intent")
	rows := verifierRows(c.Results())
	if len(rows) != 2 || !strings.HasPrefix(rows[0].Finding, "case-disputed") || rows[0].Test.Opinion != nil ||
		!strings.HasPrefix(rows[1].Finding, "regression") || !strings.Contains(rows[1].Test.Intended, "description") {
		t.Errorf("got %+v", rows)
	}
}

// A shell suite and a model that only talks keep these runs cheap: UNVERIFIED shows that it was asked.
func TestSourceIsSentOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	const suite = "suites: [{name: unit, run: python3 -c 'import calc; calc.f()', format: none}]\n"
	model := fakemodel.Start(t, agent(nil))
	p := testkit.NewProject(t, map[string]string{
		"calc.py": "def f():\n    # One.\n    return 1\n", "main.rs": "fn main() {}\n",
		".gitignore": "*.json\n", configFile: suite,
	})
	testkit.Program(t, "python3")
	p.Commit()
	p.Env = model.ChatEnv(t, "ANTHROPIC_API_KEY="+fakemodel.Key, "ANTHROPIC_BASE_URL="+model.URL)
	unasked := func(hint string, flags ...string) {
		t.Helper()
		out := p.Run(append([]string{"verify", "--base", "HEAD"}, flags...)...)
		out.Want(t, 0, hint)
		if len(model.Requests()) > 0 || strings.Contains(out.Stdout, string(rules.VerifierNotRun)) {
			t.Fatalf("%d requests:\n%s", len(model.Requests()), out.Stdout)
		}
	}
	p.Replace("calc.py", "return 1", "return 2")
	unasked("ANTHROPIC_API_KEY is set, but no source was sent")
	p.Write(configFile, suite+openAIBlock)
	unasked("no source was sent")
	unasked("The base's provider, model and limits apply until it is merged")

	p.Commit()
	p.Replace("calc.py", "    # One.\n", "")
	p.Write("main.rs", "fn main() { run() }\n")
	unasked("the change has no executable line")
	if hints := p.Results().Hints; len(hints) != 2 || !strings.Contains(hints[1], "main.rs") {
		t.Errorf("got the hints %q", hints)
	}

	p.Replace("calc.py", "return 2", "return 3")
	p.Write(configFile, suite+"verifier: {provider: openai, model: costly, max_turns: 2}\n")
	p.Run("verify", "--base", "HEAD", "--shard", "1/2")
	p.Run("verify", "--base", "HEAD", "--shard", "2/2")
	if requests := model.Requests(isBlind); len(requests) != 4 || requests[0].Model != "scripted" {
		t.Errorf("%d requests, want one shard's four to the base's model", len(requests))
	}

	p.Env = append(p.Env, "OPENAI_API_KEY=", "OPENAI_BASE_URL=")
	p.Run("verify", "--base", "HEAD").Want(t, 0, "verifier-not-run", "Set OPENAI_API_KEY")
}
