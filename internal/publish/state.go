package publish

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
)

const (
	// MaxPayload is the most that State.Payload may hold. A larger one is not stored.
	MaxPayload = 20 << 10

	maxFailures = 300
	stateOpen   = "<!-- state:"
	commentEnd  = " -->"
)

// State is what one run leaves in the sticky comment for the next.
type State struct {
	Head    string    `json:"head"`
	Run     int64     `json:"run,omitempty"` // the workflow run that verified Head; later runs have larger ids
	Failing Failures  `json:"failing"`
	Earlier *Failures `json:"earlier,omitempty"` // Failing at the push before Head, which a re-run still compares with
	Payload []byte    `json:"payload,omitempty"` // opaque here
}

// Failures is a bounded set of ids. It holds their digests, since an id can be of any length.
type Failures struct {
	Digests []string `json:"digests,omitempty"`
	Partial bool     `json:"partial,omitempty"` // some did not fit
}

// Add puts an id in the set, if there is room.
func (f *Failures) Add(id string) {
	switch {
	case f.Has(id):
	case len(f.Digests) < maxFailures:
		f.Digests = append(f.Digests, digest(id))
	default:
		f.Partial = true
	}
}

// Has reports whether the id is known to be in the set.
func (f *Failures) Has(id string) bool { return slices.Contains(f.Digests, digest(id)) }

// Without returns the set less the ids.
func (f *Failures) Without(ids []string) Failures {
	gone := make(map[string]bool, len(ids))
	for _, id := range ids {
		gone[digest(id)] = true
	}
	return Failures{Digests: slices.DeleteFunc(slices.Clone(f.Digests), func(d string) bool {
		return gone[d]
	}), Partial: f.Partial}
}

func digest(id string) string {
	sum := sha256.Sum256([]byte(id))
	return base64.StdEncoding.EncodeToString(sum[:6])
}

// encode returns a line that renders as nothing. Base64 cannot end the HTML comment that holds it.
func (s State) encode() string {
	if len(s.Payload) > MaxPayload {
		s.Payload = nil
	}
	payload := s.Payload
	s.Payload = nil // apart, so that it is not encoded twice
	fields, _ := json.Marshal(s)
	return stateOpen + base64.StdEncoding.EncodeToString(fields) + ":" + base64.StdEncoding.EncodeToString(payload) +
		commentEnd + "\n"
}

// decodeState reads a comment's second line and no other, since the rest quotes
// the output of the code under test. Anything unreadable is the zero State.
func decodeState(body string) State {
	_, rest, _ := strings.Cut(body, "\n")
	line, _, _ := strings.Cut(rest, "\n")
	line, ok := strings.CutPrefix(strings.TrimSuffix(strings.TrimSpace(line), commentEnd), stateOpen)
	left, right, _ := strings.Cut(line, ":")
	fields, fieldsErr := base64.StdEncoding.DecodeString(left)
	payload, payloadErr := base64.StdEncoding.DecodeString(right)
	var s State
	decoded := ok && fieldsErr == nil && payloadErr == nil
	if !decoded || json.Unmarshal(fields, &s) != nil || !s.bounded() {
		return State{}
	}
	s.Payload = nil
	if len(payload) > 0 && len(payload) <= MaxPayload {
		s.Payload = payload
	}
	return s
}

// bounded reports whether the state is one that we could have written, and so can write again.
func (s State) bounded() bool {
	odd := func(f *Failures) bool {
		return f != nil && (len(f.Digests) > maxFailures || slices.ContainsFunc(f.Digests, func(d string) bool {
			sum, err := base64.StdEncoding.DecodeString(d)
			return err != nil || len(sum) != 6 || len(d) != 8
		}))
	}
	return len(s.Head) <= 2*sha256.Size && !odd(&s.Failing) && !odd(s.Earlier)
}
