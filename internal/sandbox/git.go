package sandbox

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/earnedpass/earnedpass/internal/sandbox/mirror"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// describeGit returns a repository for the trees: the checkout's refs and index, its
// objects by reference, and none of its config, hooks or remotes.
func (s *Sandbox) describeGit() (overlay, error) {
	g := s.opts.Git
	if g == nil {
		return nil, nil
	}
	refs, err := s.git(nil, nil, "for-each-ref", "--format=%(objectname) %(refname)",
		"refs/heads", "refs/tags", "refs/remotes")
	if err != nil {
		return nil, err
	}
	common := cmp.Or(g.CommonDir, g.GitDir)
	config := "[core]\n\trepositoryformatversion = 0\n"
	if len(g.Head) == 64 {
		config = "[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = sha256\n"
	}
	head := cmp.Or(g.Head, "ref: refs/heads/main")
	current, _ := os.ReadFile(filepath.Join(g.GitDir, "HEAD"))
	branch, onBranch := bytes.CutPrefix(current, []byte("ref: "))
	if onBranch && bytes.Contains(refs, append([]byte(g.Head+" "), branch...)) {
		head = strings.TrimSpace(string(current))
	}
	exclude, _ := os.ReadFile(filepath.Join(common, "info", "exclude"))
	var objects []string
	for _, dir := range g.ObjectDirs {
		if resolved, err := realPath(dir); err == nil {
			objects = append(objects, resolved)
		}
	}

	var files overlay
	add := func(name string, entry *mirror.Entry) { files.add(path.Join(treeDir, ".git", name), entry) }
	add("refs", mirror.Folder())
	for name, text := range map[string]string{
		"HEAD":                    head + "\n",
		"config":                  config,
		"packed-refs":             string(refs),
		"objects/info/alternates": strings.Join(objects, "\n") + "\n",
		"info/exclude":            string(exclude) + "\n" + strings.Join(s.opts.Share, "\n") + "\n",
	} {
		add(name, mirror.Text(snapshot.Regular, text))
	}
	if shallow := filepath.Join(common, "shallow"); exists(shallow) {
		add("shallow", copyOf(shallow))
	}
	for _, name := range glob(g.GitDir, "sharedindex.*") {
		add(name, copyOf(filepath.Join(g.GitDir, name)))
	}
	index, err := s.gitIndex()
	if index != "" {
		add("index", copyOf(index))
	}
	return files, err
}

// gitIndex returns the file of the trees' index, if there is one. Files outside the
// root are not in a tree, and are marked so that git does not take them for deleted.
func (s *Sandbox) gitIndex() (string, error) {
	index := filepath.Join(s.opts.Git.GitDir, "index")
	if s.opts.Git.IsPast {
		index = filepath.Join(s.temp.path, "past-index")
		// This fails in a clone that lacks the commit's trees, which then have no index.
		_, _ = s.git([]string{"GIT_INDEX_FILE=" + index}, nil,
			"-c", "core.splitIndex=false", "read-tree", "--no-recurse-submodules", s.opts.Git.Head)
	}
	if !exists(index) {
		return "", nil
	}
	prefix, _ := below(s.root, s.top)
	if prefix == "." {
		return index, nil
	}
	data, err := os.ReadFile(index)
	if err != nil {
		return "", err
	}
	index = filepath.Join(s.temp.path, "index")
	if err := os.WriteFile(index, data, 0o600); err != nil {
		return "", err
	}
	env := []string{"GIT_INDEX_FILE=" + index}
	outside, err := s.git(env, nil, "ls-files", "-z", "--", ":(exclude,literal)"+prefix)
	if err == nil {
		// This refuses files with merge conflicts, which then merely show in the status.
		_, _ = s.git(env, outside, "update-index", "--no-split-index", "--skip-worktree", "-z", "--stdin")
	}
	return index, err
}

// trackedLater returns the checkout's tracked files where the trees hold a past commit, which may lack some.
func (s *Sandbox) trackedLater() *snapshot.Snapshot {
	var names []string
	if g := s.opts.Git; g != nil && g.IsPast {
		out, _ := s.git(nil, nil, "ls-files", "-z")
		for fromTop := range strings.SplitSeq(string(out), "\x00") {
			if name, ok := below(filepath.Join(s.top, fromTop), s.root); ok {
				names = append(names, name)
			}
		}
	}
	return snapshot.New(s.root, names)
}

// git runs git with GIT_DIR set, so that it does not refuse a repository that another user owns.
// Its work tree holds none of the project's files, so that it runs no filter on one.
func (s *Sandbox) git(env []string, stdin []byte, args ...string) ([]byte, error) {
	settings := []string{"-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull, "-c", "index.sparse=false"}
	cmd := exec.Command(s.findProgram("git"), append(settings, args...)...)
	cmd.Env = append([]string{
		"GIT_DIR=" + s.opts.Git.GitDir, "GIT_WORK_TREE=" + s.temp.path, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "PATH=" + s.environ["PATH"],
	}, env...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr = s.temp.path, bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return out, nil
}
