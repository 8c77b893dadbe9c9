package statement

// Run is what claims are checked against.
type Run struct {
	Suites   []Suite   `json:"suites,omitempty"` // those that ran
	Failures []Failure `json:"failures,omitempty"`
	// Cases counts the frozen cases and examples that ran.
	Cases int `json:"cases,omitempty"`
	// Partial is set where the project has suites or cases that did not run.
	Partial bool `json:"partial,omitempty"`
	// Elsewhere is set where some of those run in another shard.
	Elsewhere bool `json:"elsewhere,omitempty"`
	// BrokenOnBase names a base test that fails on the new code, and that the change edits or removes.
	BrokenOnBase string `json:"broken_on_base,omitempty"`
	// Added is nil where it is not known.
	Added *Added `json:"added,omitempty"`
}

// Suite is the size of one suite.
type Suite struct {
	Name string `json:"name"`
	Ran  int    `json:"ran"`
	// Least and Most bound the number of tests that anyone could count in it, with or without subtests,
	// rows of parameters and skips. Most is 0 where there is no such bound.
	Least int `json:"least"`
	Most  int `json:"most"`
	// Unloaded is set where some of its tests did not build or load.
	Unloaded bool `json:"unloaded,omitempty"`
}

// Failure is a test or a case that fails for good. With neither FailedBefore nor PassedBefore, its past is unknown.
type Failure struct {
	ID     string `json:"id"`               // of its row
	Title  string `json:"title,omitempty"`  // what the source calls it
	Family string `json:"family,omitempty"` // the whole test that it is part of
	Path   string `json:"path,omitempty"`
	Suite  string `json:"suite,omitempty"`

	Added        bool `json:"added,omitempty"` // by the change
	FailedBefore bool `json:"failed_before,omitempty"`
	PassedBefore bool `json:"passed_before,omitempty"`
}

// Added is what a change adds to the tests.
type Added struct {
	Tests int `json:"tests"` // that we saw, with subtests and rows of parameters
	// Lines counts the changed lines of test files. Unseen counts those in files from which no test ran.
	Lines  int `json:"lines"`
	Unseen int `json:"unseen"`
}

// IsEmpty reports whether nothing ran.
func (r *Run) IsEmpty() bool { return len(r.Suites)+r.Cases == 0 }

func (r *Run) ran() int {
	n := r.Cases
	for _, s := range r.Suites {
		n += s.Ran
	}
	return n
}

// exceeds reports whether the project has fewer tests than count, however they are counted.
func (r *Run) exceeds(count int) bool {
	most := r.Cases
	for _, s := range r.Suites {
		if s.Most == 0 {
			return false
		}
		most += s.Most
	}
	return !r.Partial && len(r.Suites) > 0 && count > most
}
