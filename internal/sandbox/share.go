package sandbox

import (
	"cmp"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/sandbox/mirror"
	"github.com/earnedpass/earnedpass/internal/sandbox/supervisor"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// farm is a link farm, a tree's stand-in for a folder of dependencies: real folders at the top,
// filled with links to the originals. That leaves room for tools' caches, and lets
// what led to the checkout's code lead to the tree's.
type farm struct {
	box      *Sandbox
	source   string // the real folder
	name     string // its place in a tree's folder
	files    overlay
	readable []string
	opaque   []string // globs of links that stay as they are, for Escapes to check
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

// shares returns a farm for each shared folder that exists. A bare name, such as
// node_modules, is looked for at the root, above it in the checkout, and beside each package.
func (s *Sandbox) shares(files *snapshot.Snapshot) []*farm {
	var farms []*farm
	for _, share := range s.opts.Share {
		share = path.Clean(share)
		if !filepath.IsLocal(share) || share == "." || slices.Contains(strings.Split(share, "/"), ".git") {
			continue
		}
		dirs := []string{s.root}
		if !strings.Contains(share, "/") {
			dirs = s.packageDirs(files)
		}
		for _, dir := range dirs {
			if place := filepath.Join(dir, share); s.shareable(place) {
				source, _ := realPath(place)
				name, _ := below(place, s.top)
				farms = append(farms, s.farmOf(source, path.Join(treeDir, name)))
			}
		}
	}
	return farms
}

func (s *Sandbox) packageDirs(files *snapshot.Snapshot) []string {
	dirs := map[string]bool{s.top: true}
	add := func(dir string) {
		for ; !dirs[dir]; dir = filepath.Dir(dir) {
			dirs[dir] = true
		}
	}
	add(s.root)
	for _, name := range files.Paths() {
		switch path.Base(name) {
		case "package.json", "pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "tox.ini":
			if filepath.IsLocal(name) {
				add(filepath.Join(s.root, path.Dir(name)))
			}
		}
	}
	return slices.Sorted(maps.Keys(dirs))
}

// shareable refuses what a change could have committed to reach outside: a link,
// or a path through one. It also refuses the project's own folders.
func (s *Sandbox) shareable(place string) bool {
	source, err := realPath(place)
	if err != nil || !isDir(source) || supervisor.Within(s.root, source) {
		return false
	}
	if !supervisor.Within(place, s.root) {
		return source == place // we cannot tell what is tracked up there
	}
	return !s.throughTrackedLink(place) && (!s.tracked(place) || filepath.Base(place) == nodeModules)
}

func (s *Sandbox) farmOf(source, name string) *farm {
	s.farmsMu.Lock()
	defer s.farmsMu.Unlock()
	if f := s.farms[name]; f != nil {
		return f
	}
	f := &farm{box: s, source: source, name: name, readable: []string{source}}
	switch {
	case path.Base(name) == nodeModules:
		f.fillNodeModules()
	case isVirtualEnv(source):
		f.fillVirtualEnv()
	default:
		f.files.add(name, mirror.Text(snapshot.Link, source))
		f.opaque = []string{"*", "*/*"}
	}
	if s.tracked(source) {
		f.readable = []string{source} // its links may be the change's own
	}
	s.farms[name] = f
	return f
}

// fill adds a folder of the source, named from the source's top.
func (f *farm) fill(dir string, treat func(name string, isDir bool) treatment) {
	f.files.add(path.Join(f.name, dir), mirror.Folder())
	entries, _ := os.ReadDir(filepath.Join(f.source, dir))
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		file, how := filepath.Join(f.source, name), treat(name, entry.IsDir())
		switch {
		case how == skipIt:
		case entry.IsDir() && (how == enterIt || how == copyIt):
			f.fill(name, treat)
		case f.box.tracked(file):
		case entry.Type()&fs.ModeSymlink != 0:
			f.files.add(path.Join(f.name, name), f.relink(file))
		case entry.Type().IsRegular() && how == copyIt:
			f.files.add(path.Join(f.name, name), copyOf(file))
		default:
			var rewritten *mirror.Entry
			if entry.Type().IsRegular() && how == rewriteIt {
				rewritten = f.rewrite(file)
			}
			f.files.add(path.Join(f.name, name), cmp.Or(rewritten, mirror.Text(snapshot.Link, file)))
		}
	}
}

func (f *farm) moves() moves {
	if f.source == "" {
		return f.box.rootMoves()
	}
	return append(moves{{f.source, f.name}}, f.box.rootMoves()...)
}

// relink returns the stand-in for a link.
func (f *farm) relink(link string) *mirror.Entry {
	target, _ := os.Readlink(link)
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(link), target)
	}
	if f.source == "" || !supervisor.Within(target, f.source) {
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
		f.readable = append(f.readable, installation(filepath.Dir(resolved)))
	} else if !supervisor.Within(f.box.root, resolved) && !slices.Contains(f.readable, resolved) {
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

func copyOf(file string) *mirror.Entry {
	files := snapshot.New(filepath.Dir(file), []string{filepath.Base(file)})
	return &mirror.Entry{Open: func(string) (io.ReadCloser, fs.FileMode, error) {
		return files.Open(filepath.Base(file))
	}}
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
