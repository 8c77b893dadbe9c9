package testrunner

import (
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/shell"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

var topLevelTest = regexp.MustCompile(`^(test|it|describe)\(`)

// nodeTest is node --test.
type nodeTest struct{ npm }

func (nodeTest) Traits() Traits {
	return npmTraits("node", func(base string) bool { return base == "node.config.json" })
}

func (nodeTest) Detect(files *Files) []Project { return packageProjects(files, "node") }

func (nodeTest) project(words []string) (Project, bool) {
	command := `node --test --test-reporter=tap --test-reporter-destination="$REPORT"`
	if words[0] == "tsx" {
		command += " --import=tsx"
	}
	isOurs := (words[0] == "node" || words[0] == "tsx") && slices.Contains(words, "--test")
	return Project{Run: withOwnArguments(command, words[1:]), Format: config.TAP}, isOurs
}

func (nodeTest) Adopt(call Call, _ config.Format) bool {
	return call.program() == "node" && call.has("--test")
}

func (n nodeTest) Command(r Request) Invocation {
	call, partial := n.narrow(r.Suite.call, r.Suite.Dir, r.Selection.Only)
	return Invocation{Script: call.String(), Partial: partial}
}

func (nodeTest) narrow(call Call, dir string, tests []*Test) (narrowed Call, partial bool) {
	if len(tests) == 0 || call.has("--test-name-pattern") { // our choice would replace the command's own
		return call, false
	}
	pattern := anyOf(tests, func(t *Test) string { return regexp.QuoteMeta(t.Title) })
	narrowed = call
	narrowed.Words = slices.Insert(slices.Clone(call.Words), 1, "--test-name-pattern="+shell.Quote(pattern))
	namesFiles := slices.ContainsFunc(call.Words[1:], func(word string) bool { return !strings.HasPrefix(word, "-") })
	// Node's ids hold no file, so a repeated name keeps its suffix only among all the files.
	needsAllFiles := slices.ContainsFunc(tests, func(t *Test) bool { return t.Path == "" || t.Repeated })
	if !namesFiles && !needsAllFiles {
		narrowed = narrowed.with(Distinct(tests, func(t *Test) string { return shell.Quote(argument(dir, t.Path)) })...)
	}
	return call.narrowedTo(narrowed)
}

func (n nodeTest) Replay(s *Suite, t *Test) []string {
	call := s.call.withoutReporting()
	if t != nil {
		call, _ = n.narrow(call, s.Dir, []*Test{t})
	}
	return call.all()
}

func (nodeTest) Identify(r *Result, t *Test) bool {
	keep := other{}.Identify(r, t)
	// A filter that matches nothing in a file looks the same as an early exit.
	isFiltered := r.Selected || r.suite.call.has("--test-name-pattern", "--test-only", "--test-skip-pattern")
	isOnlyResult := t.StandIn && t.Passed() && t.Path != ""
	if isOnlyResult && !isFiltered && slices.ContainsFunc(r.Lines(t.Path), topLevelTest.MatchString) {
		r.Incomplete = t.Unit + " ended without a result for any of its tests"
	}
	return keep
}

// identifyNodeFile places a result that node gives a whole file. Such a result counts only if it fails.
func identifyNodeFile(r *Result, t *Test) bool {
	if _, line := r.Declaration(&Test{Test: new(testreport.Test), Title: lastTitle(t.Name)}); line > 0 {
		t.StandIn = false // a real test, with a title like a file's name
		return true
	}
	if file := r.resolve(t.Name); file != "" {
		t.Path, t.Unit = file, within(r.suite.Dir, file)
		t.Name = t.Unit
	}
	return t.Failed()
}
