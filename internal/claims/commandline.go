package claims

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/earnedpass/earnedpass/internal/cases"
)

// CommandLine returns the one line of `earnedpass case` that executes a case again.
// It returns "" for the few that no flags can hold: a transcript, a NUL, a file name with "=".
func CommandLine(artifact string, c *cases.Case) string {
	line := commandLine{words: []string{"earnedpass", "case"}, unfit: c.Expect.Transcript != ""}
	line.add("artifact", artifact)
	line.add("run", c.Run)
	line.addSet("dir", c.Dir)
	line.addPairs("env", c.Env)
	line.addSet("stdin", c.Stdin)
	line.addPairs("file", c.Files)
	if c.Timeout != 0 {
		line.add("timeout", c.Deadline().String())
	}

	e := c.Expect
	line.addStream("stdout", e.Stdout, e.StdoutContains, e.StdoutMatches, e.StdoutJSON)
	line.addStream("stderr", e.Stderr, e.StderrContains, e.StderrMatches, e.StderrJSON)
	line.addPairs("expect-file", e.Files)
	if e.Exit.Any || e.Exit.Nonzero {
		line.add("exit", e.Exit.String())
	}
	for _, code := range e.Exit.Codes {
		line.add("exit", strconv.Itoa(code))
	}
	if line.unfit {
		return ""
	}
	return strings.Join(line.words, " ")
}

type commandLine struct {
	words []string
	unfit bool
}

func (l *commandLine) add(flag string, values ...string) {
	for _, value := range values {
		word, err := syntax.Quote(value, syntax.LangBash)
		l.words, l.unfit = append(l.words, "--"+flag, word), l.unfit || err != nil
	}
}

func (l *commandLine) addSet(flag, value string) {
	if value != "" {
		l.add(flag, value)
	}
}

func (l *commandLine) addPairs(flag string, pairs map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		l.add(flag, name+"="+pairs[name])
		l.unfit = l.unfit || strings.Contains(name, "=")
	}
}

func (l *commandLine) addStream(name string, exact *string, contains, matches []string, json string) {
	if exact != nil {
		l.add(name, *exact)
	}
	l.add(name+"-contains", contains...)
	l.add(name+"-matches", matches...)
	l.addSet(name+"-json", json)
}
