package sandbox

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// maxIgnored bounds the list of ignored paths.
const maxIgnored = 1000

// leftovers are what tools write for themselves. No test needs one.
var leftovers = []string{
	".git", ".DS_Store", ".idea", ".vscode", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache",
	".coverage", ".tox", ".nox", ".gradle", ".eslintcache", ".phpunit.result.cache", ".phpunit.cache",
}

// Ignored returns, in order, the checkout's ignored files and folders that trees lack, from the project's root.
// A folder ends in a slash and stands for all in it. Tools' own caches are left out. Naming one of these paths
// in `share` puts it in the trees. The caller must not change the slice.
func (s *Sandbox) Ignored() []string { return s.ignored() }

// Ignored is Sandbox.Ignored.
func (t *Tree) Ignored() []string { return t.box.Ignored() }

// findIgnored reads only the folders that hold the project's files, so an ignored folder's size costs nothing.
func (s *Sandbox) findIgnored() []string {
	s.mu.Lock()
	files := s.first
	s.mu.Unlock()
	if files == nil {
		return nil
	}
	shared := map[string]bool{}
	for _, share := range s.sharedPlaces(files) {
		shared[share.place] = true
	}
	later := s.trackedLater()
	var found []string
	for _, dir := range foldersOf(files) {
		entries, _ := os.ReadDir(filepath.Join(s.root, dir))
		for _, entry := range entries {
			name := path.Join(dir, entry.Name())
			file := filepath.Join(s.root, name)
			switch {
			case files.Has(name) || slices.Contains(leftovers, entry.Name()):
			case shared[file] || s.tracked(file) || s.policy.hidesByName(file):
			case later.Has(name) || len(later.Below(name)) > 0:
			case len(found) == maxIgnored:
			case !entry.IsDir():
				found = append(found, name)
			case holdsUnshared(file, shared):
				found = append(found, name+"/")
			}
		}
	}
	slices.Sort(found)
	return found
}

func holdsUnshared(dir string, shared map[string]bool) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return !shared[filepath.Join(dir, e.Name())] })
}

// foldersOf returns the folders that hold a snapshot's files, in order.
func foldersOf(files *snapshot.Snapshot) []string {
	dirs := map[string]bool{".": true}
	for _, name := range files.Paths() {
		for dir := path.Dir(name); !dirs[dir]; dir = path.Dir(dir) {
			dirs[dir] = true
		}
	}
	return slices.Sorted(maps.Keys(dirs))
}
