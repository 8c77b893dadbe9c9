package suite

import (
	"slices"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// changedFiles sorts a change's files by what they are to a suite.
type changedFiles struct {
	tests, harness, code []string
	hooked               []string // those of tests whose hook into the runner changed
	inline               []string // files of code whose own tests changed; also in code, if the rest did too
	dependencies         bool     // the change asks for other dependencies, which the base then has to run with
}

// sortChange sorts the changed files. holdsTests names test files that the suite's globs miss.
func sortChange(s *testrunner.Suite, base, head *testrunner.Source, holdsTests map[string]bool) changedFiles {
	var changed changedFiles
	harness := s.HarnessFiles()
	for _, name := range head.Differing(base.Snapshot) {
		isListedHarness := s.Harness.Patterns() != nil && s.Harness.Match(name)
		changed.dependencies = changed.dependencies ||
			s.Paths.Match(name) && testrunner.SharedDependenciesDiffer(name, base.Files, head.Files)
		switch {
		case config.IsOurs(name):
		case isListedHarness, harness.Match(name) && settingsDiffer(name, base, head):
			changed.harness = append(changed.harness, name)
		case base.MayMixTests(name) && base.Has(name), head.MayMixTests(name) && head.Has(name):
			changed.sortParts(name, base, head)
		case head.TestFiles.Match(name) || holdsTests[name] || base.IsTestModule(name) || head.IsTestModule(name):
			changed.tests = append(changed.tests, name)
			if base.Hook(name) != head.Hook(name) {
				changed.hooked = append(changed.hooked, name)
			}
		default:
			changed.code = append(changed.code, name)
		}
	}
	return changed
}

// sortParts sorts a file that may hold both code and tests.
func (c *changedFiles) sortParts(name string, base, head *testrunner.Source) {
	oldCode, oldTests := base.InlineTests(name)
	code, tests := head.InlineTests(name)
	if tests != oldTests {
		c.inline = append(c.inline, name)
	}
	if code != oldCode || tests == oldTests {
		c.code = append(c.code, name)
	}
}

func (c changedFiles) editsChecks() bool { return len(c.tests)+len(c.harness)+len(c.inline) > 0 }

// crossed returns one revision's code with the tests and the harness of another.
func (c changedFiles) crossed(code, checks *testrunner.Source) *snapshot.Snapshot {
	return code.WithInlineTests(checks, c.inline).Taking(checks.Snapshot, among(slices.Concat(c.tests, c.harness)))
}

// settingsDiffer reports whether a change to a harness file reaches the runner.
func settingsDiffer(name string, base, head *testrunner.Source) bool {
	before, onlyPartCounts := base.Settings(name)
	after, _ := head.Settings(name)
	return !onlyPartCounts || before != after
}

// among returns a test for being one of the names.
func among(names []string) func(string) bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return func(name string) bool { return set[name] }
}
