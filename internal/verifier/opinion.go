package verifier

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

const predictTurns = 3

// secondOpinions asks about each failure that could block. One that gets no
// answer stays pending, and blocks: a broken call must not excuse a failure.
func (m *modelRun) secondOpinions(ctx context.Context, run *results.VerifierRun) error {
	left := max(m.settings.BudgetUSD-run.CostUSD, m.settings.BudgetUSD*secondOpinionShare)
	for _, p := range m.proposals.all {
		if !awaitsOpinion(p, m.subject.spec) || left <= 0 {
			continue
		}
		predicted, cost, err := m.predict(ctx, p.Row.Case, left)
		run.CostUSD, left = run.CostUSD+cost, left-cost
		if _, failed := errors.AsType[*Failure](err); err != nil && !failed {
			return err
		}
		p.Row.Review.Predicted, p.Row.Review.Pending = predicted, predicted == nil
	}
	return nil
}

// awaitsOpinion is false once the quote has left the spec: a spec that was edited must not get the failure disputed.
func awaitsOpinion(p *verdict.Proposal, spec string) bool {
	review := p.Row.Review
	if p.Row.Status != results.Failed || !review.Pending {
		return false
	}
	couldBlock := !p.IsExcusedByBase() && (review.Withdrawn == "" || p.Started())
	return couldBlock && quotes(spec, p.Row.Case.Quote)
}

// predict shows a fresh context the spec and the command: neither what the case expects nor what came.
func (m *modelRun) predict(
	ctx context.Context, c *cases.Case, budgetUSD float64,
) (predicted *results.Prediction, costUSD float64, err error) {
	record := func(_ context.Context, arguments []byte) (string, error) {
		var p results.Prediction
		if err := decodeArguments(arguments, &p); err != nil {
			return "", err
		}
		p.Reason = oneLine(p.Reason)
		if p.Reason == "" {
			return "", refusal("`reason` is required")
		}
		if predicted == nil {
			predicted = &p
		}
		return "Recorded. You are done.", nil
	}
	usage, err := m.claude.converse(ctx, &conversation{
		system: predictPrompt, prompt: question(m.subject.spec, c),
		tools: []tool{{
			name: "predict", description: "Record what the command must produce.", schema: predictSchema, call: record,
		}},
		unfinished: func() string {
			if predicted == nil {
				return "You cannot stop yet: call predict."
			}
			return ""
		},
		model: m.settings.Model, maxTurns: predictTurns, budgetUSD: budgetUSD,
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
	return fmt.Sprintf("<spec>\n%s\n</spec>\n\nThe command, run by bash after its `files` are written:\n\n%s", spec,
		command.String())
}
