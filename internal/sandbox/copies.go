package sandbox

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"github.com/earnedpass/earnedpass/internal/sandbox/mirror"
)

// size is an amount of files.
type size struct{ files, bytes int64 }

// copyLimit is the most that is copied into every tree unasked. It is higher where
// nothing would refuse a write through a link.
func (s *Sandbox) copyLimit() size {
	if s.Confinement() == "none" {
		return size{files: 20_000, bytes: 256 << 20}
	}
	return size{files: 1000, bytes: 16 << 20}
}

// measure stops counting once it is past the limit.
func measure(source string, limit size) size {
	var total size
	_ = filepath.WalkDir(source, func(_ string, entry fs.DirEntry, err error) error {
		total.files++
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				total.bytes += info.Size()
			}
		}
		if total.exceeds(limit) {
			return fs.SkipAll
		}
		return nil
	})
	return total
}

func (a size) exceeds(limit size) bool { return a.files > limit.files || a.bytes > limit.bytes }

// group names the farms that are linked or copied together. Were one node_modules a copy
// and another not, Node would load some packages twice.
func (f *farm) group() string { return path.Base(f.name) }

// chooseCopies replaces the farms that need it, or that cost little, with whole copies.
func (s *Sandbox) chooseCopies(farms []*farm) {
	sizes, needed := map[string]size{}, map[string]bool{}
	for _, f := range farms {
		total := sizes[f.group()]
		sizes[f.group()] = size{total.files + f.size.files, total.bytes + f.size.bytes}
		needed[f.group()] = needed[f.group()] || f.needsCopy || s.isWritten(f.group())
	}
	for i, f := range farms {
		if needed[f.group()] || !sizes[f.group()].exceeds(s.copyLimit()) {
			farms[i] = f.copied()
		}
	}
}

func (s *Sandbox) copyFromNowOn(groups []string) {
	for _, group := range groups {
		s.written.Store(group, true)
	}
}

func (s *Sandbox) isWritten(group string) bool {
	_, written := s.written.Load(group)
	return written
}

func (f *farm) isLinked() bool { return f.copied != nil }

func (l *layout) linkedGroups() []string {
	var groups []string
	for _, f := range l.farms {
		if f.isLinked() && !slices.Contains(groups, f.group()) {
			groups = append(groups, f.group())
		}
	}
	return groups
}

// withCopies returns the layout with copies of the folders that commands are now known to write to.
func (s *Sandbox) withCopies(l *layout) *layout {
	s.copiesMu.Lock()
	defer s.copiesMu.Unlock()
	for l.next != nil {
		l = l.next
	}
	if !slices.ContainsFunc(l.linkedGroups(), s.isWritten) {
		return l
	}
	next := *l
	next.farms = slices.Clone(l.farms)
	for i, f := range l.farms {
		if f.isLinked() && s.isWritten(f.group()) {
			next.farms[i] = f.copied()
			next.image = replaceLinks(next.image, f.files, next.farms[i].files)
		}
	}
	l.next = &next
	return l.next
}

// replaceLinks puts copies where an image still has a farm's links. What a build did to the folder stays.
func replaceLinks(image *mirror.Image, links, copies overlay) *mirror.Image {
	replaced := map[string]bool{}
	for _, link := range links {
		if link.entry.Open != nil && image.Entry(link.name) == link.entry {
			replaced[link.name] = true
		}
	}
	image = image.Without(replaced)
	for _, c := range copies { // a folder comes before its entries
		if replaced[c.name] || replaced[path.Dir(c.name)] {
			replaced[c.name] = true
			image.Add(c.name, c.entry)
		}
	}
	return image
}
