// Package mirror keeps a folder equal to an image, at a cost that follows what was
// changed in it and not its size.
//
// Whatever is in the folder may have been left by hostile code, and we may be root.
// So every access goes through an os.Root, and anything touched is deleted and made anew.
package mirror

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"time"
)

// Us is the owner of a mirror whose files stay our own.
const Us = -1

// Mirror is a folder that shows an image. It is not safe for concurrent use, and
// nothing else may write the folder during a call.
type Mirror struct {
	dir    string
	root   *os.Root
	owner  int
	image  *Image
	placed map[string]placed
	dirty  map[string]bool
	watch  *watcher // nil: changes are found by comparing every file
}

type placed struct {
	stamp stamp
	watch int32
}

// New takes over an empty folder. Its files will belong to the owner, as user and group.
func New(dir string, owner int, budget *Budget) (*Mirror, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	m := &Mirror{
		dir:    dir,
		root:   root,
		owner:  owner,
		image:  NewImage(),
		placed: map[string]placed{},
		dirty:  map[string]bool{},
		watch:  newWatcher(budget),
	}
	if err := root.Chmod(".", 0o755); err != nil {
		return nil, errors.Join(err, root.Close())
	}
	info, err := root.Lstat(".")
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	m.record(".", info)
	return m, nil
}

// Root gives access to the folder.
func (m *Mirror) Root() *os.Root { return m.root }

// Close stops watching. It leaves the folder as it is.
func (m *Mirror) Close() error {
	m.unwatch()
	return m.root.Close()
}

// Show makes the folder equal to the image, in the given top-level entries or, if none is given, everywhere.
func (m *Mirror) Show(image *Image, only ...string) error {
	m.findChanges(only)
	if image != m.image {
		for name, old := range m.image.entries {
			if !old.same(image.entries[name]) {
				m.forget(name)
				m.dirty[name] = true
			}
		}
		for name := range image.entries {
			if m.image.entries[name] == nil {
				m.dirty[name] = true
			}
		}
		m.image = image
	}
	if len(m.dirty) == 0 {
		return nil
	}
	// Folders sort before their entries, so each path leads through folders that are already restored.
	for _, name := range slices.Sorted(maps.Keys(m.dirty)) {
		if m.dirty[name] && selected(name, only) {
			if err := m.fix(name); err != nil {
				return fmt.Errorf("restoring %s: %w", name, err)
			}
		}
	}
	if m.watch != nil {
		m.watch.drain(func(string) {}) // drop the events that our own writes caused
	}
	return nil
}

func (m *Mirror) fix(name string) error {
	delete(m.dirty, name)
	if !m.image.entries[path.Dir(name)].isDir() {
		return nil // it went with its folder
	}
	parent := m.root
	if dir := path.Dir(name); dir != "." {
		var err error
		parent, err = m.root.OpenRoot(dir)
		if err != nil {
			return err
		}
		defer parent.Close()
	}
	if err := RemoveAll(parent, path.Base(name)); err != nil || m.image.entries[name] == nil {
		return err
	}
	return m.place(parent, name)
}

// place makes an entry, and all below it, in its open parent folder.
func (m *Mirror) place(parent *os.Root, name string) error {
	m.forget(name)
	delete(m.dirty, name)
	base, entry := path.Base(name), m.image.entries[name]
	var err error
	if entry.isDir() {
		err = m.placeDir(parent, name, entry.dirMode)
	} else {
		err = m.placeFile(parent, base, entry)
	}
	if err != nil {
		return err
	}
	info, err := parent.Lstat(base)
	if err == nil {
		m.record(name, info)
	}
	return err
}

func (m *Mirror) placeDir(parent *os.Root, name string, mode fs.FileMode) error {
	if err := Mkdir(parent, path.Base(name), mode, m.owner); err != nil || len(m.image.children[name]) == 0 {
		return err
	}
	dir, err := parent.OpenRoot(path.Base(name))
	if err != nil {
		return err
	}
	defer dir.Close()
	for _, child := range m.image.children[name] {
		if err := m.place(dir, name+"/"+child); err != nil {
			return err
		}
	}
	return nil
}

func (m *Mirror) placeFile(parent *os.Root, base string, entry *Entry) error {
	content, mode, err := entry.Open(m.dir)
	if err != nil {
		return err
	}
	defer content.Close()
	if mode&fs.ModeSymlink == 0 {
		if err := Create(parent, base, content, mode, m.owner); err != nil {
			return err
		}
		return parent.Chtimes(base, time.Time{}, cmp.Or(entry.modTime, m.image.modTime))
	}
	target, err := io.ReadAll(content)
	if err == nil {
		err = parent.Symlink(string(target), base)
	}
	if err == nil && m.owner != Us {
		err = parent.Lchown(base, m.owner, m.owner)
	}
	return err
}

func (m *Mirror) record(name string, info fs.FileInfo) {
	p := placed{stamp: stampOf(info)}
	if m.watch != nil {
		var ok bool
		p.watch, ok = m.watch.add(m.dir+"/"+name, name, info.IsDir())
		if !ok {
			m.unwatch()
		}
	}
	m.placed[name] = p
}

func (m *Mirror) forget(name string) {
	if p, ok := m.placed[name]; ok && m.watch != nil {
		m.watch.remove(p.watch)
	}
	delete(m.placed, name)
}

func (m *Mirror) unwatch() {
	if m.watch != nil {
		m.watch.close()
		m.watch = nil
	}
}
