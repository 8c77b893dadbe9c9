package native

import (
	"slices"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/coverage"
	"github.com/earnedpass/earnedpass/internal/lang"
)

// Function is a function that the change adds or edits. A test that runs one of them counts.
type Function struct {
	*lang.Function
	Code   *lang.Code
	Target *codediff.File // nil where the change only deletes from the file
	Lines  []int          // its changed lines that count; none where the change only deletes from it
}

// Functions returns the changed functions, in any language.
func (s *Set) Functions() []Function {
	var all []Function
	for _, f := range s.changedCode().functions {
		all = append(all, Function{Function: f.Function, Code: f.code, Target: f.target, Lines: f.lines})
	}
	return all
}

// IsRunBy reports whether a test that counts is known to have run a changed line of the function.
func (f Function) IsRunBy(r *Result) bool {
	isAboutIt := r.Path == f.Code.Path && f.First <= r.Line && r.Line <= f.Last
	ran := func(line int) bool { return r.coverage.State(f.Target, line) == coverage.Ran }
	return r.Counts() && (isAboutIt || slices.ContainsFunc(f.Lines, ran))
}
