package config

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// language is a family of source files that one kind of project holds.
type language int

const (
	otherLanguage language = iota
	golang
	python
	javascript
)

func languageOf(name string) language {
	switch path.Ext(name) {
	case ".go":
		return golang
	case ".py", ".pyi", ".pyx":
		return python
	case ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".vue", ".svelte":
		return javascript
	}
	return otherLanguage
}

// IsScript reports whether a file is JavaScript or TypeScript.
func IsScript(name string) bool { return languageOf(name) == javascript }

// project is a folder whose tests one runner runs.
type project struct {
	dir      string // "." is the root
	language language
	runner   string
	run      string
	format   Format
	uses     []string // folders of other projects in the repository that it imports
}

// detectSuites finds the suites of go test, pytest, node --test, jest and vitest.
// A manifest that cannot be read is left for its runner to complain about.
func detectSuites(files *snapshot.Snapshot) ([]*Suite, error) { //nolint:unparam // the loader treats all detection alike
	projects := slices.Concat(goProjects(files), pythonProjects(files), scriptProjects(files))
	byDir := make(map[string][]*project)
	for _, p := range projects {
		byDir[p.dir] = append(byDir[p.dir], p)
	}
	suites := make([]*Suite, len(projects))
	for i, p := range projects {
		s := &Suite{
			Name: p.runner, Run: p.run, Format: p.format, Timeout: DefaultSuiteTimeout, Detected: true,
			Paths: Where(func(name string) bool { return p.covers(name, byDir) }),
			Tests: Where(func(name string) bool {
				return isBelow(p.dir, name) && isTestOf(p.language, relative(p.dir, name)) && path.Base(name) != "README.md" && p.owns(name, byDir)
			}),
			Harness: Where(func(name string) bool {
				return isHarnessOf(p.language, name) && (isBelow(path.Dir(name), p.dir) || isBelow(p.dir, name) && p.owns(name, byDir))
			}),
		}
		if p.dir != "." {
			s.Name, s.Dir = p.dir+":"+p.runner, p.dir
		}
		suites[i] = s
	}
	slices.SortFunc(suites, func(a, b *Suite) int { return strings.Compare(a.Name, b.Name) })
	return suites, nil
}

// covers reports whether a change to the file can change what the project's tests say.
func (p *project) covers(name string, byDir map[string][]*project) bool {
	isBuilt := p.language == golang && (languageOf(name) == golang || hasFolder(name, "testdata"))
	switch {
	case IsOurs(name), IsSpec(name), IsDocumentation(name) && !isBuilt:
		return false
	case isBelow(p.dir, name):
		if p.owns(name, byDir) {
			return true
		}
	case isBelow(path.Dir(name), p.dir) && (isHarnessOf(p.language, name) || isManifestOf(p.language, name)):
		return true
	}
	return slices.ContainsFunc(p.uses, func(dir string) bool {
		used := project{dir: dir, language: p.language}
		return isBelow(dir, name) && !isTestOf(p.language, relative(dir, name)) && used.owns(name, byDir)
	})
}

// owns reports whether no other project has a better claim to a file below this one.
// Tests may read or start anything, so a file that no other claims is covered.
func (p *project) owns(name string, byDir map[string][]*project) bool {
	written := languageOf(name)
	if p.language == golang && hasFolder(name, "testdata") {
		written = otherLanguage
	}
	for dir := path.Dir(name); ; dir = path.Dir(dir) {
		for _, other := range byDir[dir] {
			isOthers := other.language == written && written != p.language
			isNested := dir != p.dir && (other.language == p.language || written != p.language)
			if isOthers || isNested {
				return false
			}
		}
		if dir == p.dir || dir == "." {
			return true
		}
	}
}

// isFixture reports whether a folder holds other people's code, or projects that are only test data.
func isFixture(dir string) bool {
	belowTests := false
	for part := range strings.SplitSeq(dir, "/") {
		if belowTests || isDataFolder(part) {
			return true
		}
		belowTests = isTestFolder(part)
	}
	return false
}

func isDataFolder(name string) bool {
	switch strings.ToLower(strings.Trim(name, "_")) {
	case "testdata", "test-data", "test_data", "fixture", "fixtures", "test-fixtures", "test_fixtures", "testfixtures",
		"example", "examples", "templates", "node_modules", "vendor", "third_party", "venv", "site-packages":
		return true
	}
	return len(name) > 1 && name[0] == '.' || strings.Contains(name, "{{")
}

// foldersHolding returns the folders, fixtures included, that hold a file of one of these names.
func foldersHolding(files *snapshot.Snapshot, names ...string) map[string]bool {
	dirs := make(map[string]bool)
	for _, name := range files.Paths() {
		if slices.Contains(names, path.Base(name)) {
			dirs[path.Dir(name)] = true
		}
	}
	return dirs
}

// nearest returns the closest of the folders above a file.
func nearest(dirs map[string]bool, name string) (string, bool) {
	for dir := path.Dir(name); ; dir = path.Dir(dir) {
		if dirs[dir] || dir == "." {
			return dir, dirs[dir]
		}
	}
}

// reachable returns the folders that dir uses, directly or through others.
func reachable(uses map[string][]string, dir string) []string {
	seen := map[string]bool{dir: true}
	for queue := []string{dir}; len(queue) > 0; queue = queue[1:] {
		for _, next := range uses[queue[0]] {
			if !seen[next] {
				seen[next] = true
				queue = append(queue, next)
			}
		}
	}
	delete(seen, dir)
	return slices.Sorted(maps.Keys(seen))
}

func readManifest(files *snapshot.Snapshot, dir, name string) string {
	data, _ := files.Read(path.Join(dir, name), input.MaxConfigBytes)
	return strings.TrimPrefix(string(data), "\uFEFF")
}

func isBelow(dir, name string) bool {
	return dir == "." || strings.HasPrefix(name, dir) && (len(name) == len(dir) || name[len(dir)] == '/')
}

func relative(dir, name string) string { return strings.TrimPrefix(name, dir+"/") }

func hasFolder(name, folder string) bool {
	return strings.HasPrefix(name, folder+"/") || strings.Contains(name, "/"+folder+"/")
}

func anyFolder(name string, match func(string) bool) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(name), "/"), match)
}
