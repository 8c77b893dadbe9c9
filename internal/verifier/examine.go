package verifier

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/results"
)

var (
	//go:embed prompts/examine.md
	examinePrompt string
	//go:embed prompts/run_cases.json
	runCasesSchema string
	//go:embed prompts/predict.md
	predictPrompt string
	//go:embed prompts/predict.json
	predictSchema string
)

// secondOpinionShare is the part of the budget that is kept back for second opinions.
const secondOpinionShare = 0.25

// Examination is Claude Code's work on one artifact.
type Examination struct {
	Claude   *Claude
	Subject  *Subject
	Settings config.Verifier
	Docket   *Docket
	Earlier  *Record // from the last run; never nil

	proposed []*Trial
	fresh    map[string]*Trial // by id: those that first failed here, and so may be withdrawn
}

// Run has the model propose cases, unless it has already examined exactly this artifact.
// A *Failure means that no case counted. Any other error is a fault.
func (e *Examination) Run(ctx context.Context) (results.VerifierRun, error) {
	e.fresh = map[string]*Trial{}
	key := e.Subject.key(e.Settings)
	run := results.VerifierRun{Model: e.Settings.Model}
	if e.Earlier.Key == key {
		if _, err := e.propose(ctx, e.Earlier.cases()); err != nil {
			return run, err
		}
	}

	var err error
	if run.Reused = AnyCounts(e.proposed); run.Reused {
		run.Model = cmp.Or(e.Earlier.Model, run.Model)
	} else {
		err = e.ask(ctx, &run)
	}
	failure, failed := errors.AsType[*Failure](err)
	if err != nil && !failed {
		return run, err
	}
	if err := e.secondOpinions(ctx, &run); err != nil {
		return run, err
	}

	switch counted := AnyCounts(e.proposed); {
	case !counted && failed:
		return run, failure
	case !counted:
		return run, e.nothingCounted(run.Ending)
	case !failed:
		run.Key = key
	}
	return run, nil
}

func (e *Examination) ask(ctx context.Context, run *results.VerifierRun) error {
	usage, err := e.Claude.converse(ctx, &conversation{
		system: examinePrompt, prompt: "Test the artifact against its spec.",
		tools: e.tools(), unfinished: e.unfinished,
		model: e.Settings.Model, maxTurns: e.Settings.MaxTurns, budgetUSD: e.Settings.BudgetUSD * (1 - secondOpinionShare),
	})
	run.Model, run.Turns, run.CostUSD, run.Ending = usage.Model, usage.Turns, usage.CostUSD, usage.Ending
	return err
}

// propose executes cases as the model's own, so that a failure needs a quote and a second opinion.
func (e *Examination) propose(ctx context.Context, proposed []*cases.Case) ([]*Trial, error) {
	known := len(e.Docket.Trials)
	trials, err := e.Docket.Try(ctx, proposed) // after an error, some may still have failed
	for _, t := range e.Docket.Trials[known:] {
		if t.ByModel = true; t.Row.Status == results.Failed {
			t.Row.Review.Unquoted, e.fresh[t.Row.ID] = true, t
		}
	}
	for i, t := range trials {
		// The same case may come again with a better quote.
		if review := t.Row.Review; review != nil && review.Unquoted && quotes(e.Subject.spec, proposed[i].Quote) {
			t.Row.Case, review.Unquoted, review.Pending = proposed[i], false, true
		}
		if !slices.Contains(e.proposed, t) {
			e.proposed = append(e.proposed, t)
		}
	}
	return trials, err
}

func (e *Examination) unfinished() string {
	if AnyCounts(e.proposed) {
		return ""
	}
	return "You cannot stop yet: " + WhyNoneCounts(e.proposed) + ". Only executed cases are read. Call run_cases with a case that runs the artifact and checks what it produces."
}

func (e *Examination) nothingCounted(ending string) *Failure {
	f := &Failure{Cause: WhyNoneCounts(e.proposed), Fix: "run it again; if it recurs, make the spec say how to call the artifact, or set another `verifier.model`"}
	switch ending {
	case "turn limit":
		f.Cause, f.Fix = f.Cause+" before the turn limit", "raise `verifier.max_turns`"
	case "budget limit":
		f.Cause, f.Fix = f.Cause+" before the budget limit", "raise `verifier.budget_usd`"
	}
	return f
}

// WhyNoneCounts words what became of trials of which none counts.
func WhyNoneCounts(trials []*Trial) string {
	if len(trials) == 0 {
		return "no case was run"
	}
	var fates []string
	tally := map[string]int{}
	for _, t := range trials {
		fate := "failed without reaching the artifact"
		switch {
		case t.Row.Status == results.Vacuous:
			fate = "vacuous (passed with the artifact taken away)"
		case t.Row.Status == results.Flaky:
			fate = "flaky"
		case t.Row.Status == results.NotRun:
			fate = "not run (" + cmp.Or(t.Row.Message, "cut short") + ")"
		case t.Row.Review.Withdrawn != "":
			fate = "withdrawn"
		}
		if tally[fate]++; tally[fate] == 1 {
			fates = append(fates, fate)
		}
	}
	for i, fate := range fates {
		fates[i] = fmt.Sprintf("%d %s", tally[fate], fate)
	}
	return "no case counted: " + strings.Join(fates, ", ")
}
