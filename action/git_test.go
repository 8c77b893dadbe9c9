package action_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

// advanceMain adds commits by other people to main. The last one holds edit.
func (w *world) advanceMain(commits int, edit func()) {
	w.Git("checkout", "-q", "main")
	stream := "reset refs/heads/main\nfrom " + w.Git("rev-parse", "main") + "\n" +
		strings.Repeat("commit refs/heads/main\ncommitter test <test@example.com> 1800000000 +0000\ndata 0\n",
			commits-1)
	cmd := w.Command("git", "fast-import", "--quiet")
	cmd.Stdin = strings.NewReader(stream)
	testkit.Run(w.t, cmd).Want(w.t, 0)
	edit()
	w.Commit()
	w.Git("checkout", "-q", "change")
}

func TestScenario14OnlyThePullRequestsOwnChange(t *testing.T) {
	t.Parallel()
	w := newWorld(t, func(p *testkit.Project) { p.Replace("count.sh", "bash\n", "bash\n#\n#\n#\n") })
	w.advanceMain(400, func() {
		w.Replace("count.sh", "bash\n", "bash\n# Three lines\n# that only\n# main has.\n")
		w.Write("theirs.py", "print()\n")
	})
	w.Write("README.md", "A typo.")
	w.push().run().want(results.Skipped)

	w.Write("count.sh", strings.Replace(testkit.BuggyCount, "bash\n", "bash\n#\n#\n#\n", 1))
	o := w.push().run("INPUT_COMMENT=inline").want(results.Fail)
	equal(t, "the base", o.Results().Base, w.Git("rev-parse", "main"))
	equal(t, "annotations", w.failures(), "count.sh:5")
	equal(t, "the review comment's line", w.hub.ReviewComments()[0].Line, 5)
	lacks(t, "the comment", w.comment(), "theirs.py")

	// The same with the head itself checked out, before and after it takes main in.
	baseOfHead := func() string {
		s := w.step("pull_request", "change", w.pullPayload())
		s.sha = w.merge
		return s.run().want(results.Fail).Results().Base
	}
	equal(t, "the merge base", baseOfHead(), w.base)
	w.Git("merge", "-q", "main")
	w.push()
	equal(t, "the merge base", baseOfHead(), w.Git("rev-parse", "main"))
}

func TestScenario15APushWithNoUsableBefore(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	before := w.pushBug().head
	w.Write("README.md", "A typo.")
	w.push()
	for before, verdict := range map[string]results.Verdict{
		before: results.Skipped, w.base: results.Fail, strings.Repeat("0", 40): results.Fail,
		strings.Repeat("5", 40): results.Fail,
	} {
		w.step("push", "change", object{"before": before, "after": w.head, "deleted": false}).run().want(verdict)
		equal(t, "the check's commit", w.check().Head, w.head)
	}
	equal(t, "comments", len(w.hub.Comments()), 0)
}

// runnerUID stands for the user of a runner, whose workspace a container's root works in.
const runnerUID = 1001

func (s *step) giveToRunner() *step {
	if os.Geteuid() == 0 {
		testkit.Run(s.w.t, s.Command("chown", "-R", fmt.Sprintf("%d:%[1]d", runnerUID), s.Dir)).Want(s.w.t, 0)
	} else {
		s.Env = append(s.Env, "GIT_TEST_ASSUME_DIFFERENT_OWNER=1")
	}
	return s
}

func TestScenario16AnotherOwnerAndAFailingGit(t *testing.T) {
	t.Parallel()
	w := newWorld(t).pushBug()
	w.pullRequest().giveToRunner().run().want(results.Fail)

	w.pushFix()
	for fix, spoil := range map[string]func(*step){
		"index": func(s *step) {
			s.Write(".git/index", "not an index, but long enough to pass for one at a glance")
		},
		"actions/checkout": func(s *step) { s.Remove(".git") },
		"fetch-depth: 0":   func(s *step) { s.Git("remote", "set-url", "origin", w.hub.URL+"/gone") },
	} {
		s := w.pullRequest()
		spoil(s)
		equal(t, "the file's verdict", s.run().want(results.Error, fix).Results().Verdict, results.Error)
	}
}

func TestScenario17ManyAndOddFiles(t *testing.T) {
	t.Parallel()
	odd := []string{
		"café.sh", "two words.sh", "new\nline.sh", "-dash.sh", "link.sh", "old.sh", "new.sh", "deleted.sh",
		"vendor/module", "z-last.sh",
	}
	w := newWorld(t, func(p *testkit.Project) {
		p.Write("old.sh", "echo renamed\n")
		p.Write("deleted.sh", "echo deleted\n")
	})
	for i := range 3001 - len(odd) {
		w.Write(fmt.Sprintf("docs/%d.md", i), "")
	}
	for _, name := range append(odd[:4:4], "z-last.sh") {
		w.Write(name, "echo\n")
	}
	must(t, os.Symlink("count.sh", filepath.Join(w.Dir, "link.sh")))
	w.Git("mv", "old.sh", "new.sh")
	w.Remove("deleted.sh")
	must(t, os.MkdirAll(filepath.Join(w.Dir, "vendor/module"), 0o755))
	w.Git("update-index", "--add", "--cacheinfo", "160000,"+w.base+",vendor/module")

	uncovered := map[string]bool{}
	for _, finding := range w.push().run().want(results.Skipped).Results().Findings {
		if name, ok := strings.CutPrefix(finding.ID, "uncovered:"); ok {
			uncovered[name] = true
		}
	}
	for _, name := range odd {
		equal(t, name+" is uncovered", uncovered[name], true)
	}
	equal(t, "findings", len(uncovered), len(odd))
}

func TestScenario18MergeQueue(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.advanceMain(1, func() { w.Write("theirs.py", "print()\n") })
	base := w.pushBug().Git("rev-parse", "main")
	o := w.step("merge_group", mergeRef, object{"merge_group": object{"base_sha": base, "head_sha": w.merge}}).run().
		want(results.Fail)
	equal(t, "the base", o.Results().Base, base)
	equal(t, "the check's commit", w.check().Head, w.merge)
	equal(t, "requests", len(w.hub.Requests("")), 2) // the reviews and the check run
}

// inventory describes every file and folder below dir, .git included.
func inventory(t *testing.T, dir string) map[string]string {
	all := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		must(t, err)
		info, err := entry.Info()
		must(t, err)
		data, _ := os.ReadFile(filepath.Join(dir, name))
		owner := info.Sys().(*syscall.Stat_t)
		all[name] = fmt.Sprintf("%d:%d %s %x", owner.Uid, owner.Gid, info.Mode(), sha256.Sum256(data))
		return nil
	}))
	return all
}

func TestScenario20TheWorkspaceIsAsBefore(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Write("count.sh", testkit.BuggyCount+"echo more >>SPEC.md\n")
	s := w.push().pullRequest().giveToRunner()
	before, temp := inventory(t, s.Dir), t.TempDir()
	must(t, os.Chmod(filepath.Dir(temp), 0o755))
	s.run("INPUT_RESULTS=out/put/results.json", "TMPDIR="+temp).want(results.Fail, "got 2, want 4")
	after := inventory(t, s.Dir)
	for _, made := range []string{"out", "out/put", "out/put/results.json"} {
		equal(t, "the owner of "+made, strings.Fields(after[made])[0], strings.Fields(before["."])[0])
		delete(after, made)
	}
	if !maps.Equal(before, after) {
		maps.DeleteFunc(after, func(name, now string) bool { return before[name] == now })
		t.Errorf("the workspace changed: %v", after)
	}
	equal(t, "entries left in the temporary folder", len(inventory(t, temp))-1, 0)
}

func TestACheckoutOfSomethingElseIsAnError(t *testing.T) {
	t.Parallel()
	w := newWorld(t).pushBug()
	s := w.step("pull_request", "main", w.pullPayload())
	s.sha = w.merge
	s.run().want(results.Error, "leave `ref` out")

	s = w.step("push", "main", object{"before": w.base, "deleted": false})
	s.sha = w.head
	s.run().want(results.Error, "leave `ref` out")
}

func TestAMergeCommitOfAnOlderHeadIsAnError(t *testing.T) {
	t.Parallel()
	w := newWorld(t).pushFix()
	s := w.pullRequest()
	w.Git("update-ref", "refs/pull/7/older", w.merge)
	s.payload = w.pushBug().pullPayload()
	s.run().want(results.Error, "push again")

	// A squashed pull request's commit never holds its head.
	w.advanceMain(1, func() { w.Write("count.sh", testkit.BuggyCount) })
	w.step("pull_request", "main", overlay(w.pullPayload(), object{"pull_request": object{"merged": true}})).run().
		want(results.Fail)
}

func TestAPushWithoutGitHubSHA(t *testing.T) {
	t.Parallel()
	w := newWorld(t).pushBug()
	w.step("push", "change", object{"before": w.base, "after": w.head, "deleted": false}).run("GITHUB_SHA=").
		want(results.Fail)
	equal(t, "the check's commit", w.check().Head, w.head)
}

func TestALinkCannotSwapTheProject(t *testing.T) {
	t.Parallel()
	w := newWorld(t, inFolder("tool"), func(p *testkit.Project) { p.Write("quiet/README.md", "") })
	w.Remove("tool")
	must(t, os.Symlink("quiet", filepath.Join(w.Dir, "tool")))
	w.push().run("INPUT_WORKING_DIRECTORY=tool").want(results.Error, "through a link")
}

func TestTheTokenGoesOnlyToGitHubAndOnNoCommandLine(t *testing.T) {
	t.Parallel()
	w := newWorld(t).pushBug()
	trace := filepath.Join(t.TempDir(), "trace")
	w.run("GIT_TRACE=" + trace).want(results.Fail)
	contains(t, "git's trace", read(t, trace), "git fetch")
	lacks(t, "git's trace", read(t, trace), "Basic", "madeUp")

	// The origin is now another host than the server, and its repository is private.
	w.run("GITHUB_SERVER_URL=http://127.0.0.1:1").want(results.Error, "could not read Username")
}

// Landlock cannot keep the fetched base read-only in /tmp and still let a case make a file there.
func TestAFetchedBaseLeavesTmpWritable(t *testing.T) {
	t.Parallel()
	// As on a runner, nothing else that is kept from cases lies in /tmp.
	runner, err := os.MkdirTemp("/var/tmp", "earnedpass-test-") //nolint:usetesting // t.TempDir is in /tmp
	if err != nil {
		t.Skip("needs a folder outside /tmp: ", err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(runner) })
	w := newWorld(t, func(p *testkit.Project) {
		addCases(p, 1, `rm "$(mktemp -p /tmp)" && git cat-file -t "$(git cat-file -p HEAD | sed -n '2s/parent //p')"`,
			"commit")
	})
	s := w.pushFix().pullRequest()
	testkit.Run(t, s.Command("bash", "-ec", `cp -a . "$0/work"; mkdir "$0/temp" "$0/home"`, runner)).Want(t, 0)
	s.Dir, s.temp = runner+"/work", runner+"/temp"
	s.run("HOME="+runner+"/home", "TMPDIR=").want(results.Pass)
}
