package suite

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/sandbox"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// Worker is a suite's runner that stays started, so that a run on edited code costs only its tests.
// Nothing else may run in the sandbox while it works.
type Worker struct {
	passing *Passing
	tree    *sandbox.Tree
	files   *snapshot.Snapshot

	start    Overlay
	edited   []string
	resident *sandbox.Resident // nil unless it has started
	pipe     *os.File
	workDir  string
	record   string // of the runner's start, which each request's run repeats
}

// WarmLanguage returns the language in which a Worker can run edits, or lang.None if the suite can have none.
func (p *Passing) WarmLanguage() lang.Language {
	if !p.suite.StaysWarm() {
		return lang.None
	}
	return p.suite.Traits.Language
}

// OnlyLanguage returns the runner's language if the command has no other step, and otherwise lang.None.
func (p *Passing) OnlyLanguage() lang.Language {
	if !p.suite.OnlyStartsRunner() {
		return lang.None
	}
	return p.suite.Traits.Language
}

// WithWorker lends a worker, not yet started, in a pool that holds files. Its processes end when use returns.
func (p *Passing) WithWorker(
	ctx context.Context, pool *sandbox.Pool, files *snapshot.Snapshot, use func(*Worker) error,
) error {
	return pool.With(ctx, func(tree *sandbox.Tree) error {
		w := &Worker{passing: p, tree: tree, files: files}
		defer w.stop()
		return use(w)
	})
}

// Start has the runner build or load the tests of start, and prepare for edits to some files.
// If it cannot, started is false, and output is what it printed.
func (w *Worker) Start(ctx context.Context, start Overlay, edited []string) (started bool, output string, err error) {
	w.stop()
	w.start, w.edited = start, edited
	command, err := w.prepare()
	if err == nil {
		w.resident, err = w.tree.Start(ctx, command)
	}
	if err == nil {
		_, err = w.resident.Await(command, func() bool { return w.read(w.workDir, testrunner.WarmReady) != nil })
	}
	if err != nil {
		return false, "", fmt.Errorf("starting the suite %s: %w", w.passing.suite.Name, err)
	}
	if w.resident.HasEnded() {
		return false, w.stop(), nil
	}
	w.record = string(w.read(w.workDir, testrunner.WarmRun, "start"))
	return true, "", nil
}

// prepare fills a new work folder, and returns the command that starts the runner.
func (w *Worker) prepare() (command sandbox.Command, err error) {
	if err := w.tree.Switch(w.files); err != nil {
		return command, err
	}
	w.workDir, err = os.MkdirTemp(w.tree.Scratch(), "worker")
	if err != nil {
		return command, err
	}
	request := w.request(w.workDir, w.start.Only, w.edited)
	invocation := w.passing.suite.Command(request)
	pipe := filepath.Join(w.workDir, testrunner.WarmPipe)
	const anyReader = 0o644 // a command may run as another user
	err = errors.Join(sandbox.Fill(w.workDir, invocation.Files), syscall.Mkfifo(pipe, 0), os.Chmod(pipe, anyReader))
	if err == nil {
		w.pipe, err = os.OpenFile(pipe, os.O_RDWR|syscall.O_NONBLOCK, 0)
	}
	command = w.passing.executor(w.tree, w.start).limits
	command.Script = invocation.Script
	return command, err
}

func (w *Worker) request(workDir string, only, edited []string) testrunner.Request {
	return testrunner.Request{
		Files: w.files, Selection: w.passing.selection(only), Comparing: true, Warm: true, Edited: edited,
		TreeDir: w.tree.Dir(), WorkDir: workDir, CacheDir: filepath.Join(w.tree.Scratch(), "cache"),
	}
}

// Run runs tests, up to the first failure, in a pristine tree with the overlay's files. Any test binaries are
// those that Start built, and they can read the number. ran is false if the worker cannot run this edit.
func (w *Worker) Run(ctx context.Context, overlay Overlay, number int) (outcome Outcome, ran bool, err error) {
	if w.resident != nil && (w.resident.HasEnded() || w.resident.LeftBehind()) {
		_, _, err = w.Start(ctx, w.start, w.edited)
	}
	if err != nil || w.resident == nil {
		return outcome, false, err
	}
	request, err := w.send(overlay, number)
	if err != nil {
		w.stop()
		return outcome, false, nil //nolint:nilerr // tests may have damaged its folders, and a plain run can go on
	}
	exit := func() string { return strings.TrimSpace(string(w.read(request.WorkDir, testrunner.WarmRun, "exit"))) }
	e := w.passing.executor(w.tree, overlay)
	ended, err := w.resident.Await(e.limits, func() bool { return exit() != "" })
	if err != nil || ended.TimedOut || ended.OutOfMemory {
		return Outcome{TimedOut: true}, err == nil, err
	}
	if status := exit(); status != "0" && status != "1" {
		return outcome, false, nil
	}
	result := e.suite.Read(testrunner.Output{Request: request, Tree: w.tree})
	return e.outcomeOf(&run{Result: result, outcome: ended}, w.passing.head), true, nil
}

// send edits the tree, and gives the runner a request.
func (w *Worker) send(overlay Overlay, number int) (request testrunner.Request, err error) {
	request = w.request(w.resident.Inbox(), overlay.Only, slices.Sorted(maps.Keys(overlay.Files)))
	request.Switch = number
	files := w.passing.suite.Ask(request)
	files[testrunner.WarmRun+"/start"], files[testrunner.WarmRun+"/selected"] = w.record, ""
	if err := w.resident.Reset(overlay.Files, files); err != nil {
		return request, err
	}
	pipe, err := w.pipe.SyscallConn()
	if err != nil {
		return request, err
	}
	// A plain write would wait for ever if the tests had filled the pipe.
	var failed error
	err = pipe.Control(func(fd uintptr) { _, failed = syscall.Write(int(fd), []byte(request.WorkDir+"\n")) })
	return request, errors.Join(err, failed)
}

// read returns the start of a file that the runner wrote, or nil if there is none.
func (w *Worker) read(path ...string) []byte {
	const longest = 8 << 10
	file, err := w.tree.Open(filepath.Join(path...))
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, longest))
	return data
}

// stop ends the runner, and returns what it printed.
func (w *Worker) stop() (output string) {
	if w.resident != nil {
		output = w.resident.Stop()
	}
	_ = w.pipe.Close() // also where it is nil
	_ = os.RemoveAll(w.workDir)
	w.resident, w.pipe, w.workDir = nil, nil, ""
	return output
}
