package change

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// Commit is a commit with the first line of its message.
type Commit struct{ ID, Subject string }

// FirstParents lists a range along first parents, newest first. A limit of 0 lists all of it.
// Where the root is a subfolder, it leaves out the commits that change nothing there.
func (r *Repo) FirstParents(ctx context.Context, revisions string, limit int) ([]Commit, error) {
	args := []string{"rev-list", "--first-parent", "--encoding=UTF-8", "--format=%x00%H %s"}
	if limit > 0 {
		args = append(args, "--max-count="+strconv.Itoa(limit))
	}
	args = append(args, "--end-of-options", revisions, "--")
	if r.Prefix != "" {
		args = append(args, ".")
	}
	out, err := r.git(ctx, args...)
	if err != nil {
		return nil, &input.Error{
			Problem: fmt.Sprintf("git knows no commit or range %q here", revisions),
			Fix:     "name a branch or a range, such as main or v1.0..main, and fetch it if this clone lacks it",
		}
	}
	var commits []Commit
	for line := range strings.SplitSeq(string(out), "\n") {
		if record, ok := strings.CutPrefix(line, "\x00"); ok {
			id, subject, _ := strings.Cut(record, " ")
			commits = append(commits, Commit{id, subject})
		}
	}
	return commits, nil
}

// Between returns the change from one commit to another. Neither needs to be checked out.
func (r *Repo) Between(ctx context.Context, base, head string) (*Change, error) {
	before, err := r.Compare(ctx, base)
	if err != nil {
		return nil, err
	}
	after, err := r.Compare(ctx, head)
	if err != nil {
		return nil, err
	}
	c := &Change{Base: base, Head: head, HeadFiles: after.BaseFiles}
	c.Files, err = after.BaseFiles.Unequal(before.BaseFiles)
	if err != nil {
		return nil, err
	}
	c.BaseFiles = c.HeadFiles.Taking(before.BaseFiles, c.Changed)
	for _, missing := range slices.Concat(before.Missing, after.Missing) {
		if !r.isIdleSubmodule(ctx, missing.Path, base, head) {
			c.Missing = append(c.Missing, missing)
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(after.links, after.Files)))) {
		if mode, _ := c.HeadFiles.Mode(name); mode == snapshot.Link {
			c.links = append(c.links, name)
		}
	}
	c.followLinks()
	return c, nil
}

// isIdleSubmodule reports whether a submodule is not checked out, and is at the same commit in both revisions.
// It is then empty in both, wherever later commits have moved it.
func (r *Repo) isIdleSubmodule(ctx context.Context, name, base, head string) bool {
	if holdsOurFiles(name) || exists(filepath.Join(r.Root, name, ".git")) {
		return false
	}
	before, _ := r.git(ctx, "ls-tree", base, "--", ":(literal)"+name)
	after, _ := r.git(ctx, "ls-tree", head, "--", ":(literal)"+name)
	return strings.HasPrefix(string(after), gitlink) && string(before) == string(after)
}

// Put gives both revisions the same file, as if it had always been so.
func (c *Change) Put(name string, content []byte) {
	c.Omit(name)
	file := map[string]*snapshot.Content{name: snapshot.Bytes(snapshot.Regular, content)}
	c.HeadFiles, c.BaseFiles = c.HeadFiles.With(file), c.BaseFiles.With(file)
}
