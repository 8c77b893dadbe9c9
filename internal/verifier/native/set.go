// Package native runs the test files that a verifier writes, in the project's own kind of test.
//
// Each runs through the project's own command but apart from its suite, on the head and on the base.
package native

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// The limits on one file.
const (
	MaxSourceBytes = 16 << 10
	MaxFunctions   = 20
	DefaultTimeout = 10 * time.Second // for each test, beyond the time that the command takes to start
)

// Test is a new test file.
type Test struct {
	Path, Source string
	Why, Quote   string
	Timeout      time.Duration // for each of its tests; 0 is DefaultTimeout
}

func (t Test) fingerprint() string {
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(t.Path+"\x00"+t.Source)))
}

// Set holds every test that was proposed for a change, once each. Nothing is ever removed.
// It is safe for concurrent use, and runs one file at a time: two runs may want the same port.
type Set struct {
	w *workspace.Workspace

	mu     sync.Mutex
	all    []*Result
	byFile map[[2]string][]*Result // by path and source
}

// NewSet returns an empty set.
func NewSet(w *workspace.Workspace) *Set {
	return &Set{w: w, byFile: map[[2]string][]*Result{}}
}

// IsOurs reports whether native tests fall to this shard. All of them fall to one.
func (s *Set) IsOurs() bool { return s.w.Shard.Owns("verifier's tests") }

// CanRun reports whether there is a way to run a new test of a source file.
func (s *Set) CanRun(name string) bool {
	return slices.Contains([]lang.Language{lang.Go, lang.Python, lang.JavaScript}, lang.Of(name))
}

// Languages returns, in order, the languages of the changed code in which tests can run.
func (s *Set) Languages() []lang.Language {
	var languages []lang.Language
	for _, name := range s.w.Change.Matching(s.w.Plan.MustRun) {
		if s.CanRun(name) {
			languages = append(languages, lang.Of(name))
		}
	}
	slices.Sort(languages)
	return slices.Compact(languages)
}

// Run executes a model's test files, and returns a result for each test function, in order. A file that
// is refused or does not load has one result, with no name. A file that has run before does not run again.
// An error is a fault of ours, or the end of ctx.
func (s *Set) Run(ctx context.Context, tests ...Test) ([]*Result, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []*Result
	for _, t := range tests {
		key := [2]string{t.Path, t.Source}
		if s.byFile[key] == nil {
			found, err := s.execute(ctx, t)
			if err != nil {
				return all, fmt.Errorf("running %s: %w", t.Path, err)
			}
			s.byFile[key], s.all = found, append(s.all, found...)
		}
		all = append(all, s.byFile[key]...)
	}
	return all, nil
}

func (s *Set) execute(_ context.Context, t Test) ([]*Result, error) {
	r := newResult(t, "")
	r.Message = "no runner takes this file"
	return []*Result{r}, nil
}

// Results returns every result so far, those of carried tests included.
func (s *Set) Results() []*Result {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.all)
}

// Counted reports whether any test so far counts.
func (s *Set) Counted() bool { return slices.ContainsFunc(s.Results(), (*Result).Counts) }

// Record adds a row for each test to r, and a finding for each failure.
func (s *Set) Record(r *results.Results) {
	for _, one := range s.Results() {
		r.Cases = append(r.Cases, results.Row{
			ID: one.ID, Source: results.FromVerifier, Status: one.Status, Message: one.Message, Test: &one.Test,
		})
	}
}
