// Package snapshot describes the files of one revision without copying them.
//
// A Snapshot is immutable. Deriving one from another is cheap, so the base
// revision, a control tree and a planted defect are all small edits of the head.
package snapshot

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/earnedpass/earnedpass/internal/input"
)

// The modes that a file can have, as in git.
const (
	Regular    fs.FileMode = 0o644
	Executable fs.FileMode = 0o755
	Link                   = fs.ModeSymlink | 0o777
)

// Content is a file that is not in the checkout, such as a blob in git.
type Content struct {
	Mode fs.FileMode
	Load func() ([]byte, error) // for a link, its target
}

// Bytes is Content that is held in memory.
func Bytes(mode fs.FileMode, data []byte) *Content {
	return &Content{Mode: mode, Load: func() ([]byte, error) { return data, nil }}
}

// Snapshot is a set of files, named by slash-separated paths below the root.
type Snapshot struct {
	root  string
	files map[string]*Content // nil: the file in the checkout
	paths func() []string
}

// New returns the snapshot of the named files as they are on disk below root.
func New(root string, paths []string) *Snapshot {
	files := make(map[string]*Content, len(paths))
	for _, p := range paths {
		files[p] = nil
	}
	return of(root, files)
}

func of(root string, files map[string]*Content) *Snapshot {
	return &Snapshot{root: root, files: files, paths: sync.OnceValue(func() []string {
		return slices.Sorted(maps.Keys(files))
	})}
}

// Root returns the checkout's folder.
func (s *Snapshot) Root() string { return s.root }

// Paths returns every path in order. The caller must not change the slice.
func (s *Snapshot) Paths() []string { return s.paths() }

// Below returns the paths in and below a folder, in order.
func (s *Snapshot) Below(dir string) []string {
	all := s.Paths()
	if dir == "." {
		return all
	}
	from, _ := slices.BinarySearch(all, dir+"/")
	to, _ := slices.BinarySearch(all, dir+"0") // the byte after '/'
	return all[from:to]
}

// Select returns the paths that match, in order.
func (s *Snapshot) Select(match func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(s.Paths()), func(p string) bool { return !match(p) })
}

// Has reports whether the snapshot holds the file.
func (s *Snapshot) Has(name string) bool {
	_, ok := s.files[name]
	return ok
}

// Mode returns Regular, Executable or Link.
func (s *Snapshot) Mode(name string) (fs.FileMode, error) {
	content, ok := s.files[name]
	if !ok {
		return 0, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	if content != nil {
		return content.Mode, nil
	}
	info, err := os.Lstat(s.onDisk(name))
	switch {
	case err != nil:
		return 0, err
	case info.Mode()&fs.ModeSymlink != 0:
		return Link, nil
	case !info.Mode().IsRegular():
		return 0, &input.Error{File: name, Problem: "neither a file nor a link", Fix: "remove it or ignore it"}
	case info.Mode()&0o100 != 0:
		return Executable, nil
	}
	return Regular, nil
}

// Open returns a file's own bytes and its mode. A link's bytes are its target.
func (s *Snapshot) Open(name string) (io.ReadCloser, fs.FileMode, error) {
	mode, err := s.Mode(name)
	if err != nil {
		return nil, 0, err
	}
	if content := s.files[name]; content != nil {
		data, err := content.Load()
		return io.NopCloser(bytes.NewReader(data)), mode, err
	}
	if mode == Link {
		target, err := os.Readlink(s.onDisk(name))
		return io.NopCloser(strings.NewReader(target)), mode, err
	}
	f, err := os.Open(s.onDisk(name))
	return f, mode, err
}

// Read returns a file of at most limit bytes. It follows links only within the
// snapshot, so that a change cannot make us read, and then quote, a file outside.
func (s *Snapshot) Read(name string, limit int64) ([]byte, error) {
	at, inside := s.Resolve(name)
	if s.Has(name) && (!inside || !s.Has(at)) {
		return nil, &input.Error{
			File:    name,
			Problem: "a link that leads to no file of the project",
			Fix:     "replace it with the file itself",
		}
	}
	r, _, err := s.Open(at)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	defer r.Close()
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("reading %s: %w", name, err)
	case int64(len(data)) > limit:
		return nil, input.TooLarge(name, limit)
	}
	return data, nil
}

// Resolve follows the links on a path, which need not exist. If they leave the
// snapshot or go round in a circle, it returns name, and inside is false.
func (s *Snapshot) Resolve(name string) (resolved string, inside bool) {
	const maxLinks = 8
	at, rest, links := ".", name, 0
	for rest != "" {
		var step string
		step, rest, _ = strings.Cut(rest, "/")
		at = path.Join(at, step)
		if !filepath.IsLocal(at) {
			return name, false
		}
		if target, isLink := s.target(at); isLink {
			links++
			if links > maxLinks || path.IsAbs(target) {
				return name, false
			}
			at, rest = path.Dir(at), target+"/"+rest
		}
	}
	return at, true
}

func (s *Snapshot) target(name string) (target string, isLink bool) {
	if mode, _ := s.Mode(name); mode != Link {
		return "", false
	}
	r, _, err := s.Open(name)
	if err != nil {
		return "", true // the reader then finds no file there
	}
	defer r.Close()
	data, _ := io.ReadAll(r) // from memory
	return string(data), true
}

func (s *Snapshot) onDisk(name string) string { return filepath.Join(s.root, name) }
