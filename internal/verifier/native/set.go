// Package native runs the test files that a verifier writes, in the project's own kind of test.
//
// Each runs through the project's own command but apart from its suite, on the head and on the base.
package native

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/snapshot"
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

// TestOf returns the file that a kept test is in.
func TestOf(kept *results.NativeTest) Test {
	limit := time.Duration(kept.Seconds * float64(time.Second))
	return Test{Path: kept.Path, Source: kept.Source, Why: kept.Why, Quote: kept.Quote, Timeout: limit}
}

// Set holds every test that was proposed for a change, once each. Nothing is ever removed.
// It is safe for concurrent use, and runs one file at a time: two runs may want the same port.
type Set struct {
	w                      *workspace.Workspace
	head, base             *snapshot.Snapshot // base may be nil
	changedCode, wholeCode func() *changedCode

	mu     sync.Mutex
	all    []*Result
	byFile map[[2]string][]*Result // the files that ran whole, by path and source
}

// NewSet returns an empty set.
func NewSet(w *workspace.Workspace) *Set {
	return &Set{
		w: w, head: w.Change.HeadFiles, base: w.Change.BaseFiles, byFile: map[[2]string][]*Result{},
		changedCode: sync.OnceValue(func() *changedCode { return readChangedCode(w) }),
		wholeCode:   sync.OnceValue(func() *changedCode { return readWholeCode(w) }),
	}
}

// NewSetOn returns an empty set for another version of the head, such as one with a planted defect.
// It compares nothing with the base.
func NewSetOn(w *workspace.Workspace, head *snapshot.Snapshot) *Set {
	s := NewSet(w)
	s.head, s.base = head, nil
	return s
}

// IsOurs reports whether native tests fall to this shard. All of them fall to one.
func (s *Set) IsOurs() bool { return s.w.Shard.Owns("verifier's tests") }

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
	return s.runAll(ctx, tests, false)
}

func (s *Set) runAll(ctx context.Context, tests []Test, required bool) ([]*Result, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []*Result
	for _, t := range tests {
		t.Path = strings.TrimPrefix(t.Path, "./")
		key := [2]string{t.Path, t.Source}
		if s.byFile[key] == nil {
			found, err := s.runRest(ctx, t, required)
			if err != nil {
				return all, err
			}
			s.byFile[key] = found
		}
		all = append(all, s.byFile[key]...)
	}
	return all, nil
}

// runRest runs those tests of a file that have not run as carried ones, and returns the results of all.
func (s *Set) runRest(ctx context.Context, t Test, required bool) ([]*Result, error) {
	known := slices.DeleteFunc(slices.Clone(s.all), func(r *Result) bool {
		return r.Test.Path != t.Path || r.Test.Source != t.Source
	})
	if len(known) == 0 {
		return s.execute(ctx, t, nil, required)
	}
	var rest []string
	for _, function := range lang.ReadTests(t.Path, t.Source).Tests {
		if !slices.ContainsFunc(known, func(r *Result) bool { return r.Test.Name == function.Name }) {
			rest = append(rest, function.Name)
		}
	}
	if len(rest) == 0 {
		return known, nil
	}
	found, err := s.execute(ctx, t, rest, required)
	return append(known, found...), err
}

// execute runs the named tests of a file, or all of them, and adds their results.
// Names are those of a file that has run before, whose path the project may have taken since.
func (s *Set) execute(ctx context.Context, t Test, names []string, required bool) (found []*Result, err error) {
	if problem := s.refusal(t, len(names) > 0); problem != "" {
		found = notRun(t, problem, "")
	} else {
		found, err = s.inTree(ctx, t, func(f *fileRun) ([]*Result, error) { return f.execute(ctx, names, required) })
	}
	if err != nil {
		return nil, fmt.Errorf("running %s: %w", t.Path, err)
	}
	if len(found) == 1 && found[0].Test.Name == "" && len(names) > 0 { // each keeps its id
		whole := found[0]
		found = nil
		for _, name := range names {
			found = append(found, newResult(t, name))
			found[len(found)-1].Message, found[len(found)-1].Detail = whole.Message, whole.Detail
		}
	}
	s.all = append(s.all, found...)
	return found, nil
}

// Require runs the test file of a gate or of verifier.command, whose failures are taken at their word.
// With a name, only that test's result is returned. claimsPass is set where the row says that it passed.
func (s *Set) Require(ctx context.Context, t Test, name string, claimsPass bool) ([]*Result, error) {
	found, err := s.runAll(ctx, []Test{t}, true)
	if slices.ContainsFunc(found, func(r *Result) bool { return name != "" && r.Test.Name == name }) {
		found = slices.DeleteFunc(found, func(r *Result) bool { return r.Test.Name != name })
	}
	for _, r := range found {
		r.Test.Required, r.failure.ClaimedPass = true, r.failure.ClaimedPass || claimsPass
	}
	return found, err
}

// Carry runs tests of earlier runs again, each with what was known of it. Call it before Run.
// The project may have taken one's path since.
func (s *Set) Carry(ctx context.Context, kept []results.NativeTest) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for rest := slices.Clone(kept); len(rest) > 0; {
		t, byName := TestOf(&rest[0]), map[string]results.NativeTest{}
		rest = slices.DeleteFunc(rest, func(one results.NativeTest) bool {
			inFile := one.Path == t.Path && one.Source == t.Source
			if inFile {
				byName[one.Name] = one
			}
			return inFile
		})
		required := slices.ContainsFunc(slices.Collect(maps.Values(byName)), func(one results.NativeTest) bool {
			return one.Required
		})
		found, err := s.execute(ctx, t, slices.Sorted(maps.Keys(byName)), required)
		if err != nil {
			return err
		}
		for _, r := range found {
			before := r.Test.Before
			r.Test = byName[r.Test.Name]
			r.Test.Before = before
		}
	}
	return nil
}

// Try runs one test of a file on the head, or all as one if there is no name, and keeps no result.
// It says only whether the test passes. The project may have a file at that path.
func (s *Set) Try(ctx context.Context, t Test, name string) (*Result, error) {
	if problem := s.refusal(t, true); problem != "" {
		return notRun(t, problem, "")[0], nil
	}
	found, err := s.inTree(ctx, t, func(f *fileRun) ([]*Result, error) { return f.try(ctx, name) })
	if err != nil {
		return nil, fmt.Errorf("running %s: %w", t.Path, err)
	}
	return found[0], nil
}

// Results returns every result so far, those of carried tests included.
func (s *Set) Results() []*Result {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.all)
}

// Counted reports whether any test so far counts.
func (s *Set) Counted() bool { return slices.ContainsFunc(s.Results(), (*Result).Counts) }
