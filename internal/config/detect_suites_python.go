package config

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// pythonMarkers returns the names of the files that make a folder a Python project.
func pythonMarkers() []string {
	return []string{"pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"}
}

// pythonProjects returns each project that has a test module. Modules outside any project belong to the root.
func pythonProjects(files *snapshot.Snapshot) []*project {
	marked := foldersHolding(files, pythonMarkers()...)
	for dir := range foldersHolding(files, "requirements.txt") {
		marked[dir] = true
	}
	// Settings or requirements kept among the tests do not part them from the code.
	maps.DeleteFunc(marked, func(dir string, _ bool) bool { return isTestFolder(path.Base(dir)) })

	tested, apart := make(map[string]bool), make(map[string]bool)
	for _, name := range files.Paths() {
		if !isPythonTest(name) {
			continue
		}
		dir, _ := nearest(marked, name)
		if above, _, isData := strings.Cut("/"+name, "/testdata/"); isData {
			apart[path.Join(strings.TrimPrefix(above, "/"), "testdata")] = true
			continue
		}
		if !tested[dir] && !isFixture(dir) && !anyFolder(name, isDataFolder) && holdsPythonTest(files, name) {
			tested[dir] = true
		}
		// A folder among the tests may have requirements of its own and still be part of the suite.
		if tested[dir] || anyFolder(dir+"/", isDataFolder) {
			apart[dir] = true
		}
	}

	uses := pythonUses(files, marked)
	var projects []*project
	for dir := range tested {
		words := []string{`pytest --junitxml="$REPORT"`}
		for _, other := range slices.Sorted(maps.Keys(apart)) {
			if other != dir && isBelow(dir, other) {
				words = append(words, "--ignore="+shellWord(relative(dir, other)))
			}
		}
		projects = append(projects, &project{dir: dir, language: python, runner: "pytest", run: strings.Join(words, " "), format: JUnit, uses: reachable(uses, dir)})
	}
	return projects
}

// holdsPythonTest tells a test module from a script that is only named like one.
func holdsPythonTest(files *snapshot.Snapshot, name string) bool {
	text := readManifest(files, ".", name)
	return text == "" || slices.ContainsFunc([]string{"def test", "Test", "pytest"}, func(sign string) bool { return strings.Contains(text, sign) })
}

// pythonUses maps each project's folder to those of the projects whose names its manifests mention.
func pythonUses(files *snapshot.Snapshot, marked map[string]bool) map[string][]string {
	if len(marked) < 2 {
		return nil
	}
	declaredName := regexp.MustCompile(`(?m)^\s*(?:setup\()?name\s*=\s*["']?([\w-]+)`)
	word := regexp.MustCompile(`[\w-]+`)
	manifests, folders := make(map[string]string), make(map[string][]string)
	for dir := range marked {
		if isFixture(dir) {
			continue
		}
		for _, name := range []string{"pyproject.toml", "setup.cfg", "setup.py", "requirements.txt"} {
			manifests[dir] += strings.ToLower(strings.ReplaceAll(readManifest(files, dir, name), "_", "-")) + "\n"
		}
		name := strings.ToLower(strings.ReplaceAll(path.Base(dir), "_", "-"))
		folders[name] = append(folders[name], dir)
		if match := declaredName.FindStringSubmatch(manifests[dir]); match != nil {
			folders[match[1]] = append(folders[match[1]], dir)
		}
	}
	uses := make(map[string][]string)
	for dir, text := range manifests {
		for _, name := range word.FindAllString(text, -1) {
			uses[dir] = append(uses[dir], folders[name]...)
		}
	}
	return uses
}

func shellWord(text string) string {
	quoted, _ := syntax.Quote(text, syntax.LangBash) // fails only on a NUL, which no path holds
	return quoted
}
