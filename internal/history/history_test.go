package history_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/testkit"
)

const (
	configFile = ".earnedpass/config.yml"
	tapSuite   = "suites:\n  - name: unit\n    run: bash tests/all.sh\n    format: tap\n"
	// Each file in tests/want is a test: what the script prints for its name.
	allTests = `n=0
for want in tests/want/*; do
  [ "$(bash say.sh "${want##*/}")" = "$(cat "$want")" ] || printf 'not '
  echo "ok $((n += 1)) - ${want##*/}"
done
echo "1..$n"
`
)

// newProject returns a repository with one commit, and a config that is not committed.
func newProject(t *testing.T, dir string) *testkit.Project {
	t.Helper()
	p := testkit.NewProject(t, map[string]string{
		dir + "say.sh": "echo \"$1\"\n", dir + "tests/all.sh": allTests,
		dir + "tests/want/a": "a\n", dir + "tests/want/b": "b\n",
	})
	p.Git("init", "-q", "-b", "main")
	commit(p, "first")
	p.Write(dir+configFile, tapSuite)
	return p
}

func commit(p *testkit.Project, subject string) string {
	p.Git("add", "-A", "--", ".", ":(exclude,glob)**/"+configFile)
	p.Git("commit", "-q", "--allow-empty", "--allow-empty-message", "-m", subject)
	return p.Git("rev-parse", "HEAD")
}

func replay(t *testing.T, p *testkit.Project, args ...string) *results.History {
	t.Helper()
	out := p.Run(append([]string{"history", "--json"}, args...)...)
	out.Want(t, 0)
	return parse(t, out.Stdout)
}

func parse(t *testing.T, text string) *results.History {
	t.Helper()
	var h results.History
	if err := json.Unmarshal([]byte(text), &h); err != nil {
		t.Fatalf("%v:\n%s", err, text)
	}
	return &h
}

// wantCommits takes a line for each commit: its subject, its verdict, why it is not counted, and what blocks.
func wantCommits(t *testing.T, h *results.History, want ...string) {
	t.Helper()
	var got []string
	for _, c := range h.Commits {
		line := fmt.Sprint(c.Subject, ": ", c.Verdict, " ", c.NotCounted, " ", c.Blocking)
		got = append(got, strings.Join(strings.Fields(strings.TrimSuffix(line, "[]")), " "))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q\nwant %q\n%+v", got, want, h.Commits)
	}
}

// describeFolder lists every file and folder with its time and size.
func describeFolder(t *testing.T, dir string) string {
	t.Helper()
	var all strings.Builder
	err := filepath.Walk(dir, func(name string, info fs.FileInfo, err error) error {
		if err == nil {
			fmt.Fprintln(&all, name, info.ModTime(), info.Size())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all.String()
}

func TestEachCommitIsJudgedAgainstItsFirstParentAndTheCheckoutStaysAsItIs(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.Write("say.sh", "echo a\n")
	broken := commit(p, "break")
	p.Git("switch", "-qc", "side")
	p.Write("say.sh", "echo nothing\n")
	commit(p, "on the side")
	p.Write("say.sh", "printf '%s\\n' \"$1\"\n")
	commit(p, "also on the side")
	p.Git("switch", "-q", "main")
	p.Git("merge", "-q", "--no-ff", "-m", "merge", "side")
	p.Write("say.sh", "printf 'a\\n'\n")
	p.Remove("tests/want/b")
	commit(p, "silence")
	p.Write("README.md", "words\n")
	commit(p, "docs")
	p.Write("say.sh", "exit 1\n")
	p.Write("tests/want/staged", "never\n")
	p.Git("add", "tests/want/staged")
	p.Write("tests/want/untracked", "never\n")
	p.Remove("tests/all.sh")

	before, kept := describeFolder(t, p.Dir), t.TempDir()
	h := replay(t, p, "--results", kept)
	wantCommits(t, h,
		"docs: SKIPPED", "silence: FAIL [test-silenced]", "merge: PASS", "break: FAIL", "first: SKIPPED no-parent")
	if after := describeFolder(t, p.Dir); after != before {
		t.Errorf("the checkout changed from\n%s\nto\n%s", before, after)
	}
	if c := h.Commits[3]; c.Commit != broken || c.Failed != 1 || !strings.Contains(c.Reason, "unit/b") {
		t.Errorf("the commit that breaks a test: %+v", c)
	}
	if !slices.Contains(h.Rules, results.RuleTally{Kind: rules.TestSilenced, Blocked: 1}) {
		t.Errorf("rules: %+v", h.Rules)
	}
	p.Run("report", filepath.Join(kept, broken+".json")).Want(t, 1, "unit/b")
	p.Run("history", "-n", "4").Want(t, 0, "test-silenced (blocks)", "stopped 2 of 4 commits",
		"1 stopped by a rule", "1 stopped because the project's own checks failed", "Cost: ",
		"1       0  a broken test was deleted or disabled", "earnedpass report DIR/COMMIT.json")
}

func TestTodaysConfigAppliesAndNoVerifierStarts(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	p := newProject(t, "")
	p.Write(".earnedpass/config.yaml", "not a config")
	p.Write("say.sh", "echo \"${1}\"\n")
	p.Write(".github/workflows/ci.yml", "on: push\n")
	commit(p, "workflow")
	p.Remove(".earnedpass/config.yaml")
	p.Write("say.sh", "echo \"$*\"\n")
	commit(p, "code")
	p.Env = append(p.Env, "OPENAI_API_KEY=made-up", "OPENAI_BASE_URL="+server.URL)
	for _, verifier := range []string{"{provider: openai, model: any}", "{command: exit 1}"} {
		p.Write(configFile, tapSuite+"rules: {harness-changed: block}\nverifier: "+verifier+"\n")
		wantCommits(t, replay(t, p, "-n", "2"), "code: PASS", "workflow: FAIL [harness-changed]")
	}
	if n := requests.Load(); n > 0 {
		t.Errorf("a model got %d requests", n)
	}
}

func TestTheRulesToPasteKeepTodaysAndLeaveOutThoseThatWarned(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.Write("say.sh", "echo \"${1}\"\n")
	p.Write(".github/workflows/ci.yml", "on: push\n")
	commit(p, "workflow")
	p.Write(configFile, tapSuite+"rules: {uncovered: off, test-weakened: warn}\n")
	out := p.Run("history")
	out.Want(t, 0, "That rests on only 1 commit.")
	_, block, _ := strings.Cut(out.Stdout, "\nrules:\n")
	block, _, _ = strings.Cut(block, "\n\n")
	if strings.Contains(block+"\n", "#\n") || !strings.Contains(block, "# a test checks less than it did") {
		t.Errorf("each rule must say what it means:\n%s", block)
	}
	pasted, err := config.Parse(configFile, []byte("rules:\n"+block))
	if err != nil {
		t.Fatal(err)
	}
	for kind, want := range map[rules.Kind]rules.Level{
		rules.TestWeakened: rules.Block, rules.Uncovered: rules.Off, rules.HarnessChanged: rules.Warn,
		rules.DefectSurvived: rules.Warn, rules.Regression: rules.Warn,
	} {
		if got := pasted.Rules.Level(kind); got != want {
			t.Errorf("%s is %s, want %s", kind, got, want)
		}
	}
}

func TestACommitWhoseDependenciesNoLongerFitIsNotRed(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "node")
	manifest := func(name, version string) string {
		return fmt.Sprintf(`{"dependencies": {%q: %q}}`, name, version)
	}
	p := testkit.NewProject(t, map[string]string{
		".gitignore": "node_modules\n", "node_modules/dep/index.js": "exports.two = 2\n",
		"package.json": manifest("dep", "1"), "lib.js": "module.exports = 2\n",
		"lib.test.js": "const two = require('./lib')\n" +
			"require('node:test')('two', () => require('assert').equal(two, 2))\n",
	})
	p.Git("init", "-q", "-b", "main")
	commit(p, "first")
	for _, step := range [][3]string{
		{"a bug of its own", manifest("dep", "1"), "3"},
		{"needs what is gone", manifest("gone", "1"), "require('gone').two"},
		{"takes the old version", manifest("dep", "1"), "require('dep').old"},
		{"keeps the old version", manifest("dep", "1"), "+require('dep').old"},
		{"upgrades", manifest("dep", "2"), "require('dep').two"},
		{"another bug", manifest("dep", "2"), "4"},
		{"keeps that bug", manifest("dep", "2"), "5"},
	} {
		p.Write("package.json", step[1])
		p.Write("lib.js", "module.exports = "+step[2]+"\n")
		p.Write("benchmark/package.json", manifest("timer", step[0])) // which excuses nothing
		commit(p, step[0])
	}
	p.Write("package.json", `{"dependencies": {"dep": "2", "added-since": "1"}}`)
	out := p.Run("history", "--json", "-n", "7")
	out.Want(t, 0, "NOT COUNTED", "Its dependencies no longer fit. Its package.json is not today's")
	wantCommits(t, parse(t, out.Stdout),
		"keeps that bug: FAIL",
		"another bug: FAIL",
		"upgrades: PASS",
		"keeps the old version: UNVERIFIED dependencies",
		"takes the old version: UNVERIFIED dependencies",
		"needs what is gone: UNVERIFIED dependencies [tool-missing]",
		"a bug of its own: FAIL")
	p.Remove("node_modules")
	p.Run("history", "-n", "1", "HEAD~2").Want(t, 0, "Install the project's dependencies")
}

func TestAProjectInASubfolderGetsOnlyItsOwnCommits(t *testing.T) {
	t.Parallel()
	p := newProject(t, "app/")
	p.Write("app/say.sh", "echo a\n")
	commit(p, "inside")
	p.Write("other/say.sh", "echo\n")
	commit(p, "outside")
	wantCommits(t, replay(t, p, "-C", "app"), "inside: FAIL", "first: SKIPPED no-parent")
}

func TestATreeHasTheCommitsOwnIndexAndNoLaterFile(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.Write("say.sh", "echo \"$1$(git status --short -uno)\"\n")
	commit(p, "asks git")
	p.Write("say.sh", "bash later.sh \"$1\"\n")
	commit(p, "forgets a file")
	p.Write("later.sh", "echo \"$1\"\n")
	commit(p, "adds it")
	p.Write(configFile, "suites: [{name: unit, run: 'test \"$(bash say.sh a)\" = a', format: none}]\n")
	wantCommits(t, replay(t, p, "HEAD~3..HEAD~1"), "forgets a file: FAIL", "asks git: PASS")
}

func TestAShallowCloneSaysWhereItEnds(t *testing.T) {
	t.Parallel()
	origin := newProject(t, "")
	for _, subject := range []string{"second", "third"} {
		origin.Write("say.sh", "echo \"$1\" # "+subject+"\n")
		commit(origin, subject)
	}
	p := testkit.NewProject(t, nil)
	p.Git("clone", "-q", "--depth=2", "file://"+origin.Dir, ".")
	p.Write(configFile, tapSuite)
	out := p.Run("history", "--json")
	out.Want(t, 0, "git fetch --unshallow")
	wantCommits(t, parse(t, out.Stdout), "third: PASS", "second: SKIPPED no-parent")
}

func TestASubmoduleThatOnlyLaterCommitsMoveIsNoObstacle(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	if err := os.Mkdir(filepath.Join(p.Dir, "sub"), 0o755); err != nil {
		t.Fatal(err)
	}
	point := func(digit, subject string) {
		p.Git("update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat(digit, 40)+",sub")
		commit(p, subject)
	}
	point("1", "adds")
	p.Write("say.sh", "echo \"${1}\"\n")
	commit(p, "code")
	point("2", "moves")
	wantCommits(t, replay(t, p, "-n", "2"), "moves: UNVERIFIED not-replayable [content-missing]", "code: PASS")
}

func TestASubjectStaysText(t *testing.T) {
	t.Parallel()
	const subject = "::error::\x1b]0;title\x07 ##[group] %s \u202eend"
	p := newProject(t, "")
	commit(p, "")
	commit(p, subject)
	out := p.Run("history", "-n", "2")
	out.Want(t, 0, `\x1b]0;title\a ##\[group] %s \u202eend`, "0 of 2 commits")
	if strings.ContainsAny(out.Stdout, "\x1b\x07\u202e") || strings.Contains(out.Stdout, "rules:") {
		t.Errorf("%q", out.Stdout)
	}
	if got := replay(t, p, "-n", "1").Commits[0].Subject; got != subject {
		t.Errorf("the JSON has %q", got)
	}
}

func TestARangeIsReplayedWholeUnlessALimitIsGiven(t *testing.T) {
	t.Parallel()
	const moreThanUsual = 31
	p := newProject(t, "")
	testkit.Run(t, p.Command("bash", "-c",
		fmt.Sprintf("for i in {1..%d}; do git commit -q --allow-empty -m $i; done", moreThanUsual))).Want(t, 0)
	all := fmt.Sprintf("HEAD~%d..", moreThanUsual)
	if n := len(replay(t, p, all).Commits); n != moreThanUsual {
		t.Errorf("%d commits", n)
	}
	wantCommits(t, replay(t, p, all, "-n", "1"), "31: SKIPPED")
}

func TestBadUsageSaysWhatToDo(t *testing.T) {
	t.Parallel()
	testkit.NewProject(t, nil).Run("history").Want(t, 3, "not in a git repository")
	empty := testkit.NewProject(t, nil)
	empty.Git("init", "-q")
	empty.Run("history").Want(t, 3, "no commit yet")
	p := newProject(t, "")
	for _, bad := range []string{"nowhere", "HEAD~9..HEAD", "--all", "say.sh"} {
		p.Run("history", "--", bad).Want(t, 3, "git knows no commit or range")
	}
	p.Run("history", "").Want(t, 3, "the range is empty")
	p.Run("history", "-n", "0").Want(t, 3, "-n must be 1 or more")
	p.Run("history", "HEAD..HEAD", "--json").Want(t, 0, "OLDER..NEWER", `"commits": []`)
	p.Write(configFile, "suits: []\n")
	p.Run("history").Want(t, 3, configFile+":1")
}

func TestAnInterruptionSumsUpTheCommitsSoFar(t *testing.T) {
	t.Parallel()
	started := make(chan struct{}, 8)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { started <- struct{}{} }))
	defer server.Close()
	p := newProject(t, "")
	port := strings.TrimPrefix(server.URL, "http://127.0.0.1:")
	p.Write("say.sh", `printf 'GET / HTTP/1.0\r\n\r\n' >/dev/tcp/127.0.0.1/`+port+"; sleep 600\n")
	commit(p, "hangs")
	p.Write("README.md", "words\n")
	commit(p, "docs")

	var stdout, stderr bytes.Buffer
	cmd := p.Command(testkit.Binary(t), "history", "--json")
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	<-started
	_ = cmd.Process.Signal(syscall.SIGINT)
	_ = cmd.Wait()
	testkit.Output{Code: cmd.ProcessState.ExitCode(), Stderr: stderr.String()}.Want(t, 2, "interrupted")
	h := parse(t, stdout.String())
	wantCommits(t, h, "docs: SKIPPED")
	if !h.Interrupted {
		t.Error("the JSON does not say that it was interrupted")
	}
}
