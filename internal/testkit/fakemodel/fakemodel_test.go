package fakemodel_test

import (
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/testkit"
	"github.com/earnedpass/earnedpass/internal/testkit/fakemodel"
)

func TestTheRealClientFollowsAMainAgentAndItsSubagent(t *testing.T) {
	p := testkit.NewProject(t, map[string]string{
		".claude/agents/adder.md": "---\nname: adder\ndescription: Adds.\ntools: Bash\nmodel: haiku\n" +
			"---\nYou add numbers.\n",
	})
	repeat := func(r *fakemodel.Request) fakemodel.Reply { return fakemodel.Reply{Text: "heard: " + r.Latest()} }
	isAdder := fakemodel.SystemHas("You add numbers.")
	server := fakemodel.Start(t,
		fakemodel.Agent{
			When:  isAdder,
			Steps: []fakemodel.Step{fakemodel.Call("Bash", fakemodel.Args{"command": "expr 4000 + 321"}), repeat},
		},
		fakemodel.Agent{Steps: []fakemodel.Step{
			fakemodel.Call("Agent", fakemodel.Args{
				"subagent_type":     "adder",
				"description":       "add",
				"prompt":            "Add.",
				"run_in_background": false,
			}),
			repeat,
		}},
	)

	testkit.Run(t, server.Command(t, p.Dir, "-p", "Go.", "--allowedTools", "Bash,Agent",
		"--permission-mode", "dontAsk")).Want(t, 0, "heard: 4321")

	requests := server.Requests(isAdder)
	if len(requests) != 2 || !strings.Contains(requests[0].Model, "haiku") || requests[0].Key != fakemodel.Key {
		t.Errorf("the subagent's requests: %+v", requests)
	}
}

func TestAScriptedErrorReachesTheClient(t *testing.T) {
	server := fakemodel.Start(t, fakemodel.Agent{Steps: []fakemodel.Step{fakemodel.Fail(529)}})
	testkit.Run(t, server.Command(t, t.TempDir(), "-p", "Go.", "--output-format", "json")).
		Want(t, 1, `"api_error_status":529`)
}
