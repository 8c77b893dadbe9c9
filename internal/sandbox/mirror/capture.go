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
	m.unwatch()
	image := NewImage()
	image.modTime = m.image.modTime // so that make finds sources older than what it built
	for name, entry := range m.image.entries {
		if !selected(name, []string{top}) {
			image.Add(name, entry)
		}
	}
	err := m.capture(image, m.root, top)
	image.Add(top, Folder())
	return image, err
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
	dir, err := parent.OpenRoot(path.Base(name))
	if err != nil {
		return err
	}
	defer dir.Close()
	image.Add(name, &Entry{dirMode: mode})
	children, err := list(dir)
	for _, child := range children {
		if err := m.capture(image, dir, name+"/"+child); err != nil {
			return err
		}
	}
	return err
}
