package fakemodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
)

// Step makes the reply to one request. Write one as a function where the reply depends on it.
type Step func(*Request) Reply

// Reply is what the model answers.
type Reply struct {
	Text         string
	Calls        []ToolCall
	OutputTokens int // what the reply is billed for; 10 if unset
	Status       int // an HTTP error to send instead
	RetryAfter   int // with Status, in seconds
}

// ToolCall is one use of a tool. Input is anything that encodes as a JSON object.
type ToolCall struct {
	Name  string
	Input any
}

// Args is a tool's input.
type Args = map[string]any

// Say ends the turn with words.
func Say(text string) Step {
	return func(*Request) Reply { return Reply{Text: text} }
}

// Call uses one tool.
func Call(name string, input any) Step {
	return func(*Request) Reply { return Reply{Calls: []ToolCall{{Name: name, Input: input}}} }
}

// Fail answers with an HTTP error, such as 401, 429 or 529.
func Fail(status int) Step {
	return func(*Request) Reply { return Reply{Status: status} }
}

func (r Reply) write(w http.ResponseWriter, request *Request, serial int) {
	if r.RetryAfter > 0 {
		w.Header().Set("Retry-After", fmt.Sprint(r.RetryAfter))
	}
	if r.Status != 0 {
		writeError(w, r.Status)
		return
	}
	if request.chat {
		r.writeChat(w, request, serial)
		return
	}
	blocks, stop := r.blocks(serial)
	usage := Args{"input_tokens": 100, "output_tokens": cmp.Or(r.OutputTokens, 10)}
	message := Args{
		"id": fmt.Sprintf("msg_%d", serial), "type": "message", "role": "assistant",
		"model": request.Model, "content": blocks, "stop_reason": stop, "usage": usage,
	}
	if !request.stream {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, encode(message))
		return
	}

	w.Header().Set("Content-Type", "text/event-stream")
	event := func(kind string, fields Args) {
		fields["type"] = kind
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, encode(fields))
	}
	message["content"], message["stop_reason"] = []Args{}, nil
	event("message_start", Args{"message": message})
	for i, block := range blocks {
		delta := Args{"type": "text_delta", "text": block["text"]}
		if block["type"] == "text" {
			block["text"] = ""
		} else {
			delta = Args{"type": "input_json_delta", "partial_json": encode(block["input"])}
			block["input"] = Args{}
		}
		event("content_block_start", Args{"index": i, "content_block": block})
		event("content_block_delta", Args{"index": i, "delta": delta})
		event("content_block_stop", Args{"index": i})
	}
	event("message_delta", Args{"delta": Args{"stop_reason": stop}, "usage": usage})
	event("message_stop", Args{})
}

func (r Reply) blocks(serial int) (blocks []Args, stop string) {
	stop = "end_turn"
	if r.Text != "" || len(r.Calls) == 0 {
		blocks = append(blocks, Args{"type": "text", "text": r.Text})
	}
	for i, call := range r.Calls {
		if call.Input == nil {
			call.Input = Args{}
		}
		stop = "tool_use"
		blocks = append(blocks, Args{
			"type":  "tool_use",
			"id":    fmt.Sprintf("toolu_%d_%d", serial, i),
			"name":  call.Name,
			"input": call.Input,
		})
	}
	return blocks, stop
}

func writeError(w http.ResponseWriter, status int) {
	kind := map[int]string{
		400: "invalid_request_error",
		401: "authentication_error",
		429: "rate_limit_error",
		529: "overloaded_error",
	}[status]
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, encode(Args{
		"type":  "error",
		"error": Args{"type": cmp.Or(kind, "api_error"), "message": "scripted failure"},
	}))
}

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("fakemodel: the script holds a value that is not JSON: %v", err))
	}
	return string(data)
}
