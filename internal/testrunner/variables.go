package testrunner

import (
	"regexp"
	"slices"
	"strings"
)

var (
	variableName = regexp.MustCompile(`\b[A-Z][A-Z0-9_]+\b`)
	// Every login or shell has these, so a mention says nothing about the job.
	everyShellHas = regexp.MustCompile(`^(?:(?:OLD)?PWD|SHLVL|USER|LOGNAME|TERM|HOSTNAME|MAKE\w*|MFLAGS|LC_\w+)$`)
	lacksValue    = regexp.MustCompile(`(?i)KeyError|key not found|NotPresent|\b(?:not (?:set|defined|found)|unset|` +
		`unbound|undefined|missing|required?s?|must|needs?|empty|null|set)\b`)
	// scriptReads matches $NAME, ${NAME}, ${NAME:?} and make's $(NAME). A use that has a default needs no value.
	scriptReads = regexp.MustCompile(`\$(?:(\w+)|\{(\w+)(?:\}|:?\?)|\((\w+)\))|\bif(?:n?def) (\w+)`)
)

// AskedVariable returns one of the variables, if each failure complains that such a one has no value.
func (r *Result) AskedVariable(variables map[string]bool) string {
	return r.causeOfAll(func(failure string) string {
		for line := range strings.Lines(failure) {
			name := firstVariable(variableName.FindAllString(line, -1), variables)
			if name != "" && lacksValue.MatchString(line) {
				return name
			}
		}
		return ""
	})
}

// ReadVariable returns one of the variables, if all that failed reads such a one: each failed test,
// or else the command, its recipes and its scripts. That makes it a possible cause, and no more.
func (r *Result) ReadVariable(variables map[string]bool) (name string) {
	failed := r.Where(func(t *Test) bool { return t.Failed() && !t.Inherited && t.ID != CommandTest })
	isOfAUnit := func(cause Fault) bool { return cause.Unit != "" }
	if len(failed) == 0 && !slices.ContainsFunc(r.Unloaded, isOfAUnit) || r.StatusOnly {
		return firstVariable(r.readByCommand(), variables)
	}
	for _, t := range failed {
		name = firstVariable(variableName.FindAllString(strings.Join(r.Body(t), "\n"), -1), variables)
		if name == "" {
			break
		}
	}
	return name
}

// readByCommand returns the variables that the command and the harness read, and never set.
func (r *Result) readByCommand() []string {
	texts := []string{r.suite.Run}
	for _, file := range r.Select(r.suite.HarnessFiles().Match) {
		texts = append(texts, r.text(file))
	}
	text := strings.Join(texts, "\n")
	var names []string
	for _, match := range scriptReads.FindAllStringSubmatch(text, -1) {
		names = append(names, strings.Join(match[1:], ""))
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return regexp.MustCompile(`(?m)(?:^|[\s;"])` + name + ` *:?\??=`).MatchString(text)
	})
}

func firstVariable(names []string, variables map[string]bool) string {
	for _, name := range names {
		if _, found := variables[name]; found && !everyShellHas.MatchString(name) {
			return name
		}
	}
	return ""
}
