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
	"github.com/earnedpass/earnedpass/internal/intent"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/verdict"
	"github.com/earnedpass/earnedpass/internal/verifier/provider"
)

var (
	//go:embed prompts/propose.md
	proposePrompt string
	//go:embed prompts/run_cases.json
	runCasesSchema string
	//go:embed prompts/predict.md
	predictPrompt string
	//go:embed prompts/predict.json
	predictSchema string
)

// modelRun is a model's work on one artifact that has a spec.
type modelRun struct {
	model     *meter
	subject   *subject
	proposals *proposalSet
	earlier   *Record // from the last run; never nil
	inputs    func(*cases.Case) inputFiles

	proposed []*verdict.Proposal
	fresh    map[string]*verdict.Proposal // by id: those that first failed here, and so may be withdrawn
}

// run has the model propose cases, unless it has already seen exactly this artifact.
// A *Failure means that no case counted. Any other error is a fault.
func (m *modelRun) run(ctx context.Context) error {
	m.fresh = map[string]*verdict.Proposal{}
	key, run := m.subject.key(m.model.settings), &m.model.run
	if m.earlier.Key == key {
		if _, err := m.propose(ctx, m.earlier.cases()); err != nil {
			return err
		}
	}

	var err error
	run.Reused = anyCounts(m.proposed)
	if run.Reused {
		run.Model = cmp.Or(m.earlier.Model, run.Model)
	} else {
		err = m.ask(ctx)
	}
	failure, failed := errors.AsType[*Failure](err)
	if err != nil && !failed {
		return err
	}
	if err := m.secondOpinions(ctx); err != nil {
		return err
	}

	switch counted := anyCounts(m.proposed); {
	case !counted && failed:
		return failure
	case !counted:
		return m.model.nothingCounted(whyNoneCounts(m.proposed),
			"run it again; if it recurs, make the spec say how to call the artifact, or set another `verifier.model`")
	case !failed:
		run.Key = key
	}
	return nil
}

func (m *modelRun) ask(ctx context.Context) error {
	return m.model.converse(ctx, &provider.Task{
		System: proposePrompt, Prompt: "Test the artifact against its spec.",
		Tools: m.tools(), Unfinished: m.unfinished,
	}, 1-reviewShare)
}

// propose executes cases as the model's own, so that a failure needs a quote and a second opinion.
func (m *modelRun) propose(ctx context.Context, proposed []*cases.Case) ([]*verdict.Proposal, error) {
	known := len(m.proposals.all)
	proposals, err := m.proposals.run(ctx, proposed) // after an error, some may still have failed
	for _, p := range m.proposals.all[known:] {
		p.ByModel = true
		if p.Row.Status == results.Failed {
			p.Row.Review.Unquoted, m.fresh[p.Row.ID] = true, p
		}
	}
	for i, p := range proposals {
		// The same case may come again with a better quote.
		review := p.Row.Review
		if review != nil && review.Unquoted && intent.Quotes(m.subject.spec, proposed[i].Quote) {
			p.Row.Case, review.Unquoted, review.Pending = proposed[i], false, true
		}
		if !slices.Contains(m.proposed, p) {
			m.proposed = append(m.proposed, p)
		}
	}
	return proposals, err
}

func (m *modelRun) unfinished() string {
	if anyCounts(m.proposed) {
		return ""
	}
	return "You cannot stop yet: " + whyNoneCounts(m.proposed) +
		". Only executed cases are read. Call run_cases with a case that runs the artifact and checks what it produces."
}

// whyNoneCounts words what became of proposals of which none counts.
func whyNoneCounts(proposals []*verdict.Proposal) string {
	if len(proposals) == 0 {
		return "no case was run"
	}
	var endings []string
	count := map[string]int{}
	for _, p := range proposals {
		ending := "failed without reaching the artifact"
		switch {
		case p.Row.Status == results.Vacuous:
			ending = "vacuous (passed with the artifact taken away)"
		case p.Row.Status == results.Flaky:
			ending = "flaky"
		case p.Row.Status == results.NotRun:
			ending = "not run (" + cmp.Or(p.Row.Message, "cut short") + ")"
		case p.Row.Review.Withdrawn != "":
			ending = "withdrawn"
		}
		count[ending]++
		if count[ending] == 1 {
			endings = append(endings, ending)
		}
	}
	for i, ending := range endings {
		endings[i] = fmt.Sprintf("%d %s", count[ending], ending)
	}
	return "no case counted: " + strings.Join(endings, ", ")
}
