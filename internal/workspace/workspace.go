// Package workspace opens a project for a command: its change, its plan, and the private trees that
// checks run in. Every source of evidence starts from one.
package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/change"
	"github.com/earnedpass/earnedpass/internal/check"
	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/coverage"
	"github.com/earnedpass/earnedpass/internal/hook/state"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/sandbox"
)

// Options says what to open.
type Options struct {
	Root      string
	Base      string       // a revision; "" verifies everything
	ExactBase bool         // compare with Base itself, not with the merge base
	Repo      *change.Repo // if the caller has opened it already
	Results   string       // the file to write, absolute or from the root; "" writes none
	Gate      string       // someone else's results file, which is then required
	Shard     *results.Shard
	Scope     plan.Scope
	Jobs      int // commands at one time; 0: as the config says, or else one for each core
	Environ   []string
	Progress  Progress // may be nil

	// Past is a change between two of Repo's commits, which takes the place of the working tree and Base.
	Past *change.Change

	// Reviewed is what the pull request's reviewers have accepted.
	Reviewed []results.Acceptance

	TestCommand string // a suite in place of the detected ones; "" is none
	// NoShortcuts makes every run whole, to show that no saving changes a result.
	// EARNEDPASS_NO_SHORTCUTS=1 sets it too.
	NoShortcuts bool
	// Uncommitted is work that was in the checkout on top of Base, and so is no part of the change.
	Uncommitted *change.Uncommitted
}

// Progress is told how far a run has come.
type Progress interface {
	Update(stage string, done, total int)
}

type silent struct{}

func (silent) Update(string, int, int) {}

// Workspace is a change with its plan, and the means to run checks against it.
type Workspace struct {
	Options
	Change  *change.Change
	Plan    *plan.Plan
	Sandbox *sandbox.Sandbox
	OnHead  *check.Revision
	OnBase  *check.Revision // nil without a base
	// Coverage has the change's code, and gathers what each check ran of it. Without a base it has no target.
	Coverage *coverage.Log
}

// Open works out the change and its plan. It runs none of the project's code.
func Open(ctx context.Context, opts Options) (_ *Workspace, err error) {
	w := &Workspace{Options: opts, Coverage: &coverage.Log{}}
	if w.Progress == nil {
		w.Progress = silent{}
	}
	w.NoShortcuts = w.NoShortcuts || slices.Contains(w.Environ, "EARNEDPASS_NO_SHORTCUTS=1")
	w.Root, err = ResolveRoot(opts.Root)
	if err != nil {
		return nil, err
	}
	w.Change, err = w.readChange(ctx)
	if err != nil {
		return nil, err
	}
	w.Change.StartFrom(w.Uncommitted)
	w.omitResults()
	w.Plan, err = plan.Build(w.Change, plan.Options{Scope: w.Scope, TestCommand: w.TestCommand, Reviewed: w.Reviewed})
	if err != nil {
		return nil, err
	}
	if w.Change.HasBase() && w.Plan.Skipped == "" {
		w.Coverage.Targets, err = codediff.Find(w.Change, w.Plan.MustRun)
		if err != nil {
			return nil, fmt.Errorf("finding the changed code: %w", err)
		}
	}
	w.Jobs = cmp.Or(w.Jobs, w.Plan.Jobs, runtime.GOMAXPROCS(0))
	w.Sandbox, err = sandbox.Open(w.sandboxOptions())
	if err != nil {
		return nil, fmt.Errorf("preparing the private trees: %w", err)
	}
	w.OnHead = check.NewRevision(w.Sandbox, w.Change.HeadFiles)
	if w.Change.HasBase() {
		w.OnBase = check.NewRevision(w.Sandbox, w.Change.BaseFiles)
	}
	return w, nil
}

func (w *Workspace) sandboxOptions() sandbox.Options {
	box := sandbox.Options{Root: w.Root, Share: w.Plan.Share, PassEnv: w.Plan.PassEnv, Environ: w.Environ, Jobs: w.Jobs}
	for _, name := range []string{w.Results, w.Gate, state.Find(w.Environ).Dir} {
		if name != "" {
			box.Hide = append(box.Hide, w.File(name).Path())
		}
	}
	if r := w.Repo; r != nil {
		box.Git = &sandbox.Git{
			Prefix: r.Prefix, Head: w.Change.Head, ObjectDirs: r.ObjectDirs(),
			GitDir: r.GitDir, CommonDir: r.CommonDir, TopLevel: r.TopLevel, IsPast: w.Past != nil,
		}
	}
	return box
}

// Close removes the private trees.
func (w *Workspace) Close() error { return w.Sandbox.Close() }

// ReleaseBuild frees the trees of a build on both revisions.
func (w *Workspace) ReleaseBuild(command string) error {
	err := w.OnHead.Release(command)
	if w.OnBase != nil {
		err = errors.Join(err, w.OnBase.Release(command))
	}
	return err
}

// File returns the place of a results file that a user named.
func (w *Workspace) File(name string) results.File { return results.File{Root: w.Root, Name: name} }

// ResolveRoot returns the real, absolute path of the folder that a user named.
func ResolveRoot(dir string) (string, error) {
	root, err := filepath.Abs(dir)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if info, statErr := os.Stat(root); err != nil || statErr != nil || !info.IsDir() {
		return "", &input.Error{
			Problem: fmt.Sprintf("there is no folder %q", dir),
			Fix:     "check -C (in the Action, `working_directory`)",
		}
	}
	return root, nil
}

func (w *Workspace) readChange(ctx context.Context) (_ *change.Change, err error) {
	if w.Past != nil {
		return w.Past, nil
	}
	if w.Repo == nil {
		w.Repo, err = change.Open(ctx, w.Root, w.Environ)
	}
	switch {
	case errors.Is(err, change.ErrNoRepository) && w.Base == "":
		return change.Folder(w.Root)
	case err != nil:
		return nil, fmt.Errorf("finding what changed: %w", err)
	case w.Base == "":
		return w.Repo.Working(ctx)
	}
	base, err := w.Repo.Resolve(ctx, w.Base)
	if err == nil && !w.ExactBase {
		base, err = w.Repo.MergeBase(ctx, base)
	}
	if err != nil {
		return nil, err
	}
	return w.Repo.Compare(ctx, base)
}

// omitResults keeps results files out of the change and the trees: they are no part of the project.
func (w *Workspace) omitResults() {
	var names []string
	for _, name := range []string{w.Results, w.Gate} {
		if below, ok := w.File(name).InTree(); ok && name != "" {
			names = append(names, below)
		}
	}
	if w.File(results.DefaultFile).CheckReplaceable() == nil {
		names = append(names, results.DefaultFile)
	}
	w.Change.Omit(names...)
	if dir, ok := w.File(state.Find(w.Environ).Dir).InTree(); ok { // the home may be in the project
		w.Change.OmitUntracked(func(name string) bool { return strings.HasPrefix(name, dir+"/") })
	}
	w.Change.OmitUntracked(input.IsDraft) // another process may be writing its results
	if w.Shard != nil {
		w.Change.OmitUntracked(w.isShardFile) // or each shard would see another change than the one before it
	}
}

func (w *Workspace) isShardFile(name string) bool {
	if !strings.EqualFold(filepath.Ext(name), ".json") {
		return false
	}
	r, err := w.File(name).Read()
	return err == nil && r.Shard != nil
}

// NewResults starts the record of a run.
func (w *Workspace) NewResults() *results.Results {
	r := &results.Results{
		Version: results.Version, Base: w.Change.Base, Head: w.Change.Head, Confinement: w.Sandbox.Confinement(),
	}
	if w.Repo != nil {
		r.Dir = w.Repo.Prefix
	}
	return r
}
