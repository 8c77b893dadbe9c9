package action

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/earnedpass/earnedpass/internal/change"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/report"
	"github.com/earnedpass/earnedpass/internal/results"
)

// checkout is the workspace's repository, and the commit to compare it with.
type checkout struct {
	repo    *change.Repo // nil without git
	fetcher *change.Fetcher
	base    string // "" verifies everything
	merged  bool   // HEAD is a pull request's test merge commit
}

func (j *job) openCheckout(ctx context.Context, root string) (*checkout, error) {
	e := &j.event
	repo, err := change.Open(ctx, root, j.pipelineEnviron())
	switch noGit := errors.Is(err, change.ErrNoRepository); {
	case noGit && (e.kind == push || e.kind == other):
		return &checkout{}, nil
	case noGit:
		return nil, &input.Error{
			Problem: "the change cannot be compared with its base: " + err.Error(),
			Fix:     "run actions/checkout first, where git is installed",
		}
	case err != nil:
		return nil, fmt.Errorf("opening the checkout: %w", err)
	}
	c := &checkout{repo: repo, fetcher: repo.Fetcher(change.Remote{
		Server: j.runner.Getenv("GITHUB_SERVER_URL"), Repository: j.runner.Getenv("GITHUB_REPOSITORY"),
		Token: j.in.token,
	})}
	err = c.holdsHead(ctx, e)
	switch {
	case err != nil:
	case e.kind == pullRequest || e.kind == mergeGroup:
		err = c.findBase(ctx, e)
	case e.base != "":
		// After a force push the old tip may be gone for good.
		if err := c.fetcher.Ensure(ctx, e.base); err != nil {
			j.runner.warn(fmt.Errorf("verifying everything, since the commit before this push cannot be had: %w", err))
		} else {
			c.base = e.base
		}
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *checkout) close() {
	if c.fetcher != nil {
		c.fetcher.Close()
	}
}

// holdsHead refuses a workspace without the commit that the verdict is posted on.
// The base's own commit, for one, would differ in nothing and be SKIPPED.
func (c *checkout) holdsHead(ctx context.Context, e *event) error {
	at := c.repo.Head(ctx)
	parents, _ := c.repo.Parents(ctx, "HEAD")
	includesHead := at == e.head || slices.Contains(parents, e.head)
	atLandedMerge := e.landed && at == e.sha
	if e.kind == other || includesHead || atLandedMerge {
		return nil
	}
	shared, err := c.fetcher.MergeBase(ctx, at, e.head)
	head, _ := c.repo.Resolve(ctx, e.head) // a push can name an annotated tag
	descendsFromHead := err == nil && (shared == e.head || shared == head)
	// Where git cannot tell, trust GITHUB_SHA. A push may also have checked out another repository.
	takenOnTrust := err != nil && (at == e.sha || e.kind == push)
	if descendsFromHead || takenOnTrust {
		return nil
	}
	fix := "leave `ref` out of the actions/checkout step"
	if at == e.sha {
		fix = "GitHub's test merge commit is out of date, and a re-run reuses it: push again"
	}
	return &input.Error{
		Problem: fmt.Sprintf("the workspace is at %s, which is not known to hold this change's head, %s", at, e.head),
		Fix:     fix,
	}
}

func (c *checkout) findBase(ctx context.Context, e *event) error {
	at := c.repo.Head(ctx)
	parents, err := c.repo.Parents(ctx, "HEAD")
	if err != nil {
		return fmt.Errorf("reading the checkout's commit: %w", err)
	}
	// The payload's base can lag the merge commit's, and would bring in other people's files.
	mergesHead := len(parents) == 2 && (parents[1] == e.head || at == e.sha)
	c.merged = e.kind == pullRequest && at != e.head && mergesHead
	switch {
	case c.merged:
		c.base = parents[0]
	case e.kind == mergeGroup:
		c.base = e.base
	default:
		c.base, err = c.fetcher.MergeBase(ctx, c.baseTip(ctx, e), at)
	}
	if err == nil {
		err = c.fetcher.Ensure(ctx, c.base)
	}
	if err != nil {
		return &input.Error{
			Problem: "the base commit could not be fetched: " + err.Error(),
			Fix:     "give the job `contents: read`, or set `fetch-depth: 0` on actions/checkout",
		}
	}
	return nil
}

// baseTip returns the base branch's commit for a workspace that is not at the test merge commit.
func (c *checkout) baseTip(ctx context.Context, e *event) string {
	if e.sha != e.head && c.fetcher.Ensure(ctx, e.sha) == nil {
		if parents, _ := c.repo.Parents(ctx, e.sha); len(parents) == 2 && parents[1] == e.head {
			return parents[0]
		}
	}
	return e.base
}

// moveLines turns the merge commit's line numbers into those of the pull request's head.
func (c *checkout) moveLines(ctx context.Context, r *results.Results, head string) error {
	if !c.merged || len(report.Annotations(r)) == 0 {
		return nil
	}
	var lines *change.LineMap
	err := c.fetcher.Ensure(ctx, head)
	if err == nil {
		lines, err = c.repo.LineMap(ctx, head)
	}
	if err != nil {
		return fmt.Errorf("line numbers are those of the merge commit: %w", err)
	}
	for i, row := range r.Cases {
		r.Cases[i].Line = lines.Line(ctx, row.Path, row.Line)
	}
	for i, finding := range r.Findings {
		r.Findings[i].Line = lines.Line(ctx, finding.Path, finding.Line)
	}
	for i, defect := range r.Defects {
		r.Defects[i].Line = lines.Line(ctx, defect.Path, defect.Line)
	}
	if r.Fault != nil {
		r.Fault.Line = lines.Line(ctx, r.Fault.Path, r.Fault.Line)
	}
	return nil
}

// keepOwner returns a function that gives a file, and any folders made for it, to
// the owner of what was there before. A container's root would otherwise leave
// files that the runner cannot remove.
func keepOwner(file string) (restore func()) {
	paths := []string{file}
	info, err := os.Lstat(file)
	for at := filepath.Dir(file); errors.Is(err, fs.ErrNotExist); at = filepath.Dir(at) {
		info, err = os.Lstat(at)
		if err != nil {
			paths = append(paths, at)
		}
	}
	return func() {
		if err != nil || os.Geteuid() != 0 {
			return
		}
		owner := info.Sys().(*syscall.Stat_t)
		for _, path := range paths {
			_ = os.Lchown(path, int(owner.Uid), int(owner.Gid))
		}
	}
}
