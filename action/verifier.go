package action

import (
	"cmp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/publish"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/verifier"
	"github.com/earnedpass/earnedpass/internal/verifier/provider"
)

// modelInputs are the inputs that turn a model on, and say which.
type modelInputs struct {
	anthropicKey, claudeToken string
	openAIKey, openAIAddress  string
	name                      string
}

func (m modelInputs) hasClaude() bool { return m.anthropicKey != "" || m.claudeToken != "" }

// apply leaves an environment access to a provider only where an input gives its key.
// A key that the job holds for something else is not ours to spend.
func (m modelInputs) apply(environ []string) []string {
	dropped := []string{provider.AnthropicKey, provider.ClaudeToken, provider.OpenAIKey}
	if !m.hasClaude() {
		dropped = append(dropped, provider.ClaudeAccessVariables()...)
	}
	given := map[string]string{
		provider.AnthropicKey: m.anthropicKey, provider.ClaudeToken: m.claudeToken, provider.OpenAIKey: m.openAIKey,
	}
	// An address alone is not enough here: a fork's run would have it, and not the secret that goes with it.
	if m.openAIKey == "" {
		dropped = append(dropped, provider.OpenAIAddress)
	} else {
		given[provider.OpenAIAddress] = m.openAIAddress
	}
	environ = slices.DeleteFunc(environ, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(dropped, name) || given[name] != ""
	})
	for name, value := range given {
		if value != "" {
			environ = append(environ, name+"="+value)
		}
	}
	return environ
}

// verifierOptions hands the verifier the inputs, and the cases that our comment carries.
func (j *job) verifierOptions() verifier.Options {
	memory, err := verifier.DecodeMemory(j.previous.Payload)
	m := j.in.model
	opts := verifier.Options{
		Asked: m != modelInputs{}, Model: m.name, InputsOnly: true, UnusedKey: provider.AnyKey(j.environ),
		Memory: memory, Unread: cmp.Or(j.unread, err), Fork: j.event.fork, Install: true,
		Statements: j.statements,
	}
	if !m.hasClaude() && m.openAIKey+m.openAIAddress != "" {
		opts.Provider = config.OpenAI
	}
	return opts
}

// noteNothingCarried says that a verifier's failures end with this run, where no comment keeps them.
func (j *job) noteNothingCarried(r *results.Results) {
	isOfPull := j.event.kind == pullRequest || j.event.fromRepository != ""
	hasVerifier := j.in.mode == modeGate || len(r.Verifiers) > 0 ||
		slices.ContainsFunc(r.Cases, func(row results.Row) bool { return row.Source == results.FromVerifier })
	if j.in.comment == commentOff && isOfPull && hasVerifier {
		r.Notify("With `comment: off`, the verifier's failing cases are not carried from one run to the next, " +
			"so a later run can pass without replaying them. Freeze those that you want to keep.")
	}
}

// carryCases returns the comment's payload with this run's verifier cases added.
func carryCases(payload []byte, r *results.Results) []byte {
	memory, _ := verifier.DecodeMemory(payload) // the run has reported one that is damaged
	return memory.After(r).Encode(publish.MaxPayload)
}
