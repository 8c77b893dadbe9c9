package testrunner

import (
	"regexp"
	"slices"

	"github.com/earnedpass/earnedpass/internal/snapshot"
)

var notInProgram = regexp.MustCompile(`\W+`)

// InstallSteps returns the workflow steps that install what a command, started in dir, is seen to use.
func InstallSteps(files *snapshot.Snapshot, command, dir string) []Step {
	words, known := notInProgram.Split(command, -1), NewFiles(files)
	var steps []Step
	for _, runner := range All() {
		isUsed := func(program string) bool { return slices.Contains(words, program) }
		if slices.ContainsFunc(runner.Traits().Programs, isUsed) {
			steps = append(steps, runner.Install(known, dir)...)
		}
	}
	return steps
}
