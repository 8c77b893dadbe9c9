package verifier

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/intent"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/verdict"
	"github.com/earnedpass/earnedpass/internal/verifier/brief"
	"github.com/earnedpass/earnedpass/internal/verifier/native"
	"github.com/earnedpass/earnedpass/internal/verifier/provider"
)

// lacksSpec reports whether a file is code that no artifact with a spec holds.
func (v *Verifier) lacksSpec(name string) bool {
	hasIt := func(a *plan.Artifact) bool { return a.Paths.Match(name) && v.hasSpec(a) }
	return lang.IsSource(name) && v.Plan.MustRun(name) && !slices.ContainsFunc(v.Plan.Artifacts, hasIt)
}

// dueFiles returns the changed code that has no spec, if it falls to this shard: that which a new test can run,
// and the rest.
func (v *Verifier) dueFiles(tests *native.Set) (testable, others []string) {
	if !v.Change.HasBase() || v.Plan.Skipped != "" || !tests.IsOurs() {
		return nil, nil
	}
	for _, name := range v.Change.Matching(v.lacksSpec) {
		if tests.CanRun(name) {
			testable = append(testable, name)
		} else if v.Change.HeadFiles.Has(name) {
			others = append(others, name)
		}
	}
	return testable, others
}

// dueFunctions returns the changed functions of some files, riskiest first.
func (v *Verifier) dueFunctions(tests *native.Set, files []string) []*brief.Function {
	if len(files) == 0 {
		return nil
	}
	return brief.Rank(v.Workspace, slices.DeleteFunc(tests.Functions(), func(f native.Function) bool {
		_, isDue := slices.BinarySearch(files, f.Code.Path)
		return !isDue
	}))
}

// verifyChange has a model write tests for the changed code that has no spec, or says why none does.
func (v *verification) verifyChange(ctx context.Context) error {
	if v.isReplacedByCommand() || v.model == nil && !v.expectsModel() && v.unusedKey() == "" {
		return nil
	}
	testable, others := v.dueFiles(v.tests)
	functions := v.dueFunctions(v.tests, testable)
	switch {
	case v.model != nil && v.maySendSource():
		v.hintAtUntested(testable, others, len(functions))
		if len(functions) > 0 {
			return v.askAboutChange(ctx, functions)
		}
	case len(functions) == 0:
	case v.model == nil && v.expectsModel():
		v.noteNoKey(false)
	default:
		v.hintAtKey()
	}
	return nil
}

func (v *verification) askAboutChange(ctx context.Context, functions []*brief.Function) error {
	v.Progress.Update("verifier", 0, 1)
	defer v.Progress.Update("verifier", 1, 1)
	writer := &testWriter{
		model: v.newMeter(), tests: v.tests, brief: brief.New(v.Workspace, functions, v.statements(ctx)),
		earlier: v.opts.Memory.Of(NoArtifact),
	}
	// The diff can be cut short, while the tools show all of a file.
	digests, _ := v.Change.HeadFiles.Digests(v.Change.Matching(func(name string) bool {
		return v.Change.HeadFiles.Has(name) && !intent.IsDocument(name) && !config.IsOurs(name)
	}))
	err := writer.run(ctx, digests)
	v.runs = append(v.runs, writer.model.run)
	failure, ok := errors.AsType[*Failure](err)
	if !ok {
		return err
	}
	f := results.NewFinding(rules.VerifierFailed, "tests", "The verifier did not verify the change: "+failure.Cause+".")
	f.Fix = sentence(failure.Fix) + " If no test can run this code: " + verdict.AcceptCommand(f.ID)
	f.Path, f.Line = functions[0].Code.Path, functions[0].Line
	if lines := functions[0].Lines; len(lines) > 0 {
		f.Line = lines[0]
	}
	v.note(nil, f)
	return nil
}

// statements returns the change's description, issues and commit messages.
func (v *verification) statements(ctx context.Context) []intent.Passage {
	var passages []intent.Passage
	if v.opts.Statements != nil {
		passages = v.opts.Statements(ctx)
	}
	for _, p := range intent.OfCommits(v.Repo.Messages(ctx, v.Change.Base, intent.MaxCommits)) {
		if !slices.Contains(passages, p) {
			passages = append(passages, p)
		}
	}
	return passages
}

// hintAtUntested says what a model that was asked for does not get to test.
func (v *verification) hintAtUntested(testable, others []string, functions int) {
	switch {
	case !v.Change.HasBase() && v.opts.Asked && !v.opts.InputsOnly && v.tests.IsOurs():
		v.hints = append(v.hints, "No model wrote tests: it examines a change, so give --base.")
	case len(testable) > 0 && functions == 0:
		v.hints = append(v.hints, "No model wrote tests: the change has no executable line in a function.")
	}
	if len(others) == 0 {
		return
	}
	files := others[0]
	if len(others) > 1 {
		files += fmt.Sprintf(" and %d more", len(others)-1)
	}
	v.hints = append(v.hints, "No model wrote tests for "+files+": the verifier cannot run new tests in that language.")
}

// unusedKey names a key that lies in the environment.
func (v *verification) unusedKey() string {
	if v.opts.InputsOnly {
		return v.opts.UnusedKey
	}
	return provider.AnyKey(v.Environ)
}

// hintAtKey says how to put to use a key that lies in the environment.
func (v *verification) hintAtKey() {
	how := "pass --verifier, or merge a `verifier:` block into the base's config"
	switch {
	case v.opts.InputsOnly:
		how = "give the key as an input, such as `anthropic_api_key`"
	case v.model == nil:
		how = "merge `verifier: {provider: openai, model: NAME}` into the base's config"
	}
	v.hints = append(v.hints,
		fmt.Sprintf("%s is set, but no source was sent. To have a model test this change, %s.", v.unusedKey(), how))
}
