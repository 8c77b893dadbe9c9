package testrunner

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/shell"
)

// needsPytest matches what unittest would not run: a test outside a class, or in a class with no base.
var needsPytest = regexp.MustCompile(`(?m)^(async )?def test|^class Test\w*(\(object\)|\(\))?:|\bpytest\b`)

// pythonProjects returns the Python projects whose command starts the named runner.
func pythonProjects(files *Files, runner string) []Project {
	all := once(files, "python projects", func() []Project { return detectPython(files) })
	return slices.DeleteFunc(slices.Clone(all), func(p Project) bool { return p.Name != runner })
}

// pythonFolders returns the folders that are Python projects.
func pythonFolders(files *Files) map[string]bool {
	markers := slices.Concat(pythonManifests(), pythonSettings(), []string{"requirements.txt", "manage.py"})
	folders := files.foldersHolding(markers...)
	// Settings or requirements that are kept among the tests do not part them from the code.
	maps.DeleteFunc(folders, func(dir string, _ bool) bool { return lang.IsTestFolder(path.Base(dir)) })
	// Django's manage.py may lie below the project that pytest is set up for.
	maps.DeleteFunc(folders, func(dir string, _ bool) bool {
		above, inProject := nearest(folders, dir)
		isOnlyDjango := !slices.ContainsFunc(markers[:len(markers)-1], func(name string) bool {
			return files.Has(path.Join(dir, name))
		})
		return dir != "." && isOnlyDjango && inProject && namesPytest(files, above)
	})
	return folders
}

// mayHoldPythonTests also takes unittest's wider pattern, test*.py, which Django's tests.py relies on.
func mayHoldPythonTests(files *Files, name string) bool {
	if lang.Python.IsTestModule(name) {
		return true
	}
	base := path.Base(name)
	return strings.HasPrefix(base, "test") && path.Ext(base) == ".py" &&
		strings.Contains(files.text(name), "TestCase") && strings.Contains(files.text(name), "def test")
}

// detectPython returns each project that has a test module. Modules outside any project belong to the root.
func detectPython(files *Files) []Project {
	folders := pythonFolders(files)
	modules, apart := make(map[string][]string), make(map[string]bool)
	for _, name := range files.Paths() {
		if !mayHoldPythonTests(files, name) {
			continue
		}
		if above, _, isData := strings.Cut("/"+name, "/testdata/"); isData {
			apart[path.Join(strings.TrimPrefix(above, "/"), "testdata")] = true
			continue
		}
		dir, _ := nearest(folders, name)
		if !isFixture(dir) && !lang.AnyFolder(name, isDataFolder) &&
			(modules[dir] != nil || holdsPythonTest(files, name)) {
			modules[dir] = append(modules[dir], name)
		}
		// A folder among the tests may have requirements of its own and still be part of the suite.
		if modules[dir] != nil || lang.AnyFolder(dir+"/", isDataFolder) {
			apart[dir] = true
		}
	}
	uses := pythonUses(files, folders)
	var projects []Project
	for dir := range modules {
		p := Project{Dir: dir, Name: "pytest", Uses: reachable(uses, dir)}
		if !p.useTox(files) {
			p.Run = pythonManager(files, dir) + pythonCommand(files, dir, modules[dir], apart)
		}
		p.followCommand(files)
		p.nameAfterRunner()
		projects = append(projects, p)
	}
	return projects
}

// holdsPythonTest tells a test module from a script that is only named like one.
func holdsPythonTest(files *Files, name string) bool {
	text := files.text(name)
	return text == "" || containsAny(text, "def test", "Test", "pytest")
}

// pythonManager returns the words that start a command in the environment of uv or Poetry, or "".
func pythonManager(files *Files, dir string) string {
	for ; ; dir = path.Dir(dir) {
		switch {
		case files.Has(path.Join(dir, "uv.lock")):
			return "uv run "
		case files.Has(path.Join(dir, "poetry.lock")):
			return "poetry run "
		case dir == ".":
			return ""
		}
	}
}

// pythonCommand returns the test command of a project that tox says nothing of.
// apart holds the folders whose tests are another project's.
func pythonCommand(files *Files, dir string, modules []string, apart map[string]bool) string {
	for _, script := range []string{"runtests.py", "tests/runtests.py"} {
		if files.Has(path.Join(dir, script)) {
			return "python3 " + script
		}
	}
	onlyPytestRuns := func(name string) bool {
		text := files.text(name)
		return text == "" || !strings.HasPrefix(path.Base(name), "test") || needsPytest.MatchString(text)
	}
	if !namesPytest(files, dir) && !slices.ContainsFunc(modules, onlyPytestRuns) {
		if files.Has(path.Join(dir, "manage.py")) {
			return "python3 manage.py test"
		}
		// One discovery must reach every module. Otherwise only pytest runs them all.
		command := unittestCommand(files, dir, modules)
		isElsewhere := func(name string) bool { return unittestCommand(files, dir, []string{name}) != command }
		if !slices.ContainsFunc(modules, isElsewhere) {
			return command
		}
	}
	words := []string{"pytest"}
	for _, other := range slices.Sorted(maps.Keys(apart)) {
		if other != dir && isBelow(dir, other) {
			words = append(words, "--ignore="+shell.Quote(below(dir, other)))
		}
	}
	return strings.Join(words, " ")
}

// namesPytest reports whether a project's settings or requirements say that it uses pytest.
func namesPytest(files *Files, dir string) bool {
	return slices.ContainsFunc(files.Below(dir), func(name string) bool {
		own := below(dir, name)
		isSettings := slices.Contains(pythonSettings(), own) || own == "setup.py" || requirementsFile.MatchString(own)
		return path.Base(own) == "conftest.py" || isSettings && strings.Contains(own+files.text(name), "pytest")
	})
}
