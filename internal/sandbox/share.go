package sandbox

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/sandbox/supervisor"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// share is an ignored folder or file that trees get.
type share struct {
	place  string // where the checkout has it, or would have it
	source string // its real path
	kind   shareKind
}

// shareKind says what a share needs besides its files.
type shareKind int

const (
	plainShare shareKind = iota
	composerVendor
	bundlerConfig
	yarnLoader
	poetryEnv
)

// sharedPlaces returns what package managers installed for the project, and what `share` names.
// A bare name, such as node_modules, is looked for at the root, above it in the checkout, and beside each package.
func (s *Sandbox) sharedPlaces(files *snapshot.Snapshot) []share {
	shares := s.installed(files)
	packageDirs := s.packageDirs(files)
	for _, name := range s.opts.Share {
		dirs := []string{s.root}
		if !strings.Contains(path.Clean(name), "/") {
			dirs = packageDirs
		}
		for _, dir := range dirs {
			shares = s.addShare(shares, dir, name, plainShare)
		}
	}
	return shares
}

func (s *Sandbox) addShare(shares []share, dir, name string, kind shareKind) []share {
	name = path.Clean(name)
	if !filepath.IsLocal(name) || name == "." || slices.Contains(strings.Split(name, "/"), ".git") {
		return shares
	}
	place := filepath.Join(dir, name)
	if !s.shareable(place) || slices.ContainsFunc(shares, func(other share) bool { return other.place == place }) {
		return shares
	}
	source, _ := realPath(place)
	return append(shares, share{place: place, source: source, kind: kind})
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
// or a path through one. It also refuses the project's own files, and what is hidden by name.
func (s *Sandbox) shareable(place string) bool {
	source, err := realPath(place)
	if err != nil || supervisor.Within(s.root, source) || s.policy.hidesByName(source) {
		return false
	}
	if !supervisor.Within(place, s.root) {
		return source == place && isDir(source) // we cannot tell what is tracked up there
	}
	return !s.throughTrackedLink(place) && (!s.tracked(place) || filepath.Base(place) == nodeModules)
}
