package testrunner

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

// Start is one start of a runner, as its hook recorded it.
type Start struct {
	Runner Runner
	Dir    string // where it ran, from the root
	Exit   int

	tree   Tree
	folder string // of its records
}

// Open opens a file that the hook wrote in $run.
func (s Start) Open(name string) (*os.File, error) { return s.tree.Open(filepath.Join(s.folder, name)) }

// text returns the start of such a file, and whether there is one.
func (s Start) text(name string) (string, bool) {
	file, err := s.Open(name)
	if err != nil {
		return "", false
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, input.MaxCaseBytes))
	return strings.TrimSpace(string(data)), true
}

// startsOf returns the starts of a run, by folder: a workspace's packages may start in any order.
func (s *Suite) startsOf(out Output) []Start {
	var starts []Start
	for n := 1; ; n++ {
		start := Start{tree: out.Tree, folder: filepath.Join(out.WorkDir, "runs", strconv.Itoa(n)), Dir: s.dir()}
		record, found := start.text("start")
		name, cwd, _ := strings.Cut(record, "\n")
		at := slices.IndexFunc(s.hooked, func(r Runner) bool { return r.Traits().Name == name })
		if !found || at < 0 {
			break
		}
		start.Runner = s.hooked[at]
		if dir := within(out.Tree.Dir(), cwd); filepath.IsLocal(dir) {
			start.Dir = dir
		}
		status, _ := start.text("exit")
		start.Exit, _ = strconv.Atoi(status) // with none, it was killed, and the command's own status says so
		starts = append(starts, start)
	}
	slices.SortStableFunc(starts, func(a, b Start) int { return strings.Compare(a.Dir, b.Dir) })
	return starts
}

// readStarts adds the report of each start.
func (r *Result) readStarts(starts []Start) {
	whole := r.Source
	for _, start := range starts {
		traits := start.Runner.Traits()
		_, isSelected := start.text("selected")
		r.Source, r.Selected, r.Exit = whole.from(start.Dir), r.Selected || isSelected, cmp.Or(r.Exit, start.Exit)
		report, err := readFile(start.tree, traits.Format, filepath.Join(start.folder, "report"),
			traits.Name+"'s report")
		if errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("%s started and wrote no report", traits.Name)
		}
		if err == nil {
			r.take(start.Runner, report)
		} else {
			r.Unreadable = cmp.Or(r.Unreadable, err.Error())
		}
		start.Runner.Audit(r, start)
	}
	r.Source = whole
}

// learnRunner takes the runner from the first run's starts. A command may start another than it seemed to.
func (s *Suite) learnRunner(starts []Start) {
	switch {
	case s.hasRun || s.hooked == nil:
	case len(starts) == 0:
		s.use(readerOf(s.Format), false)
	case slices.ContainsFunc(starts, func(start Start) bool { return start.Runner != starts[0].Runner }):
		s.use(several{}, true)
	default:
		s.use(starts[0].Runner, true)
	}
	s.hasRun = true
}

// several stands for the runners of a command that starts more than one. It allows no shortcut.
type several struct{ other }

func (several) Traits() Traits { return Traits{Name: "tests", TitlesFromTables: true} }

// CommandTest is the ID of the one test of a command that gives no report.
const CommandTest = "command"

// takeStatus makes one test of a command that started no runner.
func (r *Result) takeStatus(out Output) {
	complaints := lang.CompileErrors(r.Output)
	reason := lastLine(r.Output)
	if len(complaints) > 0 {
		reason = complaints[0].Message
	}
	t := testreport.Test{Name: CommandTest, Status: testreport.Passed}
	report := new(testreport.Report)
	switch expectedRunner := r.suite.hooked != nil && firstRunner(r.suite.steps) != nil; {
	case out.TimedOut:
	case r.Exit == 0:
		report.Tests = append(report.Tests, t)
	case expectedRunner || len(complaints) > 0 || r.Exit == commandNotFound:
		message := "it failed before any test ran: " + testreport.FirstLine(cmp.Or(lastPytestError(r.Output), reason))
		report.Faults = append(report.Faults, testreport.Fault{Message: message, Detail: r.Output})
	default:
		t.Status, t.Detail = testreport.Failed, r.Output
		t.Message = testreport.FirstLine(strings.TrimSuffix(fmt.Sprintf("it exited %d: %s", r.Exit, reason), ": "))
		report.Tests = append(report.Tests, t)
	}
	if runner := firstRunner(r.suite.steps); runner != nil && r.suite.hooked != nil && r.Exit == 0 {
		r.Notes = append(r.Notes, runner.Traits().Name+" was not seen to start, so the command counts as one test.")
	}
	r.StatusOnly = true
	r.take(other{}, report)
}

// lastLine returns the last line of a command's output that is its own, and not make's or a package manager's.
func lastLine(output string) string {
	for _, line := range slices.Backward(strings.Split(output, "\n")) {
		line = strings.TrimSpace(line)
		if line != "" && !hasAnyPrefix(line, "make: ", "make[", "npm ", "> ", "$ ", "ELIFECYCLE", "Node.js v") {
			return line
		}
	}
	return ""
}

// notes returns what was left out of the command, or disarmed in it.
func (s *Suite) notes(out Output) []string {
	notes := slices.Clone(s.Notes)
	if runner := firstRunner(s.steps); runner != nil && s.Format == config.None {
		return append(notes, "The command counts as one test, so a test that is emptied in it does not show. "+
			"With `format: auto`, "+runner.Traits().Name+" would report each test.")
	}
	if s.hooked == nil {
		return notes
	}
	for _, name := range s.linters() {
		notes = append(notes, "The linter `"+name+"` was left out.")
	}
	written, _ := Start{tree: out.Tree, folder: out.WorkDir}.text("notes")
	for line := range strings.Lines(written) {
		notes = append(notes, testreport.FirstLine(line))
	}
	slices.Sort(notes)
	const maxNotes = 20
	notes = slices.Compact(notes)
	return notes[:min(len(notes), maxNotes)]
}
