package testrunner

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// place matches "a/b.go:12", `File "a/b.py", line 12`, "in test file b.bats, line 12" and "at t/b.t line 12".
var place = regexp.MustCompile(`([\w@./+\[\]\pL-]*[\w\]\pL]\.[A-Za-z]\w*)(?::|"?,? (?:on )?line |\s+Line: )(\d+)`)

// Source finds a suite's tests and failures in one revision's files.
type Source struct {
	*Files
	TestFiles config.PathSet
	suite     *Suite
	dir       string // from which names are resolved
}

// Source returns the suite's view of a revision.
func (s *Suite) Source(files *snapshot.Snapshot) *Source {
	return &Source{Files: NewFiles(files), TestFiles: TestFiles(s.Suite), suite: s, dir: s.dir()}
}

// from returns the same view for a runner that started in another folder.
func (s *Source) from(dir string) *Source {
	if dir == "" || dir == s.dir {
		return s
	}
	moved := *s
	moved.dir = dir
	return &moved
}

// resolve returns the project's file that a runner means by a name, or "".
func (s *Source) resolve(name string) string {
	if name == "" || path.IsAbs(name) {
		return ""
	}
	if strings.HasPrefix(name, s.dir+"/") && s.Has(name) {
		return name
	}
	for dir := s.dir; ; dir = path.Dir(dir) {
		if file := path.Join(dir, name); s.Has(file) {
			return file
		}
		if dir == "." || dir == "/" {
			return ""
		}
	}
}

// resolveLoosely also takes a bare file name, as in a stack trace of the JVM, where only one file has it.
func (s *Source) resolveLoosely(name, near string) string {
	isBare := !strings.Contains(name, "/")
	if file := path.Join(near, name); near != "" && isBare && s.Has(file) {
		return file
	}
	if module := goModuleOf(s); lang.Of(name) == lang.Go && module.name != "" {
		// With -trimpath, a stack trace names a file by its import path.
		if inside, ok := strings.CutPrefix(name, module.name+"/"); ok && s.Has(path.Join(module.dir, inside)) {
			return path.Join(module.dir, inside)
		}
	}
	// In Go, a bare name that is not in the package is the standard library's.
	if file := s.resolve(name); file != "" || !isBare || lang.Of(name) == lang.Go {
		return file
	}
	if files := s.named(name); len(files) == 1 {
		return files[0]
	}
	return ""
}

// named returns the files that have this name, in any folder.
func (s *Source) named(base string) []string {
	return once(s.Files, "files by name", func() map[string][]string {
		byName := make(map[string][]string)
		for _, file := range s.Paths() {
			byName[path.Base(file)] = append(byName[path.Base(file)], file)
		}
		return byName
	})[base]
}

// Declaration returns where a test is written. The line is 0 where only the file is known.
func (s *Source) Declaration(t *Test) (file string, line int) {
	switch {
	case t.Path != "" && t.Line > 0:
		return t.Path, t.Line
	case t.Path != "":
		return t.Path, s.lineWithin(t)
	}
	dir := cmp.Or(t.Folder, t.dir, s.dir)
	for _, file := range s.Below(dir) {
		inUnit := t.Folder == "" || path.Dir(file) == dir
		isInline := inUnit && lang.Of(file).HasInlineTests() && s.Declared(file)[t.Title].IsTest
		if !inUnit || !lang.IsSource(file) || !s.TestFiles.Match(file) && !isInline {
			continue
		}
		if line := s.lineOf(file, t.Title); line > 0 {
			return file, line
		}
	}
	if t.Group == t.Name { // as ctest reports it
		return s.cmakeDeclaration(t.Name)
	}
	return "", 0
}

// Body returns the lines that say what a test does. It is the same test for as long as they are the same.
func (s *Source) Body(t *Test) []string {
	file, line := s.Declaration(t)
	if lang.IsCMake(file) {
		return s.cmakeBody(t.Name)
	}
	return s.Block(file, line)
}

// lineWithin finds a test in its file, after its class where several classes have a test of its name.
func (s *Source) lineWithin(t *Test) int {
	if names := strings.Split(t.Family, "::"); len(names) > 2 {
		class, lines := "class "+names[len(names)-2], s.Lines(t.Path)
		from := slices.IndexFunc(lines, func(line string) bool { return containsAny(line, class+":", class+"(") })
		declares := func(line string) bool { return strings.Contains(line, "def "+t.Title+"(") }
		if at := slices.IndexFunc(lines[from+1:], declares); at >= 0 {
			return from + at + 2
		}
	}
	return s.lineOf(t.Path, t.Title)
}

// lineOf returns the line on which a file declares a title, or 0.
func (s *Source) lineOf(file, title string) int {
	declared := s.Declared(file)
	// Ruby's runners put the titles of the enclosing groups in front.
	for lang.Of(file) == lang.Ruby && declared[title].Line == 0 && strings.Contains(title, " ") {
		_, title, _ = strings.Cut(title, " ")
	}
	return declared[title].Line
}

// Failure returns the line of the tests at which a test failed, or else the test itself.
func (s *Source) Failure(t *Test) (file string, line int) {
	own, declared := s.Declaration(t)
	file, line = s.from(t.dir).placeIn(t.Message+"\n"+t.Detail, own, t.Folder)
	inProductCode := own != "" && file != own && !s.TestFiles.Match(file) && !t.StandIn
	isInGeneratedCode := t.Doctest && t.runner == cargo{} // rustdoc gives the lines of the program that it makes
	if file == "" || inProductCode || isInGeneratedCode {
		return own, max(declared, firstLineOf(own))
	}
	return file, line
}

// PlaceOf returns where a fault lies, as far as the runner's words say.
func (s *Source) PlaceOf(cause Fault) (file string, line int) {
	near := ""
	if s.suite.Traits.UnitIsPackage {
		near = path.Join(s.suite.Dir, cause.Unit)
	}
	if file, line := s.placeIn(cause.Detail, cause.Path, near); file != "" {
		return file, line
	}
	return cause.Path, firstLineOf(cause.Path)
}

// firstLineOf returns 1, or 0 for no file.
func firstLineOf(file string) int { return min(len(file), 1) }

// placeIn returns the best of the project's places that a runner's output names:
// the first in the file own, else the first in any test, else the first.
func (s *Source) placeIn(output, own, near string) (file string, line int) {
	best := 0
	for _, match := range place.FindAllStringSubmatch(output, -1) {
		found := s.resolveLoosely(match[1], near)
		if strings.HasSuffix(own, match[1]) && strings.Contains(output, own+":"+match[2]) { // its path holds a space
			found = own
		}
		if lang.Of(own) == lang.Java && match[1] == path.Base(own) { // other modules may have a file of that name
			found = own
		}
		at, _ := strconv.Atoi(match[2])
		exists := found != "" && at >= 1 && at <= len(s.Lines(found))
		rank := 1
		switch {
		case !exists || strings.Contains(s.Lines(found)[at-1], "t.Log"): // a line that only logs did not fail
			continue
		case found == own:
			rank = 3
		case s.TestFiles.Match(found):
			rank = 2
		}
		if rank > best {
			file, line, best = found, at, rank
		}
	}
	return file, line
}
