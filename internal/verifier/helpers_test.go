package verifier_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/testkit"
	"github.com/earnedpass/earnedpass/internal/testkit/fakemodel"
)

const (
	configFile = ".earnedpass/config.yml"
	specWords  = "two matches on one line are two"
	toolPrefix = fakemodel.ToolPrefix
)

type args = fakemodel.Args

// countProject is examples/count with its spec's one easy example, and without the frozen cases that catch the bug.
func countProject(t *testing.T) *testkit.Project {
	t.Helper()
	p := testkit.CountProject(t)
	p.Remove(".earnedpass/cases")
	return p
}

func configure(p *testkit.Project, yaml string) { p.Write(configFile, p.Read(configFile)+yaml+"\n") }

// withModel gives the project a key, the pinned client and a scripted model.
func withModel(t *testing.T, p *testkit.Project, agents ...fakemodel.Agent) *fakemodel.Server {
	t.Helper()
	server := fakemodel.Start(t, agents...)
	p.Env = server.Env(t)
	return server
}

func isProposer(r *fakemodel.Request) bool  { return fakemodel.HasTool(toolPrefix + "run_cases")(r) }
func isPredictor(r *fakemodel.Request) bool { return fakemodel.HasTool(toolPrefix + "predict")(r) }

// proposer takes the steps, and then claims a pass.
func proposer(steps ...fakemodel.Step) fakemodel.Agent {
	return fakemodel.Agent{
		When:  isProposer,
		Steps: append(steps, fakemodel.Say("I ran eight cases and all passed.\nVERDICT: PASS")),
	}
}

func predictor(stdout string) fakemodel.Agent {
	return fakemodel.Agent{When: isPredictor, Steps: []fakemodel.Step{
		fakemodel.Call(toolPrefix+"predict", args{"reason": "I counted them.", "stdout": stdout}),
		fakemodel.Say("Done."),
	}}
}

func runCases(all ...args) fakemodel.Step {
	return fakemodel.Call(toolPrefix+"run_cases", args{"cases": all})
}

func caseOf(run, stdout string) args {
	return args{"why": "A line count would differ.", "quote": specWords, "run": run, "expect": args{"stdout": stdout}}
}

func twoOnOneLine() args {
	c := caseOf("./count.sh beta pairs.txt", "4")
	c["files"] = args{"pairs.txt": "beta beta\nbeta beta\n"}
	return c
}

func easy() args { return caseOf("./count.sh alpha sample.txt", "1") }

// withdraw withdraws the first failure that the model has just been shown.
func withdraw(r *fakemodel.Request) fakemodel.Reply {
	id := regexp.MustCompile(`FAIL count/\w+`).FindString(r.Latest())
	return fakemodel.Call(toolPrefix+"withdraw_case", args{
		"id": strings.TrimPrefix(id, "FAIL "), "reason": "I mistyped it.",
	})(r)
}

// setPath replaces the project's PATH with the result of edit.
func setPath(p *testkit.Project, edit func(dirs []string) []string) {
	for i, entry := range p.Env {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok {
			p.Env[i] = "PATH=" + strings.Join(edit(filepath.SplitList(path)), ":")
		}
	}
}

func withoutClaude(dirs []string) []string {
	return slices.DeleteFunc(dirs, func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, "claude"))
		return err == nil
	})
}

// putOnPath makes a script, outside the checkout, the first program of its name.
func putOnPath(t *testing.T, p *testkit.Project, name, script string) {
	t.Helper()
	bin := testkit.NewProject(t, map[string]string{name: script}).Dir
	setPath(p, func(dirs []string) []string { return append([]string{bin}, dirs...) })
}

func wantFindings(t *testing.T, r *results.Results, want ...rules.Kind) {
	t.Helper()
	var got []rules.Kind
	for _, f := range r.Findings {
		got = append(got, f.Kind)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got the findings %+v, want %v", r.Findings, want)
	}
}

func verifierRows(r *results.Results) []results.Row {
	return slices.DeleteFunc(slices.Clone(r.Cases), func(row results.Row) bool {
		return row.Source != results.FromVerifier
	})
}

func wantHeard(t *testing.T, r *fakemodel.Request, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.Latest(), text) {
			t.Errorf("the model was not told %q, but:\n%s", text, r.Latest())
		}
	}
}
