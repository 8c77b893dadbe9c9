package config

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/earnedpass/earnedpass/internal/snapshot"
)

type packageJSON struct {
	Name                                            string
	Scripts                                         map[string]string
	Jest                                            json.RawMessage
	Dependencies, DevDependencies, PeerDependencies map[string]string
}

// invocation is how a package starts its runner.
type invocation struct {
	runner    string
	env, args []string // as shell words
}

// scriptProjects returns each package that names a runner and has a test file.
func scriptProjects(files *snapshot.Snapshot) []*project {
	packages := foldersHolding(files, "package.json")
	manifests, folders := make(map[string]*packageJSON), make(map[string]string)
	runners, hasRunner := make(map[string]invocation), make(map[string]bool)
	for _, dir := range slices.Sorted(maps.Keys(packages)) {
		if isFixture(dir) {
			continue
		}
		var manifest packageJSON
		_ = json.Unmarshal([]byte(readManifest(files, dir, "package.json")), &manifest)
		manifests[dir], folders[manifest.Name] = &manifest, dir
		runners[dir], hasRunner[dir] = manifest.invocation(files, dir)
	}

	tested := make(map[string]bool)
	for _, name := range files.Paths() {
		if !isScriptTest(name) || anyFolder(name, isDataFolder) {
			continue
		}
		if dir, ok := nearest(hasRunner, name); ok {
			tested[dir] = true
		} else if dir, _ := nearest(packages, name); !tested[dir] && !isFixture(dir) && strings.Contains(readManifest(files, ".", name), "node:test") {
			tested[dir], runners[dir] = true, invocation{runner: "node"}
		}
	}

	uses := make(map[string][]string)
	for dir, manifest := range manifests {
		for name := range manifest.dependencies() {
			if used, ok := folders[name]; ok {
				uses[dir] = append(uses[dir], used)
			}
		}
	}
	var projects []*project
	for dir := range tested {
		run, format := runners[dir].command()
		projects = append(projects, &project{dir: dir, language: javascript, runner: runners[dir].runner, run: run, format: format, uses: reachable(uses, dir)})
	}
	return projects
}

func (m *packageJSON) dependencies() map[string]string {
	all := make(map[string]string)
	for _, kind := range []map[string]string{m.Dependencies, m.DevDependencies, m.PeerDependencies} {
		maps.Copy(all, kind)
	}
	return all
}

// invocation trusts the test script first, then a settings file, then a dependency.
func (m *packageJSON) invocation(files *snapshot.Snapshot, dir string) (invocation, bool) {
	if found, ok := m.scriptInvocation("test", make(map[string]bool)); ok {
		return found, true
	}
	for _, runner := range []string{"vitest", "jest"} {
		for _, ending := range []string{"js", "mjs", "cjs", "ts", "mts", "cts", "json"} {
			if files.Has(path.Join(dir, runner+".config."+ending)) {
				return invocation{runner: runner}, true
			}
		}
	}
	// These wrap a runner in settings that it does not find alone, or are another runner.
	if slices.ContainsFunc(strings.Fields(m.Scripts["test"]), func(word string) bool {
		return slices.Contains([]string{"react-scripts", "craco", "ng", "vue-cli-service", "mocha", "ava", "tap", "jasmine", "playwright"}, word)
	}) {
		return invocation{}, false
	}
	switch dependencies := m.dependencies(); {
	case dependencies["vitest"] != "":
		return invocation{runner: "vitest"}, true
	case dependencies["jest"] != "" || m.Jest != nil:
		return invocation{runner: "jest"}, true
	}
	return invocation{}, false
}

// scriptInvocation finds the runner's own command in a script, or in one that it calls.
// The rest of the script, such as a linter before it or `|| true` after it, is left behind.
func (m *packageJSON) scriptInvocation(name string, seen map[string]bool) (found invocation, ok bool) {
	script, err := syntax.NewParser().Parse(strings.NewReader(m.Scripts[name]), name)
	if err != nil || seen[name] {
		return found, false
	}
	seen[name] = true
	for node := range syntax.Preorder(script) {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall {
			continue
		}
		words := make([]string, 0, len(call.Assigns)+len(call.Args))
		for _, assign := range call.Assigns {
			words = append(words, m.Scripts[name][assign.Pos().Offset():assign.End().Offset()])
		}
		for _, arg := range call.Args {
			words = append(words, m.Scripts[name][arg.Pos().Offset():arg.End().Offset()])
		}
		if found, ok = invocationOf(words); ok {
			return found, true
		}
		if len(words) > 1 && slices.Contains([]string{"npm", "yarn", "pnpm", "run-s", "npm-run-all"}, words[0]) {
			for _, called := range words[1:] {
				if found, ok = m.scriptInvocation(called, seen); ok {
					return found, true
				}
			}
		}
	}
	return found, false
}

func invocationOf(words []string) (invocation, bool) {
	var env []string
	for i, word := range words {
		program := strings.TrimSuffix(path.Base(word), path.Ext(word))
		switch name, _, isAssignment := strings.Cut(word, "="); {
		case isAssignment && syntax.ValidName(name):
			env = append(env, word)
		case word == "--experimental-vm-modules":
			env = append(env, "NODE_OPTIONS="+word)
		case word == "jest", word == "vitest", strings.Contains(word, "node_modules/") && (program == "jest" || program == "vitest"):
			return invocation{program, env, withoutReporting(words[i+1:])}, true
		case word == "node" && slices.Contains(words[i:], "--test"):
			return invocation{"node", env, withoutReporting(words[i+1:])}, true
		case word == "tsx" && slices.Contains(words[i:], "--test"):
			return invocation{"node", env, append([]string{"--import=tsx"}, withoutReporting(words[i+1:])...)}, true
		}
	}
	return invocation{}, false
}

// withoutReporting drops the arguments that would keep a runner waiting, or clash with our own.
func withoutReporting(args []string) []string {
	var kept []string
	for i := 0; i < len(args); i++ {
		switch flag, _, hasValue := strings.Cut(args[i], "="); flag {
		case "--test-reporter", "--test-reporter-destination", "--reporter", "--outputFile", "--outputFile.json", "--outputFile.junit":
			if !hasValue {
				i++
			}
		case "--test", "--json", "--watch", "--watchAll", "--ui", "--run", "--passWithNoTests", "--bail":
			if flag == "--bail" && i+1 < len(args) && strings.Trim(args[i+1], "0123456789") == "" {
				i++
			}
		default:
			if i > 0 || flag != "run" && flag != "watch" && flag != "dev" {
				kept = append(kept, args[i])
			}
		}
	}
	return kept
}

func (v invocation) command() (string, Format) {
	ours, format := `node --test --test-reporter=tap --test-reporter-destination="$REPORT"`, TAP
	switch v.runner {
	case "jest":
		ours, format = `jest --json --outputFile="$REPORT" --testLocationInResults --passWithNoTests`, JestJSON
	case "vitest":
		ours, format = `vitest run --reporter=default --reporter=json --outputFile.json="$REPORT" --passWithNoTests`, JestJSON
	}
	if len(v.args) > 0 && format == JestJSON {
		ours += "=true" // so that the flag does not take the next word for its value
	}
	return strings.Join(slices.Concat(v.env, []string{ours}, v.args), " "), format
}
