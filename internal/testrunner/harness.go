package testrunner

import (
	"path"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/lang"
)

// TestFiles returns a suite's tests and their data: those that it lists, or else whatever is named like a test.
func TestFiles(s *config.Suite) config.PathSet {
	if !s.Tests.IsZero() {
		return s.Tests
	}
	return config.Where(lang.IsTest)
}

// HarnessFiles returns what decides which of a suite's tests run and how they are reported.
//
// A runner reads a new settings file whether or not the config foresaw it. So a listed suite also gets
// every runner's settings and the scripts that its command starts, unless its `harness` excludes them.
func HarnessFiles(s *config.Suite) config.PathSet {
	if s.Detected {
		return s.Harness
	}
	isStarted, tests := startedScripts(s), TestFiles(s)
	notExcluded := config.Globs(append([]string{"**"}, s.Harness.Patterns()...)...)
	return config.Where(func(name string) bool {
		isSettings := anyTraits(func(t Traits) bool { return matches(t.IsHarness, name) })
		isUsual := isSettings || isStarted(name) && !tests.Match(name)
		return s.Harness.Match(name) || isUsual && notExcluded.Match(name)
	})
}

// HarnessFiles also holds the scripts that the command is seen to start through make or a package manager.
func (s *Suite) HarnessFiles() config.PathSet {
	usual := HarnessFiles(s.Suite)
	return config.Where(func(name string) bool { return usual.Match(name) || slices.Contains(s.scripts, name) })
}

// startedScripts returns a test for the files that a suite's command starts in order to run tests.
func startedScripts(s *config.Suite) func(name string) bool {
	words := strings.FieldsFunc(s.Run, func(r rune) bool { return strings.ContainsRune(" \t\n\"';&|()=>", r) })
	words = slices.DeleteFunc(words, func(word string) bool {
		return word == "bash" || word == "sh" || word == "$REPORT"
	})
	var named []string
	for _, word := range words {
		switch word {
		case "make":
			for _, name := range makefileNames() {
				named = append(named, path.Join(s.Dir, name))
			}
		case "just":
			named = append(named, path.Join(s.Dir, "justfile"))
		default:
			named = append(named, path.Join(s.Dir, word))
		}
	}
	return func(name string) bool {
		// A command may also name the program that it tests.
		return slices.Contains(named, name) && (len(words) == 1 || looksLikeLauncher(name))
	}
}

// Settings returns the part of a harness file that reaches a runner. A manifest also holds
// versions and dependencies, which belong with the code. ok is false where all of the file counts.
func (s *Source) Settings(name string) (part string, ok bool) {
	for _, runner := range All() {
		if settings := runner.Traits().Settings; settings != nil {
			if own, isOurs := settings(s.suite.Suite, name, s.text(name)); isOurs {
				part, ok = part+own, true
			}
		}
	}
	return part, ok
}

// Hook returns the part of a test file that steers its runner, or "".
func (s *Source) Hook(name string) string {
	for _, runner := range All() {
		if traits := runner.Traits(); traits.HookLine != nil && traits.Language == lang.Of(name) {
			return strings.TrimSpace(strings.Join(s.Block(name, traits.HookLine(s.Files, name)), "\n"))
		}
	}
	return ""
}

// SharesProcess reports whether a test file can change how the tests in other files end.
func SharesProcess(name string) bool {
	return anyTraits(func(t Traits) bool { return t.SharesProcess && t.Language == lang.Of(name) })
}

// HookLeavesTests reports whether a test in this file is unchanged as long as its body is.
func HookLeavesTests(name string) bool {
	return lang.IsCMake(name) ||
		anyTraits(func(t Traits) bool { return t.HookLeavesTests && t.Language == lang.Of(name) })
}
