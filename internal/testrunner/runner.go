// Package testrunner holds all that earnedpass knows about each test runner, in one file for each.
//
// It finds suites, words their commands and names their results. It starts no process.
package testrunner

import (
	"regexp"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/lang"
)

// All returns every runner. To add one, write its file and list it here.
func All() []Runner {
	return []Runner{
		goTest{},
		pytest{}, unittest{},
		nodeTest{}, vitest{}, jest{}, mocha{}, ava{},
		maven{}, gradle{},
		cargo{}, nextest{}, ctest{},
		rspec{}, minitest{}, phpunit{},
	}
}

// Runner is one test framework. Embed defaults, and write only the methods that differ.
type Runner interface {
	Traits() Traits

	// Detect returns the folders whose tests this runner runs.
	Detect(files *Files) []Project
	// Install returns the workflow steps that let the runner work in a folder.
	Install(files *Files, dir string) []Step

	// Starts reports whether a call, without its launchers, starts this runner on tests.
	Starts(call Call) bool
	// Setup returns bash that runs before any suite's command, hooked or not, such as to turn a cache off.
	Setup(r Request) string
	// Hook returns what makes the runner obey the request's selection and leave a report.
	Hook(r Request) Hook
	// Replay rewords one of the runner's calls for a person, so that it runs one test, or all if t is nil.
	Replay(s *Suite, call Call, t *Test) string
	// BaseSelection returns the least that must run on the base, given how its tests did on the new code.
	// needed is false where nothing must.
	BaseSelection(base *Source, onNewCode *Result) (sel Selection, needed bool)

	// Identify gives a result the names by which it is found again in another run or revision.
	// It reports false for a result that is no test.
	Identify(r *Result, t *Test) bool
	// Audit adds to a result what the report of a start does not show. It is also called where there is none.
	Audit(r *Result, start Start)
	// MissingDependency names the dependency for want of which a unit did not load, or "".
	MissingDependency(src *Source, cause Fault) string
}

// Restorer is a Runner that can put the base's version of one test back among the head's tests.
type Restorer interface {
	// Restore reports whether it found a way.
	Restore(r *Restoration, t *Test) bool
}

// Traits are the fixed facts about a runner. A nil function or pattern matches nothing.
type Traits struct {
	Name     string // also the name of its detected suite
	Language lang.Language
	Format   config.Format // of the report that its hook leaves
	// Adopts is the format with which a listed suite, if it is one call of the runner, gets the hook.
	Adopts   config.Format
	Programs []string // a command with one of these words needs the runner's Install steps

	// IsHarness reports whether a file decides which tests run and how they are reported.
	IsHarness func(name string) bool
	// IsManifest reports whether a file above a project settles what the project is built with.
	IsManifest func(name string) bool
	// Settings returns the runner's part of a file that also holds other things, such as dependencies.
	// ok is false for any other file.
	Settings func(s *config.Suite, name, text string) (part string, ok bool)
	// HookLine returns the line of a test file that steers the runner itself, or 0.
	HookLine func(files *Files, name string) int
	// HoldsOnlyTests reports whether a file in which the report shows tests holds no product code.
	HoldsOnlyTests func(lines []string) bool
	// ChecksTypes reports whether a test file is one that a type checker reads, and that runs no code.
	ChecksTypes func(name string) bool
	// NotInstalled matches what a command prints when the runner or its toolchain is missing.
	NotInstalled *regexp.Regexp
	// Tally reads the runner's own count of its tests, with which doctor compares ours.
	Tally Tally

	// UnitIsPackage: a folder of tests builds and runs as one, and a crash stops the rest of it.
	UnitIsPackage bool
	// SharesProcess: test files run in one process, so an added one can change how the others end.
	SharesProcess bool
	// HookLeavesTests: where a file's hook changes, a test in it that has the same body is the same test.
	HookLeavesTests bool
	// TitlesInSource: the titles in the test files are normally all the tests that there are.
	TitlesInSource bool
	// TitlesFromTables: one declaration can make many tests, whose titles the report does not connect.
	TitlesFromTables bool
	// ListsUnselected: a test that a selection leaves out is reported as skipped.
	ListsUnselected bool
	// ListsSkipped: a skipped test is always one test, and never stands for a group that is not reported.
	ListsSkipped bool
	// LoadsAllFiles: it loads every test file, even for a selection of tests, unless it is also given their files.
	LoadsAllFiles bool
	// StaysInTree: it builds only what is in its folder, so it cannot reach the checkout's code.
	StaysInTree bool
}

// Step is one step of a GitHub workflow: an action with its inputs, or a script.
type Step struct {
	Uses string
	With []string // each "name: value"
	// Files are the inputs that name a file or a folder, from the root.
	Files map[string]string
	Run   string
	Dir   string // where Run starts, from the root
}

// defaults is a runner that knows nothing special.
type defaults struct{}

func (defaults) Detect(*Files) []Project                 { return nil }
func (defaults) Install(*Files, string) []Step           { return nil }
func (defaults) Starts(Call) bool                        { return false }
func (defaults) Setup(Request) string                    { return "" }
func (defaults) Hook(Request) Hook                       { return Hook{} }
func (defaults) Audit(*Result, Start)                    {}
func (defaults) MissingDependency(*Source, Fault) string { return "" }
func (defaults) Replay(s *Suite, _ Call, _ *Test) string { return s.Run }

func (defaults) BaseSelection(*Source, *Result) (Selection, bool) { return Selection{}, true }

func (defaults) Identify(_ *Result, t *Test) bool {
	t.nameWithin(t.Unit)
	return true
}

// anyTraits reports whether the traits of any runner match.
func anyTraits(match func(Traits) bool) bool {
	for _, runner := range All() {
		if match(runner.Traits()) {
			return true
		}
	}
	return false
}

func matches(test func(string) bool, name string) bool { return test != nil && test(name) }
