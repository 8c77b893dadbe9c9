package testrunner

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

var unittestClosingLine = regexp.MustCompile(`^Ran (\d+) tests? in `)

// unittest is Python's own runner, also as Django and a runtests.py start it.
type unittest struct{ python }

func (unittest) Traits() Traits {
	return Traits{
		Name: "unittest", Language: lang.Python, Format: testreport.Events,
		Programs:      []string{"unittest", "manage", "runtests", "django", "python", "python3", "uv", "poetry"},
		IsManifest:    isPythonLockFile,
		SharesProcess: true, HookLeavesTests: true, ListsSkipped: true, LoadsAllFiles: true,
		HoldsOnlyTests: func([]string) bool { return true },
		Tally:          Tally{Line: unittestClosingLine, WholeTests: true},
	}
}

func (unittest) Detect(files *Files) []Project { return pythonProjects(files, "unittest") }

func (unittest) Install(files *Files, dir string) []Step { return pythonSteps(files, dir) }

func (unittest) Starts(call Call) bool {
	isDjango := slices.Contains([]string{"manage.py", "django", "django-admin"}, call.program()) && call.has("test")
	return call.program() == "unittest" || isDjango || call.program() == "runtests.py"
}

// unittestCommand returns the command with which unittest finds a project's test modules.
func unittestCommand(files *Files, dir string, modules []string) string {
	const command = "python3 -m unittest"
	// Discovery enters only packages, so it must start in the first folder that is none.
	folder := path.Dir(modules[0])
	for files.Has(path.Join(folder, "__init__.py")) && folder != dir {
		folder = path.Dir(folder)
	}
	if folder == dir {
		return command
	}
	return command + " discover -s " + quoteAll([]string{below(dir, folder)})[0]
}

func (unittest) Hook(r Request) Hook {
	hook := pythonHook(r, "unittest")
	hook.Files["python/sitecustomize.py"] = probe("sitecustomize.py")
	return hook
}

func (unittest) Replay(s *Suite, call Call, t *Test) string {
	takesFilter := call.program() != "runtests.py" && !call.has("-k")
	if t != nil && !t.StandIn && !t.Doctest && takesFilter {
		call = call.with("-k", "*."+strings.ReplaceAll(t.Name, "::", "."))
	}
	return pythonReplay(s, call)
}

func (unittest) Identify(r *Result, t *Test) bool {
	if t.StandIn { // a module that did not load is known only by its dotted name
		t.Path, _ = r.placeIn(t.Detail, "", "")
		if file, _ := pythonFile(r.Source, t.Group); file != "" {
			t.Path = file
		}
		if t.Path != "" {
			t.Unit = within(r.suite.Dir, t.Path)
		}
	}
	namePython(t)
	return true
}
