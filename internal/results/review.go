package results

// Review is what is known of a verifier's case that has failed, in this run or an earlier one.
type Review struct {
	Unquoted  bool        `json:"unquoted,omitempty"`  // its quote was not in the spec
	Withdrawn string      `json:"withdrawn,omitempty"` // the model's reason
	Pending   bool        `json:"pending,omitempty"`   // the second opinion is still to come
	Predicted *Prediction `json:"predicted,omitempty"`
	Caught    bool        `json:"caught,omitempty"` // it has caught a bug, in this run or an earlier one

	// Data holds the small files that it read when it first failed, so that editing them cannot make it pass.
	Data map[string]string `json:"data,omitempty"`
}

// Prediction is what a model that saw only the spec and the command said that
// it must produce. A part that is nil is one that the spec does not settle.
type Prediction struct {
	Reason string            `json:"reason"`
	Stdout *string           `json:"stdout,omitempty"`
	Stderr *string           `json:"stderr,omitempty"`
	Exit   *int              `json:"exit,omitempty"`
	Files  map[string]string `json:"files,omitempty"`
}
