package stopgate

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/shell"
)

// Moment is a point in an agent's turn at which the gate is called.
type Moment string

// The moments.
const (
	Start Moment = "start" // a prompt is submitted
	Reply Moment = "reply" // the agent has answered, in a client whose stop event lacks the answer
	Stop  Moment = "stop"
)

// Limit is the time limit that init gives the gate.
const Limit = 10 * time.Minute

// Hook is one entry in a client's settings.
type Hook struct {
	Moment Moment
	Event  string // the client's name for it
}

// Client is all that differs between coding agents.
type Client struct {
	Name, Title string
	Settings    string // the file of its hooks, from the root
	AtTop       bool   // it reads that file only at the top of the repository
	Hooks       []Hook
	Comments    bool   // that file may hold comments
	Trust       string // what a person must do before the client runs the hooks

	// Flat is set where the file has a version, and lists an event's commands with no group around them.
	Flat                   bool
	CommandKey, TimeoutKey string
	TimeoutUnit            time.Duration
	usualLimit             time.Duration // where the settings give none

	projectVariable string
	refusal         func(text string) fields
	// notice shows text to the person. It is nil where only the agent can be told.
	notice func(text string) fields
	// lastMessage finds the agent's last message in a line of the transcript, for a client whose event lacks it.
	lastMessage func(line *transcriptLine) string
}

type fields = map[string]string

func block(text string) fields         { return fields{"decision": "block", "reason": text} }
func systemMessage(text string) fields { return fields{"systemMessage": text} }

// Clients returns a row for each client.
func Clients() []*Client {
	const trustFolder = "Trust this folder when %s asks. Until then it runs none of the project's hooks."
	return []*Client{
		{
			Name: "claude", Title: "Claude Code", Settings: ".claude/settings.json",
			Hooks:      []Hook{{Start, "UserPromptSubmit"}, {Stop, "Stop"}},
			CommandKey: "command", TimeoutKey: "timeout", TimeoutUnit: time.Second, usualLimit: 10 * time.Minute,
			projectVariable: "CLAUDE_PROJECT_DIR", refusal: block, notice: systemMessage,
		},
		{
			Name: "codex", Title: "Codex", Settings: ".codex/hooks.json",
			Hooks:      []Hook{{Start, "UserPromptSubmit"}, {Stop, "Stop"}},
			Trust:      "Start codex here, trust the project, and trust both hooks in /hooks. Until then none runs.",
			CommandKey: "command", TimeoutKey: "timeout", TimeoutUnit: time.Second, usualLimit: 10 * time.Minute,
			refusal: block, notice: systemMessage,
		},
		{
			Name: "gemini", Title: "Gemini CLI", Settings: ".gemini/settings.json", Comments: true,
			Hooks:      []Hook{{Start, "BeforeAgent"}, {Stop, "AfterAgent"}},
			Trust:      fmt.Sprintf(trustFolder, "gemini"),
			CommandKey: "command", TimeoutKey: "timeout", TimeoutUnit: time.Millisecond, usualLimit: time.Minute,
			projectVariable: "GEMINI_PROJECT_DIR", refusal: block, notice: systemMessage, lastMessage: saidByGemini,
		},
		{
			Name: "copilot", Title: "GitHub Copilot", Settings: ".github/hooks/earnedpass.json", AtTop: true,
			Hooks: []Hook{{Start, "userPromptSubmitted"}, {Stop, "agentStop"}},
			Trust: fmt.Sprintf(trustFolder, "copilot") + " Install earnedpass for the cloud agent too.",
			Flat:  true, CommandKey: "bash", TimeoutKey: "timeoutSec", TimeoutUnit: time.Second,
			usualLimit: 30 * time.Second, refusal: block, lastMessage: saidByCopilot,
			notice: func(text string) fields { return fields{"type": "progress", "message": text} },
		},
		{
			Name: "cursor", Title: "Cursor", Settings: ".cursor/hooks.json",
			Hooks: []Hook{{Start, "beforeSubmitPrompt"}, {Reply, "afterAgentResponse"}, {Stop, "stop"}},
			Trust: fmt.Sprintf(trustFolder, "Cursor"),
			Flat:  true, CommandKey: "command", TimeoutKey: "timeout", TimeoutUnit: time.Second,
			usualLimit: 30 * time.Second, projectVariable: "CURSOR_PROJECT_DIR",
			refusal: func(text string) fields { return fields{"followup_message": text} },
		},
	}
}

// Names returns the name of every client.
func Names() []string {
	var names []string
	for _, c := range Clients() {
		names = append(names, c.Name)
	}
	return names
}

// Named returns the client of that name.
func Named(name string) (*Client, error) {
	for _, c := range Clients() {
		if c.Name == strings.ToLower(name) {
			return c, nil
		}
	}
	return nil, &input.Error{Problem: fmt.Sprintf("there is no agent %q", name), Fix: input.Suggest(name, Names())}
}

// ParseSettings reads the client's settings as the client does.
func (c *Client) ParseSettings(name string, data []byte) (*input.Node, error) {
	if c.Comments {
		return input.ParseCommentedJSON(name, data)
	}
	return input.ParseJSON(name, data)
}

// Mark is the part of a command line by which the gate's hook for a moment is known.
func (c *Client) Mark(moment Moment) string {
	return fmt.Sprintf("stop-gate --agent %s --on %s", c.Name, moment)
}

// Command returns a hook's line of shell. dir is the root's path from where the line runs, or "".
//
// The line exits 0 even without the program: some clients take any other status for a refusal, without end.
func (c *Client) Command(moment Moment, dir string) string {
	const missing = "earnedpass is not on PATH or did not run, so nothing was verified."
	command := "earnedpass " + c.Mark(moment)
	if dir != "" {
		command += " -C " + shell.Quote(dir)
	}
	switch {
	case moment != Stop:
		return command + " || true"
	case c.notice != nil:
		return command + " || echo " + shell.Quote(encode(c.notice(missing)))
	}
	return command + ` || { grep -Eq '"loop_count": *0' && echo ` + shell.Quote(encode(c.refusal(relay(missing)))) +
		"; true; }"
}

// relay has the agent pass a notice on.
func relay(notice string) string { return notice + " Change nothing. Tell the user this, and stop." }

func encode(reply fields) string {
	data, _ := json.Marshal(reply) // text always encodes
	return string(data)
}

// Output returns what the client must be given on stdout.
func (c *Client) Output(a Answer) string {
	switch {
	case a.Refusal != "":
		return encode(c.refusal(a.Refusal))
	case a.Notice != "" && c.notice != nil:
		return encode(c.notice(a.Notice))
	case a.Notice != "" && a.worthATurn:
		return encode(c.refusal(relay(a.Notice)))
	}
	return "{}"
}

// limit returns how long the client lets the gate run at a stop.
func (c *Client) limit(settings *input.Node) time.Duration {
	handler := c.handler(settings)
	if handler == nil {
		return c.usualLimit
	}
	for _, key := range []string{c.TimeoutKey, "timeout"} {
		var units float64
		if n := handler.Get(key); n != nil && json.Unmarshal([]byte(n.Text), &units) == nil && units > 0 {
			return time.Duration(min(units*float64(c.TimeoutUnit), float64(24*time.Hour)))
		}
	}
	return c.usualLimit
}

// handler finds the gate's entry for a stop at or below a node, or returns nil.
func (c *Client) handler(node *input.Node) *input.Node {
	children := node.Items
	for _, pair := range node.Pairs {
		if strings.Contains(pair.Value.Text, c.Mark(Stop)) {
			return node
		}
		children = append(children, pair.Value)
	}
	for _, child := range children {
		if found := c.handler(child); found != nil {
			return found
		}
	}
	return nil
}
