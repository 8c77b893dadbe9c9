package supervisor

import (
	"path/filepath"
	"strings"
)

// Nobody is the user and group that jobs get when we are root.
const Nobody = 65534

// Access is what a job may do in and below a path.
type Access int

// Each access includes the one before it.
const (
	Hidden Access = iota // names can be listed, and nothing more
	Read                 // also execute, and connect to sockets
	Write
)

// Rules gives the access to real, absolute paths. The nearest rule above a path decides.
type Rules map[string]Access

// At returns the access to a path.
func (r Rules) At(path string) Access {
	for {
		access, ok := r[path]
		parent := filepath.Dir(path)
		if ok || parent == path {
			return access
		}
		path = parent
	}
}

// Within reports whether a clean path is dir or lies below it.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// Jail is what confines a supervisor's jobs. The zero value confines nothing.
type Jail struct {
	Rules Rules // enforced by Landlock
	ABI   int   // the version of Landlock to use
	// Masked lists folders in which the rules are enforced by mounts in a namespace.
	// Landlock alone cannot let a job make new files beside a hidden one.
	Masked []string
	// Private lists folders whose writes no other supervisor's jobs see. What has a rule of its own in one is real.
	Private    []string
	ChangeUser bool // to Nobody
	// OverrideModes lets Nobody use whatever the rules allow, whoever owns it.
	OverrideModes bool
}

// Support is what this machine lets a Jail use.
type Support struct {
	ABI        int // Landlock's version; 0 if it cannot be used
	ChangeUser bool
	Override   bool
}

// The versions of Landlock that brought what we use.
const (
	abiRefer    = 2 // before it, no file could move between folders, which breaks most build tools
	abiTruncate = 3
	abiScopes   = 6
	abiSockets  = 9
)

// Landlock reports whether rules can be enforced.
func (s Support) Landlock() bool { return s.ABI >= abiRefer }

// HidesSockets reports whether Landlock governs connections to Unix sockets.
func (s Support) HidesSockets() bool { return s.ABI >= abiSockets }
