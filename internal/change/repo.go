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
	"regexp"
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
	config       settings
	remote       Remote
	extraObjects []string // object folders beside the repository's own
	spool        *spool
	fetches      bool // it is a store of ours, into which git may fetch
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
	r := &Repo{Root: root, environ: environ, spool: &spool{}}
	if err := r.checkVersion(ctx); err != nil {
		return nil, err
	}
	err := r.locate(ctx)
	// Before 2.38, git takes safe.directory only from a file. It does not ask who owns a repository that it is told of.
	if err != nil && regexp.MustCompile("dubious ownership|unsafe repository").MatchString(err.Error()) {
		top := root
		for !exists(filepath.Join(top, ".git")) && top != filepath.Dir(top) {
			top = filepath.Dir(top)
		}
		r.environ = append(r.environ, "GIT_DIR="+filepath.Join(top, ".git"), "GIT_WORK_TREE="+top)
		err = r.locate(ctx)
	}
	if err != nil {
		return nil, err
	}
	if r.Prefix != "" && r.ignoresRoot(ctx) {
		return nil, fmt.Errorf("%w (the one around it ignores this folder)", ErrNoRepository)
	}
	return r, nil
}

// openOther opens a repository in the checkout, such as a submodule.
func (r *Repo) openOther(ctx context.Context, gitDir, top string) (*Repo, error) {
	other := &Repo{
		Root: top, environ: append(slices.Clone(r.environ), "GIT_DIR="+gitDir, "GIT_WORK_TREE="+top),
		remote: Remote{Server: r.remote.Server, Token: r.remote.Token}, spool: r.spool,
	}
	return other, other.locate(ctx)
}

// checkVersion refuses a git that would fail later, with a misleading cause.
func (r *Repo) checkVersion(ctx context.Context) error {
	const leastMajor, leastMinor = 2, 30
	out, _ := r.git(ctx, "version")
	var major, minor int
	_, err := fmt.Sscanf(string(out), "git version %d.%d", &major, &minor)
	tooOld := err == nil && (major < leastMajor || major == leastMajor && minor < leastMinor)
	if !tooOld {
		return nil
	}
	return &input.Error{
		Problem: fmt.Sprintf("git %d.%d is too old", major, minor),
		Fix:     fmt.Sprintf("install git %d.%d or later", leastMajor, leastMinor),
	}
}

// locate reads the repository's folders and settings.
func (r *Repo) locate(ctx context.Context) error {
	out, err := r.git(ctx, "rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-common-dir", "--show-prefix")
	outsideRepository := err != nil && strings.Contains(err.Error(), "not a git repository")
	if errors.Is(err, exec.ErrNotFound) || outsideRepository {
		return fmt.Errorf("%w (%w)", ErrNoRepository, err)
	} else if err != nil {
		return err
	}
	fields := strings.Split(string(out), "\n")
	if len(fields) != 5 {
		return fmt.Errorf("git rev-parse gave an answer that cannot be read: %q", out)
	}
	r.TopLevel, r.GitDir, r.CommonDir, r.Prefix = fields[0], fields[1], fields[2], strings.TrimSuffix(fields[3], "/")
	if !filepath.IsAbs(r.CommonDir) {
		r.CommonDir = filepath.Join(r.Root, r.CommonDir)
	}
	out, err = r.git(ctx, "config", "--list", "-z")
	r.config = parseSettings(out)
	return err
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
	return r.run(ctx, nil, nil, args...)
}

// run runs git at the root, with more variables set and with an input.
func (r *Repo) run(ctx context.Context, env []string, stdin []byte, args ...string) ([]byte, error) {
	// In a container another uid owns the checkout. Trusting it must not start its monitor or hooks.
	options := []string{
		"-c", "safe.directory=*", "-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull,
		"-c", "core.splitIndex=false", "-c", "index.sparse=false",
	}
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	cmd.Dir, cmd.Env, cmd.Stdin = r.Root, slices.Concat(r.environ, env), bytes.NewReader(stdin)
	cmd.Env = append(cmd.Env, r.config.withoutFilters().variable(cmd.Env))
	if !r.fetches { // a partial clone would fetch into the checkout's .git
		cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none")
	}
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
