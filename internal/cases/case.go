// Package cases defines a case, judges what it produced, and reads frozen case files.
package cases

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"time"
)

// DefaultTimeout applies to a case that sets none.
const DefaultTimeout = 30 * time.Second

// Case is a command and what it must produce.
type Case struct {
	Why     string            `json:"why,omitempty"`
	Quote   string            `json:"quote,omitempty"` // the spec's words that demand it
	Run     string            `json:"run"`
	Dir     string            `json:"dir,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Stdin   string            `json:"stdin,omitempty"`
	Timeout Duration          `json:"timeout,omitempty"`
	Files   map[string]string `json:"files,omitempty"` // by path from the tree's root
	Expect  Expect            `json:"expect"`

	// Absent are files to take out of the tree first: those that a change adds to the base's data.
	Absent []string `json:"-"`
}

// Expect is what a case must produce. Every part that is set must hold.
type Expect struct {
	Exit Exit `json:"exit,omitzero"`

	Stdout         *string  `json:"stdout,omitempty"`
	StdoutContains []string `json:"stdout_contains,omitempty"`
	StdoutMatches  []string `json:"stdout_matches,omitempty"`
	StdoutJSON     string   `json:"stdout_json,omitempty"`

	Stderr         *string  `json:"stderr,omitempty"`
	StderrContains []string `json:"stderr_contains,omitempty"`
	StderrMatches  []string `json:"stderr_matches,omitempty"`
	StderrJSON     string   `json:"stderr_json,omitempty"`

	Files map[string]string `json:"files,omitempty"`

	// Transcript is a spec's console block: each command with its output and status.
	Transcript string `json:"transcript,omitempty"`
}

// Duration is a length of time that is written as text, such as "2s".
type Duration time.Duration

// MarshalText writes the duration as a case file has it.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// Deadline returns how long the case may run.
func (c *Case) Deadline() time.Duration {
	if c.Timeout == 0 {
		return DefaultTimeout
	}
	return time.Duration(c.Timeout)
}

// WithFiles returns a copy of the case that also brings these files.
func (c *Case) WithFiles(files map[string]string) *Case {
	with := *c
	with.Files = map[string]string{}
	maps.Copy(with.Files, c.Files)
	maps.Copy(with.Files, files)
	return &with
}

// Fingerprint identifies what a case does and demands. It leaves out Why and
// Quote, which can be reworded freely.
func (c *Case) Fingerprint() string {
	bare := *c
	bare.Why, bare.Quote, bare.Run = "", "", Normalize(c.Run)
	bare.Timeout = Duration(c.Deadline())
	if exact := c.Expect.Stdout; exact != nil {
		bare.Expect.Stdout = new(Normalize(*exact))
	}
	if exact := c.Expect.Stderr; exact != nil {
		bare.Expect.Stderr = new(Normalize(*exact))
	}
	if bare.Expect.Exit.IsZero() {
		bare.Expect.Exit = Exit{Codes: []int{0}}
	}
	data, _ := json.Marshal(bare) // strings and numbers always encode
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:6])
}

// Got is what one execution produced.
type Got struct {
	Exit     int    `json:"exit"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	TimedOut bool   `json:"timed_out,omitempty"`
	Overflow bool   `json:"overflow,omitempty"` // a stream went past its limit

	Files map[string]string `json:"-"` // those that Expect.Files names and that exist
}

// Entry is a case with its identity and the place where it is written.
type Entry struct {
	ID   string // ARTIFACT/SLUG
	Path string
	Line int
	Case *Case
}
