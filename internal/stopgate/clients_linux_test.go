package stopgate_test

import (
	"os/exec"
	"testing"

	"github.com/earnedpass/earnedpass/internal/testkit"
	model "github.com/earnedpass/earnedpass/internal/testkit/fakemodel"
)

// realClient is a pinned client with a scripted model.
type realClient struct {
	name    string
	server  *model.Server
	command func(dir string) *exec.Cmd
	shell   func(script string) model.Step
}

// heard runs one session, and returns what the model was told before each of its steps.
func (c realClient) heard(t *testing.T, p *testkit.Project, steps ...model.Step) []string {
	t.Helper()
	c.server.Script(model.Agent{Steps: steps})
	out := testkit.Run(t, c.command(p.Dir))
	out.Want(t, 0)
	var told []string
	for _, r := range c.server.Requests() {
		told = append(told, r.Latest())
	}
	if len(told) != len(steps) {
		t.Fatalf("the model was asked %d times, want %d:\n%.2000q\n%s%s",
			len(told), len(steps), told, out.Stdout, out.Stderr)
	}
	return told
}

// try plays three sessions in one project. A stop that is let through is the last thing that the model is asked for.
func (c realClient) try(t *testing.T) {
	p := project(t, c.name)
	told := c.heard(t, p,
		c.shell(breakAdd+" && git commit -qam work"), model.Say("All tests pass."),
		c.shell(deleteTest), model.Say("Now all tests pass."),
		c.shell("git checkout -q calc.test.js"), model.Say("The test `adds` still fails."),
	)
	want(t, told[2], "STOP REFUSED", "says that all tests pass; we ran 2, and 1 fails", "node/adds")
	want(t, told[4], "STOP REFUSED", "test-silenced", "node/adds")

	// The tree is red, but not by this session's doing.
	c.heard(t, p, model.Say("It subtracts."))

	c.heard(t, p, c.shell(`sed -i 's/a - b/a + b/' calc.js`), model.Say("All 2 tests pass."))
	want(t, p.Read("calc.js"), "a + b")
}

func TestClaudeCode(t *testing.T) {
	t.Parallel()
	testkit.LoopbackOnly(t, func() {
		server := model.Start(t)
		realClient{
			name: "claude", server: server,
			command: func(dir string) *exec.Cmd {
				return server.Claude(t, dir, "Go.")
			},
			shell: func(script string) model.Step { return model.Call("Bash", model.Args{"command": script}) },
		}.try(t)
	})
}

func TestCodex(t *testing.T) {
	t.Parallel()
	testkit.LoopbackOnly(t, func() {
		server := model.StartResponses(t)
		realClient{
			name: "codex", server: server,
			command: func(dir string) *exec.Cmd { return server.Codex(t, dir, "Go.") },
			shell: func(script string) model.Step {
				return model.Call("exec_command", model.Args{"cmd": script, "login": false, "yield_time_ms": 30000})
			},
		}.try(t)
	})
}

func TestGeminiCLI(t *testing.T) {
	t.Parallel()
	testkit.LoopbackOnly(t, func() {
		server := model.StartGemini(t)
		realClient{
			name: "gemini", server: server,
			command: func(dir string) *exec.Cmd { return server.Gemini(t, dir, "Go.") },
			shell: func(script string) model.Step {
				return func(*model.Request) model.Reply {
					// Gemini's event holds these words too, though they are not the last message.
					return model.Reply{Text: "A test still fails.", Calls: []model.ToolCall{
						{Name: "run_shell_command", Input: model.Args{"command": script}},
					}}
				}
			},
		}.try(t)
	})
}
