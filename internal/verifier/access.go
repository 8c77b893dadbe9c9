package verifier

import (
	"cmp"
	"context"
	"slices"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/verifier/native"
	"github.com/earnedpass/earnedpass/internal/verifier/provider"
)

// chooseModel settles the model's settings, and sets v.model where one can be reached.
func (v *Verifier) chooseModel(ctx context.Context) {
	s := v.Plan.Verifier
	s.Provider, s.Model = cmp.Or(s.Provider, v.opts.Provider, config.Claude), cmp.Or(v.opts.Model, s.Model)
	v.settings = s
	switch {
	case v.isReplacedByCommand(), v.key() == "":
	case s.Provider == config.OpenAI:
		v.model = provider.NewOpenAI(v.Environ)
	default:
		v.model = v.findClaude(ctx)
	}
}

func (v *Verifier) isReplacedByCommand() bool {
	return v.Plan.Verifier.Command != "" && !v.Plan.VerifierAdded
}

// key returns the name of the variable that gives access to the chosen provider, or "".
func (v *Verifier) key() string {
	if v.settings.Provider == config.OpenAI {
		return provider.OpenAIAccess(v.Environ)
	}
	return provider.ClaudeAccess(v.Environ)
}

func (v *Verifier) findClaude(ctx context.Context) *provider.Claude {
	checkout := v.Root
	if v.Repo != nil {
		checkout = v.Repo.TopLevel
	}
	claude := provider.FindClaude(v.Environ, checkout, v.Sandbox.Private)
	if v.opts.Install && claude.IsMissing() && v.hasWorkForModel() {
		claude.Install(ctx, v.Environ)
	}
	return claude
}

func (v *Verifier) hasWorkForModel() bool {
	tests := native.NewSet(v.Workspace)
	testable, _ := v.dueFiles(tests)
	hasFunctions := v.maySendSource() && len(v.dueFunctions(tests, testable)) > 0
	return hasFunctions || slices.ContainsFunc(v.dueArtifacts(), v.hasSpec)
}

// expectsModel reports whether the caller or the config speaks of a model.
func (v *Verifier) expectsModel() bool {
	_, ruled := v.Plan.Rules[rules.VerifierNotRun]
	return v.opts.Asked || v.Plan.Verifier.Configured || ruled
}

// maySendSource reports whether someone who may decide that has asked for a model.
// A block that only the change adds does not count: its author may be a stranger.
func (v *Verifier) maySendSource() bool { return v.opts.Asked || v.Plan.VerifierOnBase }

// noteNoKey warns where someone would expect a model to have run.
func (v *verification) noteNoKey(isExpected bool) {
	isExpected = isExpected || v.expectsModel()
	hasAnother := v.Plan.Verifier.Command != "" || v.Gate != ""
	f := results.NewFinding(rules.VerifierNotRun, "key", "There is no API key, so no model proposed cases.")
	isNoted := slices.ContainsFunc(v.findings, func(other results.Finding) bool { return other.ID == f.ID })
	if !isExpected || hasAnother || isNoted {
		return
	}
	switch {
	case v.opts.Fork:
		f.Fix = "A fork's run is given no secrets. " +
			"To have a model examine the change, review it and push it to a branch of this repository."
	case v.settings.Provider == config.OpenAI:
		f.Fix = "Set " + provider.OpenAIKey + ", or " + provider.OpenAIAddress + " for a server that needs none. " +
			"In the Action, set `openai_api_key`; for such a server, to any word."
	default:
		f.Fix = "Set " + provider.AnthropicKey + " (in the Action, `anthropic_api_key`). " +
			"For another provider, set `verifier.provider`."
	}
	v.note(nil, f)
}
