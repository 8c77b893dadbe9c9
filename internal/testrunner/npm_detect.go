package testrunner

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/lang"
)

// packageProjects returns the packages whose command starts the named runner.
// Node's own runner also answers for those whose command starts none that we know.
func packageProjects(files *Files, runner string) []Project {
	all := once(files, "packages", func() []Project { return detectPackages(files) })
	return slices.DeleteFunc(slices.Clone(all), func(p Project) bool {
		return p.Name != runner && (runner != "node" || p.Name != "npm")
	})
}

func detectPackages(files *Files) []Project {
	packages := files.foldersHolding("package.json")
	dirs := slices.DeleteFunc(slices.Sorted(maps.Keys(packages)), isFixture)
	projects, hasCommand := make(map[string]*Project), make(map[string]bool)
	runsFromAbove := make(map[string]bool)
	for _, dir := range dirs { // a workspace comes before its packages
		if runsFromAbove[dir] {
			continue
		}
		if p, found := packageProject(files, dir); found {
			projects[dir], hasCommand[dir] = p, true
			for _, member := range p.members {
				runsFromAbove[member] = true
			}
		}
	}
	tested := make(map[string]bool)
	for _, name := range files.Select(isScriptTest) {
		if dir, ok := nearest(hasCommand, name); ok {
			tested[dir] = true
			continue
		}
		dir, _ := nearest(packages, name)
		if !tested[dir] && !isFixture(dir) && strings.Contains(files.text(name), "node:test") {
			projects[dir], tested[dir] = &Project{Dir: dir, Name: "node", Run: "node --test"}, true
		}
	}
	uses := packageUses(files, dirs)
	var found []Project
	for dir, p := range projects {
		// Only a known runner is known to need test files.
		if tested[dir] || p.Name == "npm" {
			p.Uses = reachable(uses, dir)
			found = append(found, *p)
		}
	}
	return found
}

func isScriptTest(name string) bool {
	isSpec := lang.Of(name) == lang.JavaScript && lang.InFolder(name, "spec")
	return (lang.JavaScript.IsTestModule(name) || isSpec) && !lang.AnyFolder(name, isDataFolder)
}

// packageUses maps each package's folder to those of the repository's packages that it depends on.
func packageUses(files *Files, dirs []string) map[string][]string {
	folders, uses := make(map[string]string), make(map[string][]string)
	for _, dir := range dirs {
		folders[packageIn(files, dir).Name] = dir
	}
	for _, dir := range dirs {
		for name := range packageIn(files, dir).dependencies() {
			if used, ok := folders[name]; ok {
				uses[dir] = append(uses[dir], used)
			}
		}
	}
	return uses
}

// packageProject trusts the test script first, and then a runner's settings file or dependency.
func packageProject(files *Files, dir string) (*Project, bool) {
	p := &Project{Dir: dir, Name: "npm", Run: packageManager(files, dir) + " test"}
	p.followCommand(files)
	script := packageIn(files, dir).Scripts["test"]
	hasScript, isUnread := strings.TrimSpace(script) != "", callsIn(script) == nil
	hasEffect := func(step Call) bool { return !hasNoEffect(step) }
	if hasScript && (p.Steps != nil && slices.ContainsFunc(p.calls(), hasEffect) || isUnread) {
		if runner := firstRunner(p.calls()); runner != nil && runner.Traits().Language == lang.JavaScript {
			p.Name = runner.Traits().Name
		}
		return p, true
	}
	for _, runner := range All() {
		if r, ok := runner.(packageRunner); ok && r.isConfigured(files, dir, packageIn(files, dir)) {
			return &Project{Dir: dir, Name: runner.Traits().Name, Run: runner.Traits().Name}, true
		}
	}
	return nil, false
}

// packageManager goes by the nearest `packageManager` or lock file, which in a workspace is above the package.
func packageManager(files *Files, dir string) string {
	for ; ; dir = path.Dir(dir) {
		named, _, _ := strings.Cut(packageIn(files, dir).PackageManager, "@")
		switch {
		case named == "npm", named == "pnpm", named == "yarn":
			return named
		case files.Has(path.Join(dir, "package-lock.json")):
			return "npm"
		case files.Has(path.Join(dir, "pnpm-lock.yaml")), files.Has(path.Join(dir, "pnpm-workspace.yaml")):
			return "pnpm"
		case files.Has(path.Join(dir, "yarn.lock")):
			return "yarn"
		case dir == ".":
			return "npm"
		}
	}
}

// followScript adds the steps of a package's script, with its pre and post scripts.
func (p *Project) followScript(files *Files, dir, name string, seen map[string]bool) {
	scripts, key := packageIn(files, dir).Scripts, dir+" "+name
	if seen[key] || scripts[name] == "" {
		return
	}
	seen[key] = true
	for _, script := range []string{scripts["pre"+name], scripts[name], scripts["post"+name]} {
		p.follow(files, dir, script, seen)
	}
}

// followPackageScripts follows a call that runs scripts of a package or of a workspace, and reports whether it is one.
func (p *Project) followPackageScripts(files *Files, dir string, call Call, seen map[string]bool) bool {
	const scriptRunners = "npm pnpm yarn run-s run-p npm-run-all npm-run-all2 turbo lerna nx"
	if call.program() == "npx" && len(call.Words) > 1 {
		call.Words = call.Words[1:]
	}
	if !slices.Contains(strings.Fields(scriptRunners), call.program()) || call.has("exec", "install", "ci") {
		return false
	}
	isTaskRunner := slices.Contains([]string{"turbo", "lerna", "nx"}, call.program())
	inAll := isTaskRunner || call.has("-r", "--recursive", "--workspaces", "-ws", "--ws", "workspaces")
	inSome := call.has("--filter", "-F", "--workspace", "workspace", "--scope", "--projects") ||
		call.program() == "npm" && call.has("-w")
	dirs := []string{dir}
	if inAll || inSome {
		dirs = workspaceMembers(files, dir)
		p.Steps = append(p.Steps, call.String()) // its scripts do not run where it does
	}
	found := inAll || inSome
	for _, member := range dirs {
		for _, name := range scriptsNamed(packageIn(files, member), call.Words[1:]) {
			found = true
			p.followScript(files, member, name, seen)
			if inAll && !inSome && name == "test" {
				p.members = append(p.members, member)
			}
		}
	}
	return found
}

// scriptsNamed returns the package's scripts that the words name.
func scriptsNamed(m *packageJSON, words []string) []string {
	var names []string
	for _, word := range words {
		for _, name := range slices.Sorted(maps.Keys(m.Scripts)) {
			if namesScript(strings.Trim(word, `"'`), name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// namesScript takes a name, a glob as npm-run-all does, or a regular expression between slashes as pnpm does.
func namesScript(word, name string) bool {
	if len(word) > 2 && word[0] == '/' && strings.HasSuffix(word, "/") {
		matched, _ := regexp.MatchString(strings.Trim(word, "/"), name)
		return matched
	}
	matched, _ := path.Match(word, name)
	return matched
}

// workspaceMembers returns the folders of a workspace's packages.
func workspaceMembers(files *Files, dir string) []string {
	var listed struct{ Packages []string }
	// Each manager has one of these three forms.
	field := packageIn(files, dir).Workspaces
	_ = json.Unmarshal(field, &listed)
	_ = json.Unmarshal(field, &listed.Packages)
	_ = yaml.Unmarshal([]byte(files.text(dir, "pnpm-workspace.yaml")), &listed)
	for i, pattern := range listed.Packages {
		glob, excludes := strings.CutPrefix(pattern, "!")
		listed.Packages[i] = path.Join(glob, "package.json")
		if excludes {
			listed.Packages[i] = "!" + listed.Packages[i]
		}
	}
	globs := config.Globs(listed.Packages...)
	var members []string
	for _, name := range files.Below(dir) {
		if path.Base(name) == "package.json" && path.Dir(name) != dir && globs.Match(below(dir, name)) {
			members = append(members, path.Dir(name))
		}
	}
	return members
}
