package testrunner

import (
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/shell"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// Suite is a suite together with its runner.
type Suite struct {
	*config.Suite
	Runner Runner
	Traits Traits
	// Selects is set where the command can be asked for only some of its tests.
	Selects bool

	call Call
}

// For finds a suite's runner. A command that no runner adopts is known only by its report's format.
func For(settings *config.Suite) *Suite {
	s := &Suite{Suite: settings, Runner: readerOf(settings.Format)}
	if call, ok := parseCall(settings.Run); ok {
		for _, runner := range All() {
			if runner.Adopt(call, settings.Format) {
				s.Runner, s.Selects, s.call = runner, true, call
				break
			}
		}
	}
	s.Traits = s.Runner.Traits()
	return s
}

// readerOf returns the runner whose names a report in this format has.
func readerOf(format config.Format) Runner {
	switch format {
	case config.GoJSON:
		return goTest{}
	case config.JestJSON:
		return jest{}
	}
	return other{}
}

// Selection is the part of a suite that one run is for. The zero value is all of it.
type Selection struct {
	Only   []*Test
	Listed bool    // the report must also name the tests that Only leaves out
	Except []*Test // in place of Only: all but these
}

// Request asks for one run of a suite.
type Request struct {
	Suite     *Suite
	Files     *snapshot.Snapshot // what the tree holds
	Selection Selection
	WorkDir   string // a folder for this run alone, outside the tree
	// Comparing is set where the run only compares revisions, and does not decide the head's own result.
	Comparing bool
}

// Invocation is how to carry out a Request.
type Invocation struct {
	Script  string            // bash, started in the suite's folder
	Files   map[string][]byte // to write in the work folder first
	Partial bool              // it leaves tests out
}

// Command returns how to carry out a request.
func (s *Suite) Command(r Request) Invocation {
	r.Suite = s
	inv := Invocation{Script: s.Run}
	if s.Selects {
		inv = s.Runner.Command(r)
	}
	prelude := "export REPORT=" + shell.Quote(s.reportFile(r.WorkDir)) + "; "
	if s.Format == config.GoJSON {
		prelude += goFreshResults
	}
	inv.Script = prelude + inv.Script
	return inv
}

// Replay returns a command for a person at the root. It runs one test, or all of them if t is nil.
func (s *Suite) Replay(t *Test) string {
	line := s.Run
	if s.Selects {
		line = strings.Join(s.Runner.Replay(s, t), " ")
	}
	if s.Dir != "" && s.Dir != "." {
		line = "cd " + shell.Quote(s.Dir) + " && " + line
	}
	if strings.Contains(line, "REPORT") {
		line = `export REPORT="$(mktemp)"; ` + line
	}
	return line
}
