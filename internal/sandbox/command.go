package sandbox

import (
	"io"
	"time"
)

// MaxOutput is the most that a command may print on one stream.
const MaxOutput = 16 << 20

// Command is a bash script and what it needs around it.
type Command struct {
	Script string
	Dir    string // from the tree's root; a missing one fails the command
	Stdin  string
	Env    map[string]string

	// Paths from the tree's root.
	Remove  []string          // deleted first
	Files   map[string]string // then written; a replaced file keeps its mode
	Collect []string          // read back into Outcome.Files

	Timeout     time.Duration // 0: none
	MemoryLimit int64         // resident bytes of all its processes; 0: none
	CPULimit    time.Duration // of all its processes, and past it the command has timed out; it needs a MemoryLimit
	Stdout      io.Writer     // if set, output streams here, and Logs is implied
	Logs        bool          // its output is only a log: past MaxOutput it goes on, and the end is kept
}

// Outcome is what a command did.
type Outcome struct {
	Exit           int // 128+N after signal N, as in a shell
	Stdout, Stderr string
	TimedOut       bool
	Overflow       bool              // a stream went past MaxOutput
	OutOfMemory    bool              // it went past MemoryLimit
	Files          map[string]string // those of Collect that are regular files
	Duration, CPU  time.Duration
	Started        time.Time
	Overlapped     bool // another command ran at the same time
}

func (o Outcome) succeeded() bool {
	return o.Exit == 0 && !o.TimedOut && !o.Overflow && !o.OutOfMemory
}
