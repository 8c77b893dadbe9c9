package verifier

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/verifier/brief"
	"github.com/earnedpass/earnedpass/internal/verifier/native"
	"github.com/earnedpass/earnedpass/internal/verifier/provider"
)

var (
	//go:embed prompts/opinion.md
	opinionPrompt string
	//go:embed prompts/opinion.json
	opinionSchema string
	//go:embed prompts/judge.md
	judgePrompt string
	//go:embed prompts/judge.json
	judgeSchema string
)

// review puts each failure that needs it to a fresh context. Without an answer a finding stays as it is.
// Opinions go first: one can bring a finding to light, while the judge can only fold one.
func (w *testWriter) review(ctx context.Context) error {
	for _, r := range w.tests.Results() {
		if !r.NeedsOpinion() {
			continue
		}
		if err := w.askOpinion(ctx, r); err != nil {
			return err
		}
	}
	for _, r := range w.tests.Results() {
		// In a run that is reused, the judge has had its say about the same change.
		if !r.NeedsJudge() || w.model.run.Reused {
			continue
		}
		if err := w.askJudge(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

// testSection shows one test without the others of its file.
func testSection(t *results.NativeTest) string {
	source, file := t.Source, lang.ReadTests(t.Path, t.Source)
	if function := file.Named(t.Name); function != nil {
		source = file.Alone(function)
	}
	return brief.Section("test", fmt.Sprintf("name=%q", t.Name), source)
}

// askOpinion shows the intent and the test: no code of the change, and nothing of what came of it.
func (w *testWriter) askOpinion(ctx context.Context, r *native.Result) error {
	type opinion struct {
		Reason string
		Agrees *bool
	}
	answer, err := ask(ctx, w.model, provider.Question{
		System: opinionPrompt, Tool: "give_opinion", Schema: opinionSchema,
		Prompt: w.brief.Purpose() + testSection(&r.Test) + brief.Section("quote", "", r.Test.Quote),
	}, func(o *opinion) error {
		if o.Agrees == nil {
			return provider.Refusal("`agrees` is required")
		}
		return requireReason(&o.Reason)
	})
	if answer != nil {
		r.Test.Opinion = &results.Opinion{Agrees: *answer.Agrees, Reason: answer.Reason}
	}
	return err
}

// askJudge folds a regression only for words of the intent that ask for it.
func (w *testWriter) askJudge(ctx context.Context, r *native.Result) error {
	type judgement struct {
		Reason, Quote string
		Intended      bool
	}
	answer, err := ask(ctx, w.model, provider.Question{
		System: judgePrompt, Tool: "judge", Schema: judgeSchema,
		Prompt: w.brief.Purpose() + w.brief.DiffAbout(r.Path) + testSection(&r.Test) +
			brief.Section("result_now", "", r.Message+"\n"+bothEnds(r.Detail, maxOutputBytes)),
	}, func(j *judgement) error {
		if j.Intended && w.brief.Intent.Find(j.Quote) == nil {
			return provider.Refusal("`quote` is not in the intent; without such words, `intended` is false")
		}
		return requireReason(&j.Reason)
	})
	if answer != nil && answer.Intended {
		r.Test.Intended = fmt.Sprintf("%s (%s: %q)", answer.Reason, w.brief.Intent.Find(answer.Quote).Where,
			oneLine(answer.Quote))
	}
	return err
}
