package action

import (
	"cmp"

	"github.com/earnedpass/earnedpass/internal/publish"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/verifier"
)

// verifierOptions hands the verifier the cases that our comment carries.
func (j *job) verifierOptions() verifier.Options {
	memory, err := verifier.DecodeMemory(j.previous.Payload)
	return verifier.Options{Memory: memory, Unread: cmp.Or(j.unread, err), Fork: j.event.fork, Install: true}
}

// carryCases returns the comment's payload with this run's verifier cases added.
func carryCases(payload []byte, r *results.Results) []byte {
	memory, _ := verifier.DecodeMemory(payload) // the run has reported one that is damaged
	return memory.After(r).Encode(publish.MaxPayload)
}
