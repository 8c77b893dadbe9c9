package plan

import (
	"bytes"
	"io"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

const maxReaderBytes = 1 << 20

// reading is a file of code, with the changed documents that it embeds or reads.
type reading struct {
	reader    string
	documents []string
}

// coverDocumentsThatCodeReads adds each changed document to the entries that cover code which reads it.
func (b *builder) coverDocumentsThatCodeReads() {
	documents := b.change.Matching(func(name string) bool {
		return config.IsDocumentation(name) && !config.IsOurs(name)
	})
	if len(documents) == 0 {
		return
	}
	readings := findReadings(b.change.HeadFiles, b.change.HeadFiles.Select(b.mayRead), documents)
	if b.change.HasBase() {
		readings = append(readings, findReadings(b.change.BaseFiles, b.change.Matching(b.mayRead), documents)...)
	}
	readUnder := func(covers func(string) bool) (set config.PathSet) {
		read := map[string]bool{}
		for _, r := range readings {
			if covers(r.reader) {
				for _, name := range r.documents {
					read[name] = true
				}
			}
		}
		if len(read) > 0 {
			set = config.Where(func(name string) bool { return read[name] })
		}
		return set
	}
	for _, s := range b.Suites {
		s.Paths = s.Paths.Union(readUnder(s.Covers))
	}
	for _, a := range b.Artifacts {
		a.Watch = a.Watch.Union(readUnder(a.Paths.Union(a.Watch).Match))
	}
}

// mayRead reports whether a file may be code that an entry covers.
// setup.py is left out, as it reads a README only to describe the package.
func (b *builder) mayRead(name string) bool {
	ending := lang.Ending(name)
	isCode := lang.IsSource(name) || ending == "" || ending == "bats"
	if !isCode || path.Base(name) == "setup.py" || lang.IsVendored(name) {
		return false
	}
	return slices.ContainsFunc(b.Suites, func(s *Suite) bool { return s.Covers(name) }) ||
		slices.ContainsFunc(b.Artifacts, func(a *Artifact) bool { return a.Paths.Match(name) || a.Watch.Match(name) })
}

func findReadings(files *snapshot.Snapshot, readers, documents []string) []reading {
	clues := cluesTo(documents)
	found := make([][]reading, runtime.GOMAXPROCS(0))
	var workers sync.WaitGroup
	for worker := range found {
		workers.Go(func() {
			var text bytes.Buffer
			for at := worker; at < len(readers); at += len(found) {
				name := readers[at]
				readInto(&text, files, name)
				isThere := func(clue string) bool { return bytes.Contains(text.Bytes(), []byte(clue)) }
				if !slices.ContainsFunc(clues, isThere) {
					continue
				}
				if read := documentsReadBy(files, name, text.String(), documents); len(read) > 0 {
					found[worker] = append(found[worker], reading{name, read})
				}
			}
		})
	}
	workers.Wait()
	return slices.Concat(found...)
}

// readInto reuses one buffer for many files. Code that cannot be read fails in its own checks, and is empty here.
func readInto(text *bytes.Buffer, files *snapshot.Snapshot, name string) {
	text.Reset()
	if r, _, err := files.Open(name); err == nil {
		defer r.Close()
		_, _ = text.ReadFrom(io.LimitReader(r, maxReaderBytes))
	}
}

// cluesTo returns texts of which a file must hold one to read a document. They spare most files the lexer.
func cluesTo(documents []string) []string {
	clues := []string{"go:embed"}
	for _, name := range documents {
		if ending := path.Ext(name); ending != "" {
			clues = append(clues, ending)
		} else {
			clues = append(clues, path.Base(name))
		}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			clues = append(clues, path.Base(dir))
		}
	}
	slices.Sort(clues)
	return slices.Compact(clues)
}

func documentsReadBy(files *snapshot.Snapshot, reader, text string, documents []string) []string {
	if strings.HasSuffix(reader, ".bats") {
		reader += ".bash"
	}
	if lang.OfText(reader, text) == lang.None {
		return nil
	}
	var globs []string
	for _, pattern := range lang.Embedded(reader, text) {
		pattern = path.Join(path.Dir(reader), pattern)
		globs = append(globs, pattern, pattern+"/**")
	}
	named, usesFiles := lang.NamedPaths(reader, text)
	slices.Sort(named)
	globs = append(globs, globsFor(files, reader, slices.Compact(named), usesFiles, documents)...)
	return slices.DeleteFunc(slices.Clone(documents), func(name string) bool {
		return !slices.ContainsFunc(globs, func(glob string) bool {
			return glob == name || doublestar.MatchUnvalidated(glob, name)
		})
	})
}

// globsFor returns what the paths in a reader's code may stand for.
// A path may start at the reader's folder, at any folder above it, or at a folder that the reader also names.
func globsFor(files *snapshot.Snapshot, reader string, named []string, usesFiles bool, documents []string) []string {
	var globs, bare []string
	namesFolder := false
	for _, written := range named {
		name := withoutStart(written)
		if strings.Trim(name, "*/") == "" || strings.HasPrefix(strings.TrimLeft(name, "*/"), ".") && name[0] == '*' {
			if strings.Contains(name, ".") {
				bare = append(bare, name)
			}
			continue
		}
		isGlob := strings.Contains(name, "*")
		for dir := path.Dir(reader); !isGlob || usesFiles; dir = path.Dir(dir) {
			full := path.Join(dir, name)
			globs = append(globs, full)
			// A folder that holds the reader is named as a place to work, or as a package.
			if isFolderOf(files, full, documents) && !strings.HasPrefix(reader, full+"/") {
				namesFolder = true
				if usesFiles {
					globs = append(globs, full+"/**")
				}
			}
			if dir == "." {
				break
			}
		}
		globs = append(globs, joinedTo(name, reader, named, documents)...)
	}
	for _, name := range bare { // such as *.md, which is of the folder that is named, if one is
		if usesFiles && !namesFolder {
			globs = append(globs, path.Join(path.Dir(reader), name))
		}
	}
	return globs
}

// withoutStart drops what leads to the folder that a path starts from, as in ../a and ${root}/a.
func withoutStart(name string) string {
	for {
		first, rest, found := strings.Cut(name, "/")
		if !found || strings.Trim(first, ".") != "" && first != "*" && first != "@" && first != "~" {
			return strings.TrimSuffix(strings.TrimRight(name, "."), "/")
		}
		name = rest
	}
}

// isFolderOf reports whether a folder holds files, or held one of the documents.
func isFolderOf(files *snapshot.Snapshot, dir string, documents []string) bool {
	at, _ := slices.BinarySearch(documents, dir+"/")
	return at < len(documents) && strings.HasPrefix(documents[at], dir+"/") || len(files.Below(dir)) > 0
}

// joinedTo returns the documents whose path ends in a name, and whose folder the code may put before it.
func joinedTo(name, reader string, named, documents []string) []string {
	var found []string
	for _, document := range documents {
		dir, ok := strings.CutSuffix(document, "/"+name)
		if !ok {
			continue
		}
		isResource := strings.HasSuffix(dir, "/resources") || strings.HasPrefix(dir, path.Dir(reader)+"/")
		namesFolder := func(other string) bool { return path.Base(other) == path.Base(dir) }
		if isResource || slices.ContainsFunc(named, namesFolder) {
			found = append(found, document)
		}
	}
	return found
}
