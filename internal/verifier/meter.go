package verifier

import (
	"cmp"
	"context"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/verifier/provider"
)

// reviewShare is the part of a budget that is kept back for second opinions and the judge.
const reviewShare = 0.25

// meter holds the conversations about one artifact, or about the change, to one budget.
type meter struct {
	provider provider.Provider
	settings config.Verifier
	run      results.VerifierRun // what they have taken so far
	// forReviews is what questions may still spend. It is nil before the first.
	forReviews *provider.Budget
}

func (v *Verifier) newMeter() *meter {
	m := &meter{provider: v.model, settings: v.settings}
	if v.settings.Provider == config.Claude {
		m.settings.Model = cmp.Or(v.settings.Model, config.DefaultModel)
	}
	m.run.Model = m.settings.Model
	return m
}

func (m *meter) budget() provider.Budget {
	return provider.Budget{USD: m.settings.BudgetUSD, Tokens: m.settings.BudgetTokens}
}

func (m *meter) spent() provider.Budget {
	return provider.Budget{USD: m.run.CostUSD, Tokens: m.run.Tokens}
}

func (m *meter) limits(budget provider.Budget) provider.Limits {
	s := m.settings
	return provider.Limits{Model: s.Model, Turns: s.MaxTurns, ReplyTokens: s.MaxReplyTokens, Budget: budget}
}

func (m *meter) charge(spent provider.Budget) {
	m.run.CostUSD, m.run.Tokens = m.run.CostUSD+spent.USD, m.run.Tokens+spent.Tokens
}

// converse runs a task until all that was spent reaches a share of the budget.
func (m *meter) converse(ctx context.Context, task *provider.Task, share float64) error {
	task.Limits = m.limits(m.budget().Share(share).Less(m.spent()))
	switch {
	case task.Model == "":
		return &Failure{Cause: "no model is named", Fix: "set the input `model`, or `verifier.model`"}
	case task.IsSpent() && m.settings.Provider == config.OpenAI:
		m.run.Ending = provider.TokenLimit
		return nil
	case task.IsSpent():
		m.run.Ending = provider.BudgetLimit
		return nil
	}
	usage, err := m.provider.Converse(ctx, task)
	m.charge(usage.Spent)
	m.run.Model, m.run.Turns, m.run.Ending = usage.Model, m.run.Turns+usage.Turns, usage.Ending
	return err
}

// ask puts a question to a fresh context. The answer is nil if none came, or if no budget is left.
func ask[T any](ctx context.Context, m *meter, q provider.Question, check func(*T) error) (*T, error) {
	if m.forReviews == nil {
		m.forReviews = new(m.budget().Less(m.spent()).AtLeast(m.budget().Share(reviewShare)))
	}
	q.Limits = m.limits(*m.forReviews)
	if q.IsSpent() || q.Model == "" {
		return nil, nil
	}
	answer, usage, err := provider.Ask(ctx, m.provider, q, check)
	m.charge(usage.Spent)
	*m.forReviews = m.forReviews.Less(usage.Spent)
	return answer, err
}

// nothingCounted explains work that left no evidence. fix is for where no limit cut it short.
func (m *meter) nothingCounted(cause, fix string) *Failure {
	setting := map[string]string{
		provider.TurnLimit: "max_turns", provider.BudgetLimit: "budget_usd", provider.TokenLimit: "budget_tokens",
	}[m.run.Ending]
	if setting == "" {
		return &Failure{Cause: cause, Fix: fix}
	}
	return &Failure{Cause: cause + " before the " + m.run.Ending, Fix: "raise `verifier." + setting + "`"}
}

// requireReason tidies the reason that comes with an answer, and refuses an answer without one.
func requireReason(reason *string) error {
	*reason = oneLine(*reason)
	if *reason == "" {
		return provider.Refusal("`reason` is required")
	}
	return nil
}
