// Package pipeline is the flow that the command line and the Action share:
// change, plan, cases, executions, verdict.
package pipeline

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/earnedpass/earnedpass/internal/change"
	"github.com/earnedpass/earnedpass/internal/check"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/ledger"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/sandbox"
	"github.com/earnedpass/earnedpass/internal/verifier"
)

// Options says what to verify.
type Options struct {
	Root      string
	Base      string       // a revision; "" verifies everything
	ExactBase bool         // compare with Base itself, not with the merge base
	Repo      *change.Repo // if the caller has opened it already
	Results   string       // the file to write, absolute or from the root; "" writes none
	Gate      string       // someone else's results file, which is then required
	Shard     *results.Shard
	Plant     bool // plant a sample of defects on the changed lines
	Verifier  VerifierOptions
	Seal      bool // mark the written rows as executed here, for Claude Code's hook
	Scope     plan.Scope
	Environ   []string
	Progress  Progress               // may be nil
	Amend     func(*results.Results) // if set, Verify calls it on the settled results before it writes them
}

// Progress is told how far a run has come.
type Progress interface {
	Update(stage string, done, total int)
}

type silent struct{}

func (silent) Update(string, int, int) {}

// Session is a change with its plan, and the means to execute cases against it.
type Session struct {
	Options
	Change  *change.Change
	Plan    *plan.Plan
	Sandbox *sandbox.Sandbox
	OnHead  *check.Revision
	OnBase  *check.Revision // nil without a base

	claude *verifier.Claude // nil unless Claude Code is the verifier
}

// Open works out the change and its plan. It runs none of the project's code.
func Open(ctx context.Context, opts Options) (_ *Session, err error) {
	s := &Session{Options: opts}
	if s.Progress == nil {
		s.Progress = silent{}
	}
	if s.Root, err = ResolveRoot(opts.Root); err != nil {
		return nil, err
	}
	if s.Change, err = s.readChange(ctx); err != nil {
		return nil, err
	}
	s.omitResults()
	if s.Plan, err = plan.Build(s.Change, s.Scope); err != nil {
		return nil, err
	}
	box := sandbox.Options{Root: s.Root, Share: s.Plan.Share, PassEnv: s.Plan.PassEnv, Environ: s.Environ}
	for _, name := range []string{s.Results, s.Gate, ledger.Find(s.Environ).Dir} {
		if name != "" {
			box.Hide = append(box.Hide, s.File(name).Path())
		}
	}
	if r := s.Repo; r != nil {
		box.Git = &sandbox.Git{Prefix: r.Prefix, Head: s.Change.Head, ObjectDirs: r.ObjectDirs(), GitDir: r.GitDir, CommonDir: r.CommonDir, TopLevel: r.TopLevel}
	}
	if s.Sandbox, err = sandbox.Open(box); err != nil {
		return nil, fmt.Errorf("preparing the private trees: %w", err)
	}
	s.findClaude(ctx)
	s.OnHead = check.NewRevision(s.Sandbox, s.Change.HeadFiles)
	if s.Change.HasBase() {
		s.OnBase = check.NewRevision(s.Sandbox, s.Change.BaseFiles)
	}
	return s, nil
}

// Close removes the private trees.
func (s *Session) Close() error { return s.Sandbox.Close() }

// File returns the place of a results file that a user named.
func (s *Session) File(name string) results.File { return results.File{Root: s.Root, Name: name} }

// ResolveRoot returns the real, absolute path of the folder that a user named.
func ResolveRoot(dir string) (string, error) {
	root, err := filepath.Abs(dir)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if info, statErr := os.Stat(root); err != nil || statErr != nil || !info.IsDir() {
		return "", &input.Error{Problem: fmt.Sprintf("there is no folder %q", dir), Fix: "check -C (in the Action, `working_directory`)"}
	}
	return root, nil
}

func (s *Session) readChange(ctx context.Context) (_ *change.Change, err error) {
	if s.Repo == nil {
		s.Repo, err = change.Open(ctx, s.Root, s.Environ)
	}
	switch {
	case errors.Is(err, change.ErrNoRepository) && s.Base == "":
		return change.Folder(s.Root)
	case err != nil:
		return nil, fmt.Errorf("finding what changed: %w", err)
	case s.Base == "":
		return s.Repo.Working(ctx)
	}
	base, err := s.Repo.Resolve(ctx, s.Base)
	if err == nil && !s.ExactBase {
		base, err = s.Repo.MergeBase(ctx, base)
	}
	if err != nil {
		return nil, err
	}
	return s.Repo.Compare(ctx, base)
}

// omitResults keeps results files out of the change and the trees: they are no part of the project.
func (s *Session) omitResults() {
	var names []string
	for _, name := range []string{s.Results, s.Gate} {
		if below, ok := s.File(name).InTree(); ok && name != "" {
			names = append(names, below)
		}
	}
	if s.File(results.DefaultFile).CheckReplaceable() == nil {
		names = append(names, results.DefaultFile)
	}
	s.Change.Omit(names...)
	if state, ok := s.File(ledger.Find(s.Environ).Dir).InTree(); ok { // the home may be in the project
		s.Change.OmitUntracked(func(name string) bool { return strings.HasPrefix(name, state+"/") })
	}
	s.Change.OmitUntracked(input.IsDraft) // another process may be writing its results
	if s.Shard != nil {
		s.Change.OmitUntracked(s.isShardFile) // or each shard would see another change than the one before it
	}
}

func (s *Session) isShardFile(name string) bool {
	if !strings.EqualFold(filepath.Ext(name), ".json") {
		return false
	}
	r, err := s.File(name).Read()
	return err == nil && r.Shard != nil
}

// NewResults starts the record of a run.
func (s *Session) NewResults() *results.Results {
	r := &results.Results{Version: results.Version, Base: s.Change.Base, Head: s.Change.Head, Confinement: s.Sandbox.Confinement()}
	if s.Repo != nil {
		r.Dir = s.Repo.Prefix
	}
	return r
}
