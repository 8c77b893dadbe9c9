package coverage

import (
	"slices"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/lang"
)

// State is what a record shows of a line.
type State int

// The states.
const (
	Unknown State = iota
	Missed
	Ran
	NotExecutable // the file was measured, and the line is one that no run could count, such as a constant
)

// State returns what the record shows of a line.
func (r Record) State(target *codediff.File, line int) State {
	f := r[target.Path]
	if f == nil {
		return Unknown
	}
	ran, listed := f.lookUp(target, line)
	switch {
	case ran:
		return Ran
	case !f.Complete:
		return Unknown
	case listed || !f.Loaded:
		return Missed
	}
	return NotExecutable
}

// RanAny reports whether a changed line of any target ran.
func (r Record) RanAny(targets []*codediff.File) bool {
	return slices.ContainsFunc(targets, func(target *codediff.File) bool {
		return slices.ContainsFunc(target.Lines, func(line int) bool { return r.State(target, line) == Ran })
	})
}

// lookUp reports whether a line ran, and whether the instrument knows of it at all.
func (f *File) lookUp(target *codediff.File, line int) (ran, listed bool) {
	if isHeading(target, line) { // loading a file passes over it, but it runs only with its function
		return len(f.Reach[target.FunctionAt(line).Line]) > 0, true
	}
	if ran, listed := f.Lines[line]; listed {
		return ran, true
	}
	// Instruments give a statement of several lines to one or a few of them.
	first, last := target.StatementAt(line)
	for other := first; other <= last; other++ {
		otherRan, otherListed := f.Lines[other]
		ran, listed = ran || otherRan, listed || otherListed
	}
	// An instrument may leave out a function that nothing calls, as a compiler does.
	if function := target.FunctionAt(line); !listed && function != nil {
		listed = len(f.Reach[function.Line]) == 0
	}
	return ran, listed
}

func isHeading(target *codediff.File, line int) bool {
	return target.Role(line) == lang.Heading && target.FunctionAt(line) != nil
}
