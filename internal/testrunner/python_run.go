package testrunner

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/shell"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// pythonSetup puts the project's virtual environment first on PATH, as activating it does.
// Without uv or Poetry, `uv run X` and `poetry run X` are just X in that environment.
const pythonSetup = `dir=$PWD
while [[ $dir ]]; do
  for venv in "$dir"/{.venv,venv}; do
    [[ -x $venv/bin/python ]] && export VIRTUAL_ENV=$venv PATH=$venv/bin:$PATH && break 2
  done
  [[ -e $dir/.git ]] && break
  dir=${dir%/*}
done
type -P uv >/dev/null || uv() { "${@:2}"; }
type -P poetry >/dev/null || poetry() { "${@:2}"; }`

// pythonEnvironment puts the probes on Python's path. A command may replace PYTHONPATH and start a virtual
// environment's Python by its path, so the tree's own copy of that environment also gets a path file.
const pythonEnvironment = `add_to PYTHONPATH : "$work/python"
[[ $VIRTUAL_ENV != "$tree"/* ]] || for site in "$VIRTUAL_ENV"/lib/*/site-packages; do
  [[ -w $site && $(cd "$site" && pwd -P) == "$tree"/* ]] &&
    echo "import sys; sys.path.insert(0, '$work/python')" >"$site/earnedpass.pth"
done`

func (python) Setup(r Request) string {
	if !r.Suite.Detected || !r.Suite.mayRun(lang.Python) {
		return ""
	}
	if importsFromSrc(r.Files, r.Suite.Dir) {
		return pythonSetup + "\nexport PYTHONPATH=$PWD/src${PYTHONPATH:+:$PYTHONPATH}"
	}
	return pythonSetup
}

// importsFromSrc reports whether the src folder can go first on Python's path.
// The tests then import the tree, whether the project is installed as a copy or not at all.
func importsFromSrc(files *snapshot.Snapshot, dir string) bool {
	const neededByRunners = "abc ast calendar code collections copy email enum html http inspect io json logging " +
		"math operator parser platform queue random re select signal socket string time token types typing uuid " +
		"warnings xml"
	src := path.Join(dir, "src")
	shadowsLibrary := slices.ContainsFunc(strings.Fields(neededByRunners), func(module string) bool {
		return files.Has(path.Join(src, module+".py")) || files.Has(path.Join(src, module, "__init__.py"))
	})
	return len(files.Below(src)) > 0 && !files.Has(src+"/__init__.py") && !shadowsLibrary
}

// pythonHook puts a runner's probe on Python's path, and gives it the selection in a file.
func pythonHook(r Request, runner string) Hook {
	sel := r.Selection
	names := Distinct(slices.Concat(sel.Only, sel.Except), func(t *Test) string { return t.Group + "::" + t.Name })
	chosen := []string{}
	for _, name := range sel.Files {
		chosen = append(chosen, r.absolute(name))
	}
	// Texts always encode.
	selection, _ := json.Marshal(map[string]any{"only": len(sel.Only) > 0, "names": names, "files": chosen})
	files := map[string]string{runner + "-selection.json": string(selection)}
	for _, name := range []string{"earnedpass_probe.py", "earnedpass_" + runner + ".py"} {
		files["python/"+name] = probe(name)
	}
	return Hook{
		Environment: "tree=" + shell.Quote(r.TreeDir) + "\n" + pythonEnvironment,
		Keepers:     []string{"python", "python3", "uv", "poetry"},
		Files:       files,
	}
}

// pythonReplay words a call for a person, whose Python may not have the project on its path.
func pythonReplay(s *Suite, call Call) string {
	if s.Detected && !strings.Contains(call.String(), "PYTHONPATH=") {
		return "PYTHONPATH=.:src " + call.String()
	}
	return call.String()
}

func (python) BaseSelection(_ *Source, onNewCode *Result) (Selection, bool) {
	return Selection{Except: onNewCode.Where((*Test).Passed)}, true
}

// namePython gives a test the form of pytest's node ids: FILE::CLASS::NAME[PARAMETERS].
func namePython(t *Test) {
	if t.StandIn {
		t.ID, t.Family = t.Unit, t.Unit
		return
	}
	whole, _, _ := strings.Cut(t.Name, "[")
	names := strings.Split(whole, "::")
	t.ID, t.Family, t.Title = t.Unit+"::"+t.Name, t.Unit+"::"+whole, names[len(names)-1]
	t.Doctest = len(names) == 1 && isDoctest(t)
	if t.Doctest {
		t.Assertion = t.Failed() && !containsAny(t.Detail, "UNEXPECTED EXCEPTION", "Exception raised:")
	}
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

// Audit finds the project's modules that a run loaded from somewhere other than its tree.
func (python) Audit(r *Result, start Start) {
	file, err := start.Open("modules")
	if err != nil {
		return // it did not reach its end, which its report shows
	}
	defer file.Close()
	modules := make(map[string]string)
	for records := json.NewDecoder(io.LimitReader(file, input.MaxResultsBytes)); records.More(); {
		if records.Decode(&modules) != nil { // each process adds its own
			break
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
