package mirror

import (
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

// Entry is a file, a link or a folder. Two images share a file when they hold the same *Entry.
type Entry struct {
	// Open returns the bytes, or a link's target, for the mirror in the given folder.
	// It is nil for a folder.
	Open    func(dir string) (io.ReadCloser, fs.FileMode, error)
	dirMode fs.FileMode
	modTime time.Time // zero: the image's
}

// Text returns a file or a link with fixed content.
func Text(mode fs.FileMode, text string) *Entry {
	return Template(mode, func(string) string { return text })
}

// Template returns a file or a link whose content depends on the mirror's folder.
func Template(mode fs.FileMode, text func(dir string) string) *Entry {
	return &Entry{Open: func(dir string) (io.ReadCloser, fs.FileMode, error) {
		return io.NopCloser(strings.NewReader(text(dir))), mode, nil
	}}
}

// Copy returns a file with another's content.
func Copy(file string, mode fs.FileMode, modTime time.Time) *Entry {
	return &Entry{modTime: modTime, Open: func(string) (io.ReadCloser, fs.FileMode, error) {
		f, err := os.Open(file)
		return f, mode, err
	}}
}

// Folder returns an empty folder.
func Folder() *Entry { return &Entry{dirMode: 0o755} }

func (e *Entry) isDir() bool { return e != nil && e.Open == nil }

func (e *Entry) same(other *Entry) bool {
	return e == other || e.isDir() && other.isDir() && e.dirMode == other.dirMode
}

// Image is what a mirror must hold. It must not change once a mirror shows it.
type Image struct {
	entries  map[string]*Entry
	children map[string][]string // base names
	modTime  time.Time
}

// NewImage returns an empty image. Its files are dated a little back, so that any
// write changes their time, however coarse the file system's clock.
func NewImage() *Image {
	return &Image{
		entries:  map[string]*Entry{".": Folder()},
		children: map[string][]string{},
		modTime:  time.Now().Add(-2 * time.Second),
	}
}

// Entry returns what the image has at a clean, slash-separated path, or nil.
func (m *Image) Entry(name string) *Entry { return m.entries[name] }

// Add puts in an entry and the folders above it, unless an earlier entry is in the way.
func (m *Image) Add(name string, entry *Entry) {
	if m.entries[name] != nil {
		return
	}
	parent := path.Dir(name)
	if m.entries[parent] == nil {
		m.Add(parent, Folder())
	}
	if m.entries[parent].isDir() {
		m.entries[name] = entry
		m.children[parent] = append(m.children[parent], path.Base(name))
	}
}

// addFrom puts in what another image has at a path, and all below it.
func (m *Image) addFrom(other *Image, name string) {
	entry := other.entries[name]
	if entry == nil {
		return
	}
	m.Add(name, entry)
	for _, base := range other.children[name] {
		m.addFrom(other, name+"/"+base)
	}
}

// Without returns a new image that lacks the named entries, and all below them.
func (m *Image) Without(names map[string]bool) *Image {
	image := NewImage()
	image.modTime = m.modTime
	var keep func(dir string)
	keep = func(dir string) {
		for _, base := range m.children[dir] {
			if name := path.Join(dir, base); !names[name] {
				image.Add(name, m.entries[name])
				keep(name)
			}
		}
	}
	keep(".")
	return image
}

// Top returns the names of the top-level entries.
func (m *Image) Top() []string { return slices.Clone(m.children["."]) }
