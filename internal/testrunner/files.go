package testrunner

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// Files is one revision's files, with what has been read from them so far. It is not safe for concurrent use.
type Files struct {
	*snapshot.Snapshot
	lines    map[string][]string
	outlines map[string]map[string]lang.Declaration // by file, then by name
	answers  map[string]any
}

// NewFiles returns the files of a snapshot.
func NewFiles(files *snapshot.Snapshot) *Files {
	return &Files{
		Snapshot: files,
		lines:    make(map[string][]string),
		outlines: make(map[string]map[string]lang.Declaration),
		answers:  make(map[string]any),
	}
}

// once answers a question about the files the first time that it is asked.
func once[T any](f *Files, question string, answer func() T) T {
	known, ok := f.answers[question].(T)
	if !ok {
		known = answer()
		f.answers[question] = known
	}
	return known
}

// text returns a file's content, or "" if it cannot be read. Its runner will complain of that.
func (f *Files) text(parts ...string) string {
	data, _ := f.Read(path.Join(parts...), input.MaxCaseBytes)
	return strings.TrimPrefix(string(data), "\uFEFF")
}

// Lines returns a file's lines. One that cannot be read has a single empty line.
func (f *Files) Lines(name string) []string {
	lines, ok := f.lines[name]
	if !ok {
		lines = strings.Split(f.text(name), "\n")
		f.lines[name] = lines
	}
	return lines
}

// Declared returns a file's functions and tests by name. Of two with one name, it has the first.
func (f *Files) Declared(name string) map[string]lang.Declaration {
	byName, ok := f.outlines[name]
	if !ok {
		byName = make(map[string]lang.Declaration)
		for _, d := range slices.Backward(lang.Outline(name, f.Lines(name))) {
			byName[d.Name] = d
		}
		f.outlines[name] = byName
	}
	return byName
}

// Block returns a line of a file and the lines that are indented below it, also after a brace on a line of its own.
func (f *Files) Block(name string, line int) []string {
	lines := f.Lines(name)
	block := lang.Block(lines, line)
	if next := line + len(block); len(block) > 0 && next <= len(lines) && strings.TrimSpace(lines[next-1]) == "{" {
		return slices.Concat(block, lang.Block(lines, next))
	}
	return block
}

// foldersHolding returns the folders, fixtures included, that hold a file of one of these names.
func (f *Files) foldersHolding(names ...string) map[string]bool {
	dirs := make(map[string]bool)
	for _, name := range f.Paths() {
		if slices.Contains(names, path.Base(name)) {
			dirs[path.Dir(name)] = true
		}
	}
	return dirs
}

// nearest returns the closest of the folders above a file.
func nearest(dirs map[string]bool, name string) (string, bool) {
	for dir := path.Dir(name); ; dir = path.Dir(dir) {
		if dirs[dir] || dir == "." {
			return dir, dirs[dir]
		}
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

func isBelow(dir, name string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return dir == "." || ok && (rest == "" || rest[0] == '/')
}

// below is a quick form of within, for a name that is below dir.
func below(dir, name string) string { return strings.TrimPrefix(name, dir+"/") }

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

// Code returns a source file, read.
func (f *Files) Code(name string) *lang.Code {
	return once(f, "code of "+name, func() *lang.Code {
		text, _ := f.regularText(name)
		return lang.Read(name, text)
	})
}

// Same reports whether two revisions have the same text in a file.
func (f *Files) Same(other *Files, name string) bool {
	return slices.Equal(f.Lines(name), other.Lines(name))
}
