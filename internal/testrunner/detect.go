package testrunner

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// projectsByDir holds all of a repository's projects.
type projectsByDir map[string][]*Project

// Detect returns the suites that a revision has. A manifest that cannot be read is left for its runner to refuse.
func Detect(files *snapshot.Snapshot) []*config.Suite {
	known := NewFiles(files)
	var projects []*Project
	for _, runner := range All() {
		traits := runner.Traits()
		for _, p := range runner.Detect(known) {
			p.Name, p.Language = cmp.Or(p.Name, traits.Name), cmp.Or(p.Language, traits.Language)
			projects = append(projects, &p)
		}
	}
	all := projectsByDir{}
	var suites []*config.Suite
	for _, p := range withMakefiles(known, projects) {
		all[p.Dir] = append(all[p.Dir], p)
		suites = append(suites, p.suite(all))
	}
	if build := untestedBuild(known, all); build != nil {
		suites = append(suites, build)
	}
	slices.SortFunc(suites, func(a, b *config.Suite) int { return strings.Compare(a.Name, b.Name) })
	return suites
}

// owner says which files are a project's.
type owner struct {
	*Project
	all     projectsByDir
	runners []Traits // of its language, and of every runner that it starts
}

func (p *Project) suite(all projectsByDir) *config.Suite {
	o := owner{Project: p, all: all}
	for _, runner := range All() {
		if traits := runner.Traits(); traits.Language == p.Language ||
			p.startsRunnerOf(&Project{Language: traits.Language}) {
			o.runners = append(o.runners, traits)
		}
	}
	s := &config.Suite{
		Name: p.Name, Run: p.Run, Steps: p.Steps, Notes: p.Notes,
		Format: config.Auto, Timeout: config.DefaultSuiteTimeout, Detected: true,
		Paths: config.Where(o.covers),
		Tests: config.Where(func(name string) bool {
			return o.isTest(name) && path.Base(name) != "README.md" && o.owns(name)
		}),
		Harness: config.Where(func(name string) bool {
			return slices.Contains(p.Harness, name) || o.isHarness(name) && (o.isAbove(name) || o.owns(name))
		}),
	}
	if p.Dir != "." {
		s.Name, s.Dir = p.Dir+":"+s.Name, p.Dir
	}
	return s
}

func (o owner) anyRunner(match func(Traits) bool) bool { return slices.ContainsFunc(o.runners, match) }

func (o owner) isHarness(name string) bool {
	return o.anyRunner(func(t Traits) bool { return matches(t.IsHarness, name) })
}

func (o owner) speaks(language lang.Language) bool {
	return language == o.Language || o.anyRunner(func(t Traits) bool { return t.Language == language })
}

// isInPackage reports whether a file is built or read as part of a package, wherever it lies.
func (o owner) isInPackage(name string) bool {
	return o.anyRunner(func(t Traits) bool {
		return t.UnitIsPackage && (lang.Of(name) == t.Language || lang.InFolder(name, "testdata"))
	})
}

func (o owner) isTest(name string) bool {
	own := below(o.Dir, name)
	isTest := o.anyRunner(func(t Traits) bool { return t.Language.IsTest(own) })
	return isBelow(o.Dir, name) && (isTest || len(o.runners) == 0 && lang.IsTest(own))
}

// isAbove reports whether a file is in the project's own folder or in one above it.
func (o owner) isAbove(name string) bool { return isBelow(path.Dir(name), o.Dir) }

// covers reports whether a change to the file can change what the project's tests say.
func (o owner) covers(name string) bool {
	switch {
	case config.IsOurs(name), config.IsSpec(name), config.IsDocumentation(name) && !o.isInPackage(name):
		return false
	case o.owns(name):
		return true
	case !isBelow(o.Dir, name) && o.isAbove(name):
		if o.isHarness(name) || o.anyRunner(func(t Traits) bool { return matches(t.IsManifest, name) }) {
			return true
		}
	}
	return slices.ContainsFunc(o.Uses, func(dir string) bool {
		used := owner{&Project{Dir: dir, Language: o.Language}, o.all, o.runners}
		return used.owns(name) && !used.isTest(name)
	})
}

// owns reports whether a file is below the project, and no other project has a better claim to it.
// Tests may read or start anything, so a file that no other claims is covered.
func (o owner) owns(name string) bool {
	if !isBelow(o.Dir, name) {
		return false
	}
	written := lang.Of(name)
	if lang.InFolder(name, "testdata") && o.isInPackage(name) {
		written = lang.None
	}
	// A command with no known runner may test files in any language.
	isForeign := len(o.runners) > 0 && !o.speaks(written)
	for dir := path.Dir(name); ; dir = path.Dir(dir) {
		for _, other := range o.all[dir] {
			inOthersLanguage := isForeign && other.Language == written && written != lang.None
			// A nested Makefile's tests do not stand in for those of the project around it.
			isNested := dir != o.Dir && other.Language != lang.None
			inNestedProject := isNested && (other.Language == written || !o.speaks(written))
			if inOthersLanguage || inNestedProject {
				return false
			}
		}
		if dir == o.Dir || dir == "." {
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
