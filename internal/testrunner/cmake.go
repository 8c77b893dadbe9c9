package testrunner

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/lang"
)

var (
	namesTests    = regexp.MustCompile(`(?i)(^|[^a-z])(c|g|doc|unit)?test`)
	cmakeVariable = regexp.MustCompile(`[\w-]+`)
	// NDEBUG turns every assert() off.
	steersCTest  = regexp.MustCompile(`NDEBUG|CTEST_|CMAKE_TEST_LAUNCHER|CROSSCOMPILING_EMULATOR|BUILD_TESTING`)
	excusesATest = regexp.MustCompile(`WILL_FAIL|DISABLED|SKIP_`)
)

func (f *Files) cmake(name string) []lang.CMakeCommand {
	return once(f, "commands of "+name, func() []lang.CMakeCommand { return lang.ParseCMake(f.text(name)) })
}

func enablesTesting(c lang.CMakeCommand) bool {
	return c.Name == "enable_testing" || c.String() == "include(CTest)"
}

func addsCMakeTest(c lang.CMakeCommand) bool {
	return strings.HasSuffix(c.Name, "add_test") || strings.HasSuffix(c.Name, "add_tests") ||
		strings.HasSuffix(c.Name, "_discover_tests")
}

// isAboutTests reports whether a command adds tests, sets them up, or brings in a file that does.
func isAboutTests(c lang.CMakeCommand) bool {
	first := strings.Join(c.Args[:min(len(c.Args), 1)], "")
	switch c.Name {
	case "set_property", "add_subdirectory", "include", "option":
		return namesTests.MatchString(first)
	case "if", "elseif", "else", "endif", "message":
		return false
	}
	return namesTests.MatchString(c.Name) || steersCTest.MatchString(c.String())
}

func isCMakeHarness(name string) bool {
	return lang.IsCMake(name) || strings.HasPrefix(path.Base(name), "CTest")
}

// cmakeSettings returns the commands about tests, the conditions and loops around them,
// and what sets the variables that those use.
func cmakeSettings(_ *config.Suite, name, text string) (string, bool) {
	if !lang.IsCMake(name) || strings.HasPrefix(path.Base(name), "CTest") {
		return "", false
	}
	commands := lang.ParseCMake(text)
	kept, words, helpers := make([]bool, len(commands)), make(map[string]bool), make(map[string]bool)
	var open [][]int // for each block around a command, its opening and its else branches
	for i, c := range commands {
		switch c.Name {
		case "if", "foreach", "while", "function", "macro":
			open = append(open, []int{i})
		case "elseif", "else":
			if last := len(open) - 1; last >= 0 {
				open[last] = append(open[last], i)
			}
		case "endif", "endforeach", "endwhile", "endfunction", "endmacro":
			open = open[:max(len(open)-1, 0)]
		}
		if !isAboutTests(c) && !helpers[c.Name] {
			continue
		}
		for _, at := range append(slices.Concat(open...), i) {
			own := commands[at]
			if !kept[at] {
				for _, word := range cmakeVariable.FindAllString(own.String(), -1) {
					words[word] = true
				}
			}
			kept[at] = true
			if (own.Name == "function" || own.Name == "macro") && len(own.Args) > 0 {
				helpers[strings.ToLower(own.Args[0])] = true
			}
		}
	}
	var part strings.Builder
	for i, c := range commands {
		if kept[i] || words[variableSetBy(c)] {
			part.WriteString(c.String() + "\n")
		}
	}
	return part.String(), true
}

// variableSetBy returns the name of the variable that a command sets, or "".
func variableSetBy(c lang.CMakeCommand) string {
	switch {
	case (c.Name == "set" || c.Name == "option") && len(c.Args) > 0:
		return c.Args[0]
	case (c.Name == "list" || c.Name == "file") && len(c.Args) > 1:
		return c.Args[1]
	}
	return ""
}

// cmakeMention is a command that has a test's name among its arguments.
type cmakeMention struct {
	lang.CMakeCommand
	file string
}

func (s *Source) cmakeMentions(test string) []cmakeMention {
	return once(s.Files, "CMake arguments below "+s.suite.dir(), func() map[string][]cmakeMention {
		byArgument := make(map[string][]cmakeMention)
		for _, name := range slices.DeleteFunc(slices.Clone(s.Below(s.suite.dir())), isNotCMake) {
			for _, c := range s.cmake(name) {
				for _, arg := range slices.Compact(slices.Sorted(slices.Values(c.Args))) {
					byArgument[arg] = append(byArgument[arg], cmakeMention{c, name})
				}
			}
		}
		return byArgument
	})[test]
}

func isNotCMake(name string) bool { return !lang.IsCMake(name) }

// cmakeDeclaration returns the command that adds a test, or else the first that names it.
func (s *Source) cmakeDeclaration(test string) (file string, line int) {
	mentions := s.cmakeMentions(test)
	if len(mentions) == 0 {
		return "", 0
	}
	at := slices.IndexFunc(mentions, func(m cmakeMention) bool {
		return addsCMakeTest(m.CMakeCommand) && slices.Contains(m.Args[:min(len(m.Args), 2)], test)
	})
	return mentions[max(at, 0)].file, mentions[max(at, 0)].Line
}

// cmakeBody returns the commands that say what a test runs and expects, without those that excuse it.
func (s *Source) cmakeBody(test string) (body []string) {
	for _, m := range s.cmakeMentions(test) {
		isList := variableSetBy(m.CMakeCommand) != "" || m.Name == "foreach"
		buildsIt := hasAnyPrefix(m.Name, "add_executable", "add_dependencies", "target_", "set_target_")
		if !isList && !buildsIt && !excusesATest.MatchString(m.String()) {
			body = append(body, m.String())
		}
	}
	return body
}
