package stopgate_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/stopgate"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

type fields = map[string]any

// What an agent can do to the project, as lines of shell.
const (
	improve    = `sed -i 's/a + b/b + a/' calc.js`
	breakAdd   = `sed -i 's/a + b/a - b/' calc.js`
	breakHalf  = `sed -i 's|a / 2|a / 3|' calc.js`
	deleteTest = `sed -i '/"adds"/d' calc.test.js`
)

// project returns a committed project with two tests, whose agents are gated.
func project(t testing.TB, agents string) *testkit.Project {
	t.Helper()
	testkit.Program(t, "node")
	p := testkit.NewProject(t, map[string]string{
		"package.json": `{"scripts": {"test": "node --test"}}`,
		"calc.js":      "exports.add = (a, b) => a + b;\nexports.half = (a) => a / 2;\n",
		"calc.test.js": `const { test } = require("node:test");
const assert = require("node:assert");
const calc = require("./calc.js");
test("adds", () => assert.equal(calc.add(2, 3), 5));
test("halves", () => assert.equal(calc.half(6), 3));
`,
	})
	p.Git("init", "-q", "-b", "main")
	p.Run("init", "--agent", agents).Want(t, 0)
	p.Commit()
	return p
}

// countProject is cheaper to verify than project: its checks are frozen cases.
func countProject(t testing.TB, agents string) *testkit.Project {
	t.Helper()
	p := testkit.CountProject(t)
	p.Git("init", "-q", "-b", "main")
	p.Run("init", "--agent", agents).Want(t, 0)
	p.Commit()
	return p
}

// session gives events to the commands that init wrote, as a client would.
type session struct {
	*testkit.Project
	t      testing.TB
	client *stopgate.Client
}

func newSession(t testing.TB, p *testkit.Project, name string) session {
	t.Helper()
	client, err := stopgate.Named(name)
	if err != nil {
		t.Fatal(err)
	}
	return session{p, t, client}
}

func (s session) shell(script string) {
	s.t.Helper()
	testkit.Run(s.t, s.Command("bash", "-ec", script)).Want(s.t, 0)
}

func (s session) command(moment stopgate.Moment) string {
	type entry struct {
		Command, Bash string
		Hooks         []struct{ Command string }
	}
	var settings struct{ Hooks map[string][]entry }
	parsed, err := s.client.ParseSettings(s.client.Settings, []byte(s.Read(s.client.Settings)))
	if err != nil {
		s.t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(parsed.JSON()), &settings); err != nil {
		s.t.Fatal(err)
	}
	for _, h := range s.client.Hooks {
		if h.Moment != moment {
			continue
		}
		e := settings.Hooks[h.Event][len(settings.Hooks[h.Event])-1]
		if len(e.Hooks) > 0 {
			return e.Hooks[0].Command
		}
		return e.Command + e.Bash
	}
	return "echo {}"
}

// pipe returns the values of the reply, with their keys, on a line each.
func (s session) pipe(moment stopgate.Moment, stdin string) string {
	s.t.Helper()
	cmd := s.Command("/bin/sh", "-c", s.command(moment))
	cmd.Stdin = strings.NewReader(stdin)
	out := testkit.Run(s.t, cmd)
	out.Want(s.t, 0)
	var reply map[string]string
	if err := json.Unmarshal([]byte(out.Stdout), &reply); err != nil && out.Stdout != "" {
		s.t.Fatalf("%v: %q", err, out.Stdout)
	}
	var lines []string
	for key, value := range reply {
		lines = append(lines, key+": "+value)
	}
	return strings.Join(lines, "\n")
}

func (s session) send(moment stopgate.Moment, more fields) string {
	s.t.Helper()
	all := fields{"session_id": "one", "cwd": s.Dir}
	switch s.client.Name {
	case "copilot":
		all = fields{"sessionId": "one", "cwd": s.Dir, "timestamp": 1}
	case "cursor":
		all = fields{"conversation_id": "one", "workspace_roots": []string{s.Dir}, "cursor_version": "3"}
	}
	maps.Copy(all, more)
	data, _ := json.Marshal(all)
	return s.pipe(moment, string(data))
}

func (s session) prompt() {
	s.t.Helper()
	want(s.t, s.send(stopgate.Start, fields{"prompt": "Go."}))
}

// stop ends the turn with a message, which each client hands over in its own way.
func (s session) stop(message string) string {
	s.t.Helper()
	switch s.client.Name {
	case "gemini":
		return s.send(stopgate.Stop, fields{"prompt_response": message})
	case "copilot":
		line, _ := json.Marshal(fields{"type": "assistant.message", "data": fields{"content": message}})
		transcript := filepath.Join(s.t.TempDir(), "events.jsonl")
		line = append(line, "\n{\"type\":\"assistant.turn_end\"}\n"...)
		if err := os.WriteFile(transcript, line, 0o600); err != nil {
			s.t.Fatal(err)
		}
		return s.send(stopgate.Stop, fields{"transcriptPath": transcript})
	case "cursor":
		want(s.t, s.send(stopgate.Reply, fields{"text": message}))
		return s.send(stopgate.Stop, fields{"status": "completed", "loop_count": 0})
	}
	return s.send(stopgate.Stop, fields{"last_assistant_message": message})
}

// want checks that got has each text, and none that starts with "!". With no texts, it must be empty.
func want(t testing.TB, got string, texts ...string) {
	t.Helper()
	if len(texts) == 0 && got != "" {
		t.Errorf("want nothing, got:\n%s", got)
	}
	for _, text := range texts {
		if unwanted, ok := strings.CutPrefix(text, "!"); strings.Contains(got, unwanted) == ok {
			t.Errorf("want %q in:\n%s", text, got)
		}
	}
}
