package testrunner

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/ini.v1"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/shell"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

const pytestPlugin = "earnedpass_pytest"

//go:embed probes/earnedpass_pytest.py
var pytestPluginSource []byte

// findPytest prefers the nearest virtual environment that has pytest, then the program on PATH, then Python's module.
const findPytest = `pytest() {
  local dir=$PWD python
  while [[ $dir ]]; do
    for python in "$dir"/{.venv,venv}/bin/python; do
      if [[ -x $python ]] && "$python" -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("pytest"))'; then
        "$python" -m pytest "$@"
        return
      fi
    done
    [[ -e $dir/.git ]] && break
    dir=${dir%/*}
  done
  if type -P pytest >/dev/null; then
    PYTHONPATH=$PWD:$PYTHONPATH command pytest "$@"
  else
    python3 -m pytest "$@"
  fi
}
`

var pytestNotInstalled = regexp.MustCompile(`No module named '?pytest\b`)

type pytest struct{ python }

func (pytest) Traits() Traits {
	return Traits{
		Name: "pytest", Language: lang.Python, Programs: []string{"pytest"},
		IsHarness: isPytestHarness, IsManifest: isPythonLockFile, Settings: pytestSettings,
		HookLine: func(files *Files, name string) int {
			loadsPlugins := func(line string) bool { return strings.HasPrefix(line, "pytest_plugins") }
			return 1 + slices.IndexFunc(files.Lines(name), loadsPlugins)
		},
		HoldsOnlyTests: func([]string) bool { return true },
		NotInstalled:   pytestNotInstalled,
		SharesProcess:  true, HookLeavesTests: true, TitlesInSource: true,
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
			return fmt.Sprintf("%q", p.Tool.Pytest), true
		}
	case "setup.cfg", "tox.ini":
		if file, err := parseINI(text); err == nil {
			return fmt.Sprintf("%q",
				[]any{file.Section("tool:pytest").KeysHash(), file.Section("pytest").KeysHash()}), true
		}
	default:
		return "", false
	}
	return text, true
}

// parseINI reads a file as Python's configparser does.
func parseINI(text string) (*ini.File, error) {
	return ini.LoadSources(ini.LoadOptions{
		AllowPythonMultilineValues: true, IgnoreInlineComment: true, IgnoreContinuation: true,
		PreserveSurroundedQuote: true, ReaderBufferSize: len(text),
	}, []byte(text))
}

// Detect returns each project that has a test module. Modules outside any project belong to the root.
func (pytest) Detect(files *Files) []Project {
	folders := pythonFolders(files)
	tested, apart := make(map[string]bool), make(map[string]bool)
	for _, name := range files.Select(lang.Python.IsTestModule) {
		if above, _, isData := strings.Cut("/"+name, "/testdata/"); isData {
			apart[path.Join(strings.TrimPrefix(above, "/"), "testdata")] = true
			continue
		}
		dir, _ := nearest(folders, name)
		if !tested[dir] && !isFixture(dir) && !lang.AnyFolder(name, isDataFolder) && holdsPythonTest(files, name) {
			tested[dir] = true
		}
		// A folder among the tests may have requirements of its own and still be part of the suite.
		if tested[dir] || lang.AnyFolder(dir+"/", isDataFolder) {
			apart[dir] = true
		}
	}
	uses := pythonUses(files, folders)
	var projects []Project
	for dir := range tested {
		run := `pytest --junitxml="$REPORT"`
		for _, other := range slices.Sorted(maps.Keys(apart)) {
			if other != dir && isBelow(dir, other) {
				run += " --ignore=" + shell.Quote(below(dir, other))
			}
		}
		projects = append(projects, Project{Dir: dir, Run: run, Format: config.JUnit, Uses: reachable(uses, dir)})
	}
	return projects
}

// holdsPythonTest tells a test module from a script that is only named like one.
func holdsPythonTest(files *Files, name string) bool {
	text := files.text(name)
	return text == "" || containsAny(text, "def test", "Test", "pytest")
}

func (pytest) Install(files *Files, dir string) []Step { return pipSteps(files, dir, "pytest") }

func (pytest) Adopt(call Call, format config.Format) bool {
	return call.program() == "pytest" && format == config.JUnit
}

// Command leaves the selection to our plugin, which reads it from a file.
func (pytest) Command(r Request) Invocation {
	sel := r.Selection
	names := Distinct(slices.Concat(sel.Only, sel.Except), func(t *Test) string { return t.Group + "::" + t.Name })
	selection, _ := json.Marshal(map[string]any{"only": len(sel.Only) > 0, "names": names}) // texts always encode

	script := `export PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}` + shell.Quote(r.WorkDir) + "\n"
	if r.Suite.Detected {
		if importsFromSrc(r.Files, r.Suite.Dir) {
			script += "PYTHONPATH=$PWD/src:$PYTHONPATH\n"
		}
		script += findPytest
	}
	// No runner may stop at a first failure: the tests after it would seem to be gone.
	call := r.Suite.call.with("-p", pytestPlugin, "--continue-on-collection-errors", "--maxfail=0")
	call.Before = slices.Clone(call.Before)
	for i, word := range call.Before {
		if strings.HasPrefix(word, "PYTHONPATH=") {
			call.Before[i] += `:"$PYTHONPATH"`
		}
	}
	return Invocation{
		Script:  script + call.String(),
		Files:   map[string][]byte{"selection.json": selection, pytestPlugin + ".py": pytestPluginSource},
		Partial: len(names) > 0,
	}
}

// importsFromSrc reports whether the src folder can go first on Python's path.
// The tests then import the tree, whether the project is installed as a copy or not at all.
func importsFromSrc(files *snapshot.Snapshot, dir string) bool {
	const neededByPytest = "abc ast calendar code collections copy email enum html http inspect io json logging math " +
		"operator parser platform queue random re select signal socket string time token types typing uuid warnings xml"
	src := path.Join(dir, "src")
	shadowsLibrary := slices.ContainsFunc(strings.Fields(neededByPytest), func(module string) bool {
		return files.Has(path.Join(src, module+".py")) || files.Has(path.Join(src, module, "__init__.py"))
	})
	return len(files.Below(src)) > 0 && !files.Has(src+"/__init__.py") && !shadowsLibrary
}

func (pytest) Replay(s *Suite, t *Test) []string {
	words := s.call.withoutReporting().all()
	if t != nil && t.Path != "" {
		words = append(words, shell.Quote(t.ID))
	}
	if s.Detected {
		return slices.Insert(words, 0, "PYTHONPATH=.:src")
	}
	return words
}

func (pytest) BaseSelection(_ *Source, onNewCode *Result) (Selection, bool) {
	return Selection{Except: onNewCode.Where((*Test).Passed)}, true
}

func (pytest) Identify(r *Result, t *Test) bool {
	calledExit := t.Name == "" // all that is left of a test that called pytest.exit
	return !calledExit && other{}.Identify(r, t)
}

// identifyPython gives a result of pytest back its node id. It reports false where no such file is found.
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
	t.Title, _, _ = strings.Cut(t.Name, "[")
	if t.StandIn {
		t.ID, t.Family, t.Message = t.Unit, t.Unit, cmp.Or(lastPytestError(t.Detail), t.Message)
		return true
	}
	prefix := strings.Join(slices.Concat([]string{t.Unit}, classes), "::") + "::"
	t.ID, t.Family, t.Detail, t.Doctest = prefix+t.Name, prefix+t.Title, fromFailingLine(t.Detail), isDoctest(t)
	// An exception's name may be anything, so only these are checks.
	t.Assertion = t.Assertion && hasAnyPrefix(t.Message, "assert", "AssertionError", "Failed")
	return true
}

// pythonFile splits a dotted class name into a file and the classes within it.
func pythonFile(src *Source, dotted string) (file string, classes []string) {
	parts := strings.Split(dotted, ".")
	for n := len(parts); n > 0; n-- {
		if file := src.resolve(strings.Join(parts[:n], "/") + ".py"); file != "" {
			return file, parts[n:]
		}
	}
	last := len(parts) - 1
	if last > 0 && slices.Contains([]string{"rst", "txt", "md"}, parts[last]) { // a page with doctests
		return src.resolve(strings.Join(parts[:last], "/") + "." + parts[last]), nil
	}
	return "", nil
}

// isDoctest goes by the name, which is that of what a doctest documents: a page, a module, or something in one.
func isDoctest(t *Test) bool {
	if path.Ext(t.Path) != ".py" {
		return t.Name == path.Base(t.Path)
	}
	module := strings.TrimSuffix(strings.TrimSuffix(t.Path, ".py"), "/__init__")
	return strings.Contains(t.Title, ".") || t.Name == path.Base(module) && !strings.HasPrefix(t.Name, "test")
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

// Audit reads what the plugin saw in each of pytest's processes.
func (pytest) Audit(r *Result, out Output) {
	file, err := out.Tree.Open(filepath.Join(out.WorkDir, "record.jsonl"))
	if err != nil {
		r.Incomplete = cmp.Or(r.Incomplete, "pytest did not reach the end of its session")
		return
	}
	defer file.Close()
	modules := make(map[string]string)
	for records := json.NewDecoder(io.LimitReader(file, input.MaxResultsBytes)); ; {
		var record struct {
			Modules             map[string]string
			Collected, Finished int
		}
		if records.Decode(&record) != nil {
			break
		}
		maps.Copy(modules, record.Modules)
		if record.Finished < record.Collected {
			r.Incomplete = fmt.Sprintf("pytest collected %d tests and ran %d", record.Collected, record.Finished)
		}
	}
	roots := pythonImportRoots(r.Files)
	for _, module := range slices.Sorted(maps.Keys(modules)) {
		if own := ownFileOfStray(r, roots, module, modules[module]); own != "" {
			loaded := r.withoutTree(modules[module])
			r.Strays = append(r.Strays, fmt.Sprintf("%s came from %s, not from the tree's %s", module, loaded, own))
		}
	}
}

// ownFileOfStray returns the project's own file for a module that was loaded from some other copy, or "".
func ownFileOfStray(r *Result, roots []string, module, loaded string) string {
	if r.Has(r.withoutTree(loaded)) {
		return ""
	}
	if own, inCheckout := strings.CutPrefix(loaded, r.Root()+"/"); inCheckout && r.Has(own) {
		return own
	}
	if !strings.Contains(loaded, "-packages/") {
		return ""
	}
	stem := strings.ReplaceAll(module, ".", "/")
	for _, root := range roots {
		for _, own := range []string{path.Join(root, stem+".py"), path.Join(root, stem, "__init__.py")} {
			if r.Has(own) && r.suite.Paths.Match(own) && !r.TestFiles.Match(own) {
				return own
			}
		}
	}
	return ""
}
