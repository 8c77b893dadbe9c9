package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

const (
	madeUpKey = "sk-made-up-for-tests"
	stops     = `{"choices": [{"message": {"content": "done"}}]}`
	calls     = `{"choices": [{"message": {"tool_calls": [` +
		`{"id": "a", "function": {"name": "echo", "arguments": "{}"}}]}}]}`
)

// rig is a server that gives raw answers in order, the last one for ever. "429 text" is an error.
type rig struct {
	provider *OpenAI
	requests []string
	keys     []string
	echoed   []string
}

func newRig(t *testing.T, key string, answers ...string) *rig {
	r := &rig{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		answer, status := answers[min(len(r.requests), len(answers)-1)], 0
		r.requests, r.keys = append(r.requests, string(body)), append(r.keys, request.Header.Get("Authorization"))
		if request.URL.Path != "/v1/chat/completions" {
			t.Errorf("a request for %s", request.URL)
		}
		if _, err := fmt.Sscanf(answer, "%d ", &status); err == nil {
			w.Header().Set("Location", "/elsewhere")
			if strings.Contains(answer, "tomorrow") {
				w.Header().Set("Retry-After", "3600")
			}
			w.WriteHeader(status)
		}
		fmt.Fprint(w, answer)
	}))
	t.Cleanup(server.Close)
	r.provider = NewOpenAI([]string{OpenAIAddress + "=" + server.URL + "/v1/", OpenAIKey + "=" + key})
	return r
}

func (r *rig) converse(t *testing.T, tokens int) (Usage, error) {
	echo := func(_ context.Context, arguments []byte) (string, error) {
		r.echoed = append(r.echoed, string(arguments))
		return strings.Repeat("word ", 60), nil
	}
	return r.provider.Converse(t.Context(), &Task{
		Tools: []Tool{{Name: "echo", Schema: "{}", Call: echo}}, Unfinished: func() string { return "" },
		Limits: Limits{Model: "m", Turns: 50, ReplyTokens: 700, Budget: Budget{USD: 1, Tokens: tokens}},
	})
}

func TestMalformedCallsGoBackToTheModel(t *testing.T) {
	r := newRig(t, "", `{"usage": {"total_tokens": "many"}, "choices": [{"finish_reason": "length", "message": {
		"reasoning_content": "kept", "tool_calls": [
		{"function": {"name": "echo", "arguments": {"as": "object"}}},
		{"id": "b", "function": {"name": "echo", "arguments": ""}},
		{"id": "b", "function": {"name": "echo", "arguments": "{\"cut\": \"sho"}},
		{"id": "c", "function": {"name": "echo", "arguments": "[1]"}},
		{"id": "d", "function": {"name": "bash", "arguments": "{}"}}, null]}}]}`, stops)
	usage, err := r.converse(t, 100_000)
	if err != nil || usage.Ending != Completed || !slices.Equal(r.echoed, []string{`{"as":"object"}` + "\n", "{}"}) {
		t.Fatalf("%+v, %v; the tool got %q", usage, err, r.echoed)
	}
	for text, want := range map[string]int{
		"not one JSON object": 2, "there is no tool": 2, "cut off at its limit": 4, `"tool_call_id"`: 6,
		`"tool_call_id":"b"`: 1, `cut\"`: 0, `"reasoning_content":"kept"`: 1,
	} {
		if got := strings.Count(r.requests[1], text); got != want {
			t.Errorf("%q is sent back %d times, want %d:\n%s", text, got, want, r.requests[1])
		}
	}
	if r.keys[0] != "" {
		t.Errorf("with no key, it sent %q", r.keys[0])
	}
}

func TestTokensAreCappedWhetherOrNotTheServerCounts(t *testing.T) {
	counting := strings.Replace(calls, "{", `{"usage": {"prompt_tokens": 900, "completion_tokens": 100},`, 1)
	for answer, turns := range map[string]int{counting: 3, calls: 6} {
		r := newRig(t, madeUpKey, answer)
		usage, err := r.converse(t, 3000)
		if err != nil || usage.Ending != TokenLimit || usage.Turns != turns || usage.Spent.Tokens > 3000 {
			t.Errorf("%+v, %v; want %d turns", usage, err, turns)
		}
		var first, last struct {
			Cap int `json:"max_tokens"`
		}
		_ = json.Unmarshal([]byte(r.requests[0]), &first)
		_ = json.Unmarshal([]byte(r.requests[len(r.requests)-1]), &last)
		if first.Cap != 700 || last.Cap >= 700 || r.keys[0] != "Bearer "+madeUpKey {
			t.Errorf("the caps were %d and %d, with the key %q", first.Cap, last.Cap, r.keys[0])
		}
	}
}

func TestAServerMayWantTheNewerNameOfTheCap(t *testing.T) {
	r := newRig(t, madeUpKey, "400 Unsupported parameter: 'max_tokens'", calls, stops)
	if _, err := r.converse(t, 100_000); err != nil || len(r.requests) != 3 {
		t.Fatalf("%v after %d requests", err, len(r.requests))
	}
	for _, request := range r.requests[1:] {
		if !strings.Contains(request, `"max_completion_tokens":700`) || strings.Contains(request, `"max_tokens"`) {
			t.Errorf("it sent %s", request)
		}
	}
}

func TestWhatAFailingServerIsReportedAs(t *testing.T) {
	for _, tt := range []struct {
		answers  []string
		cause    string
		requests int // in two conversations
	}{
		{[]string{"429 ", "503 ", stops}, "", 4},
		{[]string{"500 "}, "500: it is overloaded", 3},
		{[]string{"429 tomorrow"}, "429: the key is over its rate limit", 1},
		{[]string{"401 " + madeUpKey}, "401: it refused the key", 1},
		{[]string{"404 no model for " + madeUpKey}, "no model for ***", 2},
		{[]string{"307 "}, "answered 307", 2},
		{[]string{"<html>"}, "no chat completion, but: <html>", 2},
		{[]string{`{"error": {"message": "out of credit"}}`}, "but: out of credit", 2},
	} {
		t.Run(tt.answers[0], func(t *testing.T) {
			t.Parallel()
			r := newRig(t, madeUpKey, tt.answers...)
			for range 2 {
				_, err := r.converse(t, 100_000)
				_, isFailure := errors.AsType[*Failure](err)
				if isFailure != (tt.cause != "") || !strings.Contains(fmt.Sprint(err), tt.cause) {
					t.Errorf("got %v, want %q", err, tt.cause)
				}
			}
			if len(r.requests) != tt.requests {
				t.Errorf("%d requests, want %d", len(r.requests), tt.requests)
			}
		})
	}
}

func TestAWrongAddressIsNotRepeated(t *testing.T) {
	r := &rig{provider: NewOpenAI([]string{OpenAIAddress + "=user:hunter22@127.0.0.1:1"})}
	_, err := r.converse(t, 1000)
	if text := fmt.Sprint(err); !strings.Contains(text, "is not an address") || strings.Contains(text, "hunter22") {
		t.Errorf("got %v", err)
	}
}

func FuzzReply(f *testing.F) {
	f.Add(calls)
	f.Add(`{"choices": [{"message": {"tool_calls": [1, {"function": {"arguments": [2]}}]}}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		answer, ok := parseCompletion(body)
		if !ok {
			return
		}
		for _, call := range takeCalls(answer.Choices[0].Message, 1) {
			if call.id == "" || call.arguments != nil && !json.Valid(call.arguments) {
				t.Errorf("got %+v", call)
			}
		}
	})
}
