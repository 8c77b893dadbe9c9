package change

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Fetcher brings the commits that a shallow checkout lacks. They go in a
// temporary store that its Repo can read, so the checkout's .git stays as it was.
type Fetcher struct {
	repo *Repo
	dirs []string
}

// Fetcher returns a fetcher, which must be closed once the Repo is no longer used.
// From now on the Repo also asks that server for the files that the checkout lacks.
func (r *Repo) Fetcher(remote Remote) *Fetcher {
	r.remote = remote
	r.remote.Server = strings.TrimSuffix(remote.Server, "/")
	return &Fetcher{repo: r}
}

// errUnfetched marks a commit that is neither here nor to be had.
var errUnfetched = errors.New("it could not be fetched")

// holding returns the repository with a commit readable until release is called.
func (r *Repo) holding(ctx context.Context, commit string) (with *Repo, release func(), err error) {
	copied := *r
	copied.extraObjects = slices.Clone(r.extraObjects)
	f := &Fetcher{repo: &copied}
	if err := f.Ensure(ctx, commit); err != nil {
		f.Close()
		return nil, nil, fmt.Errorf("%w: %w", errUnfetched, err)
	}
	return &copied, f.Close, nil
}

// readBlob returns a file as git stores it, given as REVISION:PATH.
func (r *Repo) readBlob(ctx context.Context, name string) ([]byte, error) {
	data, err := r.git(ctx, "cat-file", "blob", name)
	if err == nil || !r.config.isPartial() {
		return data, err
	}
	id, err := r.git(ctx, "rev-parse", "--verify", "--end-of-options", name)
	if err != nil {
		return nil, err
	}
	f, with := &Fetcher{repo: r}, *r
	defer f.Close()
	objects, err := f.fetchBlobs(ctx, strings.Fields(string(id)))
	if err != nil {
		return nil, err
	}
	with.extraObjects = append(slices.Clone(r.extraObjects), objects)
	return with.git(ctx, "cat-file", "blob", name)
}

// fetchBlobs returns a folder of objects that holds the files with these ids.
func (f *Fetcher) fetchBlobs(ctx context.Context, ids []string) (objects string, err error) {
	store, err := f.newStore(ctx, ids...)
	if err != nil {
		return "", err
	}
	return filepath.Join(store.Root, "objects"), f.fetch(ctx, store, ids, "--filter=blob:none")
}

// Close removes what was fetched.
func (f *Fetcher) Close() {
	for _, dir := range f.dirs {
		_ = os.RemoveAll(dir)
	}
}

// Parents returns a commit's parents, which git's own walks hide in a shallow clone.
func (r *Repo) Parents(ctx context.Context, commit string) ([]string, error) {
	out, err := r.git(ctx, "cat-file", "commit", commit)
	if err != nil {
		return nil, err
	}
	header, _, _ := strings.Cut(string(out), "\n\n")
	var parents []string
	for line := range strings.SplitSeq(header, "\n") {
		if parent, ok := strings.CutPrefix(line, "parent "); ok {
			parents = append(parents, parent)
		}
	}
	return parents, nil
}

// Tracks reports whether git tracks a file, named from the root.
func (r *Repo) Tracks(ctx context.Context, name string) (bool, error) {
	out, err := r.git(ctx, "ls-files", "-z", "--", ":(literal)"+name)
	return len(out) > 0, err
}

// Ensure makes a commit readable, without its history. In a partial clone its files come only when they are needed.
func (f *Fetcher) Ensure(ctx context.Context, commit string) error {
	partial := f.repo.config.isPartial()
	_, err := f.repo.Resolve(ctx, commit)
	if err == nil && partial {
		_, err = f.repo.git(ctx, "ls-tree", "-r", "-d", "--full-tree", commit)
	}
	if err == nil && isCommitID(commit) {
		return nil
	}
	store, err := f.newStore(ctx, commit)
	if err != nil {
		return err
	}
	options := []string{"--depth=1"}
	if partial {
		options = append(options, "--filter=blob:none")
	} else if err := f.offerCheckout(ctx, store); err != nil {
		return err
	}
	if err := f.fetch(ctx, store, []string{commit}, options...); err != nil {
		return err
	}
	f.repo.extraObjects = append(f.repo.extraObjects, filepath.Join(store.Root, "objects"))
	return nil
}

// offerCheckout lets a store tell the server what the checkout has, so that it sends only the files that differ.
func (f *Fetcher) offerCheckout(ctx context.Context, store *Repo) error {
	head := f.repo.Head(ctx)
	if head == "" {
		return nil
	}
	store.extraObjects = f.repo.ObjectDirs()
	err := copyWithTime(filepath.Join(f.repo.CommonDir, "shallow"), filepath.Join(store.Root, "shallow"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("preparing to fetch: %w", err)
	}
	_, err = store.git(ctx, "update-ref", "refs/heads/checkout", head)
	return err
}

// MergeBase returns the last common ancestor of two commits. In a shallow clone, where
// git may find none or a wrong one, it fetches their history, without any files.
func (f *Fetcher) MergeBase(ctx context.Context, a, b string) (string, error) {
	out, err := f.repo.git(ctx, "merge-base", "--end-of-options", a, b)
	found := strings.TrimSpace(string(out))
	oneIsAncestor := found == a || found == b
	if err == nil && (oneIsAncestor || !exists(filepath.Join(f.repo.CommonDir, "shallow"))) {
		return found, nil
	}
	store, err := f.newStore(ctx, a, b)
	if err != nil {
		return "", err
	}
	if err := f.fetch(ctx, store, []string{a, b}, "--filter=tree:0"); err != nil {
		return "", err
	}
	out, err = store.git(ctx, "merge-base", a, b)
	if err != nil {
		return "", fmt.Errorf("%s and %s have no history in common: %w", a, b, err)
	}
	return strings.TrimSpace(string(out)), nil
}

// The lengths of a commit's id in git's two formats.
const sha1Digits, sha256Digits = 40, 64

func isCommitID(text string) bool {
	return (len(text) == sha1Digits || len(text) == sha256Digits) && strings.Trim(text, "0123456789abcdef") == ""
}

// newStore returns an empty repository to fetch the commits into.
func (f *Fetcher) newStore(ctx context.Context, commits ...string) (*Repo, error) {
	for _, commit := range commits {
		if !isCommitID(commit) {
			return nil, fmt.Errorf("%q is not a commit's id", commit)
		}
	}
	dir, err := newStoreFolder()
	if err == nil {
		f.dirs = append(f.dirs, dir)
		err = os.Chmod(dir, 0o755) // git in a case's tree reads it, maybe as another user
	}
	if err != nil {
		return nil, fmt.Errorf("preparing to fetch: %w", err)
	}
	format := "sha1"
	if len(commits[0]) == sha256Digits {
		format = "sha256"
	}
	environ := slices.DeleteFunc(slices.Clone(f.repo.environ), func(v string) bool {
		return strings.HasPrefix(v, "GIT_WORK_TREE=")
	})
	store := &Repo{Root: dir, environ: append(environ, "GIT_DIR="+dir), fetches: true}
	_, err = store.git(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+format)
	return store, err
}

// newStoreFolder avoids /tmp itself. Cases must not write a store, and Landlock
// could then not let them make files beside it.
func newStoreFolder() (string, error) {
	const prefix = "earnedpass-fetch-"
	if filepath.Clean(os.TempDir()) == "/tmp" {
		if dir, err := os.MkdirTemp("/var/tmp", prefix); err == nil {
			return dir, nil
		}
	}
	return os.MkdirTemp("", prefix)
}

func (f *Fetcher) fetch(ctx context.Context, store *Repo, ids []string, options ...string) error {
	const attempts = 3
	transient := regexp.MustCompile(`returned error: (429|5)|RPC failed|early EOF|Connection reset|timed out`)
	env := []string{f.repo.fetchSettings().variable(store.environ)}
	args := []string{"fetch", "--quiet", "--no-tags", "--no-auto-gc", "--no-recurse-submodules"}
	args = append(append(args, options...), "--no-write-fetch-head", "--stdin", "origin")
	for attempt := 1; ; attempt++ {
		_, err := store.run(ctx, env, []byte(strings.Join(ids, "\n")+"\n"), args...)
		if err == nil || attempt == attempts || !transient.MatchString(err.Error()) {
			return err
		}
		select {
		case <-time.After(time.Duration(attempt) * time.Second):
		case <-ctx.Done():
			return err
		}
	}
}
