package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/earnedpass/earnedpass/internal/sandbox/supervisor"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

// rig is a project and a sandbox on it. A test changes its fields before start.
type rig struct {
	*testkit.Project
	t       *testing.T
	opts    Options
	support supervisor.Support
	tracked []string
	box     *Sandbox
	files   *snapshot.Snapshot
	pool    *Pool
}

// newRig tracks the given files. What a test writes later is untracked.
func newRig(t *testing.T, files map[string]string) *rig {
	t.Helper()
	r := &rig{Project: testkit.NewProject(t, files), t: t, support: supervisor.Probe()}
	r.opts = Options{Root: r.Dir, Environ: r.Env, Share: []string{"node_modules", ".venv"}}
	for name := range files {
		r.tracked = append(r.tracked, name)
	}
	return r
}

func (r *rig) setenv(pairs ...string) { r.opts.Environ = slices.Concat(r.opts.Environ, pairs) }

func (r *rig) link(target, name string) {
	r.t.Helper()
	name = filepath.Join(r.Dir, name)
	check(r.t, os.MkdirAll(filepath.Dir(name), 0o755))
	check(r.t, os.Symlink(target, name))
}

// useGit describes the repository around the root, as it is now.
func (r *rig) useGit() {
	ask := func(args ...string) string {
		return r.Git(append([]string{"-C", r.opts.Root, "rev-parse", "--path-format=absolute"}, args...)...)
	}
	r.opts.Git = &Git{
		Prefix: ask("--show-prefix"), Head: ask("HEAD"), ObjectDirs: []string{ask("--git-path", "objects")},
		GitDir: ask("--git-dir"), CommonDir: ask("--git-common-dir"), TopLevel: ask("--show-toplevel"),
	}
}

func (r *rig) start() *rig {
	r.t.Helper()
	box, err := open(r.opts, r.support)
	check(r.t, err)
	r.t.Cleanup(func() { check(r.t, box.Close()) })
	r.box, r.files = box, snapshot.New(r.opts.Root, r.tracked)
	r.pool = box.Pool(r.files)
	return r
}

func (r *rig) run(c Command) Outcome {
	r.t.Helper()
	if c.Timeout == 0 {
		c.Timeout = 2 * time.Minute
	}
	out, err := r.pool.Run(r.t.Context(), c)
	check(r.t, err)
	return out
}

// want runs a script that must succeed and print exactly this.
func (r *rig) want(script, stdout string) {
	r.t.Helper()
	wantOutput(r.t, r.run(Command{Script: script}), stdout)
}

func (r *rig) with(use func(*Tree)) {
	r.t.Helper()
	check(r.t, r.pool.With(r.t.Context(), func(tree *Tree) error {
		use(tree)
		return nil
	}))
}

func (r *rig) needLandlock() {
	r.t.Helper()
	if !r.support.Landlock() {
		r.t.Skip("needs Landlock")
	}
}

func runIn(t *testing.T, tree *Tree, script string) Outcome {
	t.Helper()
	out, err := tree.Run(t.Context(), Command{Script: script, Timeout: 2 * time.Minute})
	check(t, err)
	return out
}

func wantOutput(t *testing.T, out Outcome, stdout string) {
	t.Helper()
	if !out.succeeded() || strings.TrimSpace(out.Stdout) != stdout {
		t.Fatalf("want success and %q, got %+v", stdout, out)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// describe returns the name, mode and content of everything in a folder.
func describe(t *testing.T, dir string) string {
	t.Helper()
	var all strings.Builder
	check(t, filepath.Walk(dir, func(name string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		content, _ := os.Readlink(name)
		if info.Mode().IsRegular() {
			data, _ := os.ReadFile(name)
			content = string(data)
		}
		all.WriteString(strings.TrimPrefix(name, dir) + " " + info.Mode().String() + " " + content + "\n")
		return nil
	}))
	return all.String()
}
