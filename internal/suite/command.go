package suite

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/shell"
	"github.com/earnedpass/earnedpass/internal/suite/testreport"
)

// runner is a test runner that we can ask for only some of its tests.
type runner int

const (
	unknownRunner runner = iota
	goTest
	pytest
	nodeTest
	jest
	vitest
)

// maxSelection keeps a command well below the system's limit on one argument.
const maxSelection = 48 << 10

// command is a suite's command, in words where it is one call of a known runner.
type command struct {
	runner  runner
	words   []string // as typed
	program int      // the index of the runner's name
}

func parseCommand(s *config.Suite) command {
	script, err := syntax.NewParser().Parse(strings.NewReader(s.Run), "")
	if err != nil || len(script.Stmts) != 1 || len(script.Stmts[0].Redirs) > 0 || script.Stmts[0].Negated {
		return command{}
	}
	call, ok := script.Stmts[0].Cmd.(*syntax.CallExpr)
	if !ok {
		return command{}
	}
	var c command
	for _, assign := range call.Assigns {
		c.words = append(c.words, s.Run[assign.Pos().Offset():assign.End().Offset()])
	}
	for _, arg := range call.Args {
		c.words = append(c.words, s.Run[arg.Pos().Offset():arg.End().Offset()])
	}
	c.program = len(call.Assigns)
	for c.program < len(c.words) && isLauncher(path.Base(c.words[c.program])) {
		c.program++
	}
	if c.program == len(c.words) || c.has("--", "-args") {
		return command{}
	}
	switch name := path.Base(c.words[c.program]); {
	case name == "go" && slices.Contains(c.words, "test") && s.Format == config.GoJSON:
		c.runner = goTest
	case name == "pytest" && s.Format == config.JUnit:
		c.runner = pytest
	case name == "node" && c.has("--test"):
		c.runner = nodeTest
	case name == "jest" && s.Format == config.JestJSON:
		c.runner = jest
	case name == "vitest" && s.Format == config.JestJSON:
		c.runner = vitest
	}
	return c
}

// isLauncher reports whether a word only starts what follows it, with our environment and arguments.
func isLauncher(word string) bool {
	return strings.HasPrefix(word, "python") || slices.Contains([]string{"-m", "npx", "pnpm", "yarn", "exec", "uv", "poetry", "coverage", "run"}, word)
}

func (c command) has(flags ...string) bool {
	return slices.ContainsFunc(c.words, func(word string) bool {
		flag, _, _ := strings.Cut(word, "=")
		return slices.Contains(flags, flag)
	})
}

// filters reports whether the command picks tests by name itself, so that our choice would replace its own.
func (c command) filters() bool {
	return c.has("-run", "--run", "-t", "--testNamePattern", "--test-name-pattern")
}

// selection is the part of a suite that one run is for. The zero value is all of it.
type selection struct {
	only   []*test // run these,
	listed bool    // and have the report name the others too,
	except []*test // or else run all but these
}

// selecting returns the words that run the selection, and whether they leave anything out.
func (c command) selecting(sel selection, dir string) (words []string, partial bool) {
	if c.runner == pytest { // its plugin reads the selection
		return c.words, len(sel.only) > 0 || len(sel.except) > 0
	}
	if len(sel.only) == 0 && !sel.listed || c.filters() {
		return c.words, false
	}
	switch c.runner {
	case goTest:
		words = c.selectingGo(sel.only)
	case nodeTest:
		words = c.selectingNode(sel.only, dir)
	case jest, vitest:
		words = c.selectingJest(sel, dir)
	}
	if words == nil || len(strings.Join(words, " ")) > maxSelection {
		return c.words, false
	}
	return words, true
}

func (c command) selectingGo(tests []*test) []string {
	pattern := "-run=" + shell.Quote(anyOf(tests, func(t *test) string {
		function, _, _ := strings.Cut(t.Name, "/")
		return regexp.QuoteMeta(function)
	}))
	words := slices.Clone(c.words)
	if words[len(words)-1] != "./..." || slices.ContainsFunc(tests, func(t *test) bool { return t.pkg == "" }) {
		return append(words, pattern)
	}
	words[len(words)-1] = pattern
	return append(words, distinct(tests, func(t *test) string { return shell.Quote(t.pkg) })...)
}

func (c command) selectingNode(tests []*test, dir string) []string {
	pattern := anyOf(tests, func(t *test) string { return regexp.QuoteMeta(lastTitle(t.outermost())) })
	words := slices.Insert(slices.Clone(c.words), c.program+1, "--test-name-pattern="+shell.Quote(pattern))
	namesFiles := slices.ContainsFunc(c.words[c.program+1:], func(word string) bool { return !strings.HasPrefix(word, "-") })
	// Node's ids hold no file, so a repeated name keeps its suffix only among all the files.
	if namesFiles || slices.ContainsFunc(tests, func(t *test) bool { return t.path == "" || t.repeated }) {
		return words
	}
	return append(words, distinct(tests, func(t *test) string { return shell.Quote(argument(dir, t.path)) })...)
}

func (c command) selectingJest(sel selection, dir string) []string {
	pattern := anyOf(sel.only, func(t *test) string {
		return strings.ReplaceAll(regexp.QuoteMeta(t.Name), testreport.Separator, " (> )?")
	})
	if c.runner == vitest { // whose early versions start a name with a space
		pattern = strings.Replace(pattern, "^", "^ ?", 1)
	}
	words := append(slices.Clone(c.words), "--testNamePattern="+shell.Quote(pattern))
	if sel.listed || slices.ContainsFunc(sel.only, func(t *test) bool { return t.path == "" }) {
		return words
	}
	return append(words, distinct(sel.only, func(t *test) string {
		if name := argument(dir, t.path); c.runner == vitest || !strings.ContainsAny(name, `[]()+$^{}`) {
			return shell.Quote(name)
		}
		return shell.Quote(regexp.QuoteMeta(argument(dir, t.path)))
	})...)
}

// replay returns a command for a person at the root, which runs one test with the runner's usual output.
func (c command) replay(s *config.Suite, t *test) string {
	line := s.Run
	if c.runner != unknownRunner {
		line = strings.Join(c.forPeople(s, t), " ")
	}
	if s.Dir != "" && s.Dir != "." {
		line = "cd " + shell.Quote(s.Dir) + " && " + line
	}
	if strings.Contains(line, "REPORT") {
		line = `export REPORT="$(mktemp)"; ` + line
	}
	return line
}

func (c command) forPeople(s *config.Suite, t *test) []string {
	c.words = slices.DeleteFunc(slices.Clone(c.words), func(word string) bool {
		flag, value, _ := strings.Cut(word, "=")
		return strings.Contains(value, "REPORT") && flag != word || value != "" && (flag == "--reporter" || flag == "--test-reporter") ||
			slices.Contains([]string{"-json", "--json", "-fullpath", "--testLocationInResults", "--includeTaskLocation", "--passWithNoTests"}, flag)
	})
	if c.runner == goTest { // without it, go hides a failure whose status TestMain drops
		c.words = slices.Insert(c.words, slices.Index(c.words, "test")+1, "-v")
	}
	words := c.words
	switch {
	case t == nil:
	case c.runner == pytest && t.path != "":
		words = append(words, shell.Quote(t.id))
	default:
		words, _ = c.selecting(selection{only: []*test{t}}, s.Dir)
	}
	switch {
	case s.Detected && (c.runner == jest || c.runner == vitest):
		return slices.Insert(words, c.program, "npx")
	case s.Detected && c.runner == pytest:
		return slices.Concat([]string{"PYTHONPATH=.:src"}, words)
	}
	return words
}

// anyOf returns a pattern for exactly the tests' names. With no test, it matches no name.
func anyOf(tests []*test, pattern func(*test) string) string {
	if patterns := distinct(tests, pattern); len(patterns) == 1 {
		return "^" + patterns[0] + "$"
	} else if len(patterns) > 1 {
		return "^(" + strings.Join(patterns, "|") + ")$"
	}
	return `\b\B`
}

func distinct(tests []*test, word func(*test) string) []string {
	words := make([]string, len(tests))
	for i, t := range tests {
		words[i] = word(t)
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// argument words a path from the root for a command that runs in dir.
func argument(dir, name string) string {
	name = within(dir, name)
	if strings.HasPrefix(name, "-") {
		return "./" + name
	}
	return name
}
