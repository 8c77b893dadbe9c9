// Package coverage measures which lines of some files a command runs, and edits no file of the project to do so.
//
// Each language has an instrument, in a file of its own.
package coverage

import (
	"maps"
	"slices"
	"sync"

	"github.com/earnedpass/earnedpass/internal/codediff"
)

// Record is what the instruments saw of one command, by file. They saw nothing of a file that it lacks.
type Record map[string]*File

// File is what an instrument saw of one source file.
type File struct {
	// Lines holds each line that the instrument knows to be executable, and whether it ran.
	Lines map[int]bool
	// Loaded is set for a file that was loaded or built. Of any other, no line ran.
	Loaded bool
	// Complete is set where the instrument followed every process that could have run the file.
	// Only then does it show that a line did not run.
	Complete bool
	// Stale is set where the command edited the file, and the instrument kept the old text in use.
	Stale bool
	// Reach holds the tests that ran each function, by the function's Line.
	Reach map[int]map[Origin]bool
	// Callers holds some of the single tests that ran each function, where Reach has only their packages.
	Callers map[int]map[Origin]bool
}

// Origin names the tests that ran a line, as closely as an instrument can tell. Each field that is
// set narrows it, so the zero value stands for any test. Paths are from the root.
type Origin struct {
	Folder string // a package of tests
	File   string
	Title  string // what the source calls the whole test, without its parameters or what encloses it
}

// Of returns the entry of a file, which it adds if there is none.
func (r Record) Of(name string) *File {
	if r[name] == nil {
		r[name] = &File{Lines: map[int]bool{}, Reach: map[int]map[Origin]bool{}}
	}
	return r[name]
}

// Add records an executable line. Once a line has run, it stays so.
func (r Record) Add(target *codediff.File, line int, ran bool, by Origin) {
	f := r.Of(target.Path)
	f.Loaded, f.Lines[line] = true, f.Lines[line] || ran
	function := target.FunctionAt(line)
	if !ran || function == nil || isHeading(target, line) {
		return
	}
	if f.Reach[function.Line] == nil {
		f.Reach[function.Line] = map[Origin]bool{}
	}
	f.Reach[function.Line][by] = true
}

// Doubt keeps what ran, and drops the claim that nothing else did.
func (r Record) Doubt() {
	for _, f := range r {
		f.Complete = false
	}
}

// IsStale reports whether the command may have run other code than it would without the instruments.
func (r Record) IsStale() bool {
	for _, f := range r {
		if f.Stale {
			return true
		}
	}
	return false
}

// Log gathers the records of a change's checks. It is safe for concurrent use.
type Log struct {
	// Targets are the files to measure. With none, nothing is measured.
	Targets []*codediff.File

	mu      sync.Mutex
	records map[string]Record
}

// Put keeps the record of a check: a case by its id, or a suite by its name.
func (l *Log) Put(check string, r Record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.records == nil {
		l.records = map[string]Record{}
	}
	l.records[check] = r
}

// Of returns the record of a check, which is nil if it was not measured.
func (l *Log) Of(check string) Record {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.records[check]
}

// Checks returns the checks that have a record, in order.
func (l *Log) Checks() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Sorted(maps.Keys(l.records))
}
