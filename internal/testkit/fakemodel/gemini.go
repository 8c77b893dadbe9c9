package fakemodel

import (
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"testing"
)

// StartGemini serves the Gemini API. Give it a Script.
func StartGemini(t testing.TB) *Server {
	t.Helper()
	return startDialect(t, dialect{":streamGenerateContent", parseGemini, writeGemini})
}

// Gemini prepares the pinned Gemini CLI to answer one prompt in a folder, which it trusts.
func (s *Server) Gemini(t testing.TB, dir, prompt string) *exec.Cmd {
	t.Helper()
	settings := encode(Args{
		"security": Args{"auth": Args{"selectedType": "gemini-api-key"}},
		"privacy":  Args{"usageStatisticsEnabled": false},
		"general":  Args{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
		"tools":    Args{"useRipgrep": false},
	})
	cmd := agentCommand(t, dir, ".gemini/settings.json", settings,
		"gemini", "--model", "gemini-2.5-flash", "--approval-mode", "yolo", "--prompt", prompt)
	cmd.Env = append(cmd.Env, "GEMINI_API_KEY="+Key, "GOOGLE_GEMINI_BASE_URL="+s.URL,
		"GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true")
	return cmd
}

func parseGemini(body []byte) (*Request, error) {
	var sent struct {
		Contents []struct {
			Role  string
			Parts []struct {
				Text             string
				FunctionResponse json.RawMessage
			}
		}
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return nil, err
	}
	r := &Request{}
	for _, entry := range sent.Contents {
		m := Message{Role: entry.Role}
		if m.Role == "model" {
			m.Role = "assistant"
		}
		for _, part := range entry.Parts {
			m.Text += part.Text + string(part.FunctionResponse)
		}
		r.Messages = append(r.Messages, m)
	}
	return r, nil
}

func writeGemini(w io.Writer, reply Reply, _ int) {
	var parts []Args
	if reply.Text != "" {
		parts = append(parts, Args{"text": reply.Text})
	}
	for _, call := range reply.Calls {
		parts = append(parts, Args{"functionCall": Args{"name": call.Name, "args": call.Input}})
	}
	fmt.Fprintf(w, "data: %s\n\n", encode(Args{
		"candidates":    []Args{{"content": Args{"role": "model", "parts": parts}, "finishReason": "STOP"}},
		"usageMetadata": Args{"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110},
	}))
}
