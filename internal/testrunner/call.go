package testrunner

import (
	"path"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/shell"
)

// Call is a command that starts one program. Its words are as typed, quotes included.
type Call struct {
	Before []string // variables and launchers
	Words  []string // the program and its arguments
}

// callsIn returns the calls in a script.
func callsIn(script string) []Call {
	var calls []Call
	for _, typed := range shell.Calls(script) {
		if len(typed.Args) > 0 {
			calls = append(calls, Call{Before: typed.Assigns, Words: typed.Args})
		}
	}
	return calls
}

// isLauncher reports whether a program starts another that its arguments name, on this machine.
func isLauncher(program string) bool {
	const launchers = "env exec time timeout nice xvfb-run cross-env dotenv npx pnpm yarn node c8 nyc " +
		"uv poetry pipenv pdm coverage bundle php"
	return strings.HasPrefix(program, "python") || slices.Contains(strings.Fields(launchers), program)
}

// launched returns the first call that matches: this one, or one that it launches.
func (c Call) launched(match func(Call) bool) (Call, bool) {
	for i := range c.Words {
		inner := Call{Before: slices.Concat(c.Before, c.Words[:i]), Words: c.Words[i:]}
		if match(inner) {
			return inner, true
		}
		installs := slices.Contains([]string{"install", "add", "sync"}, c.Words[i])
		if !isLauncher(c.program()) || installs {
			break
		}
	}
	return Call{}, false
}

// runner returns the runner that the call starts, and the call as that runner sees it.
func (c Call) runner() (Runner, Call) {
	var found Runner
	inner, _ := c.launched(func(inner Call) bool {
		at := slices.IndexFunc(All(), func(r Runner) bool { return r.Starts(inner) })
		if at >= 0 {
			found = All()[at]
		}
		return at >= 0
	})
	return found, inner
}

// firstRunner returns the first runner that the calls start, or nil.
func firstRunner(calls []Call) Runner {
	for _, call := range calls {
		if runner, _ := call.runner(); runner != nil {
			return runner
		}
	}
	return nil
}

func (c Call) program() string { return path.Base(c.Words[0]) }

func (c Call) has(flags ...string) bool {
	return slices.ContainsFunc(c.Words, func(word string) bool {
		flag, _, _ := strings.Cut(word, "=")
		return slices.Contains(flags, flag)
	})
}

// with returns the call with more arguments at its end, each quoted.
func (c Call) with(args ...string) Call {
	c.Words = slices.Concat(c.Words, quoteAll(args))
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

func (c Call) String() string { return strings.Join(slices.Concat(c.Before, c.Words), " ") }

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
