package sandbox

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/earnedpass/earnedpass/internal/sandbox/mirror"
	"github.com/earnedpass/earnedpass/internal/sandbox/supervisor"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// userBaseDir is a tree's PYTHONUSERBASE.
const userBaseDir = "python"

// userCustomize runs after Python has read the system's own path files, which we cannot rewrite.
const userCustomize = `import sys
checkout, tree = %s, %s
sys.path[:] = [
    tree + p[len(checkout):] if (p + "/").startswith(checkout + "/") and "-packages" not in p else p
    for p in sys.path
]
`

func isVirtualEnv(dir string) bool { return exists(filepath.Join(dir, "pyvenv.cfg")) }

// isPathFile reports whether a file in site-packages may be part of an editable install.
func isPathFile(name string) bool {
	ext := path.Ext(name)
	return ext == ".pth" || ext == ".egg-link" || ext == ".py" && strings.Contains(path.Base(name), "editable")
}

func treatPython(name string, _ bool) treatment {
	is := func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	}
	switch {
	case name == "bin" || name == "lib" || name == "lib64" || is("lib*/p*") || is("lib*/p*/site-packages"):
		return enterIt
	case name == "__pycache__" || is("lib*/p*/site-packages/__pycache__"):
		return skipIt // it holds the finders as they were
	case name == "pyvenv.cfg" || name == ".lock":
		return copyIt
	case is("bin/*") || isPathFile(name):
		return rewriteIt
	}
	return linkIt
}

func (f *farm) fillVirtualEnv() {
	// uv installs the project itself again when it has moved, and so deletes these records.
	ownRecords := map[string]bool{}
	for _, name := range glob(f.source, "lib/*/site-packages/*.dist-info/direct_url.json") {
		ownRecords[path.Dir(name)] = true
	}
	f.fill(".", func(name string, isDir bool) treatment {
		if ownRecords[name] || ownRecords[path.Dir(name)] {
			return copyIt
		}
		return treatPython(name, isDir)
	})
	config, _ := os.ReadFile(filepath.Join(f.source, "pyvenv.cfg"))
	for line := range strings.Lines(string(config)) {
		if key, home, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "home" {
			f.readable = append(f.readable, installation(strings.TrimSpace(home)))
		}
	}
	// An editable install of a package beside the project is a dependency like any other.
	for _, name := range glob(f.source, "lib/*/site-packages/*.pth") {
		text, _ := os.ReadFile(filepath.Join(f.source, name))
		for line := range strings.Lines(string(text)) {
			dir := strings.TrimSpace(line)
			if filepath.IsAbs(dir) && isDir(dir) && !supervisor.Within(dir, f.box.root) {
				f.need(dir)
			}
		}
	}
}

// describeUserSite stands in for what `pip install --user` installed, which a fresh home
// would lose. Python reads it before the system's site-packages, so it is also where
// editable installs in those get their counterparts for the tree.
func (s *Sandbox) describeUserSite() *farm {
	f := &farm{box: s, name: userBaseDir}
	base := cmp.Or(s.environ["PYTHONUSERBASE"], filepath.Join(s.environ.home(), ".local"))
	if resolved, err := realPath(base); err == nil {
		for _, site := range glob(resolved, "lib/python*/site-packages") {
			user := &farm{box: s, source: filepath.Join(resolved, site), name: path.Join(userBaseDir, site)}
			user.fill(".", treatPython)
			f.files = append(f.files, user.files...)
			f.readable = append(f.readable, user.source)
			f.readable = append(f.readable, user.readable...)
		}
	}
	for _, site := range s.systemSites() {
		f.redirect(site)
	}
	return f
}

// systemSites finds site-packages by layout: asking each Python would run its path files unconfined.
func (s *Sandbox) systemSites() []string {
	prefixes := []string{"/usr/local"}
	for _, dir := range s.environ.path() {
		prefix := filepath.Dir(dir)
		isBin := filepath.IsAbs(dir) && filepath.Base(dir) == "bin"
		if isBin && !isVirtualEnv(prefix) && !s.tracked(prefix) {
			prefixes = append(prefixes, prefix)
		} else if filepath.Base(dir) == "shims" {
			for _, version := range glob(prefix, "versions/*", "installs/python/*") {
				prefixes = append(prefixes, filepath.Join(prefix, version))
			}
		}
	}
	var sites []string
	for _, prefix := range prefixes {
		for _, site := range glob(prefix, "lib/python3.*/*-packages") {
			resolved, err := realPath(filepath.Join(prefix, site))
			if err == nil && !slices.Contains(sites, resolved) {
				sites = append(sites, resolved)
			}
		}
	}
	return sites
}

// redirect copies a system site's editable installs of the project to the user site.
func (f *farm) redirect(site string) {
	var moved overlay
	entries, _ := os.ReadDir(site)
	for _, entry := range entries {
		file := filepath.Join(site, entry.Name())
		if entry.Type()&fs.ModeSymlink != 0 {
			if resolved, err := realPath(file); err == nil && f.box.tracked(resolved) {
				moved.add(entry.Name(), f.relink(file))
			}
		} else if isPathFile(entry.Name()) {
			if rewritten := f.rewrite(file); rewritten != nil {
				moved.add(entry.Name(), rewritten)
			}
		}
	}
	if len(moved) == 0 {
		return
	}
	moved.add("usercustomize.py", mirror.Template(snapshot.Regular, func(folder string) string {
		return fmt.Sprintf(userCustomize, strconv.Quote(f.box.root), strconv.Quote(path.Join(folder, f.box.treeName)))
	}))
	// macOS's framework builds leave the version out.
	for _, version := range []string{filepath.Base(filepath.Dir(site)), "python"} {
		for _, m := range moved {
			f.files.add(path.Join(userBaseDir, "lib", version, "site-packages", m.name), m.entry)
		}
	}
}
