package testrunner

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// Project is a folder whose tests one runner runs.
type Project struct {
	Dir    string // "." is the root
	Run    string
	Format config.Format
	Uses   []string // folders of other projects in the repository that it imports

	traits Traits
}

// projectsByDir holds all of a repository's projects.
type projectsByDir map[string][]*Project

// Detect returns the suites that a revision has. A manifest that cannot be read is left for its runner to refuse.
func Detect(files *snapshot.Snapshot) []*config.Suite {
	all, known := projectsByDir{}, NewFiles(files)
	var suites []*config.Suite
	for _, runner := range All() {
		for _, p := range runner.Detect(known) {
			p.traits = runner.Traits()
			all[p.Dir] = append(all[p.Dir], &p)
			suites = append(suites, p.suite(all))
		}
	}
	slices.SortFunc(suites, func(a, b *config.Suite) int { return strings.Compare(a.Name, b.Name) })
	return suites
}

func (p *Project) suite(all projectsByDir) *config.Suite {
	s := &config.Suite{
		Name: p.traits.Name, Run: p.Run, Format: p.Format, Timeout: config.DefaultSuiteTimeout, Detected: true,
		Paths: config.Where(func(name string) bool { return p.covers(name, all) }),
		Tests: config.Where(func(name string) bool {
			return p.isTest(name) && path.Base(name) != "README.md" && p.owns(name, all)
		}),
		Harness: config.Where(func(name string) bool {
			return matches(p.traits.IsHarness, name) && (p.isAbove(name) || p.owns(name, all))
		}),
	}
	if p.Dir != "." {
		s.Name, s.Dir = p.Dir+":"+s.Name, p.Dir
	}
	return s
}

func (p *Project) isTest(name string) bool {
	return isBelow(p.Dir, name) && p.traits.Language.IsTest(below(p.Dir, name))
}

// isAbove reports whether a file is in the project's own folder or in one above it.
func (p *Project) isAbove(name string) bool { return isBelow(path.Dir(name), p.Dir) }

// covers reports whether a change to the file can change what the project's tests say.
func (p *Project) covers(name string, all projectsByDir) bool {
	// A package is built and tested wherever it lies, also among the documentation.
	inPackage := p.traits.UnitIsPackage && (lang.Of(name) == p.traits.Language || lang.InFolder(name, "testdata"))
	isSettings := matches(p.traits.IsHarness, name) || matches(p.traits.IsManifest, name)
	switch {
	case config.IsOurs(name), config.IsSpec(name), config.IsDocumentation(name) && !inPackage:
		return false
	case p.owns(name, all):
		return true
	case !isBelow(p.Dir, name) && p.isAbove(name) && isSettings:
		return true
	}
	return slices.ContainsFunc(p.Uses, func(dir string) bool {
		used := Project{Dir: dir, traits: p.traits}
		return used.owns(name, all) && !used.isTest(name)
	})
}

// owns reports whether a file is below the project, and no other project has a better claim to it.
// Tests may read or start anything, so a file that no other claims is covered.
func (p *Project) owns(name string, all projectsByDir) bool {
	if !isBelow(p.Dir, name) {
		return false
	}
	own, written := p.traits.Language, lang.Of(name)
	if p.traits.UnitIsPackage && lang.InFolder(name, "testdata") {
		written = lang.None
	}
	for dir := path.Dir(name); ; dir = path.Dir(dir) {
		for _, other := range all[dir] {
			inOthersLanguage := other.traits.Language == written && written != own
			inNestedProject := dir != p.Dir && (other.traits.Language == own || written != own)
			if inOthersLanguage || inNestedProject {
				return false
			}
		}
		if dir == p.Dir || dir == "." {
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
		belowTests = lang.IsTestFolder(part)
	}
	return false
}

func isDataFolder(name string) bool {
	switch strings.ToLower(strings.Trim(name, "_")) {
	case "testdata", "test-data", "test_data", "fixture", "fixtures", "test-fixtures", "test_fixtures", "testfixtures",
		"example", "examples", "templates", "node_modules", "vendor", "third_party", "venv", "site-packages":
		return true
	}
	isHidden, isTemplate := len(name) > 1 && name[0] == '.', strings.Contains(name, "{{")
	return isHidden || isTemplate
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
