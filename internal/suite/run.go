package suite

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/sandbox"
	"github.com/earnedpass/earnedpass/internal/suite/testreport"
)

// test is one result, named so that it can be found again in another revision.
type test struct {
	*testreport.Test
	id     string // within the suite
	family string // the id of the whole test that it is a case of; its own where it is whole
	unit   string // the package or file that loads as one, from the suite's folder
	pkg    string // its Go package, as go test takes it
	path   string // its file from the root, where that is known

	repeated bool // another test of the run has its name
	flaky    bool
	company  bool // it fails only in a whole run
}

// outermost returns the name of the whole test.
func (t *test) outermost() string { return cmp.Or(t.Parent, t.Name) }

// title returns the name that the source gives the whole test, without what encloses it or its parameters.
func (t *test) title() string {
	if t.pkg != "" {
		return path.Base(t.outermost())
	}
	if path.Ext(t.path) == ".py" {
		name, _, _ := strings.Cut(t.Name, "[")
		return name
	}
	return lastTitle(t.outermost())
}

func lastTitle(name string) string {
	if at := strings.LastIndex(name, testreport.Separator); at >= 0 {
		return name[at+len(testreport.Separator):]
	}
	return name
}

func (t *test) is(status testreport.Status) bool { return t != nil && t.Status == status }

func (t *test) executed() bool { return t.is(testreport.Passed) || t.is(testreport.Failed) }

// fault is a failure of a unit, or of the whole run where unit is "".
type fault struct {
	testreport.Fault
	unit, path string
}

// run is what one execution of a suite showed.
type run struct {
	*source
	tests  []*test
	byID   map[string]*test
	faults []fault
	// unloaded holds the faults, and the failed results that stand for a whole file.
	unloaded []fault

	outcome    sandbox.Outcome
	output     string
	partial    bool     // only a selection was asked for
	unreadable string   // why there is no report
	incomplete string   // why the report may lack tests
	digests    []string // of the report's files
	strays     []string // the project's modules that were imported from outside the tree
}

func (r *run) where(match func(*test) bool) []*test { return filter(r.tests, match) }

func filter(tests []*test, match func(*test) bool) []*test {
	var found []*test
	for _, t := range tests {
		if match(t) {
			found = append(found, t)
		}
	}
	return found
}

func (r *run) failed() []*test {
	return r.where(func(t *test) bool { return t.is(testreport.Failed) })
}

func (r *run) add(t *test) {
	r.tests, r.byID[t.id] = append(r.tests, t), t
}

// families groups the tests by the whole test that they are cases of.
func (r *run) families() map[string][]*test {
	families := make(map[string][]*test)
	for _, t := range r.tests {
		families[t.family] = append(families[t.family], t)
	}
	return families
}

// take names a report's results, and leaves out what only looks like a test.
func (b *bench) take(r *run, report *testreport.Report) {
	r.incomplete, r.digests = report.Incomplete, report.Digests
	module := r.goModule()
	repeats := make(map[string]int)
	for i := range report.Tests {
		t := &test{Test: &report.Tests[i]}
		for _, text := range []*string{&t.Name, &t.Parent, &t.Message, &t.Detail} {
			*text = b.withoutTree(*text)
		}
		if !b.name(r, t, module) {
			continue
		}
		for name := t.id; r.byID[t.id] != nil; {
			repeats[name]++
			t.repeated, r.byID[name].repeated = true, true
			t.id = name + " #" + strconv.Itoa(repeats[name]+1)
		}
		r.add(t)
		if t.StandIn && t.is(testreport.Failed) {
			r.unloaded = append(r.unloaded, fault{testreport.Fault{Message: t.Message, Detail: t.Detail}, t.unit, t.path})
		}
	}
	for _, f := range report.Faults {
		f.Message, f.Detail = b.withoutTree(f.Message), b.withoutTree(f.Detail)
		unit, file := b.unitOf(r, f.Group, module)
		r.faults = append(r.faults, fault{f, unit, file})
	}
	r.unloaded = append(r.unloaded, r.faults...)
}

// name fills in a result's ids and file. It reports false for one that is no test.
func (b *bench) name(r *run, t *test, module goModule) bool {
	t.unit, t.path = b.unitOf(r, t.Group, module)
	prefix := t.unit
	if file, line, ok := strings.Cut(t.File, ":"); ok && t.Line == 0 { // ExUnit
		t.File = file
		t.Line, _ = strconv.Atoi(line)
	}
	if t.path == "" {
		t.path = r.resolve(b.withoutTree(t.File))
	}
	switch {
	case b.suite.Format == config.GoJSON:
		if _, ours := module.folderOf(t.Group); ours {
			t.pkg = packageIn(t.unit)
		}
		if names := strings.SplitN(t.Name, "/", 3); len(names) > 1 && strings.HasPrefix(names[1], "Test") {
			t.Parent = names[0] + "/" + names[1] // a method of a suite, as in testify, is a whole test
		}
		if t.Assertion {
			t.Message = r.goFailure(t)
		}
		if prefix == "." {
			prefix = ""
		}
	case t.StandIn:
		if !b.nameStandIn(r, t) {
			return false
		}
	case b.suite.Format == config.JUnit && (t.path == "" || path.Ext(t.path) == ".py"):
		if b.command.runner == pytest && t.Name == "" { // what is left of a test that called pytest.exit
			return false
		}
		if r.namePython(t) {
			return true
		}
	case (b.suite.Format == config.JestJSON || config.IsScript(t.path)) && t.Status == testreport.Passed && r.expectsFailure(t):
		t.Status, t.Message = testreport.Skipped, "an expected failure"
	}
	if prefix != "" {
		prefix += "::"
	}
	t.id = prefix + cmp.Or(t.Name, "(unnamed)")
	if t.family = t.id; t.Parent != "" {
		t.family = prefix + t.Parent
	}
	if whole, _, isCase := strings.Cut(t.family, "["); isCase && b.suite.Format == config.JUnit && strings.HasSuffix(t.family, "]") {
		t.family = whole
	}
	return true
}

// nameStandIn names a result that node gives a whole file. Such a result counts only if it fails.
func (b *bench) nameStandIn(r *run, t *test) bool {
	if _, line := r.declaration(&test{Test: &testreport.Test{Name: t.Name}}); line > 0 {
		t.StandIn = false // a real test, with a title like a file's name
		return true
	}
	if file := r.resolve(t.Name); file != "" {
		t.path, t.unit = file, within(b.suite.Dir, file)
		t.Name = t.unit
	}
	// A filter that matches nothing in a file looks the same as an early exit.
	unfiltered := b.command.runner == nodeTest && !r.partial && !b.command.filters() && !b.command.has("--test-only", "--test-skip-pattern")
	if unfiltered && t.is(testreport.Passed) && t.path != "" && slices.ContainsFunc(r.linesOf(t.path), topLevelTest.MatchString) {
		r.incomplete = t.unit + " ended without a result for any of its tests"
	}
	return t.is(testreport.Failed)
}

// unitOf words a report's group without what differs between revisions, and returns its file if it is one.
func (b *bench) unitOf(r *run, group string, module goModule) (unit, file string) {
	if dir, ok := module.folderOf(group); ok && b.suite.Format == config.GoJSON {
		return within(b.suite.Dir, dir), ""
	}
	group = b.withoutTree(group)
	if file = r.resolve(group); file != "" {
		return within(b.suite.Dir, file), file
	}
	return group, ""
}
