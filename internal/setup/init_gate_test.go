package setup_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/stopgate"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

func TestInitAddsEachGateOnceAndLosesNothing(t *testing.T) {
	t.Parallel()
	p := testkit.CountProject(t)
	p.Write(".claude/settings.json", `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo mine"}]}]}}`)
	p.Write(".gemini/settings.json", "\uFEFF{\r\n\t\"theme\": \"dark\", \"ratio\": 1.50\r\n}\r\n")
	p.Write(".cursor/hooks.json", `{"version": 1, "hooks": {"stop": [{"command": "./mine.sh"}]}}`)
	p.Commit()
	all := []string{"init", "--claude", "--agent", strings.Join(stopgate.Names(), ",")}
	p.Run(all...).Want(t, 0, "updated  .claude/settings.json", "wrote    .codex/hooks.json", "/hooks")
	for _, c := range stopgate.Clients() {
		settings := p.Read(c.Settings)
		if !json.Valid([]byte(settings)) || strings.Count(settings, c.Mark(stopgate.Stop)) != 1 {
			t.Errorf("%s:\n%s", c.Settings, settings)
		}
	}
	for name, texts := range map[string][]string{
		".claude/settings.json":         {"echo mine", "require-results.sh"},
		".gemini/settings.json":         {"\t\"ratio\": 1.50,\r\n", `"timeout": 600000`},
		".cursor/hooks.json":            {"./mine.sh"},
		".github/hooks/earnedpass.json": {`"version": 1`, `"timeoutSec": 600`},
	} {
		testkit.Output{Stdout: p.Read(name)}.Want(t, 0, texts...)
	}
	p.Commit()
	p.Run(all...).Want(t, 0)
	if changed := p.Git("status", "--short"); changed != "" {
		t.Errorf("a second init changed:\n%s", changed)
	}
}

func TestInitRefusesWhatItWouldLose(t *testing.T) {
	t.Parallel()
	p := testkit.CountProject(t)
	p.Write(".gemini/settings.json", "{\n  // dark is easier\n  \"theme\": \"dark\",\n}\n")
	p.Write(".cursor/hooks.json", "{\n  // none yet\n}\n")
	p.Commit()
	p.Run("init", "--agent", "codex,gemini").Want(t, 3, ".gemini/settings.json:3", "comma")
	p.Run("init", "--agent", "codex,cursor").Want(t, 3, ".cursor/hooks.json:", "comments")
	p.Run("init", "--agent", "codx").Want(t, 3, `"codex"`)
	p.Run("init", "--agent", "").Want(t, 3, "--agent is empty")
	if changed := p.Git("status", "--short"); changed != "" {
		t.Errorf("a refused init changed:\n%s", changed)
	}
}

func TestInitKeepsGeminisComments(t *testing.T) {
	t.Parallel()
	const name = ".gemini/settings.json"
	p := testkit.CountProject(t)
	p.Write(name, "\uFEFF"+strings.ReplaceAll(`/*
 * Ours.
 */
{
  "url": "http://a/*b*/", // not "a comment
  "hooks": {
    "AfterAgent": [
      {"hooks": []} // mine
    ]
    // more to come
  }
} // end`, "\n", "\r\n"))
	p.Commit()
	p.Run("init", "--agent", "gemini").Want(t, 0, "updated  "+name)
	once := p.Read(name)
	testkit.Output{Stdout: strings.ReplaceAll(once, "\r\n", "|")}.Want(t, 0,
		`/*| * Ours.| */|{|  "url": "http://a/*b*/", // not "a comment|`,
		`{"hooks": []}, // mine|      {|        "hooks": [|`,
		`    ],|    // more to come|    "BeforeAgent": [|`, "--on stop", "|    ]|  }|} // end|")
	p.Run("init", "--agent", "gemini").Want(t, 0)
	if twice := p.Read(name); twice != once {
		t.Errorf("a second init made\n%s\nof\n%s", twice, once)
	}
}

func TestInitSaysThatHooksAreTurnedOff(t *testing.T) {
	t.Parallel()
	p := testkit.CountProject(t)
	p.Write(".claude/settings.json", `{"disableAllHooks": true}`)
	p.Write(".gemini/settings.json", `{"hooksConfig": {"enabled": false}}`)
	p.Commit()
	const warning = "Remove `disableAllHooks` from .claude/settings.json"
	p.Run("init", "--agent", "claude,gemini").Want(t, 0, warning, "Remove `hooksConfig.enabled`")
	p.Run("init", "--claude").Want(t, 0, warning)
	p.Write(".claude/settings.local.json", `{"disableAllHooks": false}`)
	if out := p.Run("init", "--agent", "claude"); strings.Contains(out.Stdout, "Remove `") {
		t.Errorf("the hooks are on, but:\n%s", out.Stdout)
	}
}

func TestDoctorAcceptsTheGate(t *testing.T) {
	t.Parallel()
	p := testkit.CountProject(t)
	p.Write(".github/CODEOWNERS", "* @octo-org/maintainers\n")
	p.Commit()
	p.Run("init", "--agent", "claude", "--action", "octo-org/earnedpass@v1").Want(t, 0)
	p.Run("doctor").Want(t, 0, "faults: 0")
}
