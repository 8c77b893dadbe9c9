package testrunner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/shell"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// Suite is a suite together with its runner.
type Suite struct {
	*config.Suite
	// Runner is the one that the command is seen to start. After the first run, it is the one that it did start.
	Runner Runner
	Traits Traits
	// Selects is set where hooks reach the runners, so that a run can be of only some tests.
	Selects bool

	steps   []Call   // what the command comes down to
	scripts []string // the files that a listed command is made of
	hooked  []Runner
	hasRun  bool
}

// For works out how a suite is run.
//
// A suite with the format auto runs under hooks. So does a listed one that is a single call of a runner,
// with that runner's usual report. Any other is known only by its report, if it has one.
func For(settings *config.Suite, head *snapshot.Snapshot) *Suite {
	s := &Suite{Suite: settings, steps: callsOf(settings.Run, settings.Steps)}
	if !s.Detected && (s.Format == config.Auto || s.Format == config.None) {
		p := &Project{Dir: s.dir(), Run: s.Run}
		p.followCommand(NewFiles(head))
		s.steps, s.scripts = p.calls(), p.Harness
	}
	runner := firstRunner(s.steps)
	_, isOneCall := shell.OnlyCall(s.Run)
	isAdopted := runner != nil && isOneCall && runner.Traits().Adopts == s.Format
	switch {
	case isAdopted:
		s.hooked = []Runner{runner}
	case s.Format == config.Auto:
		s.hooked = runnersWithin(s.steps)
	}
	if runner == nil || s.hooked == nil {
		runner = readerOf(s.Format)
	}
	s.use(runner, s.hooked != nil)
	return s
}

// Unlearned returns the suite as it was before its first run, which may have failed before any runner started.
func (s *Suite) Unlearned() *Suite {
	fresh := *s
	fresh.hasRun = false
	if s.hooked != nil {
		fresh.use(cmp.Or(firstRunner(s.steps), readerOf(s.Format)), true)
	}
	return &fresh
}

// runnersWithin returns the runners that steps may start. Hooks show in the tests' environment, so where
// each step is plainly a runner's, those of other languages are left alone.
func runnersWithin(steps []Call) []Runner {
	languages := make(map[lang.Language]bool)
	for _, step := range slices.DeleteFunc(slices.Clone(steps), hasNoEffect) {
		runner, _ := step.runner()
		if runner == nil {
			return All()
		}
		languages[runner.Traits().Language] = true
	}
	return slices.DeleteFunc(All(), func(r Runner) bool { return !languages[r.Traits().Language] })
}

// Succeeds reports whether a detected suite is an earlier one under a new name, as a new runner gives it.
func Succeeds(now, old *config.Suite) bool {
	was, is := firstRunner(callsOf(old.Run, old.Steps)), firstRunner(callsOf(now.Run, now.Steps))
	switch {
	case !now.Detected || !old.Detected || now.Dir != old.Dir:
		return false
	case now.Run == old.Run:
		// If the command had a runner, nothing would be left that could still run the base's tests.
		return was == nil
	}
	return was != nil && is != nil && was.Traits().Language == is.Traits().Language
}

// callsOf returns the calls in a command's steps, or in the command itself if it has none.
func callsOf(run string, steps []string) []Call {
	if len(steps) == 0 {
		return callsIn(run)
	}
	var calls []Call
	for _, step := range steps {
		calls = append(calls, callsIn(step)...)
	}
	return calls
}

func (s *Suite) use(runner Runner, selects bool) {
	s.Runner, s.Traits, s.Selects = runner, runner.Traits(), selects
}

// readerOf returns the runner whose names a report in this format has.
func readerOf(format config.Format) Runner {
	switch format {
	case config.GoJSON:
		return goTest{}
	case config.JestJSON:
		return jest{}
	}
	return other{}
}

// Selection is the part of a suite that one run is for. The zero value is all of it.
type Selection struct {
	Only   []*Test
	Listed bool    // the report must also name the tests that Only leaves out
	Except []*Test // in place of Only: all but these
	// Files, from the root, are the only files or packages' folders to look for tests in. A runner may ignore them.
	Files []string
}

// of returns the part of a selection that is for one runner. A runner with no part runs whole.
func (sel Selection) of(runner Runner) Selection {
	isOwn := func(t *Test) bool { return t.runner == runner }
	sel.Only, sel.Except = Filter(sel.Only, isOwn), Filter(sel.Except, isOwn)
	return sel
}

// Request asks for one run of a suite.
type Request struct {
	Suite     *Suite
	Files     *snapshot.Snapshot // what the tree holds
	Selection Selection
	// Comparing is set where the run only compares revisions, and does not decide the head's own result.
	Comparing bool
	// FailFast lets a runner stop at the first failure.
	FailFast bool
	// Warm asks for a warm run. Edited names, from the root, the files that it may edit, or that one request does.
	Warm   bool
	Edited []string
	// Switch is left beside each Go test binary of a warm run, in NAME.switch, for the code in it to read.
	Switch int

	TreeDir  string
	WorkDir  string // for this run alone, outside the tree
	CacheDir string // outside the tree, and kept between the runs of one suite
}

// Invocation is how to carry out a Request.
type Invocation struct {
	Script string            // bash, started in the suite's folder
	Files  map[string]string // to write in the work folder first, as executables
}

// Command returns how to carry out a request.
func (s *Suite) Command(r Request) Invocation {
	r.Suite = s
	files, run := workFiles{}, s.Run
	prelude := []string{"export REPORT=" + shell.Quote(s.reportFile(r.WorkDir))}
	for _, runner := range All() {
		if setup := runner.Setup(r); !slices.Contains(prelude, setup) {
			prelude = append(prelude, setup)
		}
	}
	if s.hooked != nil {
		hooks := make([]Hook, len(s.hooked))
		for i, runner := range s.hooked {
			own := r
			own.Selection = r.Selection.of(runner)
			if runner != s.Runner {
				own.Selection.Files = nil
			}
			hooks[i] = runner.Hook(own)
		}
		prelude = append(prelude, files.install(r.WorkDir, hooks))
		files.leaveOut(s.linters())
		if call, ok := shell.OnlyCall(run); ok { // its own variables may replace ours
			run = strings.Join(slices.Concat(call.Assigns, []string{"with_hooks"}, call.Args), " ")
		}
	}
	// In a file of its own, the prelude does not shift the line numbers in the command's errors.
	files["prelude.sh"] = strings.Join(prelude, "\n")
	return Invocation{Script: ". " + shell.Quote(r.WorkDir+"/prelude.sh") + "; " + run, Files: files}
}

// Replay returns a command for a person at the root. It runs one test where it can, and all of them if t is nil.
func (s *Suite) Replay(t *Test) string {
	line := s.Run
	// Any other step may build something that the runner needs.
	if steps := slices.DeleteFunc(slices.Clone(s.steps), hasNoEffect); s.Selects && len(steps) == 1 {
		if runner, call := steps[0].runner(); runner == s.Runner && (t == nil || t.dir == s.dir()) {
			line = runner.Replay(s, call, t)
		}
	} else if last := len(steps) - 1; s.Selects && last > 0 && firstRunner(steps[:last]) == nil {
		before, endsWithIt := strings.CutSuffix(s.Run, " && "+steps[last].String())
		if runner, call := steps[last].runner(); endsWithIt && runner == s.Runner && (t == nil || t.dir == s.dir()) {
			line = before + " && " + runner.Replay(s, call, t)
		}
	}
	if s.dir() != "." {
		line = "cd " + shell.Quote(s.Dir) + " && " + line
	}
	if strings.Contains(line, "REPORT") {
		line = `export REPORT="$(mktemp)"; ` + line
	}
	return line
}

// hasNoEffect reports whether the tests end the same with and without a step.
func hasNoEffect(step Call) bool {
	_, lints := step.linter()
	return lints || slices.Contains([]string{"true", ":", "echo", "exit"}, step.program())
}

// mayRun reports whether the command may start a runner of this language.
func (s *Suite) mayRun(language lang.Language) bool {
	return slices.ContainsFunc(s.hooked, func(r Runner) bool { return r.Traits().Language == language })
}

// dir returns the suite's folder from the root, which is "." for the root itself.
func (s *Suite) dir() string {
	if s.Dir == "" {
		return "."
	}
	return s.Dir
}
