package compat

import (
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

// sendEvent gives an event of the verifier to the command that the project's settings have for it.
func sendEvent(t *testing.T, p *testkit.Project, event, lastMessage string) testkit.Output {
	t.Helper()
	type group struct{ Hooks []struct{ Command string } }
	settings := decode[struct{ Hooks map[string][]group }](t, p.Read(".claude/settings.json"))
	cmd := p.Command("bash", "-c", settings.Hooks[event][0].Hooks[0].Command)
	cmd.Env = append(cmd.Env, "CLAUDE_PROJECT_DIR="+p.Dir)
	cmd.Stdin = strings.NewReader(encode(t, object{
		"hook_event_name": event, "session_id": "session", "cwd": p.Dir,
		"agent_id": "one", "agent_type": "verifier", "last_assistant_message": lastMessage,
	}))
	return testkit.Run(t, cmd)
}

func TestTheInstalledHookStillGates(t *testing.T) {
	t.Parallel()
	testkit.Binary(t)
	runCase := []string{"case", "--run", "./count.sh beta sample.txt", "--stdout", "4"}

	p := project(t, "init")
	sendEvent(t, p, "SubagentStart", "").Want(t, 0)
	sendEvent(t, p, "SubagentStop", "VERDICT: PASS").Want(t, 2, "Nothing was executed")
	p.Run(runCase...).Want(t, 0)
	sendEvent(t, p, "SubagentStop", "VERDICT: PASS").Want(t, 0)

	p = project(t, "init")
	p.Write("count.sh", testkit.BuggyCount)
	sendEvent(t, p, "SubagentStart", "").Want(t, 0)
	p.Run(runCase...).Want(t, 1)
	sendEvent(t, p, "SubagentStop", "VERDICT: PASS").Want(t, 2, "got 2, want 4")
	sendEvent(t, p, "SubagentStop", "VERDICT: FAIL").Want(t, 0)
}

func TestDoctorAcceptsTheInstalledFiles(t *testing.T) {
	t.Parallel()
	p := project(t, "init")
	p.Write(".github/CODEOWNERS", "* @octo-org/maintainers\n")
	home := testkit.NewProject(t, map[string]string{
		".claude.json": encode(t, object{"projects": object{p.Dir: object{"hasTrustDialogAccepted": true}}}),
	})
	p.Env = append(p.Env, "HOME="+home.Dir)
	p.Run("doctor").Want(t, 0, "fired the hook", "faults: 0")
}

func TestInitKeepsTheInstalledFiles(t *testing.T) {
	t.Parallel()
	p := project(t, "init")
	p.Run("init", "--claude").Want(t, 0)
	if changed := p.Git("status", "--short"); changed != "" {
		t.Errorf("init changed:\n%s", changed)
	}
}
