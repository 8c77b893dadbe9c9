package testrunner

import (
	"cmp"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

// A new test file runs through a suite's own command, but apart from the suite's tests. Those are emptied or
// taken out of the tree, which works whatever the command is, also where it first compiles the tests.

// steersRunner matches what, in a test file, would decide how other tests run once the file is kept.
var steersRunner = map[lang.Language]*regexp.Regexp{
	lang.Go:         regexp.MustCompile(`(?m)\bfunc\s+(?:TestMain|init)\s*\(|^//go:linkname`),
	lang.Python:     regexp.MustCompile(`(?m)^pytest_plugins\b|^def (?:load_tests|pytest_\w+)\(`),
	lang.JavaScript: regexp.MustCompile(`\b(?:test|it|describe|suite)\.only\b`),
}

// Steering returns the part of a test file that steers its runner, or "".
func Steering(name, text string) string {
	if pattern := steersRunner[lang.Of(name)]; pattern != nil {
		return strings.TrimRight(pattern.FindString(text), "( ")
	}
	return ""
}

// IsNewTestName reports whether a file is named as a runner's tests are, and not as its settings or helpers.
func IsNewTestName(name string) bool {
	language, base := lang.Of(name), path.Base(name)
	isNamedTest := language.IsTestModule(name) || isScriptTest(name) ||
		language == lang.Python && strings.HasPrefix(base, "test") && path.Ext(base) == ".py"
	isHarness := anyTraits(func(t Traits) bool { return matches(t.IsHarness, name) })
	isHidden := lang.AnyFolder(name+"/", func(part string) bool { return hasAnyPrefix(part, ".", "-", "__mocks__") })
	return isNamedTest && !isHarness && !isHidden && !lang.IsVendored(name)
}

// RunsApart reports whether new test files can run in a language.
func RunsApart(language lang.Language) bool {
	return slices.Contains([]lang.Language{lang.Go, lang.Python, lang.JavaScript, lang.Ruby, lang.PHP}, language)
}

// SuiteOf returns the suite whose command should run a file of this name, or nil.
// It is the nearest that starts a runner of the file's language, or else the nearest that may start one.
func SuiteOf(name string, suites []*config.Suite, files *snapshot.Snapshot) *config.Suite {
	var best *config.Suite
	bestRank := 0
	for _, listed := range suites {
		hooked := *listed
		if For(listed, files).hooked == nil { // its own report would not do for a part of it
			hooked.Format, hooked.Report = config.Auto, ""
		}
		s := For(&hooked, files)
		starts := slices.ContainsFunc(s.steps, func(step Call) bool {
			runner, _ := step.runner()
			return runner != nil && runner.Traits().Language == lang.Of(name)
		})
		mayStart := firstRunner(s.steps) == nil && slices.ContainsFunc(files.Below(s.dir()), func(other string) bool {
			return lang.Of(other) == lang.Of(name) && IsNewTestName(other) && TestFiles(listed).Match(other)
		})
		rank := 1 + len(s.Dir)
		if starts {
			rank += len(name)
		}
		if isBelow(s.dir(), name) && (starts || mayStart) && rank > bestRank {
			best, bestRank = &hooked, rank
		}
	}
	return best
}

// Apart returns a revision in which some tests of a new file are the only ones, and the selection that goes
// with it. The file is left out if it has no text. foreign are the tests that ran all the same in an earlier run.
func (s *Suite) Apart(
	files *snapshot.Snapshot, file *lang.TestFile, running []*lang.TestFunction, foreign []*Test,
) (*snapshot.Snapshot, Selection) {
	known, edits := NewFiles(files), map[string]*snapshot.Content{}
	text, sel := file.Running(running...), Selection{}
	switch lang.Of(file.Path) {
	case lang.Go:
		sel.Only = s.goTestsNamed(file.Path, running)
		s.silenceGo(known, file.Path, edits)
	case lang.Python:
		sel.Except = foreign // such as doctests
	}
	s.silenceOthers(known, file, edits)
	if text != "" {
		edits[file.Path] = snapshot.Bytes(snapshot.Regular, []byte(text))
	}
	return files.With(edits), sel
}

func (s *Suite) goTestsNamed(file string, running []*lang.TestFunction) (tests []*Test) {
	if len(running) == 0 {
		running = []*lang.TestFunction{{Title: "NoTest"}}
	}
	for _, function := range running {
		tests = append(tests, &Test{
			Test: &testreport.Test{Name: function.Title}, runner: goTest{}, dir: s.dir(),
			Folder: path.Dir(file), Unit: within(s.Dir, path.Dir(file)),
		})
	}
	return tests
}

var goTestDeclaration = regexp.MustCompile(`(?m)^func ((?:Test|Example|Fuzz)\w*)\(`)

// silenceGo does not rely on the selection, which a command's own -run overrides. It renames the tests of the
// file's package, whose helpers stay, and takes out those of the other packages.
func (s *Suite) silenceGo(files *Files, file string, edits map[string]*snapshot.Content) {
	var siblings, names []string
	for _, name := range files.Below(s.dir()) {
		switch {
		case !lang.Go.IsTestModule(name) || name == file || lang.AnyFolder(name, isIgnoredByGo):
		case path.Dir(name) != path.Dir(file):
			edits[name] = nil
		default:
			siblings = append(siblings, name)
			for _, match := range goTestDeclaration.FindAllStringSubmatch(files.text(name), -1) {
				names = append(names, match[1])
			}
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "TestMain" })
	if len(names) == 0 {
		return
	}
	calls := regexp.MustCompile(`([^.\w])(` + strings.Join(names, "|") + `)\(`)
	for _, name := range siblings {
		edits[name] = snapshot.Bytes(snapshot.Regular, []byte(calls.ReplaceAllString(files.text(name), "${1}off$2(")))
	}
}

// MayDeclare reports whether a result can be that of one of a file's tests.
// Only Go's and Python's runners always call a test as its source does.
func MayDeclare(file *lang.TestFile, t *Test) bool {
	switch lang.Of(file.Path) {
	case lang.Go:
		function, _, _ := strings.Cut(t.Name, "/")
		return file.Named(function) != nil
	case lang.Python:
		return slices.ContainsFunc(file.Tests, func(own *lang.TestFunction) bool {
			return strings.HasPrefix(t.Title, own.Title) // a library may add its parameters to the name
		})
	}
	return true
}

var importLine = regexp.MustCompile(`(?m)^.*\b(?:import|from|require\w*|extends|use)\b.*$`)

// silenceOthers keeps the tests of the other files from running, in each language but Go.
func (s *Suite) silenceOthers(files *Files, file *lang.TestFile, edits map[string]*snapshot.Content) {
	others, users := map[string]*lang.TestFile{}, []string{file.Text}
	for _, name := range files.Below(s.dir()) {
		isOurs := lang.Of(name) != lang.Go && RunsApart(lang.Of(name)) && s.mayRun(lang.Of(name))
		if !isOurs || name == file.Path || !IsNewTestName(name) && !TestFiles(s.Suite).Match(name) {
			continue
		}
		if other := lang.ReadTests(name, files.text(name)); IsNewTestName(name) && len(other.Tests) > 0 {
			others[name] = other
		} else {
			users = append(users, other.Text)
		}
	}
	// A file that is imported stays for the sake of its helpers.
	for ; len(users) > 0; users = users[1:] {
		imports := strings.Join(importLine.FindAllString(users[0], -1), "\n")
		for name, other := range others {
			if importsModule(imports, name) {
				edits[name] = snapshot.Bytes(snapshot.Regular, []byte(other.Running()))
				users = append(users, other.Text)
				delete(others, name)
			}
		}
	}
	for name := range others {
		edits[name] = nil
		if s.namesFile(name) || lang.Of(name) == lang.Python || lang.Of(name) == lang.Ruby {
			edits[name] = snapshot.Bytes(snapshot.Regular, nil)
		}
	}
}

func importsModule(imports, name string) bool {
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	if lang.Of(name) == lang.JavaScript {
		stem = "./" + stem // its code often has the same name, in another folder
	}
	return strings.Contains(imports, stem) && regexp.MustCompile(regexp.QuoteMeta(stem)+`\b`).MatchString(imports)
}

func (s *Suite) namesFile(name string) bool {
	base := path.Base(name)
	return slices.ContainsFunc(s.steps, func(step Call) bool { return strings.Contains(step.String(), base) })
}

// StandIn returns a test file that the command is sure to run, in the same folder as a new one, or "".
// Where the command names its files one by one, the new one can run only in such a file's place.
func (s *Suite) StandIn(files *snapshot.Snapshot, name string) string {
	siblings := slices.DeleteFunc(slices.Clone(files.Below(path.Dir(name))), func(other string) bool {
		isAlike := path.Dir(other) == path.Dir(name) && path.Ext(other) == path.Ext(name)
		return !isAlike || other == name || !IsNewTestName(other) || !s.namesFile(other)
	})
	return cmp.Or(siblings...)
}

// Frames yields the project's files and lines in a failed test's stack trace, from the innermost.
func (s *Source) Frames(t *Test) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for _, f := range s.from(t.dir).frames(t.Detail, t.Path, t.Folder) {
			if !yield(f.file, f.line) {
				return
			}
		}
	}
}
