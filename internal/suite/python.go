package suite

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/suite/testreport"
)

const probeModule = "earnedpass_probe"

//go:embed probe.py
var probe []byte

func writeProbe(dir string, sel selection) error {
	names := distinct(slices.Concat(sel.only, sel.except), func(t *test) string { return t.Group + "::" + t.Name })
	data, err := json.Marshal(map[string]any{"only": len(sel.only) > 0, "names": names})
	return errors.Join(err,
		os.WriteFile(filepath.Join(dir, "selection.json"), data, 0o644),
		os.WriteFile(filepath.Join(dir, probeModule+".py"), probe, 0o644))
}

// takeRecord reads what the plugin saw in each of pytest's processes.
func (b *bench) takeRecord(r *run, workDir string) {
	file, err := b.tree.Open(filepath.Join(workDir, "record.jsonl"))
	if err != nil {
		r.incomplete = cmp.Or(r.incomplete, "pytest did not reach the end of its session")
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
			r.incomplete = fmt.Sprintf("pytest collected %d tests and ran %d", record.Collected, record.Finished)
		}
	}
	roots := r.importRoots()
	for _, module := range slices.Sorted(maps.Keys(modules)) {
		if own := b.strayFrom(r, roots, module, modules[module]); own != "" {
			r.strays = append(r.strays, fmt.Sprintf("%s came from %s, not from the tree's %s", module, b.withoutTree(modules[module]), own))
		}
	}
}

// strayFrom returns the project's own file for a module that was loaded from some other copy, or "".
func (b *bench) strayFrom(r *run, roots []string, module, loaded string) string {
	if r.files.Has(b.withoutTree(loaded)) {
		return ""
	}
	if own, ok := strings.CutPrefix(loaded, r.files.Root()+"/"); ok && r.files.Has(own) {
		return own
	}
	if !strings.Contains(loaded, "-packages/") {
		return ""
	}
	stem := strings.ReplaceAll(module, ".", "/")
	for _, root := range roots {
		for _, own := range []string{path.Join(root, stem+".py"), path.Join(root, stem, "__init__.py")} {
			if r.files.Has(own) && r.suite.Paths.Match(own) && !r.testFiles.Match(own) {
				return own
			}
		}
	}
	return ""
}

// importRoots returns the folders from which the repository's Python projects are installed.
func (s *source) importRoots() []string {
	var roots []string
	for _, name := range s.files.Paths() {
		if base := path.Base(name); base == "pyproject.toml" || base == "setup.py" || base == "setup.cfg" {
			roots = append(roots, path.Dir(name), path.Join(path.Dir(name), "src"), path.Join(path.Dir(name), "lib"))
		}
	}
	return roots
}

// namePython gives a result of pytest back its node id. It reports false where no such file is found.
func (s *source) namePython(t *test) bool {
	dotted := t.Group
	if t.Message == "collection failure" || t.Message == "collection skipped" {
		dotted, t.StandIn = t.Name, true
	}
	file, classes := s.pythonFile(dotted)
	if file == "" {
		return false
	}
	t.path, t.unit, t.Line = file, within(s.suite.Dir, file), 0 // pytest counts lines from 0
	if t.StandIn {
		t.id, t.family, t.Message = t.unit, t.unit, cmp.Or(lastError(t.Detail), t.Message)
		return true
	}
	prefix := strings.Join(slices.Concat([]string{t.unit}, classes), "::") + "::"
	t.id, t.family, t.Detail = prefix+t.Name, prefix+t.title(), fromFailingLine(t.Detail)
	// An exception's name may be anything, so only these are checks.
	t.Assertion = t.Assertion && slices.ContainsFunc([]string{"assert", "AssertionError", "Failed"}, func(word string) bool {
		return strings.HasPrefix(t.Message, word)
	})
	return true
}

// pythonFile splits a dotted class name into a file and the classes within it.
func (s *source) pythonFile(dotted string) (file string, classes []string) {
	parts := strings.Split(dotted, ".")
	for n := len(parts); n > 0; n-- {
		if file = s.resolve(strings.Join(parts[:n], "/") + ".py"); file != "" {
			return file, parts[n:]
		}
	}
	if last := len(parts) - 1; last > 0 && (parts[last] == "rst" || parts[last] == "txt" || parts[last] == "md") {
		return s.resolve(strings.Join(parts[:last], "/") + "." + parts[last]), nil
	}
	return "", nil
}

// isDoctest reports whether a test is an example within code or documentation, and so comes and goes with it.
func (t *test) isDoctest() bool {
	if t.path == "" || t.StandIn {
		return false
	}
	if path.Ext(t.path) != ".py" {
		return t.Name == path.Base(t.path)
	}
	// It is named after what it documents: a module, or something within one.
	module := strings.TrimSuffix(strings.TrimSuffix(t.path, ".py"), "/__init__")
	return strings.Contains(t.title(), ".") || t.Name == path.Base(module) && !strings.HasPrefix(t.Name, "test")
}

func lastError(traceback string) string {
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
