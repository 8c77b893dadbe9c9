package results

import "slices"

// Execution says which of a change's executable lines ran.
type Execution struct {
	Ran   int            `json:"ran"`
	Total int            `json:"total"` // those that ran or were missed, and not those that were not measured
	Files []ExecutedFile `json:"files"`
}

// FileStatus says how much of a file's change ran.
type FileStatus string

// The statuses of a file.
const (
	AllRan      FileStatus = "ran"
	PartlyRan   FileStatus = "partial"
	NoneRan     FileStatus = "not-run"
	NotMeasured FileStatus = "unknown"
)

// ExecutedFile is one changed file. Each of its lines that counts is in one of the three lists.
type ExecutedFile struct {
	Path       string     `json:"path"`
	Status     FileStatus `json:"status"`
	Ran        []int      `json:"ran"`
	Missed     []int      `json:"missed"`
	Unmeasured []int      `json:"unmeasured,omitempty"`
	// ByFunction is set where a line counts as run because its function did.
	ByFunction bool              `json:"by_function,omitempty"`
	Functions  []ChangedFunction `json:"functions,omitempty"`
}

// ChangedFunction is a function that has a changed line.
type ChangedFunction struct {
	Name  string `json:"name"`
	First int    `json:"first"`
	Last  int    `json:"last"`
	// Gutted is Caught or Survived, or empty where gutting it was not tried or showed nothing.
	Gutted DefectStatus `json:"gutted,omitempty"`
}

// Holds reports whether one of the lines is the function's.
func (f ChangedFunction) Holds(lines []int) bool {
	at, _ := slices.BinarySearch(lines, f.First)
	return at < len(lines) && lines[at] <= f.Last
}

// Tally works out each file's status and the totals from the lines. It drops a file that has none.
func (e *Execution) Tally() {
	e.Ran, e.Total = 0, 0
	files := []ExecutedFile{}
	for _, f := range e.Files {
		switch ran, missed, unmeasured := len(f.Ran) > 0, len(f.Missed) > 0, len(f.Unmeasured) > 0; {
		case ran && (missed || unmeasured):
			f.Status = PartlyRan
		case ran:
			f.Status = AllRan
		case unmeasured:
			f.Status = NotMeasured
		case missed:
			f.Status = NoneRan
		default:
			continue
		}
		f.Ran, f.Missed = append([]int{}, f.Ran...), append([]int{}, f.Missed...) // never null
		e.Ran, e.Total = e.Ran+len(f.Ran), e.Total+len(f.Ran)+len(f.Missed)
		files = append(files, f)
	}
	e.Files = files
}

// Unmeasured counts the lines of which it is not known whether they ran.
func (e *Execution) Unmeasured() (lines int) {
	for _, f := range e.Files {
		lines += len(f.Unmeasured)
	}
	return lines
}

// NothingRan reports whether the change has executable lines, and each is known not to have run.
func (e *Execution) NothingRan() bool {
	return e != nil && e.Total > 0 && e.Ran == 0 && e.Unmeasured() == 0
}

// File returns the entry of a file, or nil.
func (e *Execution) File(name string) *ExecutedFile {
	if e == nil {
		return nil
	}
	at := slices.IndexFunc(e.Files, func(f ExecutedFile) bool { return f.Path == name })
	if at < 0 {
		return nil
	}
	return &e.Files[at]
}

// Missed reports whether a line is known not to have run.
func (e *Execution) Missed(name string, line int) bool {
	f := e.File(name)
	return f != nil && slices.Contains(f.Missed, line)
}

// FunctionAt returns the changed function that a line is part of, or nil.
func (e *Execution) FunctionAt(name string, line int) *ChangedFunction {
	for f, i := e.File(name), 0; f != nil && i < len(f.Functions); i++ {
		if f.Functions[i].Holds([]int{line}) {
			return &f.Functions[i]
		}
	}
	return nil
}
