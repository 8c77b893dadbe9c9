// Package change asks git what a change is: its base, its files and its lines.
// It writes nothing in the repository, not even the index.
package change

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
)

// ErrNoRepository means that git knows nothing of the folder, or is not installed.
var ErrNoRepository = errors.New("not in a git repository")

// Repo is the git repository that holds the root.
type Repo struct {
	Root      string
	Prefix    string // the root's path in the repository; "" at its top
	TopLevel  string
	GitDir    string
	CommonDir string

	environ      []string
	extraObjects []string // object folders beside the repository's own
}

// Open finds the repository that holds root.
func Open(ctx context.Context, root string, environ []string) (*Repo, error) {
	// A git hook that calls us passes on variables that name its own index and tree.
	environ = slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		inherited := []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR"}
		return slices.Contains(inherited, name)
	})
	environ = append(environ, "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "GIT_NO_REPLACE_OBJECTS=1")
	r := &Repo{Root: root, environ: environ}
	out, err := r.git(ctx, "rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-common-dir", "--show-prefix")
	outsideRepository := err != nil && strings.Contains(err.Error(), "not a git repository")
	if errors.Is(err, exec.ErrNotFound) || outsideRepository {
		return nil, fmt.Errorf("%w (%w)", ErrNoRepository, err)
	} else if err != nil {
		return nil, err
	}
	fields := strings.Split(string(out), "\n")
	if len(fields) != 5 {
		return nil, fmt.Errorf("git rev-parse gave an answer that cannot be read: %q", out)
	}
	r.TopLevel, r.GitDir, r.CommonDir, r.Prefix = fields[0], fields[1], fields[2], strings.TrimSuffix(fields[3], "/")
	if !filepath.IsAbs(r.CommonDir) {
		r.CommonDir = filepath.Join(root, r.CommonDir)
	}
	if r.Prefix != "" && r.ignoresRoot(ctx) {
		return nil, fmt.Errorf("%w (the one around it ignores this folder)", ErrNoRepository)
	}
	return r, nil
}

func (r *Repo) ignoresRoot(ctx context.Context) bool {
	if _, err := r.git(ctx, "check-ignore", "-q", "."); err != nil {
		return false
	}
	tracked, err := r.git(ctx, "ls-files")
	return err == nil && len(tracked) == 0
}

// ObjectDirs returns the folders that hold the repository's objects.
func (r *Repo) ObjectDirs() []string {
	return append([]string{filepath.Join(r.CommonDir, "objects")}, r.extraObjects...)
}

// Head returns the commit that is checked out, or "" before the first commit.
func (r *Repo) Head(ctx context.Context) string {
	commit, _ := r.Resolve(ctx, "HEAD")
	return commit
}

// Resolve returns the commit that a revision names.
func (r *Repo) Resolve(ctx context.Context, revision string) (string, error) {
	out, err := r.git(ctx, "rev-parse", "--verify", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return "", &input.Error{
			Problem: fmt.Sprintf("git knows no commit %q here", revision),
			Fix:     "check the name, or fetch it",
		}
	}
	return strings.TrimSpace(string(out)), nil
}

// MergeBase returns the commit where HEAD left the history of commit.
func (r *Repo) MergeBase(ctx context.Context, commit string) (string, error) {
	out, err := r.git(ctx, "merge-base", commit, "HEAD")
	if err != nil {
		return "", &input.Error{
			Problem: fmt.Sprintf("HEAD has no merge base with %s (%v)", commit, err),
			Fix:     "in a shallow clone, run git fetch --unshallow",
		}
	}
	return strings.TrimSpace(string(out)), nil
}

func (r *Repo) git(ctx context.Context, args ...string) ([]byte, error) {
	return r.gitWith(ctx, nil, args...)
}

// gitWith runs git at the root with more variables set.
func (r *Repo) gitWith(ctx context.Context, env []string, args ...string) ([]byte, error) {
	// In a container another uid owns the checkout. Trusting it must not start its monitor or hooks.
	settings := []string{
		"-c", "safe.directory=*", "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false", "-c",
		"core.hooksPath=" + os.DevNull,
	}
	cmd := exec.CommandContext(ctx, "git", append(settings, args...)...)
	cmd.Dir, cmd.Env = r.Root, slices.Concat(r.environ, env)
	if len(r.extraObjects) > 0 {
		folders := strings.Join(r.extraObjects, string(os.PathListSeparator))
		cmd.Env = append(cmd.Env, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+folders)
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("git %s: %s: %w", args[0], strings.TrimSpace(stderr.String()), err)
	}
	return out, nil
}
