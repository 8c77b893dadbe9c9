package sandbox

import (
	"path/filepath"
	"testing"
)

func TestGit(t *testing.T) {
	const script = `set -e; git status --short; git log --format=%s; git describe --tags; ` +
		`git rev-parse --abbrev-ref HEAD --show-prefix; git ls-files
		echo edit >>a; git diff --name-only; git remote; ! git config -l | grep made-up`
	for name, tc := range map[string]struct {
		prepare func(r *rig, other string) (root string)
		want    string
	}{
		"plain": {func(r *rig, _ string) string { return r.Dir }, "second\nchange\nv1\nmain\n\na\nsub/a\na"},
		"subfolder": {func(r *rig, _ string) string {
			r.tracked = []string{"a"}
			return r.Dir + "/sub"
		}, "second\nchange\nv1\nmain\nsub/\na\nsub/a"},
		"shallow": {func(r *rig, other string) string {
			r.Git("clone", "-q", "--depth=1", "file://"+r.Dir, other)
			return other
		}, "second\nv1\nmain\n\na\nsub/a\na"},
		"borrowed objects": {func(r *rig, other string) string {
			r.setenv("HOME=" + filepath.Dir(r.Dir)) // which hides the lender
			r.Git("clone", "-q", "--shared", r.Dir, other)
			return other
		}, "second\nchange\nv1\nmain\n\na\nsub/a\na"},
		"worktree": {func(r *rig, other string) string {
			r.Git("worktree", "add", "-q", "--detach", other)
			return other
		}, "second\nchange\nv1\nHEAD\n\na\nsub/a\na"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, map[string]string{"a": "a\n", "sub/a": "a\n"})
			r.Commit()
			r.Git("commit", "-q", "--allow-empty", "-m", "second")
			r.Git("tag", "-a", "-m", "one", "v1")
			r.Git("remote", "add", "upstream", "https://"+secret+"@example.invalid/repo")
			r.Write("node_modules/dep/index.js", "")
			r.opts.Root = tc.prepare(r, filepath.Join(t.TempDir(), "other"))
			r.useGit()
			before := describe(t, r.Dir)
			r.start()
			r.want(script, tc.want)
			r.want("git -c user.name=n -c user.email=e@example.com commit -q --allow-empty -m mine", "")
			r.want(script, tc.want)
			if describe(t, r.Dir) != before {
				t.Error("the repository changed")
			}
		})
	}
}
