package testrunner

import (
	"slices"
)

// A warm run starts a runner once, and then has it run tests on one edit after another.
//
// Its hook finds the named pipe WarmPipe in the work folder. Once the runner has loaded the tests, the hook writes
// WarmReady. Each line that it then reads from the pipe is a folder, which holds the files from Suite.Ask. It writes
// there the report of WarmRun, then that run's exit, and then prints a line. An exit other than 0 and 1 means
// that it cannot run this edit.
const (
	WarmPipe  = "requests"
	WarmReady = "ready"
	WarmRun   = "runs/1"
)

// warmer is a Runner whose hook can keep it started.
type warmer interface {
	// ask returns the files that tell the hook what one run is for.
	ask(r Request) map[string]string
}

// StaysWarm reports whether a suite can have a warm run. A step such as a build would not see the edits.
func (s *Suite) StaysWarm() bool {
	_, canStay := s.Runner.(warmer)
	return canStay && s.OnlyStartsRunner()
}

// OnlyStartsRunner reports whether the suite's command does nothing but start its runner, and perhaps a linter.
func (s *Suite) OnlyStartsRunner() bool {
	steps := slices.DeleteFunc(slices.Clone(s.steps), hasNoEffect)
	return s.Selects && len(steps) == 1 && firstRunner(steps) == s.Runner
}

// Ask returns the files of one request to a suite that stays warm.
func (s *Suite) Ask(r Request) map[string]string {
	r.Suite = s
	return s.Runner.(warmer).ask(r)
}

// editedFiles returns where the files that a warm run may edit are.
func (r Request) editedFiles() []string {
	paths := make([]string, len(r.Edited))
	for i, name := range r.Edited {
		paths[i] = r.absolute(name)
	}
	return paths
}
