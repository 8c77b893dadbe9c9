package testrunner

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

const commandNotFound = 127

var (
	absentFile = regexp.MustCompile(`(?im)^.*(no such file|no module named|cannot import name|cannot find|` +
		`cannot load such file|failed to (open|load|resolve)|no matching files|couldn.t read|: undefined: ).*$`)
	// Paths in the tree are relative by now, so an absolute one is outside it.
	refusedAccess = regexp.MustCompile(`(?im)^.*(read-only file system|\bEROFS\b|` +
		`permission denied\W+(\w+\W+)?/\w|[\s'‘]/\w\S*: permission denied).*$`)
	// What each language calls the error for a file whose mode refuses access.
	permissionError = regexp.MustCompile(
		`\b(PermissionError|EACCES|ErrPermission|AccessDeniedException|(?i:permission denied))\b`)
	nameInComplaint = regexp.MustCompile(`[\w-]+`)
	missingProgram  = regexp.MustCompile(
		`\S+: command not found|\d+: \S+: not found|make(\[\d+\])?: \S+: No such file or directory`)
)

// Missing returns what is not installed, in the runner's words, if the run failed only for want of that.
func (r *Result) Missing() string {
	reachedTests := !r.StatusOnly && len(r.Tests)+len(r.Faults) > 0
	lacksLaterStep := r.Exit == commandNotFound && len(r.Faults) == 0 && !slices.ContainsFunc(r.Tests, (*Test).Failed)
	if what := r.missingDependency(); what != "" || r.Exit == 0 && len(r.Tests) > 0 || reachedTests && !lacksLaterStep {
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

// IgnoredCause returns one of the checkout's ignored files or folders, if every failure is for want of such a one.
// A tree does not hold them, so the failures say nothing about the change.
func (r *Result) IgnoredCause(ignored func() []string) string {
	return r.causeOfAll(func(failure string) string { return absentFileIn(failure, ignored) })
}

// RefusedAccess returns a complaint, if every failure is about a file outside the tree that confinement keeps shut.
func (r *Result) RefusedAccess() string {
	return testreport.FirstLine(r.causeOfAll(refusedAccess.FindString))
}

// IsAboutFileModes reports whether every failure names the error for a file whose mode refuses access.
func (r *Result) IsAboutFileModes() bool { return r.causeOfAll(permissionError.FindString) != "" }

// causeOfAll returns the cause of the last failure, if each failure's text shows one.
func (r *Result) causeOfAll(causeIn func(failure string) string) (cause string) {
	var failures []string
	for _, t := range r.Where(func(t *Test) bool { return t.Failed() && !t.Inherited }) {
		failures = append(failures, t.Message+"\n"+t.Detail)
	}
	for _, fault := range r.Unloaded {
		failures = append(failures, fault.Message+"\n"+fault.Detail)
	}
	if r.OnlyStepFailed() {
		failures = append(failures, r.Output)
	}
	for _, failure := range failures {
		cause = causeIn(failure)
		if cause == "" {
			break
		}
	}
	return cause
}

// absentFileIn returns the ignored file that a failure's text complains is not there, or "".
func absentFileIn(failure string, ignored func() []string) string {
	complaints := absentFile.FindAllString(failure, -1)
	if complaints == nil {
		return ""
	}
	words := nameInComplaint.FindAllString(strings.Join(complaints, "\n"), -1)
	for _, name := range ignored() {
		base := path.Base(name)
		isImported := lang.IsSource(base) && slices.Contains(words, strings.TrimSuffix(base, path.Ext(base)))
		// Go names what a missing file would have declared, and not the file.
		isCompiledIn := lang.Of(name) == lang.Go && slices.ContainsFunc(complaints, func(line string) bool {
			file, _, _ := strings.Cut(line, ":")
			return strings.Contains(line, ": undefined: ") && path.Dir(file) == path.Dir(name)
		})
		if isImported || isCompiledIn || containsWord(complaints, base) {
			return name
		}
	}
	return ""
}

func containsWord(lines []string, word string) bool {
	whole := regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(strings.ToValidUTF8(word, "")) + `($|[^\w.-])`)
	return slices.ContainsFunc(lines, whole.MatchString)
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
