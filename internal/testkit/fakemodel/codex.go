package fakemodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"testing"
)

// StartResponses serves OpenAI's Responses API, which Codex speaks. Give it a Script whose replies have one part each.
func StartResponses(t testing.TB) *Server {
	t.Helper()
	return startDialect(t, dialect{"/responses", parseResponses, writeResponses})
}

// Codex prepares the pinned Codex to answer one prompt in a folder, whose hooks it trusts.
func (s *Server) Codex(t testing.TB, dir, prompt string) *exec.Cmd {
	t.Helper()
	settings := fmt.Sprintf(`model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
[analytics]
enabled = false
[features]
plugins = false
[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "OPENAI_API_KEY"
request_max_retries = 0
stream_max_retries = 0
[projects.%q]
trust_level = "trusted"
`, s.URL, dir)
	cmd := agentCommand(t, dir, ".codex/config.toml", settings,
		"codex", "exec", "--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access", prompt)
	cmd.Env = append(cmd.Env, "OPENAI_API_KEY="+Key)
	return cmd
}

func parseResponses(body []byte) (*Request, error) {
	var sent struct {
		Model, Instructions string
		Tools               []struct{ Name string }
		Input               []struct {
			Type, Role      string
			Content, Output content
		}
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return nil, err
	}
	r := &Request{Model: sent.Model, System: sent.Instructions}
	for _, tool := range sent.Tools {
		r.Tools = append(r.Tools, tool.Name)
	}
	for _, item := range sent.Input {
		if item.Type == "function_call" {
			item.Role = "assistant"
		}
		r.Messages = append(r.Messages,
			Message{Role: cmp.Or(item.Role, "user"), Text: string(item.Content + item.Output)})
	}
	return r, nil
}

func writeResponses(w io.Writer, reply Reply, serial int) {
	id := fmt.Sprintf("reply_%d", serial)
	item := Args{
		"type": "message", "id": id, "role": "assistant",
		"content": []Args{{"type": "output_text", "text": reply.Text}},
	}
	for _, call := range reply.Calls {
		item = Args{"type": "function_call", "call_id": id, "name": call.Name, "arguments": encode(call.Input)}
	}
	for _, event := range []Args{
		{"type": "response.created", "response": Args{"id": id}},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": Args{"id": id}},
	} {
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], encode(event))
	}
}
