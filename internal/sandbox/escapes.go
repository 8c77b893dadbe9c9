package sandbox

import (
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Escape is a way from a tree to the checkout's own code.
type Escape struct {
	Via    string // the link or path file, from the tree's root
	Target string // what it leads to, from the project's root in the checkout
}

// Escapes lists the links and Python path files that lead to the checkout's own code
// instead of the tree's. It looks at the tree as it is now, and takes time in
// proportion to its size.
func (t *Tree) Escapes() []Escape {
	var found []Escape
	check := func(name, target string) {
		resolved, err := realPath(target)
		if err != nil || !t.box.tracked(resolved) || t.layout.farmHolding(resolved) != nil {
			return
		}
		via, _ := filepath.Rel(t.box.treeName, name)
		rest, _ := below(resolved, t.box.root)
		found = append(found, Escape{Via: via, Target: rest})
	}
	_ = fs.WalkDir(t.mirror.Root().FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == homeDir || name == tmpDir || name == scratchDir:
			return fs.SkipDir
		case entry.Type()&fs.ModeSymlink != 0:
			check(name, filepath.Join(t.folder, name))
		case entry.Type().IsRegular() && isPathFile(name) && path.Base(path.Dir(name)) == "site-packages":
			for _, target := range t.pathsIn(name) {
				check(name, target)
			}
		}
		return nil
	})
	for _, f := range t.layout.farms {
		for _, name := range glob(f.source, f.opaque...) {
			check(path.Join(f.name, name), filepath.Join(f.source, name))
		}
	}
	return found
}

// pathsIn returns the absolute paths in a file, on lines of their own or in quotes.
func (t *Tree) pathsIn(name string) []string {
	f, err := t.mirror.Root().Open(name)
	if err != nil {
		return nil
	}
	defer f.Close()
	text, _ := io.ReadAll(io.LimitReader(f, 1<<20))
	pieces := strings.FieldsFunc(string(text), func(r rune) bool { return strings.ContainsRune("\r\n'\"", r) })
	return slices.DeleteFunc(pieces, func(piece string) bool { return !filepath.IsAbs(piece) })
}
