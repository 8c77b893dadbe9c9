package verifier

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/verifier/brief"
	"github.com/earnedpass/earnedpass/internal/verifier/native"
	"github.com/earnedpass/earnedpass/internal/verifier/provider"
)

var (
	//go:embed prompts/tests.md
	testsPrompt string
	//go:embed prompts/tests_blind.md
	blindPrompt string
	//go:embed prompts/tests_diff.md
	diffPrompt string
	//go:embed prompts/run_tests.json
	runTestsSchema string
)

const (
	// blindShare is the part of the budget that the first stage may spend.
	blindShare = 0.3
	// maxTestFiles is how many files one stage may run.
	maxTestFiles = 20
)

// testWriter is a model's work on changed code that has no spec.
type testWriter struct {
	model   *meter
	tests   *native.Set
	brief   *brief.Brief
	earlier *Record // from the last run; never nil

	written []*native.Result // by the model, in this run or in the one that is reused
}

// stage is one of the two conversations. Each starts afresh, so that neither can use up the other's turns.
type stage struct {
	*testWriter
	hider *strings.Replacer // set while the model may not see the new code
	files int
}

// run has the model write tests, unless it has already seen exactly this change.
// A *Failure means that no test counted. Any other error is a fault.
func (w *testWriter) run(ctx context.Context, digests map[string]string) error {
	opening, diff, run := w.brief.Opening(), w.brief.Diff(), &w.model.run
	key := digest(opening, diff, digests, w.model.settings, testsPrompt, blindPrompt, diffPrompt)
	if w.earlier.Key == key {
		if err := w.tests.Carry(ctx, w.earlier.PassedTests); err != nil {
			return err
		}
		w.written = slices.DeleteFunc(w.tests.Results(), func(r *native.Result) bool { return r.Test.Required })
	}

	var err error
	run.Reused = w.counted()
	if run.Reused {
		run.Model = cmp.Or(w.earlier.Model, run.Model)
	} else {
		err = w.converse(ctx, opening, diff)
	}
	failure, failed := errors.AsType[*Failure](err)
	if err != nil && !failed {
		return err
	}
	if err := w.review(ctx); err != nil {
		return err
	}

	switch counted := w.counted(); {
	case !counted && failed:
		return failure
	case !counted:
		return w.model.nothingCounted(native.WhyNoneCounts(w.written), "run it again, or set another `verifier.model`")
	case !failed:
		run.Key = key
	}
	run.Unreached = w.brief.Unreached(w.tests.Results())
	return nil
}

// converse runs both stages. It returns the first *Failure, and keeps the first ending that cut one short.
func (w *testWriter) converse(ctx context.Context, opening, diff string) error {
	blind := &stage{testWriter: w, hider: w.brief.Hider()}
	first := w.model.converse(ctx, blind.task(ctx, blindPrompt, opening, w.brief.Blind), blindShare)
	if _, failed := errors.AsType[*Failure](first); first != nil && !failed {
		return first
	}
	ending := w.model.run.Ending
	sighted := &stage{testWriter: w}
	second := w.model.converse(ctx, sighted.task(ctx, diffPrompt, opening+diff, w.brief.Head), 1-reviewShare)
	if w.model.run.Ending == provider.Completed || first != nil {
		w.model.run.Ending = ending
	}
	if _, failed := errors.AsType[*Failure](second); second != nil && !failed {
		return second
	}
	return cmp.Or(first, second)
}

func (w *testWriter) counted() bool { return slices.ContainsFunc(w.written, (*native.Result).Counts) }

func (s *stage) task(ctx context.Context, instructions, material string, view *brief.View) *provider.Task {
	return &provider.Task{
		System: testsPrompt + "\n" + instructions,
		Prompt: material + s.testsSoFar() +
			fmt.Sprintf("Write the tests, and call run_tests. You have at most %d replies.", s.model.settings.MaxTurns),
		Tools: append(view.Tools(), provider.Tool{
			Name: "run_tests", Schema: runTestsSchema,
			Call: func(conversation context.Context, arguments []byte) (string, error) {
				return s.runTests(ctx, conversation.Err, arguments)
			},
			Description: "Run new test files on the head and on the base, and record each result for good. " +
				"Send several at once.",
		}),
		Unfinished: s.unfinished,
	}
}

// testsSoFar lists the tests that need not be written again, and none of their output.
func (s *stage) testsSoFar() string {
	var text strings.Builder
	for _, r := range s.tests.Results() {
		if r.Status == results.NotRun {
			continue
		}
		outcome := strings.TrimSpace(string(r.Status) + " " + string(r.Kind()))
		fmt.Fprintf(&text, "%s %s::%s (%s)\n", outcome, r.Test.Path, r.Test.Name, clip(oneLine(r.Test.Why), 160))
	}
	if text.Len() == 0 {
		return ""
	}
	return brief.Section("tests_so_far", "", clip(text.String(), 8<<10))
}

func (s *stage) unfinished() string {
	if s.counted() {
		return ""
	}
	return "You cannot stop yet: no test counts. Only executed tests are read. " +
		"Call run_tests with a test that calls a changed function and checks its result."
}

func (s *stage) hide(text string) string {
	if s.hider == nil {
		return text
	}
	return s.hider.Replace(text)
}

// sentTest is one of the arguments of run_tests.
type sentTest struct{ Path, Source, Why, Quote string }

// runTests starts no file once the conversation has ended. One that has started runs on, or its failures would be lost.
func (s *stage) runTests(ctx context.Context, ended func() error, arguments []byte) (string, error) {
	const maxAnswerBytes = 24 << 10
	var sent struct{ Tests []sentTest }
	if err := provider.Decode(arguments, &sent); err != nil {
		return "", err
	}
	if len(sent.Tests) == 0 {
		return "", provider.Refusal("`tests` is empty")
	}
	var answers []string
	for _, t := range sent.Tests {
		if err := ended(); err != nil {
			return "", err
		}
		t.Path = strings.TrimPrefix(t.Path, "./")
		if problem := s.refusal(t); problem != "" {
			answers = append(answers, oneLine(t.Path)+": NOT RUN: "+problem)
			continue
		}
		s.files++
		found, err := s.tests.Run(ctx, native.Test{
			Path: t.Path, Source: t.Source, Why: oneLine(t.Why), Quote: clip(t.Quote, 1000),
		})
		if err != nil {
			return "", err
		}
		for _, r := range found {
			s.keep(r, clip(t.Quote, 1000))
			answers = append(answers, s.words(r, maxAnswerBytes/len(sent.Tests)/len(found)))
		}
	}
	return strings.Join(answers, "\n"), nil
}

// refusal says why a file may not run, beyond what the set refuses, or returns "".
func (s *stage) refusal(t sentTest) string {
	if s.files >= maxTestFiles {
		return fmt.Sprintf("the limit is %d files", maxTestFiles)
	}
	for _, r := range s.written {
		isEdited := r.Status == results.Failed && r.Test.Path == t.Path && r.Test.Source != t.Source
		if isEdited && lang.ReadTests(t.Path, t.Source).Named(r.Test.Name) != nil {
			return r.Test.Name + " has failed, and stays on the record as it was written. Send the file without it."
		}
	}
	return ""
}

// keep notes a result as the model's, and looks its quote up. The same file may come again with a better quote.
func (s *stage) keep(r *native.Result, quote string) {
	if origin := s.brief.Intent.Find(quote); origin != nil && r.Test.Origin == nil {
		r.Test.Quote, r.Test.Origin = quote, origin
	}
	if !slices.Contains(s.written, r) {
		s.written = append(s.written, r)
	}
}

// words tells the model what came of a test. A failure's traceback would show the new code.
func (s *stage) words(r *native.Result, room int) string {
	shown := *r
	shown.Message, shown.Detail = s.hide(r.Message), bothEnds(s.hide(r.Detail), room)
	if s.hider != nil && r.Status == results.Failed {
		shown.Detail = ""
	}
	text := strings.TrimSpace(shown.Words())
	switch {
	case r.Kind() == rules.AlreadyOnBase:
		text += "\nThe base fails in the same way, so this shows nothing against the change. " +
			"If the test checks several inputs, send those that it did not get to as tests of their own."
	case r.Kind() == rules.CaseDisputed && r.Test.Origin == nil:
		text += "\nThe base does not pass it and its quote is not in the intent, so nobody will be shown it. " +
			"If the intent does demand this, send the same file again with the intent's exact words."
	}
	return text
}
