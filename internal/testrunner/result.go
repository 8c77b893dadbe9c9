package testrunner

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

// Result is what one run of a suite showed.
type Result struct {
	*Source
	Tests  []*Test
	ByID   map[string]*Test
	Faults []Fault
	// Unloaded holds the faults, and the failed results that stand for a whole file.
	Unloaded []Fault

	Exit       int      // of the command, or else of the first runner that failed
	StatusOnly bool     // there is no report, and the command is the only test
	Notes      []string // what was left out of the command, or disarmed in it
	Output     string   // the end of what the command printed
	Selected   bool     // only a selection was asked for
	Unreadable string   // why there is no report
	Incomplete string   // why the report may lack tests
	Digests    []string // of the report's files
	Strays     []string // the project's modules that were loaded from outside the tree

	tree        string   // the tree's folder, which differs from run to run
	silentFiles []string // test files for which the start being read has no test

	printed func() string // all that is kept of what the command printed, while its report is being read
}

// Fault is a failure of a unit, or of the whole run where Unit is "".
type Fault struct {
	testreport.Fault
	Unit, Path string
}

// Where returns the tests that match.
func (r *Result) Where(match func(*Test) bool) []*Test { return Filter(r.Tests, match) }

// OnlyStepFailed reports whether the command failed, though its reports are whole and show no failure.
func (r *Result) OnlyStepFailed() bool {
	isWhole := len(r.Tests) > 0 && len(r.Unloaded) == 0 && r.Unreadable == "" && r.Incomplete == ""
	return r.Exit != 0 && isWhole && !slices.ContainsFunc(r.Tests, (*Test).Failed)
}

// Add adds a test from another run of the same files.
func (r *Result) Add(t *Test) {
	r.Tests = append(r.Tests, t)
	r.ByID[t.ID] = t
}

// Families groups the tests by the whole test that they are cases of.
func (r *Result) Families() map[string][]*Test {
	families := make(map[string][]*Test)
	for _, t := range r.Tests {
		families[t.Family] = append(families[t.Family], t)
	}
	return families
}

// take names a report's results, and leaves out what only looks like a test.
func (r *Result) take(runner Runner, report *testreport.Report) {
	r.Incomplete, r.Digests = cmp.Or(r.Incomplete, report.Incomplete), append(r.Digests, report.Digests...)
	repeats := make(map[string]int)
	for i := range report.Tests {
		t := r.newTest(runner, &report.Tests[i])
		if !runner.Identify(r, t) {
			continue
		}
		for name := t.ID; r.ByID[t.ID] != nil; {
			repeats[name]++
			t.Repeated, r.ByID[name].Repeated = true, true
			t.ID = name + " #" + strconv.Itoa(repeats[name]+1)
		}
		r.Add(t)
		if t.StandIn && t.Failed() {
			cause := testreport.Fault{Message: t.Message, Detail: t.Detail}
			r.Unloaded = append(r.Unloaded, Fault{cause, t.Unit, t.Path})
		}
	}
	for _, cause := range report.Faults {
		cause.Message, cause.Detail = r.withoutTree(cause.Message), r.withoutTree(cause.Detail)
		unit, file, _ := r.unitOf(runner, cause.Group)
		r.addFault(Fault{cause, unit, file})
	}
}

func (r *Result) addFault(cause Fault) {
	r.Faults, r.Unloaded = append(r.Faults, cause), append(r.Unloaded, cause)
}

// newTest fills in what is the same for every runner: the unit and the file.
func (r *Result) newTest(runner Runner, reported *testreport.Test) *Test {
	t := &Test{Test: reported, runner: runner, dir: r.dir, Flaky: reported.Retried}
	for _, text := range []*string{&t.Name, &t.Parent, &t.Message, &t.Detail} {
		*text = r.withoutTree(*text)
	}
	t.Unit, t.Path, t.Folder = r.unitOf(runner, t.Group)
	if file, line, ok := strings.Cut(t.File, ":"); ok && t.Line == 0 { // as ExUnit writes it
		t.File = file
		t.Line, _ = strconv.Atoi(line)
	}
	if t.Path == "" {
		t.Path = r.resolve(r.withoutTree(t.File))
	}
	return t
}

// packager is a Runner whose report groups tests by package.
type packager interface {
	// folderOf returns a package's folder from the root, if the package is the project's.
	folderOf(src *Source, group string) (string, bool)
}

// unitOf words a report's group without what differs between revisions, and returns its file or its folder.
func (r *Result) unitOf(runner Runner, group string) (unit, file, folder string) {
	if p, ok := runner.(packager); ok {
		if folder, ok := p.folderOf(r.Source, group); ok {
			return within(r.suite.Dir, folder), "", folder
		}
	}
	group = r.withoutTree(group)
	if file := r.resolve(group); file != "" {
		return within(r.suite.Dir, file), file, ""
	}
	return group, "", ""
}

// withoutTree turns paths in the tree into paths from the root.
func (r *Result) withoutTree(text string) string {
	if !strings.Contains(text, r.tree) {
		return text
	}
	return strings.NewReplacer("file://"+r.tree+"/", "", r.tree+"/", "", r.tree, ".").Replace(text)
}
