package sandbox

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/earnedpass/earnedpass/internal/sandbox/mirror"
	"github.com/earnedpass/earnedpass/internal/sandbox/supervisor"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// farm is a tree's stand-in for a shared folder or file. As a link farm it has real folders at the top,
// filled with links to the originals. That leaves room for tools' caches, and lets what led to the
// checkout's code lead to the tree's. A whole copy costs more, and takes writes anywhere.
type farm struct {
	box      *Sandbox
	source   string // the real folder or file
	name     string // its place in a tree's folder
	kind     shareKind
	others   moves // to the revision's other farms
	files    overlay
	readable []string
	opaque   []string // globs of links that stay as they are, for Escapes to check

	whole     bool
	size      size         // counted up to the limit for copies
	needsCopy bool         // through links, it would load the checkout's code
	copied    func() *farm // nil unless it is a link farm that can become a copy
}

// treatment is what a farm does with one entry of its source.
type treatment int

const (
	linkIt treatment = iota
	skipIt
	enterIt
	copyIt
	rewriteIt
)

// sharedFarms returns a farm for each of a revision's shares.
func (s *Sandbox) sharedFarms(files *snapshot.Snapshot) []*farm {
	shares := s.sharedPlaces(files)
	all := make(moves, len(shares))
	for i, share := range shares {
		name, _ := below(share.place, s.top)
		all[i] = move{share.source, path.Join(treeDir, name)}
	}
	farms := make([]*farm, len(shares))
	for i, share := range shares {
		farms[i] = s.farmOf(farm{source: share.source, name: all[i].to, kind: share.kind, others: all})
	}
	s.chooseCopies(farms)
	return farms
}

// farmOf fills in the link farm that is described, once for each name.
func (s *Sandbox) farmOf(described farm) *farm {
	s.farmsMu.Lock()
	defer s.farmsMu.Unlock()
	if f := s.farms[described.name]; f != nil {
		return f
	}
	described.box = s
	f, whole := described, described
	f.readable = []string{f.source}
	f.fillAll()
	if s.tracked(f.source) {
		f.readable = []string{f.source} // its links may be the change's own
	}
	f.size = measure(f.source, s.copyLimit())
	f.copied = sync.OnceValue(func() *farm {
		whole.whole = true
		whole.fillAll()
		whole.readable, whole.opaque = f.readable, nil // a link deep inside opens nothing more
		return &whole
	})
	s.farms[f.name] = &f
	return &f
}

func (f *farm) fillAll() {
	switch {
	case f.kind == yarnLoader:
		f.fillYarnLoader()
		f.needsCopy = true
	case f.kind == bundlerConfig:
		text, _ := os.ReadFile(f.source)
		f.files.add(f.name, mirror.Template(snapshot.Regular, func(folder string) string {
			return f.box.rootMoves().apply(bundlerSettings(string(text)), folder)
		}))
	case !isDir(f.source):
		f.files.add(f.name, copyOf(f.source))
		f.needsCopy = true // a program may look for the project's files beside its own
	case path.Base(f.name) == nodeModules:
		f.fillNodeModules()
	case isVirtualEnv(f.source):
		f.fillVirtualEnv()
	case f.whole:
		f.fill(".", func(string, bool) treatment { return copyIt })
	default:
		f.files.add(f.name, mirror.Text(snapshot.Link, f.source))
		f.opaque = []string{"*", "*/*"}
		f.needsCopy = f.kind == composerVendor // its autoloader finds the project from its own real path
	}
}

// fill adds a folder of the source, named from the source's top.
func (f *farm) fill(dir string, treat func(name string, isDir bool) treatment) {
	f.files.add(path.Join(f.name, dir), mirror.Folder())
	entries, _ := os.ReadDir(filepath.Join(f.source, dir))
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		file, how := filepath.Join(f.source, name), treat(name, entry.IsDir())
		if how == linkIt && f.whole {
			how = copyIt
		}
		switch {
		case how == skipIt || f.box.policy.hidesByName(file):
		case entry.Name() == "config" && path.Base(dir) == ".git": // another checkout has its own token
		case entry.IsDir() && (how == enterIt || how == copyIt):
			f.fill(name, treat)
		case f.box.tracked(file):
		case entry.Type()&fs.ModeSymlink != 0:
			f.files.add(path.Join(f.name, name), f.relink(file))
		case entry.Type().IsRegular():
			f.files.add(path.Join(f.name, name), f.standIn(file, how))
		default:
			f.files.add(path.Join(f.name, name), mirror.Text(snapshot.Link, file))
		}
	}
}

// standIn returns what a tree has for a regular file.
func (f *farm) standIn(file string, how treatment) *mirror.Entry {
	if how == rewriteIt {
		if rewritten := f.rewrite(file); rewritten != nil {
			return rewritten
		}
	}
	if how == copyIt || f.whole {
		return copyOf(file)
	}
	return mirror.Text(snapshot.Link, file)
}

func (f *farm) moves() moves {
	if f.source == "" {
		return f.box.rootMoves()
	}
	return slices.Concat(moves{{f.source, f.name}}, f.others, f.box.rootMoves())
}

// relink returns the stand-in for a link.
func (f *farm) relink(link string) *mirror.Entry {
	target, _ := os.Readlink(link)
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(link), target)
	}
	inOther := slices.ContainsFunc(f.others, func(m move) bool { return supervisor.Within(target, m.from) })
	if f.source == "" || !supervisor.Within(target, f.source) && !inOther {
		resolved, err := realPath(target)
		if err == nil && (!supervisor.Within(resolved, f.box.root) || strings.Contains(resolved, "/"+nodeModules+"/")) {
			f.need(resolved)
			return mirror.Text(snapshot.Link, target)
		}
		target = cmp.Or(resolved, target)
	}
	return mirror.Template(snapshot.Link, func(folder string) string { return f.moves().apply(target, folder) })
}

// need makes a dependency that lies elsewhere readable.
func (f *farm) need(resolved string) {
	if before, _, found := strings.Cut(resolved, "/"+nodeModules+"/"); found {
		resolved = before + "/" + nodeModules
	}
	if !isDir(resolved) {
		resolved = installation(filepath.Dir(resolved))
	}
	if !supervisor.Within(f.box.root, resolved) && !slices.Contains(f.readable, resolved) {
		f.readable = append(f.readable, resolved)
	}
}

// rewrite returns a text file with its paths moved to the tree, or nil if none needs that.
func (f *farm) rewrite(file string) *mirror.Entry {
	const maxText = 256 << 10
	info, err := os.Stat(file)
	if err != nil || info.Size() > maxText {
		return nil
	}
	data, _ := os.ReadFile(file)
	text := string(data)
	if strings.Contains(text, folderMark) { // not text
		return nil
	}
	moved := f.moves().apply(text, folderMark)
	if moved == text {
		return nil
	}
	return mirror.Template(info.Mode().Perm(), func(folder string) string {
		return strings.ReplaceAll(moved, folderMark, folder)
	})
}

// copyOf keeps the file's time, without which Python would compile every module again.
// A file that we may not read stays a link.
func copyOf(file string) *mirror.Entry {
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() || unix.Access(file, unix.R_OK) != nil {
		return mirror.Text(snapshot.Link, file)
	}
	return mirror.Copy(file, info.Mode().Perm()|snapshot.Regular, info.ModTime())
}

// glob returns names below a folder, whose own path may hold any character.
func glob(dir string, patterns ...string) []string {
	var names []string
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(dir), pattern)
		names = append(names, matches...)
	}
	return names
}
