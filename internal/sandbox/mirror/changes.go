package mirror

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
)

// stamp is what must change when a file does. A folder's leaves out its entries.
type stamp struct {
	inode                   uint64
	size, modified, changed int64
	mode                    fs.FileMode
	group                   uint32
}

func stampOf(info fs.FileInfo) stamp {
	stat := info.Sys().(*syscall.Stat_t)
	s := stamp{inode: stat.Ino, mode: info.Mode(), group: stat.Gid}
	if !info.IsDir() {
		s.size, s.modified, s.changed = info.Size(), info.ModTime().UnixNano(), changeTime(stat)
	}
	return s
}

func selected(name string, only []string) bool {
	top, _, _ := strings.Cut(name, "/")
	return len(only) == 0 || slices.Contains(only, top)
}

// findChanges adds to m.dirty what was touched, at least within the given top-level entries.
func (m *Mirror) findChanges(only []string) {
	watched := m.watch != nil
	complete := watched && m.watch.drain(func(name string) { m.dirty[name] = true })
	if !complete || m.dirty["."] {
		delete(m.dirty, ".")
		_ = os.Chmod(m.dir, 0o755) // by path: without search permission, even "." cannot be named
	}
	switch {
	case complete:
	case watched:
		m.compare(m.root, ".", nil) // the lost events may be about any part
	default:
		m.compare(m.root, ".", only)
	}
}

// compare marks whatever in an open folder differs from what was placed there.
func (m *Mirror) compare(dir *os.Root, name string, only []string) {
	present, err := list(dir)
	if err != nil && name != "." {
		m.dirty[name] = true
		return
	}
	for _, base := range present {
		if child := path.Join(name, base); m.image.entries[child] == nil {
			m.dirty[child] = true
		}
	}
	for _, base := range m.image.children[name] {
		child := path.Join(name, base)
		if !selected(child, only) {
			continue
		}
		info, err := dir.Lstat(base)
		if err != nil || stampOf(info) != m.placed[child].stamp {
			m.dirty[child] = true
		} else if info.IsDir() {
			m.compareBelow(dir, child)
		}
	}
}

func (m *Mirror) compareBelow(parent *os.Root, name string) {
	dir, err := parent.OpenRoot(path.Base(name))
	if err != nil {
		m.dirty[name] = true
		return
	}
	defer dir.Close()
	// A folder that was made anew may have got its old inode back, but not its watch.
	if m.watch != nil && !m.watch.covers(m.dir+"/"+name, m.placed[name].watch) {
		m.dirty[name] = true
		return
	}
	m.compare(dir, name, nil)
}
