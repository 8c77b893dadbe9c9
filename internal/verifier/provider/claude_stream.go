package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
)

// event is a line of the client's stream, with the fields of every type that we read.
type event struct {
	Type, Subtype string

	RequestID string `json:"request_id"`
	Request   struct {
		Subtype string
		Message json.RawMessage
	}

	Model string
	Tools []string

	Message struct{ ID, Model string }

	RetryDelayMS float64 `json:"retry_delay_ms"`
	ErrorStatus  int     `json:"error_status"`

	IsError        bool    `json:"is_error"`
	APIErrorStatus int     `json:"api_error_status"`
	TotalCostUSD   float64 `json:"total_cost_usd"`
	Result         string
	Errors         []string
}

// Converse runs a task through the client.
func (c *Claude) Converse(ctx context.Context, task *Task) (Usage, error) {
	x := &exchange{Task: task, claude: c, usage: Usage{Model: task.Model, Ending: broken}}
	if down := c.down.Load(); down != nil {
		return x.usage, down
	}
	home, err := c.newFolder()
	if err != nil {
		return x.usage, fmt.Errorf("making a folder for Claude Code: %w", err)
	}
	defer os.RemoveAll(home)
	err = withinTimeLimit(ctx, &x.usage, func(ctx context.Context) error { return x.run(ctx, home) })
	return x.usage, err
}

// exchange is a conversation under way.
type exchange struct {
	*Task
	claude   *Claude
	server   *server
	toClient *json.Encoder

	usage        Usage
	lastReply    string
	refusedStops int
	waited       time.Duration
}

type object = map[string]any

func (x *exchange) run(ctx context.Context, home string) (err error) {
	x.server, err = serve(ctx, x.Tools)
	if err != nil {
		return err
	}
	defer x.server.close()

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var stderr bytes.Buffer
	cmd := x.claude.command(ctx, home, x.Task)
	cmd.Stderr = &stderr
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return brokenClient("could not start: " + err.Error())
	}
	// A wrapper's child may hold the pipe open after the wrapper is ended.
	context.AfterFunc(ctx, func() { _ = stdout.Close() })

	x.toClient = json.NewEncoder(stdin)
	hooks := object{"Stop": []object{{"hookCallbackIds": []string{"stop"}}}}
	x.send(object{
		"type": "control_request", "request_id": "start", "request": object{"subtype": "initialize", "hooks": hooks},
	})
	x.send(object{"type": "user", "message": object{"role": "user", "content": x.Prompt}})
	err = x.follow(ctx, json.NewDecoder(stdout))
	_ = stdin.Close()
	stop()
	_ = cmd.Wait() // the stream says how it ended, and the status adds nothing
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return brokenClient(strings.TrimSuffix("ended without a result: "+x.quote(stderr.String()), ": "))
	}
	return err
}

// send ignores a client that has gone: the end of its stream reports that.
func (x *exchange) send(message object) { _ = x.toClient.Encode(message) }

func (x *exchange) follow(ctx context.Context, stream *json.Decoder) error {
	for {
		var e event
		err := stream.Decode(&e)
		// Another type of event may use one of our names for another type of value.
		if _, foreign := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !foreign {
			return io.ErrUnexpectedEOF
		}
		if err := x.handle(ctx, &e); err != nil || e.Type == "result" {
			return err
		}
	}
}

func (x *exchange) handle(ctx context.Context, e *event) error {
	switch {
	case e.Type == "control_request":
		return x.answer(ctx, e)
	case e.Type == "assistant" && e.Message.ID != x.lastReply && e.Message.Model != "<synthetic>":
		// Not the client's num_turns, which counts tool results, while its limit counts replies.
		x.usage.Turns, x.lastReply, x.waited = x.usage.Turns+1, e.Message.ID, 0
	case e.Type == "result":
		return x.finish(e)
	case e.Subtype == "init":
		x.usage.Model = cmp.Or(e.Model, x.usage.Model)
		return x.checkTools(e.Tools)
	case e.Subtype == "api_retry":
		x.waited += time.Duration(e.RetryDelayMS) * time.Millisecond
		if x.waited > retryLimit {
			return x.apiFailure(e.ErrorStatus, "")
		}
	}
	return nil
}

// checkTools stops a client that would go on without our tools, and then report success.
func (x *exchange) checkTools(offered []string) error {
	ours := x.toolNames()
	for _, name := range ours {
		if !slices.Contains(offered, name) {
			return brokenClient("did not connect to our MCP server, so the model has no way to run a case")
		}
	}
	for _, name := range offered {
		if !slices.Contains(ours, name) {
			return brokenClient("offered the model the tool " + name + ", which is not ours")
		}
	}
	return nil
}

func (x *exchange) answer(ctx context.Context, e *event) error {
	reply := object{"subtype": "success", "request_id": e.RequestID, "response": object{}}
	switch e.Request.Subtype {
	case "mcp_message":
		response, err := x.server.relay(ctx, e.Request.Message)
		if err != nil {
			return err
		}
		reply["response"] = object{"mcp_response": response}
	case "hook_callback":
		if reason := x.Unfinished(); reason != "" && x.refusedStops < maxRefusedStops {
			x.refusedStops++
			reply["response"] = object{"decision": "block", "reason": reason}
		}
	default:
		reply = object{"subtype": "error", "request_id": e.RequestID, "error": "not supported"}
	}
	x.send(object{"type": "control_response", "response": reply})
	return nil
}

func (x *exchange) finish(e *event) error {
	x.usage.Spent.USD = e.TotalCostUSD
	switch {
	case e.Subtype == "error_max_turns":
		x.usage.Ending = TurnLimit
	case e.Subtype == "error_max_budget_usd":
		x.usage.Ending = BudgetLimit
	case e.IsError && e.Subtype == "success":
		return x.apiFailure(e.APIErrorStatus, e.Result)
	case e.IsError:
		return brokenClient("failed: " + x.quote(cmp.Or(strings.Join(e.Errors, "; "), e.Subtype)))
	default:
		x.usage.Ending = Completed
	}
	return nil
}

func (x *exchange) apiFailure(status int, words string) error {
	x.usage.Ending = apiError
	key := ClaudeAccess(x.claude.environ)
	if key == AnthropicKey || key == ClaudeToken {
		key = strings.ToLower(key) + " or " + key // the Action's input
	}
	f, lasts := api{"the Anthropic API", key, "ANTHROPIC_BASE_URL"}.failure(status, x.claude.mask.Replace(words))
	if lasts {
		x.claude.down.Store(f)
	}
	return f
}

// quote makes the client's words fit in a message.
func (x *exchange) quote(words string) string { return OneLine(x.claude.mask.Replace(words)) }

func brokenClient(what string) *Failure {
	return &Failure{Cause: "Claude Code " + what, Fix: "put Claude Code " + ClientVersion + " first on PATH"}
}
