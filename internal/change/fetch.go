package change

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/earnedpass/earnedpass/internal/input"
)

// Remote is the server that a checkout came from.
type Remote struct {
	Server     string // such as https://github.com; the token goes nowhere else
	Repository string // OWNER/NAME
	Token      string
}

// Fetcher brings the commits that a shallow checkout lacks. They go in a
// temporary store that its Repo can read, so the checkout's .git stays as it was.
type Fetcher struct {
	repo   *Repo
	remote Remote
	dirs   []string
}

// Fetcher returns a fetcher, which must be closed once the Repo is no longer used.
func (r *Repo) Fetcher(remote Remote) *Fetcher { return &Fetcher{repo: r, remote: remote} }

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

// Ensure makes a commit and its files readable, without its history.
func (f *Fetcher) Ensure(ctx context.Context, commit string) error {
	if _, err := f.repo.Resolve(ctx, commit); err == nil && isCommitID(commit) {
		return nil
	}
	store, err := f.newStore(ctx, commit)
	if err != nil {
		return err
	}
	// Told what the checkout has, the server sends only the files that differ.
	store.extraObjects = f.repo.ObjectDirs()
	err = copyWithTime(filepath.Join(f.repo.CommonDir, "shallow"), filepath.Join(store.Root, "shallow"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("preparing to fetch: %w", err)
	}
	if _, err := store.git(ctx, "update-ref", "refs/heads/checkout", f.repo.Head(ctx)); err != nil {
		return err
	}
	if err := f.fetch(ctx, store, "--depth=1", commit); err != nil {
		return err
	}
	f.repo.extraObjects = append(f.repo.extraObjects, filepath.Join(store.Root, "objects"))
	return nil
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
	if err := f.fetch(ctx, store, "--filter=tree:0", a, b); err != nil {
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
	store := &Repo{Root: dir, environ: append(slices.Clone(f.repo.environ), "GIT_DIR="+dir)}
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

func (f *Fetcher) fetch(ctx context.Context, store *Repo, option string, commits ...string) error {
	const attempts = 3
	transient := regexp.MustCompile(`returned error: (429|5)|RPC failed|early EOF|Connection reset|timed out`)
	env := configEnv(store.environ, f.settings(ctx))
	args := []string{"fetch", "--quiet", "--no-tags", "--no-auto-gc", "--no-recurse-submodules", option, "origin"}
	args = append(args, commits...)
	for attempt := 1; ; attempt++ {
		_, err := store.gitWith(ctx, env, args...)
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

// settings are git's settings for a fetch, as keys and values.
func (f *Fetcher) settings(ctx context.Context) [][2]string {
	out, _ := f.repo.git(ctx, "config", "--get", "remote.origin.url")
	origin, server := strings.TrimSpace(string(out)), strings.TrimSuffix(f.remote.Server, "/")
	// An SSH key was the checkout step's, and is not ours to use.
	overSSH := regexp.MustCompile(`^(ssh://|[^/]+@[^/]+:)`).MatchString(origin)
	if server != "" && (origin == "" || overSSH) {
		origin = server + "/" + f.remote.Repository
	} else if strings.HasPrefix(origin, ".") {
		origin = filepath.Join(f.repo.TopLevel, origin)
	}
	settings := [][2]string{
		{"remote.origin.url", origin},
		{"credential.helper", ""},
		{"http.followRedirects", "false"}, // the header would follow too
		{"http.lowSpeedLimit", "1"},
		{"http.lowSpeedTime", "60"},
	}
	if server != "" && f.remote.Token != "" {
		key := "http." + server + "/.extraHeader"
		login := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + f.remote.Token))
		settings = append(settings, [2]string{key, ""}, [2]string{key, "Authorization: Basic " + login})
	}
	return settings
}

// configEnv passes settings in the environment, after any that are there,
// which keeps them off the command line and the disk.
func configEnv(environ []string, settings [][2]string) []string {
	count, _ := strconv.Atoi(input.Getenv(environ, "GIT_CONFIG_COUNT"))
	var env []string
	for _, setting := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, setting[0]),
			fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, setting[1]))
		count++
	}
	return append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(count))
}
