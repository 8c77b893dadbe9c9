package compat

import (
	"context"
	"io"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/earnedpass/earnedpass/action"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

// The one function that other Go programs can import.
var _ func(context.Context, []string, io.Writer) int = action.Run

// released is what scripts and workflows can rely on.
type released struct {
	Flags map[string][]string // by command; a flag that takes a value has a word after it
	// Exits is the status of `report` for passing results with a blocking finding of each kind added.
	// It is 0 for no-evidence, which report works out again from the rows.
	Exits   map[string]int `json:"exit_when_finding_blocks"`
	Actions map[string]struct {
		InputDefaults map[string]string `json:"input_defaults"`
		Outputs       []string
	}
}

func readReleased(t *testing.T) released {
	t.Helper()
	r := decode[released](t, read(t, "testdata/interface.json"))
	if len(r.Flags) == 0 || len(r.Exits) == 0 || len(r.Actions) == 0 {
		t.Fatalf("a part of interface.json was not read: %+v", r)
	}
	return r
}

func TestEveryCommandTakesItsFlags(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, nil)
	for command, flags := range readReleased(t).Flags {
		// With --help, the flags are parsed and nothing runs.
		args := []string{command}
		for _, flag := range flags {
			name, _, takesValue := strings.Cut(flag, " ")
			if takesValue {
				name += "=2"
			}
			args = append(args, name)
		}
		p.Run(append(args, "--help")...).Want(t, 0, "Usage:\n  earnedpass "+command)
	}
	p.Run("-v").Want(t, 0, "earnedpass version")
	p.Run("--version").Want(t, 0, "earnedpass version")
}

func TestEveryVerdictKeepsItsExitStatus(t *testing.T) {
	t.Parallel()
	p := project(t, "frozen")
	p.Run("verify").Want(t, 0, "VERDICT: PASS")
	p.Write("README.md", "Words.\n")
	p.Run("verify", "--base", "HEAD").Want(t, 0, "VERDICT: SKIPPED")
	p.Write("count.sh", testkit.BuggyCount)
	p.Run("verify").Want(t, 1, "VERDICT: FAIL")
	p.Write(".earnedpass/config.yml", "no_such_key: 1\n")
	p.Run("verify").Want(t, 3, "VERDICT: ERROR")
	p.Run("verify", "--no-such-flag").Want(t, 3)
	testkit.NewProject(t, nil).Run("verify").Want(t, 2, "VERDICT: UNVERIFIED", "no-evidence")
}

func TestEveryKindOfFindingKeepsItsVerdict(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, nil)
	for kind, exit := range readReleased(t).Exits {
		p.Write("results.json", withFinding(t, kind))
		if out := p.Run("report"); out.Code != exit {
			t.Errorf("%s gives exit %d, and gave %d:\n%s", kind, out.Code, exit, out.Stdout)
		}
	}
}

// An unknown kind also gives FAIL in a report, so these two names are checked where they arise.
func TestABrokenBuildAndSuiteKeepTheirKinds(t *testing.T) {
	t.Parallel()
	p := project(t)
	p.Replace(".earnedpass/config.yml", "echo made > built.txt", "exit 1")
	p.Write("unit/checks.sh", p.Read("unit/checks.sh")+"exit 1\n")
	p.Run("verify").Want(t, 1, "build-failed:", "suite-failed:")
}

func TestBothActionsDeclareTheirInputsAndOutputs(t *testing.T) {
	t.Parallel()
	for file, old := range readReleased(t).Actions {
		var current struct {
			Inputs, Outputs map[string]struct {
				Default  string
				Required bool
			}
		}
		must(t, yaml.Unmarshal([]byte(read(t, filepath.Join(testkit.Root(t), file))), &current))
		for name, value := range old.InputDefaults {
			if input, ok := current.Inputs[name]; !ok || input.Default != value {
				t.Errorf("%s lacks the input %s with the default %q", file, name, value)
			}
		}
		for name, input := range current.Inputs {
			if input.Required {
				t.Errorf("%s requires the input %s, which a workflow could leave out", file, name)
			}
		}
		for _, name := range old.Outputs {
			if _, ok := current.Outputs[name]; !ok {
				t.Errorf("%s lacks the output %s", file, name)
			}
		}
	}
}

func TestTheActionReadsItsInputsAndSetsItsOutputs(t *testing.T) {
	t.Parallel()
	p := newPullRequest(t)
	unpack(t, p.Project, "frozen")
	out, outputs := p.runAction(t, testkit.Binary(t),
		"INPUT_MODE=verify", "INPUT_RESULTS=mine.json", "INPUT_NAME=mine", "INPUT_COMMENT=off", "INPUT_ADVISORY=true")
	out.Want(t, 0)
	want := map[string]string{"verdict": "FAIL", "passed": "3", "failed": "1", "results": "mine.json"}
	maps.DeleteFunc(outputs, func(name, _ string) bool { return want[name] == "" }) // a release may add outputs
	if !maps.Equal(outputs, want) {
		t.Errorf("the outputs are %v, want %v", outputs, want)
	}
	checks := p.hub.Checks()
	if len(checks) != 1 || checks[0].Name != "mine report" || len(p.hub.Comments()) > 0 {
		t.Errorf("posted %+v and %+v", checks, p.hub.Comments())
	}
	out, _ = p.runAction(t, testkit.Binary(t), "INPUT_MODE=report", "INPUT_RESULTS=mine.json")
	out.Want(t, 1, "got 2, want 4")
	out, _ = p.runAction(t, testkit.Binary(t), "INPUT_SHARD=2/3")
	out.Want(t, 0, "shard 2/3")
	out, _ = p.runAction(t, testkit.Binary(t), "INPUT_WORKING_DIRECTORY=lib")
	out.Want(t, 0, "VERDICT: SKIPPED")
}
