package hook

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
)

// Agent is the name of the subagent that the hooks hold to account.
const Agent = "verifier"

// The events that are served.
const (
	PreToolUse         = "PreToolUse"
	PostToolUse        = "PostToolUse"
	PostToolUseFailure = "PostToolUseFailure"
	SubagentStart      = "SubagentStart"
	SubagentStop       = "SubagentStop"
	UserPromptSubmit   = "UserPromptSubmit"
	Stop               = "Stop"
)

// handbackTool is how some sessions deliver a subagent's report, before it stops.
const handbackTool = "SubagentHandback"

// maxEventBytes is far more than a prompt or a report can be.
const maxEventBytes = 64 << 20

// event is what Claude Code writes to a hook's stdin.
type event struct {
	Name    string `json:"hook_event_name"`
	Session string `json:"session_id"`
	Cwd     string `json:"cwd"`
	// CopilotSession is set where Copilot, which reads the same settings, sends an event that has no name.
	CopilotSession string `json:"sessionId"`

	AgentID   string  `json:"agent_id"`
	AgentType *string `json:"agent_type"`

	Prompt      string `json:"prompt"`
	LastMessage string `json:"last_assistant_message"`
	Background  []struct {
		ID     string `json:"id"`
		Status string `json:"status"`
	} `json:"background_tasks"`

	Tool         string `json:"tool_name"`
	ToolInput    object `json:"tool_input"`
	ToolResponse object `json:"tool_response"`
}

func readEvent(stdin io.Reader) (*event, error) {
	data, err := io.ReadAll(io.LimitReader(stdin, maxEventBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading stdin: %w", err)
	}
	if len(data) > maxEventBytes {
		return nil, input.TooLarge("stdin", maxEventBytes)
	}
	var e event
	if err := input.DecodeJSON("stdin", data, &e); err != nil {
		return nil, fmt.Errorf("%w; this command expects an event from Claude Code, as JSON", err)
	}
	if e.Name == "" && e.CopilotSession == "" {
		return nil, &input.Error{
			File:    "stdin",
			Problem: "there is no `hook_event_name`",
			Fix:     "this command expects an event from Claude Code",
		}
	}
	return &e, nil
}

// inVerifier reports whether the verifier is the agent at work, as a subagent or under --agent.
func (e *event) inVerifier() bool {
	return e.AgentType != nil && strings.EqualFold(*e.AgentType, Agent)
}

// callsVerifier reports whether the event's tool call starts the verifier.
func (e *event) callsVerifier() bool {
	startsAgent := e.Tool == "Agent" || e.Tool == "Task"
	asksForIt := strings.EqualFold(e.ToolInput.text("subagent_type"), Agent)
	answeredByIt := e.Name == PostToolUse && e.ToolResponse.text("agentType") == Agent
	return startsAgent && (asksForIt || answeredByIt)
}

// inBackground reports whether an agent is still at work there.
func (e *event) inBackground(agent string) bool {
	for _, task := range e.Background {
		if task.ID == agent && (task.Status == "running" || task.Status == "pending") {
			return true
		}
	}
	return false
}

// object is a tool's input or output, which is handed back with its unknown keys intact.
type object map[string]json.RawMessage

// UnmarshalJSON reads any other value as an empty object: tools differ in what they return.
func (o *object) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return nil
	}
	return json.Unmarshal(data, (*map[string]json.RawMessage)(o))
}

func (o object) text(key string) (text string) {
	_ = json.Unmarshal(o[key], &text) // anything but a string is no text
	return text
}

// Answer is a hook's reply.
type Answer struct {
	Refusal string // blocks: exit 2, with this on stderr
	Output  string // JSON for stdout
}

// reply returns an answer that does not block, with fields that are specific to the event.
func (e *event) reply(fields map[string]any) Answer {
	fields["hookEventName"] = e.Name
	// Text, and JSON that has been read once, always encode.
	data, _ := json.Marshal(map[string]any{"hookSpecificOutput": fields})
	return Answer{Output: string(data)}
}

// tell adds text to what the model is shown.
func (e *event) tell(text string) Answer { return e.reply(map[string]any{"additionalContext": text}) }
