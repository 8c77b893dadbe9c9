package plant_test

import (
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
	"github.com/earnedpass/earnedpass/internal/testkit/fakemodel"
)

func TestPlantForAVerifierCommand(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		rows, says string
		code       int
	}{
		"sharp": {
			`{"run": "./count.sh beta sample.txt", "expected": 4}`,
			"the verifier came back FAIL: ./count.sh beta sample.txt: got 2, want 4", 0,
		},
		"easy":         {`{"run": "./count.sh alpha sample.txt", "expected": 1}`, "the verifier came back PASS", 1},
		"always wrong": {`{"run": "./count.sh beta sample.txt", "expected": 9}`, "fails without the defect too", 1},
		"silent":       {``, "INVALID", 2},
	} {
		t.Run(name, func(t *testing.T) {
			p := testkit.CountProject(t)
			p.Write(
				configFile,
				"artifacts: [{name: count, paths: [count.sh], spec: SPEC.md}]\nverifier:\n"+
					"  command: cp rows.json \"$RESULTS\"\n",
			)
			p.Write("rows.json", c.rows)
			p.Write("bug.diff", grepCPatch)
			p.Run("plant", "--verifier", "--patch", "bug.diff").Want(t, c.code, c.says)
			if name != "sharp" {
				return
			}
			p.Replace("count.sh", "grep -o", "grep -o -s")
			// Dropping -s is not chosen, since no case shows that it changes anything.
			if got := planted(t, p, 0, "--verifier", "--max", "3"); len(got.Defects) != 3 || got.Checks[0].Caught != 3 {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestPlantForClaudeCode(t *testing.T) {
	t.Parallel()
	const tools = "mcp__earnedpass__"
	proposal := fakemodel.Args{
		"why": "Two on a line.", "quote": "two matches on one line are two", "run": "./count.sh beta sample.txt",
		"expect": fakemodel.Args{"stdout": "4"},
	}
	server := fakemodel.Start(t,
		fakemodel.Agent{When: fakemodel.HasTool(tools + "predict"), Steps: []fakemodel.Step{
			fakemodel.Call(tools+"predict", fakemodel.Args{"reason": "I counted.", "stdout": "4"}),
			fakemodel.Say("Done."),
		}},
		fakemodel.Agent{Steps: []fakemodel.Step{
			fakemodel.Call(tools+"read_spec", fakemodel.Args{}),
			fakemodel.Call(tools+"describe_artifact", fakemodel.Args{}),
			fakemodel.Call(tools+"run_cases", fakemodel.Args{"cases": []fakemodel.Args{proposal}}),
			fakemodel.Say("Done."),
		}},
	)
	p := testkit.CountProject(t)
	p.Env = server.Env(t)
	p.Write("bug.diff", grepCPatch)
	got := planted(t, p, 0, "--verifier", "--patch", "bug.diff")
	if got.Defects[0].Status != results.Caught || got.Verifiers[0].Turns == 0 {
		t.Errorf("got %+v", got)
	}
	for _, request := range server.Requests() {
		for _, hint := range []string{"grep -c", "bug.diff", "patch:"} {
			if strings.Contains(request.Body, hint) {
				t.Errorf("the model was told %q", hint)
			}
		}
	}
}
