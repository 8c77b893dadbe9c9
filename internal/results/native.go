package results

import "github.com/earnedpass/earnedpass/internal/rules"

// NativeTest is one test function that a verifier wrote in the project's own kind of test, with its whole file.
type NativeTest struct {
	Path   string `json:"path"`
	Source string `json:"source"`
	Name   string `json:"name,omitempty"` // of the function; "" where the file as a whole did not run
	Why    string `json:"why,omitempty"`
	Quote  string `json:"quote,omitempty"`
	// Seconds is its time limit, where that is not the usual one.
	Seconds float64 `json:"timeout,omitempty"`

	// Required marks a test of a gate or of verifier.command, which is taken at its word.
	Required bool         `json:"required,omitempty"`
	Origin   *QuoteOrigin `json:"quote_origin,omitempty"` // nil where the quote was not found
	Opinion  *Opinion     `json:"opinion,omitempty"`
	// Intended is a judge's reason to think that the change means to alter what the test checks.
	Intended string `json:"intended,omitempty"`
	// Found is the gravest kind of finding that it has been, in this run or an earlier one.
	Found rules.Kind `json:"found,omitempty"`

	Before string `json:"before,omitempty"` // how it ended on the base
}

// QuoteOrigin is where a test's quote stands.
type QuoteOrigin struct {
	Where    string `json:"where"`               // such as "the pull request's description" or "README.md"
	ByChange bool   `json:"by_change,omitempty"` // this change wrote the words
}

// Opinion is what a second model said of a test's expectation, without seeing its result.
type Opinion struct {
	Agrees bool   `json:"agrees"`
	Reason string `json:"reason,omitempty"`
}

// HasCaught reports whether the test has shown something that is not folded away.
func (t *NativeTest) HasCaught() bool {
	return t.Found != "" && t.Found != rules.AlreadyOnBase && t.Found != rules.CaseDisputed
}

// Blocked reports whether the test has shown something that blocks by default.
func (t *NativeTest) Blocked() bool { return t.Found != "" && t.Found.Default() == rules.Block }
