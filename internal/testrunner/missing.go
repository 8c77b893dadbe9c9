package testrunner

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

const commandNotFound = 127

var missingProgram = regexp.MustCompile(`\S+: (command )?not found`)

// Missing returns what is not installed, in the runner's words, if the run failed only for want of that.
func (r *Result) Missing() string {
	if what := r.missingDependency(); what != "" || len(r.Tests)+len(r.Faults) > 0 {
		return what
	}
	what := missingProgram.FindString(r.Output)
	for _, runner := range All() {
		if pattern := runner.Traits().NotInstalled; pattern != nil {
			what = cmp.Or(what, pattern.FindString(r.Output))
		}
	}
	if r.Exit == commandNotFound {
		return cmp.Or(what, testreport.FirstLine(r.Output), "exit 127")
	}
	return what
}

// missingDependency returns a dependency if no test failed, and all that did not load lacked one.
func (r *Result) missingDependency() (what string) {
	if slices.ContainsFunc(r.Tests, func(t *Test) bool { return t.Failed() && !t.StandIn }) {
		return ""
	}
	for _, cause := range r.Unloaded {
		what = ""
		for _, runner := range All() {
			what = cmp.Or(what, runner.MissingDependency(r.Source, cause))
		}
		if what == "" {
			return ""
		}
	}
	return what
}
