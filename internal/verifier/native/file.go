package native

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/sandbox"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/suite"
	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// loadTimeout bounds a command that runs no test: its build steps, and loading the file.
const loadTimeout = 5 * time.Minute

// fileRun makes the runs of one test file, in one tree.
type fileRun struct {
	*Set
	test     Test
	code     *changedCode
	required bool // a failure stands even if it executes no changed line
	file     *lang.TestFile
	apart    *suite.Apart
	targets  []*codediff.File // what is measured
	limit    time.Duration    // for one test, beyond the command's start-up

	loaded  *suite.ApartRun // with none of the tests on
	startUp time.Duration
	// calledOnLoad holds what traps have shown of whether loading the file calls a function.
	calledOnLoad map[*changedFunction]bool
	splitOnBase  bool // the whole file does not load on the base
}

// inTree lends the means to run a file. It returns the one result of a file that has no runner.
func (s *Set) inTree(
	ctx context.Context, t Test, use func(*fileRun) ([]*Result, error),
) (found []*Result, err error) {
	settings := s.suiteOf(t.Path, t.Source)
	if settings == nil {
		return notRun(t, "none of the project's test commands takes a file at that path"+s.example(t.Path), ""), nil
	}
	err = s.w.OnHead.Unbuilt().With(ctx, func(tree *sandbox.Tree) error {
		found, err = use(&fileRun{
			Set: s, test: t, file: lang.ReadTests(t.Path, t.Source), limit: cmp.Or(t.Timeout, DefaultTimeout),
			apart: suite.NewApart(tree, settings, s.head), code: &changedCode{},
			calledOnLoad: map[*changedFunction]bool{},
		})
		return err
	})
	return found, err
}

func notRun(t Test, message, detail string) []*Result {
	r := newResult(t, "")
	r.Message, r.Detail = message, detail
	return []*Result{r}
}

func (f *fileRun) request(files *snapshot.Snapshot, functions ...*lang.TestFunction) suite.ApartRequest {
	return suite.ApartRequest{Files: files, File: f.file, Running: functions, Timeout: f.limit + 2*f.startUp}
}

func (f *fileRun) measured(functions ...*lang.TestFunction) suite.ApartRequest {
	request := f.request(f.head, functions...)
	request.Measure, request.Watch = f.targets, f.code.files
	return request
}

func (f *fileRun) run(ctx context.Context, request suite.ApartRequest) (ending, error) {
	run, err := f.apart.Run(ctx, request)
	if err != nil {
		return ending{}, err
	}
	if !run.TimedOut && len(run.Tests) > 0 {
		f.startUp = min(f.startUp, run.Duration) // the first run may have had to build everything
	}
	return endingOf(run, run.Tests, f.limit), nil
}

// load runs the file with no test on. That shows how long the command takes to start, and what mere loading runs.
func (f *fileRun) load(ctx context.Context) (err error) {
	request := f.measured()
	request.Timeout = loadTimeout
	f.loaded, err = f.apart.Load(ctx, request)
	if err == nil {
		f.startUp = f.loaded.Duration
	}
	return err
}

// start runs some tests together, on the head. Where they do not get to run, it tries what may be in their way.
func (f *fileRun) start(ctx context.Context, functions []*lang.TestFunction) (ending, error) {
	e, err := f.loadAndRun(ctx, functions)
	if err != nil {
		return e, err
	}
	other := ""
	switch {
	case e.how == unloaded && f.targets != nil && e.run.Coverage != nil:
		plain, err := f.run(ctx, f.request(f.head, functions...))
		if err != nil {
			return plain, err
		}
		if plain.how != unloaded { // the instrument was the cause
			f.targets = nil
			return f.loadAndRun(ctx, functions)
		}
		e = plain // its words are of the project's own files
	case e.how == notFound:
		other = f.apart.StandIn(f.head, f.file.Path)
	}
	if e.how == unloaded && f.head.Has(f.file.Path) { // other files may need the one that it replaced
		other = f.freeName()
	}
	if other == "" {
		return e, nil
	}
	f.file.Path = other
	return f.loadAndRun(ctx, functions)
}

func (f *fileRun) loadAndRun(ctx context.Context, functions []*lang.TestFunction) (ending, error) {
	if err := f.load(ctx); err != nil {
		return ending{}, err
	}
	if f.loaded.TimedOut {
		message := "it did not load within " + loadTimeout.String()
		return ending{how: unloaded, message: message, run: &suite.ApartRun{}}, nil
	}
	return f.run(ctx, f.measured(functions...))
}

func (f *fileRun) freeName() string {
	for n := 1; ; n++ {
		if name := OtherName(f.file.Path, n); !f.exists(name) {
			return name
		}
	}
}

// within picks one function's ending out of a run of several. ok is false where the run does not show it.
func (f *fileRun) within(all ending, function *lang.TestFunction) (e ending, ok bool) {
	isRepeated := slices.ContainsFunc(f.file.Tests, func(other *lang.TestFunction) bool {
		return other != function && other.Title == function.Title
	})
	own := testrunner.Filter(all.tests, func(t *testrunner.Test) bool { return t.Title == function.Title })
	if isRepeated || len(own) == 0 || all.run.TimedOut {
		return ending{}, false
	}
	return endingOf(all.run, own, f.limit), true
}

// onBase runs one test on the base.
func (f *fileRun) onBase(ctx context.Context, function *lang.TestFunction) (ending, error) {
	request := f.request(f.base, function)
	if f.splitOnBase {
		request.File = lang.ReadTests(f.file.Path, f.file.Alone(function))
		request.Running = request.File.Tests
	}
	e, err := f.run(ctx, request)
	if err == nil && e.run.TimedOut { // it may have had much to build
		loading := f.request(f.base)
		loading.Timeout = loadTimeout
		if _, err := f.apart.Run(ctx, loading); err != nil {
			return e, err
		}
		e, err = f.run(ctx, request)
	}
	if err != nil || e.how != unloaded || len(f.file.Tests) == 1 || f.splitOnBase {
		return e, err
	}
	f.splitOnBase = true // another of its tests may use what only the head has
	return f.onBase(ctx, function)
}

// execute runs the named tests of the file, or all of them if there is no name.
func (f *fileRun) execute(ctx context.Context, names []string, required bool) ([]*Result, error) {
	functions := slices.DeleteFunc(slices.Clone(f.file.Tests), func(t *lang.TestFunction) bool {
		return len(names) > 0 && !slices.Contains(names, t.Name)
	})
	f.code, f.required = f.changedCode(), required
	if required && len(f.code.targets)+len(f.code.functions) == 0 { // a gate applies to any change
		f.code = f.wholeCode()
	}
	f.targets = f.code.targets
	all, err := f.start(ctx, functions)
	switch {
	case err != nil:
		return nil, err
	case all.how == notFound:
		return notRun(f.test, all.message+f.example(f.test.Path), all.detail), nil
	case all.how == unloaded && !all.fails():
		return notRun(f.test, all.message, all.detail), nil
	}
	var trials []*trial
	for _, function := range functions {
		t := &trial{fileRun: f, function: function, Result: newResult(f.test, function.Name), onHead: all}
		if err := t.decide(ctx, len(functions) > 1); err != nil {
			return nil, err
		}
		trials = append(trials, t)
	}
	if err := f.confirm(ctx, trials); err != nil {
		return nil, err
	}
	found := make([]*Result, len(trials))
	for i, t := range trials {
		found[i] = t.Result
	}
	return found, nil
}

// confirm runs each failure twice more, without coverage.
func (f *fileRun) confirm(ctx context.Context, trials []*trial) error {
	const reruns = 2
	failing := slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return t.Status != results.Failed })
	passes := map[*trial]int{}
	for range reruns {
		if err := f.rerun(ctx, failing, passes); err != nil {
			return err
		}
	}
	for _, t := range failing {
		if passes[t] == 0 {
			continue
		}
		t.Status, t.Message = results.Flaky, "it failed, and then passed on the same code: "+t.Message
		if passes[t] < reruns || t.onHead.run.Coverage == nil {
			continue
		}
		again, err := f.run(ctx, f.measured(t.function))
		if err != nil {
			return err
		}
		if again.fails() { // only under coverage, which never decides a test
			t.Status, t.Message, t.Detail, t.Test.Before = results.Passed, "", "", ""
		}
	}
	return nil
}

// rerun runs failures once more, together where it can, and counts a pass for each that does not fail.
func (f *fileRun) rerun(ctx context.Context, failing []*trial, passes map[*trial]int) error {
	var batch []*lang.TestFunction
	for _, t := range failing {
		if t.onHead.how == failed {
			batch = append(batch, t.function)
		}
	}
	var all ending
	var err error
	if len(batch) > 1 {
		all, err = f.run(ctx, f.request(f.head, batch...))
	}
	for _, t := range failing {
		e, ok := f.within(all, t.function)
		if err == nil && (!ok || !e.fails()) { // the others may have hidden it or helped it
			e, err = f.run(ctx, f.request(f.head, t.function))
		}
		if err != nil {
			return err
		}
		if !e.fails() {
			passes[t]++
		}
	}
	return nil
}

// try runs one test on the head alone, and asks nothing about what it executes.
func (f *fileRun) try(ctx context.Context, name string) ([]*Result, error) {
	functions := f.file.Tests
	if named := f.file.Named(name); named != nil {
		functions = []*lang.TestFunction{named}
	} else if name != "" {
		return notRun(f.test, "it has no test named "+name, ""), nil
	}
	e, err := f.start(ctx, functions)
	r := newResult(f.test, name)
	r.Message, r.Detail, r.Path, r.Line = e.message, e.detail, e.raised.File, e.raised.Line
	if e.how == passed {
		r.Status, r.Message = results.Passed, ""
	} else if e.fails() {
		r.Status = results.Failed
	}
	return []*Result{r}, err
}
