package testrunner

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/shell"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

// findPackages puts installed packages' programs on PATH, as npm does for a script.
const findPackages = `dir=$PWD bins=
while [[ $dir ]]; do
  bins+=$dir/node_modules/.bin:
  [[ -e $dir/.git ]] && break
  dir=${dir%/*}
done
PATH=$bins$PATH
`

var (
	missingPackage = regexp.MustCompile(
		`(?:Cannot find (?:module|package)|Failed to (?:resolve import|load url)) ['"]?((?:@[\w.-]+/)?\w[\w.-]*)`)
	expectedFailure = regexp.MustCompile(`^.*\b(test|it)(\.\w+)*\.(fails|failing)\b|^[^=]*\bfails\s*:\s*true\b`)
)

// npm is what JavaScript's runners share: package.json, its scripts and its package managers.
type npm struct{ defaults }

// packageRunner is a Runner that a package.json can name.
type packageRunner interface {
	Runner
	// project returns the command for a script's words, which start with the runner's own. ok is false for others.
	project(words []string) (p Project, ok bool)
}

func npmTraits(name string, isOwnHarness func(base string) bool) Traits {
	return Traits{
		Name: name, Language: lang.JavaScript, Programs: []string{name, "npm", "npx", "yarn", "pnpm"},
		IsHarness: func(file string) bool {
			base := path.Base(file)
			return base == "package.json" || hasAnyPrefix(base, "setupTests.", "test-setup.") || isOwnHarness(base)
		},
		IsManifest: func(file string) bool {
			return hasAnyPrefix(path.Base(file),
				"package-lock.", "yarn.lock", "pnpm-", "bun.lock", "tsconfig.", "babel.config.", ".babelrc")
		},
		Settings:       packageSettings,
		TitlesInSource: true, TitlesFromTables: true,
	}
}

type packageJSON struct {
	Name                                            string
	Scripts                                         map[string]string
	Jest, Mocha                                     any
	Dependencies, DevDependencies, PeerDependencies map[string]string
	OptionalDependencies                            map[string]string
}

// packageIn returns as much of a folder's package.json as can be read.
func packageIn(files *Files, dir string) *packageJSON {
	var manifest packageJSON
	_ = json.Unmarshal([]byte(files.text(dir, "package.json")), &manifest)
	return &manifest
}

func (m *packageJSON) dependencies() map[string]string {
	all := make(map[string]string)
	for _, kind := range []map[string]string{
		m.Dependencies, m.DevDependencies, m.PeerDependencies, m.OptionalDependencies,
	} {
		maps.Copy(all, kind)
	}
	return all
}

// packageSettings returns the scripts that have to do with tests, and the runners' own keys.
func packageSettings(s *config.Suite, name, text string) (string, bool) {
	if path.Base(name) != "package.json" {
		return "", false
	}
	var m packageJSON
	if text != "" && json.Unmarshal([]byte(text), &m) != nil {
		return text, true
	}
	maps.DeleteFunc(m.Scripts, func(name, script string) bool {
		isStarted := slices.Contains(strings.Fields(s.Run), name)
		return !isStarted && !strings.Contains(name, "test") && !containsAny(script, "test", "jest")
	})
	return fmt.Sprint(m.Scripts, m.Jest, m.Mocha), true
}

// packageProjects returns the packages that use the named runner and have a test file.
func packageProjects(files *Files, runner string) []Project {
	return once(files, "packages by runner", func() map[string][]Project { return detectPackages(files) })[runner]
}

func detectPackages(files *Files) map[string][]Project {
	packages := files.foldersHolding("package.json")
	manifests, folders := make(map[string]*packageJSON), make(map[string]string)
	projects, hasRunner := make(map[string]Project), make(map[string]bool)
	for _, dir := range slices.DeleteFunc(slices.Sorted(maps.Keys(packages)), isFixture) {
		m := packageIn(files, dir)
		manifests[dir], folders[m.Name] = m, dir
		projects[dir], hasRunner[dir] = m.project(files, dir)
	}
	tested := make(map[string]bool)
	for _, name := range files.Select(lang.JavaScript.IsTestModule) {
		if lang.AnyFolder(name, isDataFolder) {
			continue
		}
		if dir, ok := nearest(hasRunner, name); ok {
			tested[dir] = true
			continue
		}
		dir, _ := nearest(packages, name)
		if !tested[dir] && !isFixture(dir) && strings.Contains(files.text(name), "node:test") {
			projects[dir], tested[dir] = projectOfWords([]string{"node", "--test"})
		}
	}
	uses := make(map[string][]string)
	for dir, m := range manifests {
		for name := range m.dependencies() {
			if used, ok := folders[name]; ok {
				uses[dir] = append(uses[dir], used)
			}
		}
	}
	byRunner := make(map[string][]Project)
	for dir := range tested {
		p := projects[dir]
		p.Dir, p.Uses = dir, reachable(uses, dir)
		byRunner[p.traits.Name] = append(byRunner[p.traits.Name], p)
	}
	return byRunner
}

// project trusts the test script first, then a settings file, then a dependency.
func (m *packageJSON) project(files *Files, dir string) (Project, bool) {
	if p, ok := m.scriptProject("test", make(map[string]bool)); ok {
		return p, true
	}
	for _, runner := range []string{"vitest", "jest"} {
		for _, ending := range []string{"js", "mjs", "cjs", "ts", "mts", "cts", "json"} {
			if files.Has(path.Join(dir, runner+".config."+ending)) {
				return projectOfWords([]string{runner})
			}
		}
	}
	// These wrap a runner in settings that it does not find alone, or are another runner.
	others := strings.Fields("react-scripts craco ng vue-cli-service mocha ava tap jasmine playwright")
	isOther := func(word string) bool { return slices.Contains(others, word) }
	switch dependencies := m.dependencies(); {
	case slices.ContainsFunc(strings.Fields(m.Scripts["test"]), isOther):
	case dependencies["vitest"] != "":
		return projectOfWords([]string{"vitest"})
	case dependencies["jest"] != "" || m.Jest != nil:
		return projectOfWords([]string{"jest"})
	}
	return Project{}, false
}

// scriptProject finds the runner's own command in a script, or in one that it calls.
// The rest of the script, such as a linter before it or `|| true` after it, is left behind.
func (m *packageJSON) scriptProject(name string, seen map[string]bool) (Project, bool) {
	if seen[name] {
		return Project{}, false
	}
	seen[name] = true
	for _, call := range shell.Calls(m.Scripts[name]) {
		words := slices.Concat(call.Assigns, call.Args)
		if p, ok := projectOfWords(words); ok {
			return p, true
		}
		if len(words) < 2 || !slices.Contains([]string{"npm", "yarn", "pnpm", "run-s", "npm-run-all"}, words[0]) {
			continue
		}
		for _, called := range words[1:] {
			if p, ok := m.scriptProject(called, seen); ok {
				return p, true
			}
		}
	}
	return Project{}, false
}

// projectOfWords returns the command of the first runner that a call starts, with the variables before it.
func projectOfWords(words []string) (Project, bool) {
	var variables []string
	for i, word := range words {
		switch {
		case shell.IsAssignment(word):
			variables = append(variables, word)
		case word == "--experimental-vm-modules":
			variables = append(variables, "NODE_OPTIONS="+word)
		}
		for _, runner := range All() {
			if r, ok := runner.(packageRunner); ok {
				if p, ok := r.project(words[i:]); ok {
					p.Run, p.traits = strings.Join(append(variables, p.Run), " "), r.Traits()
					return p, true
				}
			}
		}
	}
	return Project{}, false
}

// startsPackage reports whether a word is an installed package's program.
func startsPackage(word, program string) bool {
	stem := strings.TrimSuffix(path.Base(word), path.Ext(word))
	return word == program || strings.Contains(word, "node_modules/") && stem == program
}

// withOwnArguments adds a script's arguments to our command.
// It drops those that would keep a runner waiting, or clash with our own.
func withOwnArguments(command string, args []string) string {
	kept := []string{command}
	for i := 0; i < len(args); i++ {
		switch flag, _, hasValue := strings.Cut(args[i], "="); flag {
		case "--test-reporter", "--test-reporter-destination", "--reporter",
			"--outputFile", "--outputFile.json", "--outputFile.junit":
			if !hasValue {
				i++
			}
		case "--bail":
			if i+1 < len(args) && strings.Trim(args[i+1], "0123456789") == "" {
				i++
			}
		case "--test", "--json", "--watch", "--watchAll", "--ui", "--run", "--passWithNoTests":
		default:
			isSubcommand := i == 0 && (flag == "run" || flag == "watch" || flag == "dev")
			if !isSubcommand {
				kept = append(kept, args[i])
			}
		}
	}
	if len(kept) > 1 && strings.HasSuffix(command, "--passWithNoTests") {
		kept[0] += "=true" // so that the flag does not take the next word for its value
	}
	return strings.Join(kept, " ")
}

// Install goes by the nearest lock file, which in a workspace is above the package.
func (npm) Install(files *Files, start string) []Step {
	steps := []Step{{Uses: "actions/setup-node@v4", With: []string{"node-version: lts/*"}}}
	for dir := path.Clean(start); ; dir = path.Dir(dir) {
		for _, manager := range []struct{ lock, script string }{
			{"package-lock.json", "npm ci"},
			{"pnpm-lock.yaml", "npx --yes pnpm install --frozen-lockfile"},
			{"yarn.lock", "npx --yes corepack yarn install --frozen-lockfile"},
		} {
			if files.Has(path.Join(dir, manager.lock)) {
				return append(steps, Step{Run: manager.script, Dir: dir})
			}
		}
		if dir == "." {
			break
		}
	}
	if files.Has(path.Join(start, "package.json")) {
		steps = append(steps, Step{Run: "npm install --no-package-lock", Dir: start})
	}
	return steps
}

func (npm) MissingDependency(src *Source, cause Fault) string {
	match := missingPackage.FindStringSubmatch(cause.Detail)
	if match == nil || packageIn(src.Files, path.Dir(src.resolve("package.json"))).dependencies()[match[1]] == "" {
		return ""
	}
	return match[1]
}

// skipExpectedFailure takes a pass for a skip where the test is declared to pass when it fails.
// vitest's report does not say so.
func skipExpectedFailure(src *Source, t *Test) {
	if !t.Passed() || t.Path == "" {
		return
	}
	t.Title = lastTitle(t.outermost())
	_, line := src.Declaration(t)
	lines := src.Lines(t.Path)
	if line < 1 || line > len(lines) {
		return
	}
	text := strings.Join(lines[line-1:min(line+2, len(lines))], "\n")
	if strings.Contains(text, "fail") && expectedFailure.MatchString(text) {
		t.Status, t.Message = testreport.Skipped, "an expected failure"
	}
}
