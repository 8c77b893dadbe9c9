package testrunner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

// Test is one result, named so that it can be found again in another revision.
type Test struct {
	*testreport.Test
	ID     string // within the suite
	Family string // the ID of the whole test that this is a case of; its own where it is whole
	Title  string // what the source calls the whole test, without its parameters or what encloses it
	Unit   string // the package or file that loads as one, from the suite's folder
	Folder string // from the root, where the unit is a package
	Path   string // its file from the root, where that is known

	Repeated       bool // another test of the run has its name
	Doctest        bool // it is an example in code or documentation, and so comes and goes with that
	Flaky          bool
	VaryingID      bool // its id differs from run to run, so no selection can name it
	OrderDependent bool // it fails only in a whole run

	runner Runner
	dir    string // where its runner started, from the root
}

// AsIn returns a copy of a test, with its line in a revision whose file only lacks some other tests.
func (t *Test) AsIn(there, here *Source) *Test {
	same, reported := *t, *t.Test
	same.Test = &reported
	if t.Line == 0 || t.Path == "" || there.Same(here.Files, t.Path) {
		return &same
	}
	reported.Line = 0
	lines := here.Lines(t.Path)
	if t.Line <= len(lines) {
		reported.Line = 1 + slices.Index(there.Lines(t.Path), lines[t.Line-1])
	}
	return &same
}

// nameWithin names a test by what the report calls it, after a prefix that may be empty.
func (t *Test) nameWithin(prefix string) {
	if prefix != "" {
		prefix += "::"
	}
	t.ID = prefix + cmp.Or(t.Name, "(unnamed)")
	t.Family = t.ID
	if t.Parent != "" {
		t.Family = prefix + t.Parent
	}
	t.Title = cmp.Or(t.Title, lastTitle(t.outermost()))
}

// outermost returns the name of the whole test.
func (t *Test) outermost() string { return cmp.Or(t.Parent, t.Name) }

// OwnTitle returns what the source calls this very test, which may be within another.
func (t *Test) OwnTitle() string {
	if t.Parent == "" {
		return t.Title
	}
	return lastTitle(t.Name)
}

// IsParameterRow reports whether a test is one of several that a table of parameters makes of one function.
func (t *Test) IsParameterRow() bool { return t.Parent == "" && !t.Repeated && t.ID != t.Family }

func lastTitle(name string) string {
	if at := strings.LastIndex(name, testreport.Separator); at >= 0 {
		return name[at+len(testreport.Separator):]
	}
	return name
}

// Passed is false for a nil test, like Failed, Skipped and Executed.
func (t *Test) Passed() bool { return t != nil && t.Status == testreport.Passed }

// Failed reports whether the test ran and failed.
func (t *Test) Failed() bool { return t != nil && t.Status == testreport.Failed }

// Skipped reports whether the test was skipped or expected to fail.
func (t *Test) Skipped() bool { return t != nil && t.Status == testreport.Skipped }

// Executed reports whether the test passed or failed.
func (t *Test) Executed() bool { return t.Passed() || t.Failed() }

// Filter returns the tests that match.
func Filter(tests []*Test, match func(*Test) bool) []*Test {
	var found []*Test
	for _, t := range tests {
		if match(t) {
			found = append(found, t)
		}
	}
	return found
}

// Distinct returns each test's word, sorted and without repeats.
func Distinct(tests []*Test, word func(*Test) string) []string {
	words := make([]string, len(tests))
	for i, t := range tests {
		words[i] = word(t)
	}
	slices.Sort(words)
	return slices.Compact(words)
}
