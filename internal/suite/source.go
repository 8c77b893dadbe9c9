package suite

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

var (
	// Such as "a/b.go:12", `File "a/b.py", line 12`, "in test file b.bats, line 12" and "at t/b.t line 12".
	place           = regexp.MustCompile(`([\w@./+\[\]\pL-]*[\w\]\pL]\.[A-Za-z]\w*)(?::|"?,? line |\s+Line: )(\d+)`)
	functionName    = regexp.MustCompile(`^\s*(?:pub |async )*(?:func|def|fn) (?:\([^)]*\) )?(\w+)\(`)
	testTitle       = regexp.MustCompile("\\b(?:test|it|specify)(?:\\.\\w+)*[( ]\\s*(?:'([^']*)'|\"([^\"]*)\"|`([^`]*)`)")
	topLevelTest    = regexp.MustCompile(`^(test|it|describe)\(`)
	expectedFailure = regexp.MustCompile(`^.*\b(test|it)(\.\w+)*\.(fails|failing)\b|^[^=]*\bfails\s*:\s*true\b`)
)

// source answers questions about one revision's test code.
type source struct {
	files     *snapshot.Snapshot
	suite     *config.Suite
	testFiles config.PathSet

	lines        map[string][]string
	declarations map[string]map[string]int // by file, then by title
	byBaseName   map[string][]string
}

func newSource(files *snapshot.Snapshot, s *config.Suite) *source {
	return &source{
		files: files, suite: s, testFiles: s.TestFiles(),
		lines: make(map[string][]string), declarations: make(map[string]map[string]int),
	}
}

// within returns a path from the root as seen from dir.
func within(dir, name string) string {
	rel, err := filepath.Rel(path.Clean(dir), name)
	if err != nil {
		return name
	}
	return rel
}

// resolve returns the project's file that a runner means by a name, or "".
func (s *source) resolve(name string) string {
	if name == "" || path.IsAbs(name) {
		return ""
	}
	if s.suite.Dir != "" && strings.HasPrefix(name, s.suite.Dir+"/") && s.files.Has(name) {
		return name
	}
	for dir := path.Clean(s.suite.Dir); ; dir = path.Dir(dir) {
		if file := path.Join(dir, name); s.files.Has(file) {
			return file
		}
		if dir == "." || dir == "/" {
			return ""
		}
	}
}

// resolveLoosely also takes a bare file name, as in a stack trace of the JVM, where only one file has it.
func (s *source) resolveLoosely(name, near string) string {
	if file := path.Join(near, name); near != "" && !strings.Contains(name, "/") && s.files.Has(file) {
		return file
	}
	if file := s.resolve(name); file != "" || strings.Contains(name, "/") {
		return file
	}
	if s.byBaseName == nil {
		s.byBaseName = make(map[string][]string)
		for _, file := range s.files.Paths() {
			s.byBaseName[path.Base(file)] = append(s.byBaseName[path.Base(file)], file)
		}
	}
	if files := s.byBaseName[name]; len(files) == 1 && path.Ext(name) != ".go" {
		return files[0]
	}
	return ""
}

func (s *source) linesOf(file string) []string {
	lines, ok := s.lines[file]
	if !ok {
		data, _ := s.files.Read(file, input.MaxCaseBytes) // a file that cannot be read gives no location
		lines = strings.Split(string(data), "\n")
		s.lines[file] = lines
	}
	return lines
}

// declared returns the line of each function and each titled test in a file.
func (s *source) declared(file string) map[string]int {
	titles, ok := s.declarations[file]
	if ok {
		return titles
	}
	titles = make(map[string]int)
	pattern, hints := testTitle, []string{"test", "it"}
	if ending := path.Ext(file); ending == ".go" || ending == ".py" || ending == ".rs" {
		pattern, hints = functionName, []string{"func ", "def ", "fn "}
	}
	for i, line := range slices.Backward(s.linesOf(file)) {
		if !slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(line, hint) }) {
			continue
		}
		for _, match := range pattern.FindAllStringSubmatch(line, -1) {
			titles[strings.Join(match[1:], "")] = i + 1
		}
	}
	s.declarations[file] = titles
	return titles
}

// declaration returns where a test is written. The line is 0 where only the file is known.
func (s *source) declaration(t *test) (file string, line int) {
	if t.path != "" && t.Line > 0 {
		return t.path, t.Line
	}
	if t.path != "" {
		return t.path, s.lineWithin(t)
	}
	dir := path.Join(s.suite.Dir, t.pkg)
	for _, file := range s.files.Below(path.Clean(dir)) {
		if (t.pkg == "" || path.Dir(file) == dir) && config.IsSource(file) && s.testFiles.Match(file) {
			if line := s.declared(file)[t.title()]; line > 0 {
				return file, line
			}
		}
	}
	return "", 0
}

// lineWithin finds a test in its file, after its class where several classes have one of its name.
func (s *source) lineWithin(t *test) int {
	lines := s.linesOf(t.path)
	if names := strings.Split(t.family, "::"); len(names) > 2 {
		class := "class " + names[len(names)-2]
		from := slices.IndexFunc(lines, func(line string) bool {
			return strings.Contains(line, class+":") || strings.Contains(line, class+"(")
		})
		if at := slices.IndexFunc(lines[from+1:], func(line string) bool { return strings.Contains(line, "def "+t.title()+"(") }); at >= 0 {
			return from + at + 2
		}
	}
	return s.declared(t.path)[t.title()]
}

// failure returns the line at which a test failed, or else the test itself.
func (s *source) failure(t *test) (file string, line int) {
	own, declared := s.declaration(t)
	near := ""
	if t.pkg != "" {
		near = path.Join(s.suite.Dir, t.pkg)
	}
	if file, line = s.placeIn(t.Message+"\n"+t.Detail, own, near); file == "" || file != own && own != "" && !s.testFiles.Match(file) && !t.StandIn {
		return own, max(declared, min(len(own), 1))
	}
	return file, line
}

// placeIn returns the best of the project's places that a runner's output names:
// the first in the file own, else the first in any test, else the first.
func (s *source) placeIn(output, own, near string) (file string, line int) {
	best := 0
	for _, match := range place.FindAllStringSubmatch(output, -1) {
		found := s.resolveLoosely(match[1], near)
		if strings.HasSuffix(own, match[1]) && strings.Contains(output, own+":"+match[2]) { // its path holds a space
			found = own
		}
		at, _ := strconv.Atoi(match[2])
		rank := 1
		switch {
		case found == "" || at < 1 || at > len(s.linesOf(found)) || strings.Contains(s.linesOf(found)[at-1], "t.Log"):
			continue
		case found == own:
			rank = 3
		case s.testFiles.Match(found):
			rank = 2
		}
		if rank > best {
			file, line, best = found, at, rank
		}
	}
	return file, line
}

// expectsFailure reports whether a test is declared to pass when it fails. vitest's report does not say.
func (s *source) expectsFailure(t *test) bool {
	if t.path == "" {
		return false
	}
	_, line := s.declaration(t)
	lines := s.linesOf(t.path)
	if line < 1 || line > len(lines) {
		return false
	}
	text := strings.Join(lines[line-1:min(line+2, len(lines))], "\n")
	return strings.Contains(text, "fail") && expectedFailure.MatchString(text)
}

// block returns a declaration's line and those indented below it.
func (s *source) block(file string, line int) []string {
	lines := s.linesOf(file)
	if line < 1 || line > len(lines) {
		return nil
	}
	end := line
	for end < len(lines) && (strings.TrimSpace(lines[end]) == "" || indentOf(lines[end]) > indentOf(lines[line-1])) {
		end++
	}
	for end > line && strings.TrimSpace(lines[end-1]) == "" {
		end--
	}
	return lines[line-1 : end]
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
