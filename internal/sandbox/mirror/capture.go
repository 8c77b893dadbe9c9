package mirror

import (
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"
)

// Capture returns the shown image with one top-level folder as it is now. The new
// image reads changed files from this mirror, which must stay open and unchanged.
func (m *Mirror) Capture(top string) (*Image, error) {
	m.findChanges(nil)
	image := NewImage()
	image.modTime = m.image.modTime // so that make finds sources older than what it built
	for _, name := range m.image.Top() {
		if name != top {
			image.addFrom(m.image, name)
		}
	}
	holdsChange := map[string]bool{}
	for name := range m.dirty {
		for ; name != "."; name = path.Dir(name) {
			holdsChange[name] = true
		}
	}
	err := m.captureChanges(image, m.root, top, holdsChange)
	image.Add(top, Folder())
	return image, err
}

// captureChanges reads only what was touched, and the folders above it.
func (m *Mirror) captureChanges(image *Image, parent *os.Root, name string, holdsChange map[string]bool) error {
	switch {
	case !holdsChange[name]:
		image.addFrom(m.image, name)
		return nil
	case m.dirty[name] || !m.image.entries[name].isDir():
		return m.capture(image, parent, name)
	}
	image.Add(name, m.image.entries[name])
	return eachChild(parent, name, func(dir *os.Root, child string) error {
		return m.captureChanges(image, dir, child, holdsChange)
	})
}

func (m *Mirror) capture(image *Image, parent *os.Root, name string) error {
	base := path.Base(name)
	info, err := parent.Lstat(base)
	if os.IsNotExist(err) {
		return nil
	}
	if err != nil {
		return err
	}
	mode := info.Mode().Perm()
	switch {
	case info.IsDir():
		return m.captureDir(image, parent, name, mode|0o700)
	case !m.dirty[name] && stampOf(info) == m.placed[name].stamp:
		image.Add(name, m.image.entries[name])
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := parent.Readlink(base)
		image.Add(name, Text(fs.ModeSymlink, target))
		return err
	case info.Mode().IsRegular():
		image.Add(name, &Entry{modTime: info.ModTime(), Open: func(string) (io.ReadCloser, fs.FileMode, error) {
			f, err := m.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
			return f, mode, err
		}})
		if mode&0o400 == 0 {
			return parent.Chmod(base, mode|0o400)
		}
	}
	return nil // sockets and pipes mean nothing without their processes
}

func (m *Mirror) captureDir(image *Image, parent *os.Root, name string, mode fs.FileMode) error {
	if err := parent.Chmod(path.Base(name), mode); err != nil {
		return err
	}
	image.Add(name, &Entry{dirMode: mode})
	return eachChild(parent, name, func(dir *os.Root, child string) error { return m.capture(image, dir, child) })
}

// eachChild opens a folder in its open parent, and visits the path of each entry.
func eachChild(parent *os.Root, name string, visit func(dir *os.Root, child string) error) error {
	dir, err := parent.OpenRoot(path.Base(name))
	if err != nil {
		return err
	}
	defer dir.Close()
	children, err := list(dir)
	for _, child := range children {
		if err := visit(dir, name+"/"+child); err != nil {
			return err
		}
	}
	return err
}
