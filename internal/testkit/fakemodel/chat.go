package fakemodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

// ToolPrefix is what Claude Code puts before the names of our tools. A script writes it for either API.
const ToolPrefix = "mcp__earnedpass__"

// ChatEnv returns a cleared environment in which the provider openai is this server.
func (s *Server) ChatEnv(t testing.TB, extra ...string) []string {
	t.Helper()
	return slices.Concat(testkit.Env(t, "OPENAI_BASE_URL="+s.URL+"/v1", "OPENAI_API_KEY="+Key), extra)
}

// toolName returns a script's name for a tool as the request's API has it.
func (r *Request) toolName(name string) string {
	if r.chat {
		return strings.TrimPrefix(name, ToolPrefix)
	}
	return name
}

func bearer(header http.Header) string {
	return strings.TrimPrefix(header.Get("Authorization"), "Bearer ")
}

// parseChat refuses a history that OpenAI would: each tool call needs its answer, and valid arguments.
func parseChat(header http.Header, body []byte) (*Request, error) {
	var sent struct {
		Model    string
		Tools    []struct{ Function struct{ Name string } }
		Messages []struct {
			Role, Content string
			Answers       string `json:"tool_call_id"`
			Calls         []struct {
				ID       string
				Function struct{ Arguments string }
			} `json:"tool_calls"`
		}
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return nil, err
	}
	r := &Request{Key: bearer(header), Header: header, Model: sent.Model, Body: string(body), chat: true}
	for _, tool := range sent.Tools {
		r.Tools = append(r.Tools, tool.Function.Name)
	}
	var open []string
	for _, m := range sent.Messages {
		open = slices.DeleteFunc(open, func(id string) bool { return id == m.Answers })
		for _, call := range m.Calls {
			if !json.Valid([]byte(call.Function.Arguments)) {
				return nil, fmt.Errorf("the arguments of %q are not JSON", call.ID)
			}
			open = append(open, call.ID)
		}
		if m.Role == "system" {
			r.System = m.Content
		} else {
			r.Messages = append(r.Messages, Message{Role: m.Role, Text: m.Content})
		}
	}
	if len(open) > 0 {
		return nil, fmt.Errorf("the tool calls %q have no answer", open)
	}
	return r, nil
}

func (r Reply) writeChat(w http.ResponseWriter, request *Request, serial int) {
	message, finish := Args{"role": "assistant", "content": r.Text}, "stop"
	var calls []Args
	for i, call := range r.Calls {
		if call.Input == nil {
			call.Input = Args{}
		}
		calls = append(calls, Args{
			"id": fmt.Sprintf("call_%d_%d", serial, i), "type": "function",
			"function": Args{"name": request.toolName(call.Name), "arguments": encode(call.Input)},
		})
	}
	if len(calls) > 0 {
		message["tool_calls"], message["content"], finish = calls, nil, "tool_calls"
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, encode(Args{
		"id": fmt.Sprintf("chatcmpl-%d", serial), "object": "chat.completion", "model": request.Model,
		"choices": []Args{{"index": 0, "message": message, "finish_reason": finish}},
		"usage":   Args{"prompt_tokens": 100, "completion_tokens": cmp.Or(r.OutputTokens, 10)},
	}))
}
