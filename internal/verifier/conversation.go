package verifier

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"
)

const (
	conversationLimit = 20 * time.Minute
	// retryLimit is the longest that the client may wait for one request's retries.
	retryLimit = 20 * time.Second
	// maxRefusedStops keeps a model that will only talk from spending every turn on it.
	maxRefusedStops = 3
)

// conversation is one run of the client, from a fresh context to its end.
type conversation struct {
	system, prompt string
	tools          []tool
	// unfinished returns why the model may not stop yet, or "".
	unfinished func() string

	model     string
	maxTurns  int
	budgetUSD float64
}

// Usage is what a conversation took, and how it ended.
type Usage struct {
	Model   string
	Turns   int
	CostUSD float64
	Ending  string
}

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

// converse runs a conversation. A turn or budget limit is an ending, not an error.
func (c *Claude) converse(ctx context.Context, talk *conversation) (Usage, error) {
	x := &exchange{conversation: talk, claude: c, usage: Usage{Model: talk.model, Ending: "error"}}
	if down := c.down.Load(); down != nil {
		return x.usage, down
	}
	home, err := c.newFolder()
	if err != nil {
		return x.usage, fmt.Errorf("making a folder for Claude Code: %w", err)
	}
	defer os.RemoveAll(home)

	limited, cancel := context.WithTimeout(ctx, conversationLimit)
	defer cancel()
	err = x.run(limited, home)
	switch {
	case ctx.Err() != nil:
		return x.usage, ctx.Err()
	case limited.Err() != nil:
		x.usage.Ending = "time limit"
		return x.usage, &Failure{
			Cause: "Claude Code did not finish within " + conversationLimit.String(),
			Fix:   "run it again",
		}
	}
	return x.usage, err
}

// exchange is a conversation under way.
type exchange struct {
	*conversation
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
	x.server, err = serve(ctx, x.tools)
	if err != nil {
		return err
	}
	defer x.server.close()

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var stderr bytes.Buffer
	cmd := x.claude.command(ctx, home, x.conversation)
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
	x.send(object{"type": "user", "message": object{"role": "user", "content": x.prompt}})
	err = x.follow(ctx, json.NewDecoder(stdout))
	_ = stdin.Close()
	stop()
	_ = cmd.Wait() // the stream says how it ended, and the status adds nothing
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return brokenClient(strings.TrimSuffix("ended without a result: "+oneLine(stderr.String()), ": "))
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
		if reason := x.unfinished(); reason != "" && x.refusedStops < maxRefusedStops {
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
	x.usage.CostUSD = e.TotalCostUSD
	switch {
	case e.Subtype == "error_max_turns":
		x.usage.Ending = "turn limit"
	case e.Subtype == "error_max_budget_usd":
		x.usage.Ending = "budget limit"
	case e.IsError && e.Subtype == "success":
		return x.apiFailure(e.APIErrorStatus, e.Result)
	case e.IsError:
		return brokenClient("failed: " + oneLine(cmp.Or(strings.Join(e.Errors, "; "), e.Subtype)))
	default:
		x.usage.Ending = "completed"
	}
	return nil
}

func (x *exchange) apiFailure(status int, words string) error {
	x.usage.Ending = "API error"
	answered := fmt.Sprintf("the Anthropic API answered %d", status)
	var f *Failure
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		f = &Failure{answered + ": it refused the key", "check the key in anthropic_api_key or " + KeyVariable}
	case status == http.StatusTooManyRequests:
		f = &Failure{answered + ": the key is over its rate limit", "run it again later"}
	case status >= http.StatusInternalServerError:
		f = &Failure{answered + ": it is overloaded or down", "run it again later"}
	case status == 0:
		f = &Failure{
			"the Anthropic API gave no answer: " + oneLine(words),
			"check the network and ANTHROPIC_BASE_URL, and run it again",
		}
	default: // about this one request
		return &Failure{answered + ": " + oneLine(words), "check `verifier.model` and the key's account"}
	}
	x.claude.down.Store(f)
	return f
}

func brokenClient(what string) *Failure {
	return &Failure{Cause: "Claude Code " + what, Fix: "put Claude Code " + ClientVersion + " first on PATH"}
}

// oneLine makes someone else's words fit in a message.
func oneLine(text string) string {
	return clip(strings.Join(strings.Fields(text), " "), 300)
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
