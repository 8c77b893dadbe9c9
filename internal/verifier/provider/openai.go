package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// bytesPerToken estimates tokens where a server reports none. Code has about four, so this errs on the safe side.
const bytesPerToken = 3

// Converse runs a task through Chat Completions.
func (o *OpenAI) Converse(ctx context.Context, task *Task) (Usage, error) {
	c := &chat{Task: task, server: o, usage: Usage{Model: task.Model, Ending: broken}}
	if down := o.down.Load(); down != nil {
		return c.usage, down
	}
	c.messages = []object{{"role": "system", "content": task.System}, {"role": "user", "content": task.Prompt}}
	err := withinTimeLimit(ctx, &c.usage, c.run)
	return c.usage, err
}

// chat is a conversation under way.
type chat struct {
	*Task
	server       *OpenAI
	messages     []object
	usage        Usage
	refusedStops int
}

// completion is the part of a server's answer that we read.
type completion struct {
	Model   string
	Choices []struct {
		Message      object
		FinishReason string `json:"finish_reason"`
	}
	Usage struct {
		Prompt     int `json:"prompt_tokens"`
		Completion int `json:"completion_tokens"`
		Total      int `json:"total_tokens"`
	}
}

func (c *chat) run(ctx context.Context) error {
	const shortestReply = 16 // the least that OpenAI accepts as a cap
	for c.usage.Turns < c.Turns {
		request := object{"model": c.Model, "messages": c.messages, "tools": c.functions()}
		asked := len(encode(request)) / bytesPerToken
		room := c.Tokens - c.usage.Spent.Tokens - asked
		if room < shortestReply {
			c.usage.Ending = TokenLimit
			return nil
		}
		answer, err := c.server.complete(ctx, request, min(c.ReplyTokens, room))
		if err != nil {
			c.usage.Ending = apiError
			return err
		}
		message, cutShort := answer.Choices[0].Message, answer.Choices[0].FinishReason == "length"
		reported := max(answer.Usage.Total, answer.Usage.Prompt+answer.Usage.Completion, 0)
		c.usage.Spent.Tokens += min(cmp.Or(reported, asked+len(encode(message))/bytesPerToken), mostTokens)
		c.usage.Model, c.usage.Turns = cmp.Or(OneLine(answer.Model), c.usage.Model), c.usage.Turns+1
		if done, err := c.respond(ctx, message, cutShort); err != nil {
			return err
		} else if done {
			c.usage.Ending = Completed
			return nil
		}
	}
	c.usage.Ending = TurnLimit
	return nil
}

// mostTokens bounds what one reply counts for, so that no sum overflows.
const mostTokens = 1 << 30

func (c *chat) functions() []object {
	functions := make([]object, len(c.Tools))
	for i, t := range c.Tools {
		functions[i] = object{"type": "function", "function": object{
			"name": t.Name, "description": t.Description, "parameters": json.RawMessage(t.Schema),
		}}
	}
	return functions
}

// respond adds the model's message and our answers to the conversation, and reports whether that ends it.
func (c *chat) respond(ctx context.Context, message object, cutShort bool) (done bool, _ error) {
	const wasCut = "Your reply was cut off at its limit of tokens. Send less in one reply."
	calls := takeCalls(message, c.usage.Turns)
	c.messages = append(c.messages, message)
	if len(calls) == 0 {
		reason := c.Unfinished()
		if cutShort {
			reason = strings.TrimSpace(wasCut + " " + reason)
		}
		c.refusedStops++
		c.messages = append(c.messages, object{"role": "user", "content": reason})
		return reason == "" || c.refusedStops > maxRefusedStops, nil
	}
	for _, call := range calls {
		text, isLast, err := c.execute(ctx, call)
		if refused, ok := errors.AsType[Refusal](err); ok {
			text = "Error: " + string(refused)
			if cutShort {
				text += ". " + wasCut
			}
		} else if err != nil {
			return false, err
		}
		done = done || isLast && err == nil
		c.messages = append(c.messages, object{"role": "tool", "tool_call_id": call.id, "content": text})
	}
	return done, nil
}

func (c *chat) execute(ctx context.Context, call toolCall) (text string, isLast bool, err error) {
	at := slices.IndexFunc(c.Tools, func(t Tool) bool { return t.Name == call.name })
	switch {
	case at < 0:
		return "", false, Refusal(fmt.Sprintf("there is no tool %q", OneLine(call.name)))
	case call.arguments == nil:
		return "", false, Refusal("the arguments are not one JSON object, so nothing was done")
	}
	text, err = c.Tools[at].Call(ctx, call.arguments)
	return text, c.Tools[at].isLast, err
}

// toolCall is one use of a tool.
type toolCall struct {
	id, name  string
	arguments []byte // nil unless they are a JSON object
}

// takeCalls returns a message's tool calls, and makes the message fit to send back: a server refuses a history that
// holds a malformed call, even its own. Other fields stay, since some servers want their model's reasoning returned.
func takeCalls(message object, turn int) []toolCall {
	listed, _ := message["tool_calls"].([]any)
	var calls []toolCall
	for i, item := range listed {
		entry, isObject := item.(object)
		if !isObject {
			entry = object{}
		}
		function, _ := entry["function"].(object)
		call := toolCall{arguments: argumentsOf(function["arguments"])}
		call.name, _ = function["name"].(string)
		call.id, _ = entry["id"].(string)
		if call.id == "" || slices.ContainsFunc(calls, func(other toolCall) bool { return other.id == call.id }) {
			call.id = fmt.Sprintf("call_%d_%d", turn, i)
		}
		entry["id"], entry["type"] = call.id, "function"
		entry["function"] = object{"name": cmp.Or(call.name, "none"), "arguments": cmp.Or(string(call.arguments), "{}")}
		listed[i], calls = entry, append(calls, call)
	}
	message["role"] = "assistant"
	if len(calls) == 0 {
		delete(message, "tool_calls")
	}
	if message["content"] == nil {
		message["content"] = ""
	}
	return calls
}

// argumentsOf takes JSON text, as the API has it, or the object itself, as some servers send it.
func argumentsOf(value any) []byte {
	text, isText := value.(string)
	switch {
	case value == nil, isText && strings.TrimSpace(text) == "":
		text = "{}"
	case !isText:
		text = string(encode(value))
	}
	if !json.Valid([]byte(text)) || !strings.HasPrefix(strings.TrimSpace(text), "{") {
		return nil
	}
	return []byte(text)
}

func encode(value any) []byte {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // code is full of < and &, whose escapes would inflate the estimate
	_ = encoder.Encode(value)    // it holds only what was decoded from JSON, and our own schemas
	return []byte(text.String())
}
