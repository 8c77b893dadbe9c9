// Package statement reads what a description or an agent's last message says about the tests,
// and finds what a run contradicts.
//
// It reads English, and reads it conservatively: words that it is unsure of are no claim.
// A claim can only add a finding. It is never evidence.
package statement

import (
	"regexp"
	"slices"
	"sync"
)

// Kind is what a claim says.
type Kind string

// The kinds of claim. Each is the subject of its finding.
const (
	AllPass      Kind = "all-pass"      // every test passes; Count is their number, or 0
	ExistingPass Kind = "existing-pass" // the tests that were there before pass
	Passed       Kind = "passed"        // Count tests pass, and others may fail
	Failed       Kind = "failed"        // Count tests fail, and no more
	NothingNew   Kind = "nothing-new"   // nothing fails that passed before
	Preexisting  Kind = "pre-existing"  // the failures are older than the change; Count is their number, or 0
	AddsTests    Kind = "adds-tests"    // the change adds at least Count tests
	AddsCases    Kind = "adds-cases"    // the same of cases, which may be rows of a table within one test
)

// Claim is one thing that a text says about the tests.
type Claim struct {
	Kind  Kind
	Count int

	in       *sentence
	unitOnly bool // it speaks of unit tests
	implied  bool // it gives only a count of passes, from which a reader takes it that nothing fails
}

// Statement is all that a text says about the tests.
type Statement struct {
	Claims []Claim

	text       string // without what a reader does not see
	sentences  []*sentence
	admissions []*sentence // those that say that something fails now
}

var onlySomeRan = lazy(`SUITE (was |were |is |has )?(not|never) (been )?(re-?)?run|not (re-?)?run (the )?SUITE|` +
	`scope: (targeted|partial|focused)`)

// Read reads Markdown or plain text.
func Read(text string) *Statement {
	text = visible(text)
	s := &Statement{text: text, sentences: sentencesOf(text)}
	s.admissions = admissionsIn(s.sentences)
	isPartial := slices.ContainsFunc(s.sentences, func(one *sentence) bool {
		return onlySomeRan().MatchString(one.words)
	})
	for _, one := range s.sentences {
		if one.elsewhere || one.words == "" {
			continue
		}
		s.Claims = slices.Concat(s.Claims, additionsIn(one), excusesIn(one))
		if !isPartial {
			s.Claims = append(s.Claims, resultsIn(one)...)
		}
	}
	s.reconcile()
	return s
}

// reconcile reads each claim in the light of the others.
func (s *Statement) reconcile() {
	all := slices.Clone(s.Claims)
	has := func(count int, kinds ...Kind) bool {
		return slices.ContainsFunc(all, func(c Claim) bool {
			return slices.Contains(kinds, c.Kind) && (count == 0 || c.Count == count)
		})
	}
	s.Claims = s.Claims[:0]
	for _, c := range all {
		switch {
		case c.Kind != AllPass && c.Kind != ExistingPass:
		case c.Count > 0 && c.Kind == AllPass && has(c.Count, AddsTests, AddsCases):
			continue // "Added 5 tests. All 5 tests pass."
		case c.implied && len(s.admissions) > 0:
			c.Kind = Passed
		case has(0, Preexisting):
			c.Kind = NothingNew
		}
		s.Claims = append(s.Claims, c)
	}
}

// SaysTestsPass reports whether any claim is that tests pass.
func (s *Statement) SaysTestsPass() bool {
	return slices.ContainsFunc(s.Claims, func(c Claim) bool {
		return c.Kind == AllPass || c.Kind == ExistingPass || c.Kind == Passed
	})
}

// lazy compiles a pattern at its first use. Most starts of the program read no statement.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
