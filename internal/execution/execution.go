// Package execution works out which changed lines ran, from all of a change's checks together.
//
// The instruments' records come first. Where they cannot tell, it breaks the code and runs the checks again.
package execution

import (
	"context"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/coverage"
	"github.com/earnedpass/earnedpass/internal/results"
)

// Checks are the cases and suites that have run on the head.
type Checks interface {
	// IDs names them as the coverage log does.
	IDs() []string
	// RunEdited runs some of them again with files replaced, until one does not pass.
	RunEdited(ctx context.Context, files map[string]string, ids []string) (Outcome, error)
}

// Outcome is how checks ended on edited code. The zero value shows nothing, as when the edit does not build.
type Outcome struct {
	Passed bool   // all of them
	Failed bool   // a case or a test ran and failed
	Output string // of the one that did not pass
}

// line is a changed line that counts.
type line struct {
	file       *codediff.File
	number     int
	state      coverage.State
	byFunction bool     // it counts as run because its function did
	unsure     []string // the checks whose record cannot tell whether it ran
}

// Measure returns which of the log's changed lines the checks ran.
func Measure(ctx context.Context, log *coverage.Log, checks Checks) (*results.Execution, error) {
	records := map[string]coverage.Record{}
	ids := checks.IDs()
	for _, id := range slices.Concat(ids, log.Checks()) {
		records[id] = log.Of(id)
	}
	var lines []*line
	for _, file := range log.Targets {
		for _, number := range file.Lines {
			lines = append(lines, recorded(file, number, records, ids))
		}
	}
	unknown := slices.DeleteFunc(slices.Clone(lines), func(l *line) bool { return l.state != coverage.Unknown })
	err := decideByBreaking(ctx, checks, unknown)
	return summarize(lines), err
}

// WithUnmeasured adds to e the lines of files that could not be measured at all, and returns it.
func WithUnmeasured(e *results.Execution, lines map[string][]int) *results.Execution {
	for name, own := range lines {
		e.Files = append(e.Files, results.ExecutedFile{Path: name, Unmeasured: own})
	}
	slices.SortFunc(e.Files, func(a, b results.ExecutedFile) int { return strings.Compare(a.Path, b.Path) })
	e.Tally()
	return e
}

// recorded returns what the records show of a line. A record of a check outside ids can only show that it ran.
func recorded(file *codediff.File, number int, records map[string]coverage.Record, ids []string) *line {
	l := &line{file: file, number: number, state: coverage.Missed}
	for _, record := range records {
		state := record.State(file, number)
		if state == coverage.Ran {
			l.state = state
			return l
		}
		if state == coverage.NotExecutable {
			l.state = state
		}
	}
	for _, id := range ids {
		if l.state != coverage.NotExecutable && records[id].State(file, number) == coverage.Unknown {
			l.state, l.unsure = coverage.Unknown, append(l.unsure, id)
		}
	}
	return l
}

func summarize(lines []*line) *results.Execution {
	e := &results.Execution{}
	for _, l := range lines {
		if e.Files == nil || e.Files[len(e.Files)-1].Path != l.file.Path {
			e.Files = append(e.Files, results.ExecutedFile{Path: l.file.Path})
		}
		file := &e.Files[len(e.Files)-1]
		switch l.state {
		case coverage.NotExecutable:
			continue
		case coverage.Ran:
			file.Ran, file.ByFunction = append(file.Ran, l.number), file.ByFunction || l.byFunction
		case coverage.Missed:
			file.Missed = append(file.Missed, l.number)
		case coverage.Unknown:
			file.Unmeasured = append(file.Unmeasured, l.number)
		}
		f := l.file.FunctionAt(l.number)
		if n := len(file.Functions); f != nil && (n == 0 || file.Functions[n-1].First != f.First) {
			file.Functions = append(file.Functions, results.ChangedFunction{Name: f.Name, First: f.First, Last: f.Last})
		}
	}
	e.Tally()
	return e
}
