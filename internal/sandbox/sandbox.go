// Package sandbox runs a change's code in private trees.
package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// Options says what a sandbox shows to commands, and what it keeps from them.
type Options struct {
	Root    string   // the project's folder in the checkout
	Git     *Git     // nil without git
	Share   []string // folders that trees get read-only
	PassEnv []string // further variables to hand on
	Environ []string // our own environment
	Hide    []string // further paths to keep from commands
}

// Git locates the repository that holds the root.
type Git struct {
	Prefix, Head                string
	ObjectDirs                  []string
	GitDir, CommonDir, TopLevel string
}

// Sandbox owns the trees of one run.
type Sandbox struct {
	opts Options
	dir  string
}

// Open prepares a sandbox.
func Open(opts Options) (*Sandbox, error) {
	dir, err := os.MkdirTemp("", "earnedpass-")
	return &Sandbox{opts: opts, dir: dir}, err
}

// Close removes every tree.
func (s *Sandbox) Close() error { return os.RemoveAll(s.dir) }

// Confinement names what keeps commands in: landlock, uid or none.
func (s *Sandbox) Confinement() string { return "none" }

// Pool lends trees that all start with the same files.
type Pool struct {
	box   *Sandbox
	files *snapshot.Snapshot
	built string
}

// Pool returns a pool of trees that hold the snapshot.
func (s *Sandbox) Pool(files *snapshot.Snapshot) *Pool { return &Pool{box: s, files: files} }

// Close frees the pool's trees.
func (p *Pool) Close() error { return nil }

// Run runs a command in a pristine tree.
func (p *Pool) Run(ctx context.Context, c Command) (out Outcome, err error) {
	err = p.With(ctx, func(t *Tree) error {
		out, err = t.Run(ctx, c)
		return err
	})
	return out, err
}

// Build returns a pool whose trees start from the command's result, or nil if it failed.
func (p *Pool) Build(ctx context.Context, c Command) (*Pool, Outcome, error) {
	t, err := p.newTree()
	if err != nil {
		return nil, Outcome{}, err
	}
	out, err := t.Run(ctx, c)
	if err != nil || !out.succeeded() {
		return nil, out, err
	}
	return &Pool{box: p.box, built: t.Dir()}, out, nil
}

// With lends one pristine tree.
func (p *Pool) With(_ context.Context, use func(*Tree) error) error {
	t, err := p.newTree()
	if err != nil {
		return err
	}
	defer os.RemoveAll(t.dir)
	return use(t)
}

func (p *Pool) newTree() (*Tree, error) {
	dir, err := os.MkdirTemp(p.box.dir, "")
	if err != nil {
		return nil, err
	}
	t := &Tree{box: p.box, dir: dir}
	for _, name := range []string{"home", "tmp", "scratch"} {
		if err := os.Mkdir(filepath.Join(dir, name), 0o755); err != nil {
			return nil, err
		}
	}
	if p.built != "" {
		return t, exec.Command("cp", "-a", p.built, t.Dir()).Run()
	}
	return t, t.Switch(p.files)
}

// Tree is a private copy of a revision.
type Tree struct {
	box *Sandbox
	dir string
}

// Dir returns the tree's root.
func (t *Tree) Dir() string { return filepath.Join(t.dir, "tree") }

// Scratch returns a folder outside the tree that commands can write.
func (t *Tree) Scratch() string { return filepath.Join(t.dir, "scratch") }

// Escape is a way from a tree to the checkout's own code.
type Escape struct {
	Via    string // the link or path file
	Target string // what it leads to, from the checkout's root
}

// Escapes lists the links and import paths that lead to the checkout's own code
// instead of the tree's.
func (t *Tree) Escapes() []Escape {
	var found []Escape
	for _, name := range t.box.opts.Share {
		links, _ := filepath.Glob(filepath.Join(t.Dir(), name, "*"))
		for _, link := range links {
			target, _ := filepath.EvalSymlinks(link)
			if rel, ok := strings.CutPrefix(target, t.box.opts.Root+"/"); ok && !strings.HasPrefix(rel, name+"/") {
				found = append(found, Escape{Via: path.Join(name, filepath.Base(link)), Target: rel})
			}
		}
	}
	return found
}

// Open opens a regular file in the tree (relative) or in Scratch (absolute).
func (t *Tree) Open(name string) (*os.File, error) {
	if rel, ok := strings.CutPrefix(name, t.Scratch()+"/"); ok {
		return os.OpenInRoot(t.Scratch(), rel)
	}
	return os.OpenInRoot(t.Dir(), name)
}

// Switch makes the tree hold exactly the snapshot.
func (t *Tree) Switch(files *snapshot.Snapshot) error {
	if err := errors.Join(os.RemoveAll(t.Dir()), os.Mkdir(t.Dir(), 0o755)); err != nil {
		return err
	}
	root, err := os.OpenRoot(t.Dir())
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range files.Paths() {
		r, mode, err := files.Open(name)
		if err != nil {
			return err
		}
		data, err := io.ReadAll(r)
		err = errors.Join(err, r.Close(), root.MkdirAll(path.Dir(name), 0o755))
		if mode == snapshot.Link {
			err = errors.Join(err, root.Symlink(string(data), name))
		} else {
			err = errors.Join(err, root.WriteFile(name, data, mode))
		}
		if err != nil {
			return err
		}
	}
	for _, name := range t.box.opts.Share {
		if _, err := os.Stat(filepath.Join(t.box.opts.Root, name)); err == nil {
			_ = root.Symlink(filepath.Join(t.box.opts.Root, name), name)
		}
	}
	return nil
}

// Run runs a command in the tree as it is.
func (t *Tree) Run(ctx context.Context, c Command) (Outcome, error) {
	root, err := os.OpenRoot(t.Dir())
	if err != nil {
		return Outcome{}, err
	}
	defer root.Close()
	for _, name := range c.Remove {
		err = errors.Join(err, root.RemoveAll(name))
	}
	for name, content := range c.Files {
		err = errors.Join(err, root.MkdirAll(path.Dir(name), 0o755), root.WriteFile(name, []byte(content), 0o644))
	}
	if err != nil {
		return Outcome{}, err
	}
	if _, err := root.Stat(path.Clean(c.Dir)); err != nil {
		return Outcome{Exit: 1, Stderr: fmt.Sprintln(err)}, nil
	}
	limited := ctx
	if c.Timeout > 0 {
		var cancel func()
		limited, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(limited, "bash", "-c", c.Script)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = filepath.Join(t.Dir(), c.Dir), strings.NewReader(c.Stdin), &stdout, &stderr
	if c.Stdout != nil {
		cmd.Stdout = c.Stdout
	}
	home, _ := os.UserHomeDir()
	cmd.Env = []string{"HOME=" + t.dir + "/home", "TMPDIR=" + t.dir + "/tmp", "TZ=UTC", "LANG=C.UTF-8", "CI=true", "GOCACHE=" + home + "/.cache/go-build", "GOPATH=" + home + "/go"}
	for _, pair := range t.box.opts.Environ {
		name, _, _ := strings.Cut(pair, "=")
		if slices.Contains(t.box.opts.PassEnv, name) || slices.Contains([]string{"PATH", "GOCACHE", "GOPATH", "GOPROXY", "GOTOOLCHAIN", "PYENV_ROOT", "CARGO_HOME", "RUSTUP_HOME"}, name) {
			cmd.Env = append(cmd.Env, pair)
		}
	}
	for name, value := range c.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, 200*time.Millisecond
	start := time.Now()
	if err := cmd.Run(); cmd.ProcessState == nil {
		return Outcome{}, err
	}
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	out := Outcome{Exit: cmd.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String(), TimedOut: limited.Err() != nil, Duration: time.Since(start), Files: map[string]string{}}
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		out.Exit = 128 + int(status.Signal())
	}
	out.Overflow = max(stdout.Len(), stderr.Len()) > MaxOutput
	for _, name := range c.Collect {
		if data, err := root.ReadFile(name); err == nil {
			out.Files[name] = string(data)
		}
	}
	return out, ctx.Err()
}
