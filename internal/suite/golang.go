package suite

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/suite/testreport"
)

// goModule is the module that a suite's folder is in. The zero value is none.
type goModule struct{ name, dir string }

func (s *source) goModule() goModule {
	file := s.resolve("go.mod")
	if file == "" || s.suite.Format != config.GoJSON {
		return goModule{}
	}
	return goModule{config.GoModule(s.files, path.Dir(file)), path.Dir(file)}
}

// folderOf returns the folder, from the root, of one of the module's packages.
func (m goModule) folderOf(pkg string) (string, bool) {
	rest, ok := strings.CutPrefix(pkg+"/", m.name+"/")
	return path.Join(m.dir, rest), ok && m.name != ""
}

// packageIn words a folder for go test.
func packageIn(dir string) string { return strings.TrimSuffix("./"+dir, "/.") }

// goTests lists, without running anything, every function that go test might take for a test.
func (s *source) goTests() []*test {
	var tests []*test
	module := s.goModule()
	for _, file := range s.files.Below(path.Clean(module.dir)) {
		if !strings.HasSuffix(file, "_test.go") || !s.inModule(module, file) {
			continue
		}
		unit := within(s.suite.Dir, path.Dir(file))
		for _, line := range s.linesOf(file) {
			name, _, _ := strings.Cut(strings.TrimPrefix(line, "func "), "(")
			if !strings.HasPrefix(line, "func ") || !s.isGoTest(file, name) {
				continue
			}
			t := &test{Test: &testreport.Test{Name: name}, id: unit + "::" + name, unit: unit, pkg: packageIn(unit)}
			if unit == "." {
				t.id = name
			}
			tests = append(tests, t)
		}
	}
	return tests
}

func (s *source) isGoTest(file, name string) bool {
	if strings.HasPrefix(name, "Example") {
		return slices.ContainsFunc(s.linesOf(file), func(line string) bool { return strings.Contains(strings.ToLower(line), "output:") })
	}
	return name != "TestMain" && (strings.HasPrefix(name, "Test") || strings.HasPrefix(name, "Fuzz"))
}

// inModule reports whether ./... reaches a file.
func (s *source) inModule(module goModule, file string) bool {
	for dir := path.Dir(file); dir != module.dir && dir != "."; dir = path.Dir(dir) {
		if config.IsIgnoredByGo(path.Base(dir)) || s.files.Has(dir+"/go.mod") {
			return false
		}
	}
	return true
}

// goFailure returns what a test printed where it failed. A report cannot tell that from what it only logged.
func (s *source) goFailure(t *test) string {
	if file, line := s.failure(t); file != "" {
		if _, said, ok := strings.Cut(t.Detail, fmt.Sprintf("%s:%d: ", path.Base(file), line)); ok {
			return cmp.Or(testreport.FirstLine(said), t.Message)
		}
	}
	return t.Message
}
