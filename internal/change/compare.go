package change

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// Compare returns the working tree as a change from a commit. The base's files
// are the working tree's with each difference undone, so only those are read from git.
func (r *Repo) Compare(ctx context.Context, base string) (*Change, error) {
	var (
		c     *Change
		raw   []byte
		group errgroup.Group
	)
	group.Go(func() (err error) { c, err = r.Working(ctx); return err })
	group.Go(func() (err error) { raw, err = r.diff(ctx, base); return err })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	undo := map[string]*snapshot.Content{}
	for _, name := range c.untracked {
		undo[name] = nil
	}
	c.Files = slices.Clone(c.untracked)
	for record := range slices.Chunk(strings.FieldsFunc(string(raw), isNUL), 2) {
		// ":OLD_MODE NEW_MODE OLD_BLOB NEW_BLOB STATUS", then the path.
		fields := strings.Fields(strings.TrimPrefix(record[0], ":"))
		if len(record) != 2 || len(fields) != 5 {
			return nil, fmt.Errorf("git diff gave a record that cannot be read: %q", record)
		}
		c.Files = append(c.Files, record[1])
		undo[record[1]] = r.blob(ctx, fields[0], fields[2])
	}
	slices.Sort(c.Files)
	c.Base, c.Files, c.BaseFiles = base, slices.Compact(c.Files), c.HeadFiles.With(undo)
	c.followLinks()
	return c, nil
}

// blob returns a file as git stores it, or nil for no file and for a submodule.
func (r *Repo) blob(ctx context.Context, gitMode, id string) *snapshot.Content {
	modes := map[string]fs.FileMode{"100644": snapshot.Regular, "100755": snapshot.Executable, "120000": snapshot.Link}
	mode, ok := modes[gitMode]
	if !ok {
		return nil
	}
	return &snapshot.Content{Mode: mode, Load: func() ([]byte, error) { return r.git(ctx, "cat-file", "blob", id) }}
}

// diff works on a copy of the index, because git diff rewrites one whose file times are stale.
func (r *Repo) diff(ctx context.Context, base string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "earnedpass-index-")
	if err != nil {
		return nil, fmt.Errorf("copying git's index: %w", err)
	}
	defer os.RemoveAll(dir)
	index := filepath.Join(dir, "index")
	if err := copyWithTime(filepath.Join(r.GitDir, "index"), index); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("copying git's index: %w", err)
	}
	env := []string{"GIT_INDEX_FILE=" + index, "GIT_CONFIG_PARAMETERS='diff.autoRefreshIndex=true'"}
	return r.gitWith(ctx, env, "diff", "--raw", "-z", "--no-abbrev", "--no-renames", "--no-ext-diff",
		"--relative", "--ignore-submodules=dirty", base, "--")
}

// copyWithTime keeps the time, from which git tells which files it must read again.
func copyWithTime(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, data, 0o600); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}
