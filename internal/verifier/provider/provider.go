// Package provider holds a conversation with a model that has our tools and no others.
//
// It knows how to reach Claude Code and an OpenAI-compatible server, and nothing of what the model is asked.
package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
)

const (
	// TimeLimit is the longest that a conversation may take.
	TimeLimit = 20 * time.Minute
	// maxRetries and retryLimit bound one request's retries, and the waiting between them.
	maxRetries = 2
	retryLimit = 20 * time.Second
	// maxRefusedStops keeps a model that will only talk from spending every turn on it.
	maxRefusedStops = 3
)

// Provider is a way to reach a model. It is safe for concurrent use.
type Provider interface {
	// Converse runs a task from a fresh context to its end. A limit is an ending, not an error.
	// A *Failure is the provider's own; any other error is a tool's, or the context's.
	Converse(ctx context.Context, task *Task) (Usage, error)
}

// Task is what a model is asked to do.
type Task struct {
	System, Prompt string
	Tools          []Tool
	// Unfinished returns why the model may not stop yet, or "".
	Unfinished func() string
	Limits
}

// Limits are a conversation's model, and what it may take.
type Limits struct {
	Model       string
	Turns       int
	ReplyTokens int
	Budget
}

// Budget is an amount to spend. Claude Code counts dollars, and an OpenAI-compatible server tokens.
type Budget struct {
	USD    float64
	Tokens int
}

// Share returns a part of the budget.
func (b Budget) Share(part float64) Budget {
	return Budget{USD: b.USD * part, Tokens: int(float64(b.Tokens) * part)}
}

// Less returns what is left after spending.
func (b Budget) Less(spent Budget) Budget {
	return Budget{USD: b.USD - spent.USD, Tokens: b.Tokens - spent.Tokens}
}

// AtLeast returns the budget, raised to floor where it is below it.
func (b Budget) AtLeast(floor Budget) Budget {
	return Budget{USD: max(b.USD, floor.USD), Tokens: max(b.Tokens, floor.Tokens)}
}

// IsSpent reports whether nothing is left.
func (b Budget) IsSpent() bool { return b.USD <= 0 || b.Tokens <= 0 }

// Usage is what a conversation took, and how it ended.
type Usage struct {
	Model  string
	Turns  int
	Spent  Budget
	Ending string
}

// The endings of a conversation.
const (
	Completed   = "completed"
	TurnLimit   = "turn limit"
	BudgetLimit = "budget limit"
	TokenLimit  = "token limit"

	timedOut = "time limit"
	apiError = "API error"
	broken   = "error"
)

// Tool is something that the model can call.
type Tool struct {
	Name, Description string
	Schema            string // of its arguments, in JSON Schema
	// Call answers the model. A Refusal goes to the model too; any other error ends the conversation.
	Call func(ctx context.Context, arguments []byte) (string, error)

	isLast bool // nothing that the model says after a successful call is needed
}

// Refusal tells the model what was wrong with its call.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Decode reads a tool's arguments, or returns a Refusal.
func Decode(arguments []byte, into any) error {
	if err := json.Unmarshal(arguments, into); err != nil && len(arguments) > 0 {
		return Refusal("the arguments do not fit the schema: " + err.Error())
	}
	return nil
}

// Failure is why a verifier could not do its work.
type Failure struct {
	Cause string
	Fix   string
}

func (f *Failure) Error() string { return f.Cause }

// Question asks for one structured answer, which the model gives by calling a tool.
type Question struct {
	System, Prompt string
	Tool, Schema   string
	Limits
}

// Ask returns the first answer that check does not refuse. The answer is nil if none came, which is no error.
func Ask[T any](ctx context.Context, p Provider, q Question, check func(*T) error) (answer *T, _ Usage, _ error) {
	const turns = 3
	record := func(_ context.Context, arguments []byte) (string, error) {
		var given T
		if err := Decode(arguments, &given); err != nil {
			return "", err
		}
		if err := check(&given); err != nil {
			return "", err
		}
		if answer == nil {
			answer = &given
		}
		return "Recorded. You are done.", nil
	}
	task := &Task{
		System: q.System, Prompt: q.Prompt, Limits: q.Limits,
		Tools: []Tool{{Name: q.Tool, Description: "Record your answer.", Schema: q.Schema, Call: record, isLast: true}},
		Unfinished: func() string {
			if answer == nil {
				return "You cannot stop yet: call " + q.Tool + "."
			}
			return ""
		},
	}
	task.Turns = turns
	usage, err := p.Converse(ctx, task)
	if _, failed := errors.AsType[*Failure](err); failed {
		err = nil
	}
	return answer, usage, err
}

// withinTimeLimit runs a conversation, and makes a *Failure of one that takes too long.
func withinTimeLimit(ctx context.Context, usage *Usage, converse func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, TimeLimit)
	defer cancel()
	err := converse(limited)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil:
		usage.Ending = timedOut
		return &Failure{Cause: "the model did not finish within " + TimeLimit.String(), Fix: "run it again"}
	}
	return err
}

// api is how messages name a provider's server and its settings.
type api struct{ name, key, address string }

// failure explains an HTTP status, or 0 for no answer. lasts is false where it is about this one request.
func (a api) failure(status int, words string) (f *Failure, lasts bool) {
	answered := fmt.Sprintf("%s answered %d", a.name, status)
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return &Failure{answered + ": it refused the key", "check the key in " + a.key}, true
	case status == http.StatusTooManyRequests:
		return &Failure{answered + ": the key is over its rate limit", "run it again later"}, true
	case status >= http.StatusInternalServerError:
		return &Failure{answered + ": it is overloaded or down", "run it again later"}, true
	case status == 0:
		fix := "check the network and " + a.address + ", and run it again"
		return &Failure{a.name + " gave no answer: " + OneLine(words), fix}, true
	}
	fix := "check `verifier.model`, " + a.address + " and the account"
	return &Failure{answered + ": " + OneLine(words), fix}, false
}

// OneLine makes someone else's words fit in a message.
func OneLine(text string) string {
	const limit = 300
	text = strings.Join(strings.Fields(text), " ")
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
