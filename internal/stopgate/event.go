package stopgate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
)

// maxEventBytes is far more than a prompt or a message can be.
const maxEventBytes = 64 << 20

// event holds every client's names for the few things that the gate needs.
type event struct {
	SessionID      string `json:"session_id"`
	CamelSessionID string `json:"sessionId"`
	ConversationID string `json:"conversation_id"`

	Cwd    string   `json:"cwd"`
	Roots  []string `json:"workspace_roots"`
	Prompt string   `json:"prompt"`

	LastMessage     string `json:"last_assistant_message"`
	AllMessages     string `json:"prompt_response"` // all that Gemini has said since the prompt
	Text            string `json:"text"`
	Transcript      string `json:"transcript_path"`
	CamelTranscript string `json:"transcriptPath"`

	Status     string `json:"status"`
	LoopCount  *int   `json:"loop_count"`
	AgentType  string `json:"agent_type"`
	Background []struct {
		Status    string `json:"status"`
		AgentType string `json:"agent_type"`
	} `json:"background_tasks"`

	CursorVersion  string          `json:"cursor_version"`
	Timestamp      json.RawMessage `json:"timestamp"`
	PermissionMode string          `json:"permission_mode"`
}

func readEvent(stdin io.Reader) (*event, error) {
	data, err := io.ReadAll(io.LimitReader(stdin, maxEventBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading the event: %w", err)
	}
	if len(data) > maxEventBytes {
		return nil, input.TooLarge("the event", maxEventBytes)
	}
	var e event
	return &e, input.DecodeJSON("the event", data, &e)
}

func (e *event) session() string { return cmp.Or(e.ConversationID, e.SessionID, e.CamelSessionID) }

// isBorrowed reports whether Cursor or Copilot is running a hook from Claude Code's settings.
// Each has a gate of its own.
func (e *event) isBorrowed(c *Client) bool {
	byCursor := e.CursorVersion != "" || e.ConversationID != "" || e.LoopCount != nil
	byCopilot := e.Timestamp != nil && e.PermissionMode == "" && e.LastMessage == ""
	return c.Name == "claude" && (byCursor || byCopilot)
}

// isUnfinished reports whether the turn was interrupted, or waits for an agent that may still edit files.
func (e *event) isUnfinished() bool {
	for _, task := range e.Background {
		if task.AgentType != "" && (task.Status == "running" || task.Status == "pending") {
			return true
		}
	}
	return e.Status == "aborted" || e.Status == "error"
}

// transcriptLine is a line of Gemini's or Copilot's transcript.
type transcriptLine struct {
	Type    string `json:"type"`
	Content string `json:"content"`
	Data    struct {
		Content string `json:"content"`
	} `json:"data"`
}

func saidByGemini(line *transcriptLine) string {
	if line.Type != "gemini" {
		return ""
	}
	return line.Content
}

func saidByCopilot(line *transcriptLine) string {
	if line.Type != "assistant.message" {
		return ""
	}
	return line.Data.Content
}

// message returns the agent's last message, or "" if the event does not lead to it.
func (e *event) message(c *Client) string {
	if e.LastMessage != "" || c.lastMessage == nil {
		return e.LastMessage
	}
	for _, text := range slices.Backward(lastLines(cmp.Or(e.Transcript, e.CamelTranscript))) {
		var line transcriptLine
		if json.Unmarshal(text, &line) != nil {
			continue
		}
		said := strings.TrimSpace(c.lastMessage(&line))
		if said == "" {
			continue
		}
		// A transcript can lag behind the event.
		if e.AllMessages == "" || strings.HasSuffix(strings.TrimSpace(e.AllMessages), said) {
			return said
		}
		break
	}
	return e.AllMessages
}

// lastLines returns the end of a file, or nothing if it cannot be read.
func lastLines(name string) [][]byte {
	const tail = 1 << 20
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.NewSectionReader(file, max(info.Size()-tail, 0), tail))
	return bytes.Split(data, []byte("\n"))
}
