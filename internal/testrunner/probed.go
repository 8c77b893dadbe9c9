package testrunner

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

var errorLine = regexp.MustCompile(`(?m)^.*(\w*(Error|Exception)\b|\berror:)(.*:\n)?.*$`)

// selectedNames returns the file RUNNER.selection, from which a probe reads the selected tests' names.
// Each name follows a NUL. With none, all tests run. After the word "except", the names are those to leave out.
func selectedNames(sel Selection) string {
	tests := slices.Concat(sel.Only, sel.Except)
	names := strings.Join(Distinct(tests, func(t *Test) string { return "\x00" + t.Name }), "")
	if len(sel.Except) > 0 {
		return "except" + names
	}
	return names
}

// allButPassed selects by name what did not pass on the new code. A test that has such a one's name runs too.
func allButPassed(onNewCode *Result) Selection {
	staysIn := make(map[string]bool)
	for _, t := range onNewCode.Tests {
		staysIn[t.Name] = staysIn[t.Name] || !t.Passed()
	}
	return Selection{Except: onNewCode.Where(func(t *Test) bool { return !staysIn[t.Name] })}
}

// withProbe adds a runner's probe and its selection to a hook.
func (h Hook) withProbe(name, runner string, sel Selection) Hook {
	h.Files[name], h.Files[runner+".selection"] = probe(name), selectedNames(sel)
	return h
}

// beginProbed returns the bash that records a start for a probe that withProbe added.
func beginProbed(runner string) string {
	return "begin " + runner + `
export EARNEDPASS_RUN=$run
[[ -s $work/` + runner + `.selection ]] && : >"$run/selected"
`
}

// takeCrash makes a fault of a start that failed and left no report, as when a set-up file does not load.
func (r *Result) takeCrash(start Start) {
	const killed = 137 // such as for want of memory, which says nothing about the code
	if report, _ := start.text("report"); report != "" || start.Exit == 0 || start.Exit == killed {
		return
	}
	reason := cmp.Or(errorLine.FindString(r.Output), lastLine(r.Output))
	oneLine := strings.ReplaceAll(reason, "\n", " ")
	message := start.Runner.Traits().Name + " stopped with no results: " + testreport.FirstLine(oneLine)
	r.Unreadable = ""
	r.addFault(Fault{Fault: testreport.Fault{Message: message, Detail: r.Output}})
}
