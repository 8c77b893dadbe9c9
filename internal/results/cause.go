package results

// Cause is what is known of why a suite's test fails. A report shows the failures of one cause together.
type Cause struct {
	// Suspects are the changed functions that the test ran, as closely as its language's instrument can tell.
	Suspects  []Suspect `json:"suspects,omitempty"`
	OnBase    bool      `json:"on_base,omitempty"`   // it fails on the base too
	Inherited bool      `json:"inherited,omitempty"` // it fails only because a test within it does

	// These are set on a finding.
	Failure string `json:"failure,omitempty"` // the test's own words, with which the finding's message ends
	Tests   int    `json:"tests,omitempty"`   // how many tests it stands for
	Gone    bool   `json:"gone,omitempty"`    // the change removes or skips the test, which only warns
}

// Suspect is a changed function.
type Suspect struct {
	Path     string `json:"path"`
	Function string `json:"function"`
}
