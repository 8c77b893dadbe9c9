package suite

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/coverage"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/sandbox"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// Passing is a suite that has passed on the head, and can be run again on edited code.
// Its runs must take turns.
type Passing struct {
	Took, CPU time.Duration
	Tests     int

	suite *testrunner.Suite
	head  *run
}

// Overlay is what one run of a Passing suite changes.
type Overlay struct {
	Files       map[string]string // written over the tree's
	Only        []string          // the row ids of the tests to run, where the runner can choose; nil is all
	Timeout     time.Duration     // 0: the suite's own
	MemoryLimit int64
	CPULimit    time.Duration // 0: none
	FailFast    bool          // the run may stop at its first failure
}

// Outcome is how one run of a suite ended.
type Outcome struct {
	Failed   []string // the row ids of the tests that ran and failed
	Broken   bool     // something did not build or load
	TimedOut bool     // or ran out of memory
	Green    bool     // a fresh report with an executed test, no failure and exit 0
	Why      string   // it is not green, in one line
	Output   string   // what its failures said
	CPU      time.Duration
}

// Baseline runs a suite with no reruns in a pool that holds files, and measures the targets.
// It returns no Passing unless the outcome is green.
func Baseline(
	ctx context.Context, pool *sandbox.Pool, files *snapshot.Snapshot, s *config.Suite, targets []*codediff.File,
) (p *Passing, outcome Outcome, record coverage.Record, err error) {
	err = pool.With(ctx, func(tree *sandbox.Tree) error {
		e := newExecutor(s, files, tree)
		e.comparing, e.targets = true, targets
		head, measured, err := e.runHead(ctx, files)
		if err == nil && head.coverage != nil && len(head.failed()) > 0 { // coverage never decides a test
			measured.Doubt()
			head, err = e.run(ctx, files, selection{})
		}
		if err != nil {
			return err
		}
		outcome, record = e.outcomeOf(head, head), measured
		if outcome.Green {
			p = e.passing(head)
		}
		return nil
	})
	return p, outcome, record, err
}

func (e *executor) passing(head *run) *Passing {
	return &Passing{
		Took: head.outcome.Duration, CPU: head.outcome.CPU, Tests: len(head.Tests), suite: e.suite, head: head,
	}
}

// Run runs the suite with no reruns, in a pool that holds files.
func (p *Passing) Run(
	ctx context.Context, pool *sandbox.Pool, files *snapshot.Snapshot, overlay Overlay,
) (outcome Outcome, err error) {
	err = pool.With(ctx, func(tree *sandbox.Tree) error {
		e := p.executor(tree, overlay)
		r, err := e.run(ctx, files, p.selection(overlay.Only))
		if err == nil {
			outcome = e.outcomeOf(r, p.head)
		}
		return err
	})
	return outcome, err
}

func (p *Passing) executor(tree *sandbox.Tree, overlay Overlay) *executor {
	return &executor{suite: p.suite, tree: tree, comparing: true, failFast: overlay.FailFast, limits: sandbox.Command{
		Dir: p.suite.Dir, Files: overlay.Files, MemoryLimit: overlay.MemoryLimit, CPULimit: overlay.CPULimit,
		Timeout: cmp.Or(overlay.Timeout, p.suite.Timeout, config.DefaultSuiteTimeout),
	}}
}

// Selects reports whether a run can be of only some tests.
func (p *Passing) Selects() bool { return p.suite.Selects }

func (p *Passing) selection(ids []string) (sel selection) {
	for _, id := range ids {
		if t := p.head.ByID[strings.TrimPrefix(id, p.suite.Name+"/")]; t != nil && p.suite.Selects {
			sel.Only = append(sel.Only, t)
		}
	}
	// Some runners import every test file unless they are told which they need.
	if files := testrunner.Distinct(sel.Only, func(t *test) string { return t.Path }); !slices.Contains(files, "") &&
		p.suite.Traits.LoadsAllFiles {
		sel.Files = files
	}
	return sel
}

// TypeTests returns the row ids of the tests that check types. No instrument sees what they reach.
func (p *Passing) TypeTests() (ids []string) {
	for _, t := range p.head.Where((*test).Passed) {
		if checksTypes := p.suite.Traits.ChecksTypes; checksTypes != nil && checksTypes(t.Path) {
			ids = append(ids, p.suite.Name+"/"+t.ID)
		}
	}
	return ids
}

// outcomeOf sums up a run. The failure of a test that was flaky on the head shows nothing.
func (e *executor) outcomeOf(r, head *run) Outcome {
	o := Outcome{
		Broken:   len(r.Unloaded) > 0,
		TimedOut: r.outcome.TimedOut || r.outcome.OutOfMemory,
		CPU:      r.outcome.CPU,
	}
	said := []string{r.Output}
	for _, t := range r.failed() {
		o.Why, said = cmp.Or(o.Why, t.ID+": "+t.Message), append(said, t.Message, t.Detail)
		isFlaky := head.ByID[t.ID] != nil && head.ByID[t.ID].Flaky
		if !t.StandIn && !t.Inherited && !o.TimedOut && !isFlaky {
			o.Failed = append(o.Failed, e.rowID(t.ID))
		}
	}
	for _, cause := range r.Faults {
		said = append(said, cause.Message, cause.Detail)
	}
	// A command that demands a share of coverage fails when only some tests run.
	if !r.Selected || !r.OnlyStepFailed() {
		for _, f := range slices.Concat(e.notTheProjectsFault(r), e.wrongTree(r),
			e.shortcomings(r, e.nothingRun(r.Snapshot))) {
			o.Why = cmp.Or(o.Why, f.Message)
		}
	}
	o.Green, o.Output = o.Why == "", strings.Join(said, "\n")
	return o
}

// TestsOf returns the row ids of the tests that the origins name, or nil if that may be any test.
func (p *Passing) TestsOf(origins map[coverage.Origin]bool) []string {
	var ids []string
	matched := map[coverage.Origin]bool{}
	for _, t := range p.head.Where((*test).Passed) {
		isNamed := false
		for _, o := range originsOf(t) {
			if origins[o] {
				matched[o], isNamed = true, true
			}
		}
		if isNamed {
			ids = append(ids, p.suite.Name+"/"+t.ID)
		}
	}
	if len(matched) < len(origins) {
		return nil
	}
	return ids
}

// originsOf returns each way in which an instrument may name a test, apart from the zero Origin.
func originsOf(t *test) []coverage.Origin {
	var all []coverage.Origin
	for _, folder := range []string{"", t.Folder} {
		for _, file := range []string{"", t.Path} {
			all = append(all, coverage.Origin{Folder: folder, File: file, Title: t.Title},
				coverage.Origin{Folder: folder, File: file})
		}
	}
	return slices.DeleteFunc(all, func(o coverage.Origin) bool { return o == coverage.Origin{} })
}

// EditedTests returns the row ids of the tests that the change adds or edits, given each file's changed lines.
// A test whose place is not known counts where any test file changed.
func (p *Passing) EditedTests(changed map[string][]int) []string {
	folders, editsTests := map[string]bool{}, false
	for name := range changed {
		folders[path.Dir(name)] = true
		editsTests = editsTests || p.head.TestFiles.Match(name)
	}
	var ids []string
	for _, t := range p.head.Where((*test).Passed) {
		if t.Path != "" && changed[t.Path] == nil || t.Folder != "" && !folders[t.Folder] {
			continue
		}
		file, first := p.head.Declaration(t)
		isEdited := file == "" && editsTests || file != "" && first == 0 && changed[file] != nil
		if first > 0 && changed[file] != nil {
			isEdited = touchesTest(p.head.Lines(file), file, first, changed[file])
		}
		if isEdited {
			ids = append(ids, p.suite.Name+"/"+t.ID)
		}
	}
	return ids
}

// touchesTest reports whether a changed line is part of the test that is declared on a line.
func touchesTest(text []string, file string, line int, changed []int) bool {
	first, last := line, line+len(lang.Block(text, line))-1
	for _, d := range lang.Outline(file, text) {
		if d.First <= line && line <= d.Line {
			first, last = d.First, d.Last
		}
	}
	at, _ := slices.BinarySearch(changed, first)
	return at < len(changed) && changed[at] <= last
}
