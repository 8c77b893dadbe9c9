package native

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// refusal says why a file may not run, or returns "". mayExist admits a name that the project has since taken.
func (s *Set) refusal(t Test, mayExist bool) string {
	name := t.Path
	isInside := filepath.IsLocal(name) && path.Clean(name) == name
	switch {
	case !isInside || strings.ContainsFunc(name, unicode.IsControl) || strings.Contains(name, `\`):
		return "its path must be inside the tree: from the project's root, and with no `..`"
	case !mayExist && s.exists(name):
		return "the project has that path already; name a new file"
	case s.isBehindLink(name):
		return "its path leads through a link, a file or a shared folder; name a new file in a folder of the project"
	case !testrunner.RunsApart(lang.Of(name)):
		return "tests in its language cannot be run"
	case !testrunner.IsNewTestName(name) || s.isHarnessOrArtifact(name):
		return "its path must be named like a test file, and not like code or a runner's settings" + s.example(name)
	case len(t.Source) > MaxSourceBytes:
		return fmt.Sprintf("it is larger than the limit of %d KiB; split it", MaxSourceBytes>>10)
	case !utf8.ValidString(t.Source) || strings.ContainsRune(t.Source, 0):
		return "its source is not text"
	}
	if steering := testrunner.Steering(name, t.Source); steering != "" {
		return "`" + steering + "` would steer other tests; write plain test functions"
	}
	switch count := len(lang.ReadTests(name, t.Source).Tests); {
	case count == 0:
		return "no test is declared in it; write each as a plain test function, or as test(...) or it(...)"
	case count > MaxFunctions:
		return fmt.Sprintf("it has %d tests, and the limit for one file is %d; split it", count, MaxFunctions)
	}
	return ""
}

func (s *Set) revisions() []*snapshot.Snapshot {
	if c := s.w.Change; c.HasBase() {
		return []*snapshot.Snapshot{c.HeadFiles, c.BaseFiles}
	}
	return []*snapshot.Snapshot{s.w.Change.HeadFiles}
}

func (s *Set) exists(name string) bool {
	return slices.ContainsFunc(s.revisions(), func(files *snapshot.Snapshot) bool { return files.Has(name) })
}

// isBehindLink reports whether a path cannot be a file of a private tree's own.
func (s *Set) isBehindLink(name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if s.exists(dir) || slices.Contains(s.w.Plan.Share, dir) || slices.Contains(s.w.Plan.Share, path.Base(dir)) {
			return true
		}
	}
	return slices.ContainsFunc(s.revisions(), func(files *snapshot.Snapshot) bool { return len(files.Below(name)) > 0 })
}

func (s *Set) isHarnessOrArtifact(name string) bool {
	return s.w.Plan.IsNamedArtifact(name) ||
		slices.ContainsFunc(s.suites(), func(listed *config.Suite) bool { return listed.Harness.Match(name) })
}

// example words the name of one of the project's test files in the same language, or returns "".
func (s *Set) example(name string) string {
	files := s.w.Change.HeadFiles
	for _, other := range files.Paths() {
		if lang.Of(other) != lang.Of(name) || !testrunner.IsNewTestName(other) {
			continue
		}
		if len(lang.ReadTests(other, textOf(files, other)).Tests) > 0 {
			return "; one of the project's is " + other
		}
	}
	return ""
}

func (s *Set) suites() []*config.Suite {
	var all []*config.Suite
	for _, listed := range s.w.Plan.Suites {
		all = append(all, &listed.Suite)
	}
	return all
}

// suiteOf returns the suite whose command runs a new file, or nil.
// Where the project has none, it is the one that the project would have with the file.
func (s *Set) suiteOf(name, source string) *config.Suite {
	files := s.w.Change.HeadFiles
	if found := testrunner.SuiteOf(name, s.suites(), files); found != nil {
		return found
	}
	files = files.With(map[string]*snapshot.Content{name: snapshot.Bytes(snapshot.Regular, []byte(source))})
	return testrunner.SuiteOf(name, testrunner.Detect(files), files)
}

// CanRun reports whether there is a way to run a new test of a source file.
func (s *Set) CanRun(name string) bool {
	sample := path.Join(path.Dir(name), "new_test"+path.Ext(name))
	switch language := lang.Of(name); language {
	case lang.Python, lang.JavaScript: // each comes with a runner
		return true
	case lang.Go:
		return s.suiteOf(sample, "") != nil
	default:
		return testrunner.RunsApart(language) && testrunner.SuiteOf(sample, s.suites(), s.w.Change.HeadFiles) != nil
	}
}

// OtherName returns the nth other name for a test file, which its runner finds as it does the first.
func OtherName(name string, n int) string {
	dir, base := path.Split(name)
	stem, rest, _ := strings.Cut(base, ".")
	for _, suffix := range []string{"_test", "-test", "_spec", "Test"} {
		if before, ok := strings.CutSuffix(stem, suffix); ok {
			return fmt.Sprintf("%s%s_%d%s.%s", dir, before, n+1, suffix, rest)
		}
	}
	if stem == "test" {
		return fmt.Sprintf("%stest-%d.%s", dir, n+1, rest)
	}
	return fmt.Sprintf("%s%s_%d.%s", dir, stem, n+1, rest)
}
