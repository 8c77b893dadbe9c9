package action_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
	"github.com/earnedpass/earnedpass/internal/testkit/fakegithub"
)

func TestABugGoesRedAndItsFixGreen(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	o := w.pushBug().run().want(results.Fail)
	equal(t, "the check's name", w.check().Name, "earnedpass report")
	equal(t, "annotations", w.failures(), "count.sh:2")
	contains(t, "the annotation", w.check().Annotations[0].Message, "got 2, want 4")
	equal(t, "the commits in the file", o.Results().Head+o.Results().PullHead, w.merge+w.head)
	equal(t, "review comments", len(w.hub.ReviewComments()), 0)
	id := w.hub.Comments()[0].ID
	equal(t, "passed", w.pushFix().run().want(results.Pass).outputs["passed"], "4")
	equal(t, "the comment's id", w.hub.Comments()[0].ID, id)
}

// The other tests use GitHub's examples only where they are installed. This one says so where they are not.
func TestPayloadsAreGitHubsOwn(t *testing.T) {
	testkit.Installed(t, "node_modules/@octokit/webhooks-examples")
	for event, path := range map[string][]string{
		"pull_request": {"pull_request", "base", "sha"}, "push": {"before"}, "merge_group": {"merge_group", "base_sha"},
		"workflow_run": {"workflow_run", "head_repository", "full_name"},
	} {
		var value any = example(t, event)
		for _, key := range path {
			value = value.(object)[key]
		}
		if _, ok := value.(string); !ok {
			t.Errorf("the example of %s has no %s", event, path)
		}
	}
}

func TestBadInputIsPostedOverAPass(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s := w.pushFix().pullRequest()
	s.run().want(results.Pass)
	for input, fix := range map[string]string{
		"MODE=verfy": `did you mean "verify"`, "COMMENT=no": "`comment`", "ADVISORY=maybe": "`advisory`",
		"SHARD=4/3":            "I/N",
		"WORKING_DIRECTORY=..": "leaves the workspace", "WORKING_DIRECTORY=absent": "no folder",
		"RESULTS=a\nverdict=PASS": "one value",
		"RESULTS=sample.txt":      "not a results file",
	} {
		s.run("INPUT_"+input).want(results.Error, fix)
	}
	equal(t, "changed files", s.Git("status", "--porcelain", "--untracked-files=no"), "")

	w.Replace(".earnedpass/config.yml", "paths:", "pahts:")
	w.push().run().want(results.Error)
	contains(t, "the comment", w.comment(), ".earnedpass/config.yml:4", `did you mean "paths"`)
	equal(t, "annotations", w.failures(), ".earnedpass/config.yml:4")
}

func TestAUsersResultsFileIsKept(t *testing.T) {
	t.Parallel()
	const theirs = `{"winner": "blue"}`
	s := newWorld(t, func(p *testkit.Project) { p.Write("results.json", theirs) }).pushFix().pullRequest()
	for _, input := range []string{"INPUT_MODE=verify", "INPUT_SHARD=wrong"} {
		equal(t, "the file", s.run(input).want(results.Error).Read("results.json"), theirs)
	}
	s.run("INPUT_RESULTS=ours.json").want(results.Pass)
}

func TestFailuresAreRememberedAcrossErrorAndSkipped(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.pushBug().run().want(results.Fail)
	w.push().run("INPUT_SHARD=wrong").want(results.Error)
	w.Git("checkout", "main", "count.sh")
	w.push().run().want(results.Skipped)
	lacks(t, "the comment", w.comment(), "Fixed")
	w.pushFix().run().want(results.Pass)
	contains(t, "the comment", w.comment(), "**Fixed:**")
}

func TestAdvisoryAndCommentOff(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	o := w.pushBug().run("INPUT_ADVISORY=True", "INPUT_COMMENT=off", "INPUT_NAME=trial")
	o.Want(t, 0, "::warning title=earnedpass::FAIL")
	equal(t, "the verdict", o.outputs["verdict"], "FAIL")
	equal(t, "the check", w.check().Name+" "+w.check().Conclusion, "trial report neutral")
	equal(t, "requests", len(w.hub.Requests("")), 2) // the reviews and the check run
}

func TestWithoutARunnerOrAToken(t *testing.T) {
	t.Parallel()
	p := testkit.CountProject(t)
	p.Run("action").Want(t, 0, "VERDICT: PASS", "Nothing was posted")
	p.Env = append(p.Env, "GITHUB_OUTPUT="+p.Dir)
	p.Run("action").Want(t, 0, "::warning::earnedpass: writing GITHUB_OUTPUT")
	p.Env = append(p.Env, "GITHUB_EVENT_NAME=pull_request")
	p.Run("action").Want(t, 3, "event cannot be read")
}

func TestGateModeRequiresAndReplaysTheFile(t *testing.T) {
	t.Parallel()
	s := newWorld(t).pushFix().pullRequest()
	s.run("INPUT_MODE=gate").want(results.Unverified)
	for expected, verdict := range map[int]results.Verdict{1: results.Pass, 9: results.Fail} {
		claims := fmt.Sprintf(`[{"run": "./count.sh alpha sample.txt", "expected": "%d", "status": "PASS"}]`, expected)
		s.Write("results.json", claims)
		o := s.run("INPUT_MODE=gate").want(verdict)
		equal(t, "the file", o.Read("results.json"), claims)
		equal(t, "the results output", o.outputs["results"], "")
	}
}

func TestAnUnsetTokenIsTheJobs(t *testing.T) {
	t.Parallel()
	s := newWorld(t).pushBug().pullRequest()
	s.run("INPUT_GITHUB_TOKEN=", "GITHUB_TOKEN="+fakegithub.Token)
	equal(t, "check runs with an empty input", len(s.w.hub.Checks()), 0)
	cmd := s.command("GITHUB_TOKEN=" + fakegithub.Token)
	cmd.Env = slices.DeleteFunc(cmd.Env, func(entry string) bool { return strings.HasPrefix(entry, "INPUT_") })
	s.outcome(testkit.Run(t, cmd)).want(results.Fail)
}

func TestSecretsAreMaskedEverywhere(t *testing.T) {
	t.Parallel()
	const key, password = "made_up-deploy*key_0123456789", "made-up-password"
	const runtime = "made-up-runtime-token-0123456789"
	w := newWorld(t, func(p *testkit.Project) {
		p.Replace(".earnedpass/config.yml", "artifacts:", "pass_env: [DEPLOY_KEY, DATABASE_URL, REGION]\nartifacts:")
	})
	w.Write("count.sh",
		fmt.Sprintf(
			"#!/usr/bin/env bash\necho $REGION $DEPLOY_KEY $DATABASE_URL\necho x$DEPLOY_KEY | base64\necho %s %s\n",
			fakegithub.Token, runtime))
	o := w.push().run("INPUT_COMMENT=inline", "REGION=far-north", "DEPLOY_KEY="+key,
		"DATABASE_URL=postgres://app:"+password+"@db/app", "ACTIONS_RUNTIME_TOKEN="+runtime)
	o.want(results.Fail)
	texts := []string{o.Stdout + o.Stderr, o.summary, o.Read("results.json")}
	for _, request := range append(w.hub.Requests("POST /repos"), w.hub.Requests("PATCH")...) {
		texts = append(texts, string(request.Body))
	}
	for _, text := range texts {
		contains(t, "a report", text, "far-north")
		lacks(t, "a report", text, "0123456789", password, base64.StdEncoding.EncodeToString([]byte("x" + key))[4:20])
	}
}

func TestACancelledJobLeavesNoCheckInProgress(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.pushFix().run().want(results.Pass)
	w.Write("count.sh", "#!/usr/bin/env bash\nsleep 25\n")
	s := w.push().pullRequest()
	var log bytes.Buffer
	cmd := s.command()
	cmd.Stdout = &log
	before := len(w.hub.Requests(""))
	must(t, cmd.Start())
	for len(w.hub.Requests("")) == before {
		time.Sleep(10 * time.Millisecond)
	}
	time.Sleep(time.Second) // long enough to reach the cases, though any moment must do
	equal(t, "check runs while the job runs", len(w.hub.Checks()), 1)
	must(t, cmd.Process.Signal(syscall.SIGINT))
	_ = cmd.Wait()
	s.outcome(testkit.Output{Code: cmd.ProcessState.ExitCode(), Stdout: log.String()}).
		wantLocally(results.Unverified, "interrupted")
	equal(t, "the check", w.check().Status+" "+w.check().Conclusion, "completed cancelled")
	contains(t, "the comment", title(w.comment()), "UNVERIFIED")
}

func TestATestCommandIsASuite(t *testing.T) {
	t.Parallel()
	s := newWorld(t).pushFix().pullRequest()
	const input = "INPUT_TEST_COMMAND=test -e absent"
	stored := s.run(input).want(results.Fail).Read("results.json")
	if !strings.Contains(stored, `"test -e absent"`) {
		t.Errorf("no such suite in %s", stored)
	}
	s.run(input, "INPUT_MODE=report").want(results.Error)
}
