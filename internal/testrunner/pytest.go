package testrunner

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

// findPytest starts pytest as a module of the virtual environment if that has it, then from PATH, then as a module.
const findPytest = `pytest() {
  set -- -p earnedpass_pytest "$@"
  if [[ $VIRTUAL_ENV ]] && python3 -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("pytest"))'; then
    python3 -m pytest "$@"
  elif type -P pytest >/dev/null; then
    PYTHONPATH=$PWD:$PYTHONPATH command pytest "$@"
  else
    python3 -m pytest "$@"
  fi
}`

var pytestNotInstalled = regexp.MustCompile(
	`No module named '?(pytest|django)\b|: No module named \w+|Failed to spawn: .*|` +
		`unrecognized arguments: -.*|Missing required plugins: .*`)

var pytestClosingLine = regexp.MustCompile(`^(?:=+ )?(?:(\d+) failed,? )?(?:(\d+) passed,? )?(?:(\d+) skipped,? )?` +
	`(?:\d+ deselected,? )?(?:(\d+) xfailed,? )?(?:(\d+) xpassed,? )?(?:\d+ warnings?,? )?(?:(\d+) errors?,? )?` +
	`(?:\d+ [a-z ]+,? )*in [\d.]+s`)

type pytest struct{ python }

func (pytest) Traits() Traits {
	return Traits{
		Name: "pytest", Language: lang.Python, Format: testreport.Events, Adopts: config.JUnit,
		Programs:  []string{"pytest"},
		IsHarness: isPytestHarness, IsManifest: isPythonLockFile, Settings: pytestSettings,
		HookLine: func(files *Files, name string) int {
			loadsPlugins := func(line string) bool { return strings.HasPrefix(line, "pytest_plugins") }
			return 1 + slices.IndexFunc(files.Lines(name), loadsPlugins)
		},
		HoldsOnlyTests: func([]string) bool { return true },
		NotInstalled:   pytestNotInstalled,
		SharesProcess:  true, HookLeavesTests: true, TitlesInSource: true, ListsSkipped: true, LoadsAllFiles: true,
		Tally: Tally{Line: pytestClosingLine, WholeTests: true},
	}
}

func isPytestHarness(name string) bool {
	base := path.Base(name)
	replacesPytest := name == "pytest.py" // python -m pytest would start it
	return slices.Contains(pythonSettings(), base) || base == "conftest.py" || base == "sitecustomize.py" ||
		replacesPytest
}

// pytestSettings returns all of a file that does not parse, so that any edit to it counts.
func pytestSettings(_ *config.Suite, name, text string) (string, bool) {
	switch path.Base(name) {
	case "pyproject.toml":
		if p, err := parsePyproject(text); err == nil {
			return fmt.Sprintf("%q %q", p.Tool.Pytest, toxInPyproject(p)), true
		}
	case "setup.cfg", "tox.ini":
		if file, err := parseINI(text); err == nil {
			keys := []any{file.Section("tool:pytest").KeysHash(), file.Section("pytest").KeysHash()}
			return fmt.Sprintf("%q %q", keys, toxInINI(text)), true
		}
	default:
		return "", false
	}
	return text, true
}

func (pytest) Detect(files *Files) []Project { return pythonProjects(files, "pytest") }

func (pytest) Install(files *Files, dir string) []Step { return pythonSteps(files, dir, "pytest") }

func (pytest) Starts(call Call) bool {
	return call.program() == "pytest" || call.program() == "py.test"
}

// Hook has pytest find our plugin as it finds an installed one.
func (pytest) Hook(r Request) Hook {
	hook := pythonHook(r, "pytest")
	const metadata = "python/earnedpass_pytest-1.dist-info/"
	hook.Files[metadata+"METADATA"] = "Metadata-Version: 2.1\nName: earnedpass_pytest\nVersion: 1\n"
	hook.Files[metadata+"entry_points.txt"] = "[pytest11]\nearnedpass_pytest = earnedpass_pytest\n"
	hook.Keepers = append(hook.Keepers, "pytest")
	if r.Suite.Detected {
		hook.Environment += "\n" + findPytest
	}
	if r.FailFast {
		hook.Files["fail-fast"] = ""
	}
	if r.Warm {
		hook.Files["edited"] = strings.Join(r.editedFiles(), "\x00")
		for _, name := range []string{"earnedpass_pytest_warm.py", "earnedpass_swap.py"} {
			hook.Files["python/"+name] = probe(name)
		}
	}
	return hook
}

func (pytest) ask(r Request) map[string]string {
	names := Distinct(r.Selection.Only, func(t *Test) string { return t.Group + "::" + t.Name })
	request, _ := json.Marshal(map[string]any{"names": names, "edited": r.editedFiles()}) // texts always encode
	return map[string]string{"request.json": string(request)}
}

func (pytest) Replay(s *Suite, call Call, t *Test) string {
	call = call.withoutReporting("--snapshot-update")
	if t != nil && t.Path != "" {
		// Beside the folders that the command names, the test would not run alone.
		isTestPath := func(word string) bool { return isBelow(path.Clean(word), t.Unit) }
		call.Words = slices.DeleteFunc(call.Words, isTestPath)
		call = call.with(t.ID)
	}
	return pythonReplay(s, call)
}

func (pytest) Identify(_ *Result, t *Test) bool {
	namePython(t)
	describePytestFailure(t)
	return true
}

// identifyPython names a result in pytest's JUnit report. It reports false where no such file is found.
func identifyPython(src *Source, t *Test) bool {
	dotted := t.Group
	if t.Message == "collection failure" || t.Message == "collection skipped" {
		dotted, t.StandIn = t.Name, true
	}
	file, classes := pythonFile(src, dotted)
	if file == "" {
		return false
	}
	t.Path, t.Unit, t.Line = file, within(src.suite.Dir, file), 0 // pytest counts lines from 0
	t.Name = strings.Join(append(classes, t.Name), "::")
	namePython(t)
	describePytestFailure(t)
	return true
}

func describePytestFailure(t *Test) {
	if t.StandIn {
		t.Message = cmp.Or(lastPytestError(t.Detail), t.Message)
		return
	}
	if t.Doctest {
		return
	}
	t.Detail = fromFailingLine(t.Detail)
	// An exception's name may be anything, so only these are checks.
	t.Assertion = t.Assertion && hasAnyPrefix(t.Message, "assert", "AssertionError", "Failed")
}

func lastPytestError(traceback string) string {
	for _, line := range slices.Backward(strings.Split(traceback, "\n")) {
		if message, ok := strings.CutPrefix(line, "E "); ok {
			return testreport.FirstLine(message)
		}
	}
	return ""
}

// fromFailingLine drops the start of a traceback, where pytest quotes the whole test before the line that failed.
func fromFailingLine(traceback string) string {
	const context = 4
	lines := strings.Split(traceback, "\n")
	at := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, ">   ") })
	return strings.Join(lines[max(at-context, 0):], "\n")
}
