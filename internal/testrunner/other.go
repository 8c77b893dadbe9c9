package testrunner

import (
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/lang"
)

// other is any runner that we know only by its JUnit or TAP report.
// A script may start one of ours, so its results are named as theirs are wherever they look the same.
type other struct{ defaults }

func (other) Traits() Traits { return Traits{Name: "tests"} }

func (other) Identify(r *Result, t *Test) bool {
	isJUnit, language := r.suite.Format == config.JUnit, lang.Of(t.Path)
	prefix := t.Unit
	switch {
	case t.StandIn:
		if !identifyNodeFile(r, t) {
			return false
		}
	case isJUnit && (t.Path == "" || language == lang.Python):
		if identifyPython(r.Source, t) {
			return true
		}
	case language == lang.JavaScript:
		skipExpectedFailure(r.Source, t)
	}
	t.nameWithin(prefix)
	if isJUnit && strings.HasSuffix(t.Family, "]") { // a row of parameters, as in "adds[1-2]"
		t.Family, _, _ = strings.Cut(t.Family, "[")
	}
	if language == lang.Python {
		t.Title, _, _ = strings.Cut(t.Name, "[")
	}
	return true
}
