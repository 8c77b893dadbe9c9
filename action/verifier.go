package action

import (
	"cmp"
	"os"

	"github.com/earnedpass/earnedpass/internal/pipeline"
	"github.com/earnedpass/earnedpass/internal/publish"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/verifier"
)

// verifierOptions hands the verifier the cases in our comment, and a folder in
// which to install Claude Code. cleanUp removes that folder.
func (j *job) verifierOptions() (opts pipeline.VerifierOptions, cleanUp func()) {
	memory, err := verifier.DecodeMemory(j.previous.Payload)
	opts = pipeline.VerifierOptions{Memory: memory, Unread: cmp.Or(j.unread, err), Fork: j.event.fork}
	if j.in.anthropicKey == "" {
		return opts, func() {}
	}
	opts.InstallIn, err = os.MkdirTemp("", "earnedpass-client-")
	j.runner.warn(err)
	return opts, func() { _ = os.RemoveAll(opts.InstallIn) }
}

// carryCases returns the comment's payload with this run's verifier cases added.
func carryCases(payload []byte, r *results.Results) []byte {
	memory, _ := verifier.DecodeMemory(payload) // the run has reported one that is damaged
	return memory.After(r).Encode(publish.MaxPayload)
}
