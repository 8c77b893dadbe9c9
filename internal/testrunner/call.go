package testrunner

import (
	"path"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/shell"
)

// maxSelection keeps a command well below the system's limit on one argument.
const maxSelection = 48 << 10

// Call is a command that starts one program.
type Call struct {
	Before []string // variables and launchers, as typed
	Words  []string // the program and its arguments, as typed
}

// parseCall returns a script's one call, if we can add arguments to it.
func parseCall(script string) (Call, bool) {
	typed, ok := shell.OnlyCall(script)
	program := slices.IndexFunc(typed.Args, func(word string) bool { return !isLauncher(path.Base(word)) })
	if !ok || program < 0 {
		return Call{}, false
	}
	c := Call{Before: slices.Concat(typed.Assigns, typed.Args[:program]), Words: typed.Args[program:]}
	return c, !c.has("--", "-args") // what we add after those would go to the tests
}

// isLauncher reports whether a word only starts what follows it, with our environment and arguments.
func isLauncher(word string) bool {
	launchers := []string{"-m", "npx", "pnpm", "yarn", "exec", "uv", "poetry", "coverage", "run"}
	return strings.HasPrefix(word, "python") || slices.Contains(launchers, word)
}

func (c Call) program() string { return path.Base(c.Words[0]) }

func (c Call) has(flags ...string) bool {
	return slices.ContainsFunc(c.Words, func(word string) bool {
		flag, _, _ := strings.Cut(word, "=")
		return slices.Contains(flags, flag)
	})
}

// with returns the call with more arguments at its end.
func (c Call) with(args ...string) Call {
	c.Words = slices.Concat(c.Words, args)
	return c
}

// withoutReporting returns the call without the given flags, and without those that choose or place a report.
func (c Call) withoutReporting(flags ...string) Call {
	c.Words = slices.DeleteFunc(slices.Clone(c.Words), func(word string) bool {
		flag, value, _ := strings.Cut(word, "=")
		choosesReporter := value != "" && strings.HasSuffix(flag, "-reporter")
		return choosesReporter || strings.Contains(value, "REPORT") || slices.Contains(flags, flag)
	})
	return c
}

// narrowedTo returns the narrower call, unless that is too long to start.
func (c Call) narrowedTo(narrower Call) (call Call, partial bool) {
	if len(narrower.String()) > maxSelection {
		return c, false
	}
	return narrower, true
}

func (c Call) all() []string { return slices.Concat(c.Before, c.Words) }

func (c Call) String() string { return strings.Join(c.all(), " ") }

// anyOf returns a regular expression for exactly the tests' names. With no test, it matches no name.
func anyOf(tests []*Test, pattern func(*Test) string) string {
	switch patterns := Distinct(tests, pattern); len(patterns) {
	case 0:
		return `\b\B`
	case 1:
		return "^" + patterns[0] + "$"
	default:
		return "^(" + strings.Join(patterns, "|") + ")$"
	}
}

// argument words a path from the root for a command that runs in dir.
func argument(dir, name string) string {
	name = within(dir, name)
	if strings.HasPrefix(name, "-") {
		return "./" + name
	}
	return name
}
