package verifier

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/results"
)

const predictTurns = 3

// secondOpinions asks about each failure that could block. One that gets no
// answer stays pending, and stands: a broken call must not excuse a failure.
func (e *Examination) secondOpinions(ctx context.Context, run *results.VerifierRun) error {
	left := max(e.Settings.BudgetUSD-run.CostUSD, e.Settings.BudgetUSD*secondOpinionShare)
	for _, t := range e.Docket.Trials {
		if !t.awaitsOpinion(e.Subject.spec) || left <= 0 {
			continue
		}
		predicted, cost, err := e.predict(ctx, t.Row.Case, left)
		run.CostUSD, left = run.CostUSD+cost, left-cost
		if _, failed := errors.AsType[*Failure](err); err != nil && !failed {
			return err
		}
		t.Row.Review.Predicted, t.Row.Review.Pending = predicted, predicted == nil
	}
	return nil
}

// awaitsOpinion is false once the quote has left the spec: a spec that was edited must not get the failure disputed.
func (t *Trial) awaitsOpinion(spec string) bool {
	review := t.Row.Review
	return t.Row.Status == results.Failed && review.Pending && !t.OnBase &&
		(review.Withdrawn == "" || t.started()) && quotes(spec, t.Row.Case.Quote)
}

// predict shows a fresh context the spec and the command: neither what the case expects nor what came.
func (e *Examination) predict(ctx context.Context, c *cases.Case, budgetUSD float64) (predicted *results.Prediction, costUSD float64, err error) {
	record := func(_ context.Context, arguments []byte) (string, error) {
		var p results.Prediction
		if err := decodeArguments(arguments, &p); err != nil {
			return "", err
		}
		if p.Reason = oneLine(p.Reason); p.Reason == "" {
			return "", refusal("`reason` is required")
		}
		if predicted == nil {
			predicted = &p
		}
		return "Recorded. You are done.", nil
	}
	usage, err := e.Claude.converse(ctx, &conversation{
		system: predictPrompt, prompt: question(e.Subject.spec, c),
		tools: []tool{{name: "predict", description: "Record what the command must produce.", schema: predictSchema, call: record}},
		unfinished: func() string {
			if predicted == nil {
				return "You cannot stop yet: call predict."
			}
			return ""
		},
		model: e.Settings.Model, maxTurns: predictTurns, budgetUSD: budgetUSD,
	})
	return predicted, usage.CostUSD, err
}

func question(spec string, c *cases.Case) string {
	var command strings.Builder
	encoder := json.NewEncoder(&command)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(struct { // strings always encode
		Run   string            `json:"run"`
		Dir   string            `json:"dir,omitempty"`
		Env   map[string]string `json:"env,omitempty"`
		Stdin string            `json:"stdin,omitempty"`
		Files map[string]string `json:"files,omitempty"`
	}{c.Run, c.Dir, c.Env, c.Stdin, c.Files})
	return fmt.Sprintf("<spec>\n%s\n</spec>\n\nThe command, run by bash after its `files` are written:\n\n%s", spec, command.String())
}
