package action_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
	"github.com/earnedpass/earnedpass/internal/testkit/fakegithub"
)

// afterRun is the second workflow of the pair for forks. It checks nothing out.
func (w *world) afterRun() *step {
	return w.step("workflow_run", "", object{"workflow_run": object{
		"id": w.runs, "event": "pull_request", "head_sha": w.head, "head_branch": "change",
		"head_repository": object{"full_name": w.from}, "pull_requests": []any{},
	}})
}

func TestForksArePostedBySecondWorkflow(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.from = "stranger/octo-repo"
	w.hub.SetAccount("read-only", fakegithub.Account{Login: fakegithub.Bot, ReadOnly: true})
	w.hub.SetPull(fakegithub.Pull{Number: 1, Head: strings.Repeat("1", 40), Branch: "change"})
	post := func(file string) *outcome {
		s := w.afterRun()
		s.Write("results.json", file)
		return s.run("INPUT_MODE=report", "INPUT_COMMENT=inline")
	}
	green := w.pushFix().run("INPUT_GITHUB_TOKEN=read-only").wantLocally(results.Pass).Read("results.json")
	post(green).want(results.Pass)

	red := w.pushBug().run("INPUT_GITHUB_TOKEN=read-only").wantLocally(results.Fail).Results()
	post(green).want(results.Unverified, "another commit")
	post(green[:len(green)/2]).want(results.Unverified)
	w.afterRun().run("INPUT_MODE=report").want(results.Unverified, "No file matches")

	// The file claims a pass, names another pull request, and holds a command.
	trap := filepath.Join(t.TempDir(), "ran")
	red.Verdict, red.Cases[0].Case.Run = results.Pass, "touch "+trap
	data, err := json.Marshal(red)
	must(t, err)
	post(`{"number": 1, "pull_request": 1,` + string(data[1:])).want(results.Fail)
	equal(t, "the comment's pull request", w.hub.Comments()[0].Number, number)
	equal(t, "review comments", len(w.hub.ReviewComments()), 1)
	if _, err := os.Stat(trap); err == nil {
		t.Error("the file's command was run")
	}

	// A run that never reached the pipeline still leaves a file that says why.
	post(w.run("INPUT_GITHUB_TOKEN=read-only", "INPUT_COMMENT=wrong").wantLocally(results.Error).Read("results.json")).
		want(results.Error, "`comment`")
}

func TestTheRunsOwnListStandsInForTheSearch(t *testing.T) {
	t.Parallel()
	w := newWorld(t).pushBug()
	red := w.run("INPUT_COMMENT=off").Read("results.json")
	w.hub.Inject(fakegithub.Fault{Match: `GET .*/pulls(\?|$)`, Status: 404})
	post := func(head string, baseRepository int) *outcome {
		s := w.afterRun()
		listed := object{
			"number": number,
			"head":   object{"sha": head},
			"base":   object{"repo": object{"id": baseRepository}},
		}
		overlay(s.payload, object{
			"repository":   object{"id": 1},
			"workflow_run": object{"pull_requests": []any{listed}},
		})
		s.Write("results.json", red)
		return s.run("INPUT_MODE=report")
	}
	post(w.base, 1)
	post(w.head, 2)
	w.from = "stranger/octo-repo"
	post(w.head, 1)
	equal(t, "comments on the wrong pull request", len(w.hub.Comments()), 0)
	w.from = fakegithub.Repository
	post(w.head, 1).want(results.Fail)
}

func TestReportTakesTheCommandLinesFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t).pushBug()
	post := func(ref string) *outcome {
		verified, s := w.step("pull_request", ref, nil), w.afterRun()
		verified.Run("verify").Want(t, 1)
		s.Write("results.json", verified.Read("results.json"))
		return s.run("INPUT_MODE=report")
	}
	post("change").want(results.Fail)
	post(mergeRef).want(results.Unverified, "another commit", "the head itself checked out")
}

func TestOnlyReportRunsBesideSecrets(t *testing.T) {
	t.Parallel()
	w := newWorld(t).pushFix()
	w.afterRun().run().want(results.Error, "`mode: report`")
	w.step("pull_request_target", mergeRef, w.pullPayload()).run("INPUT_MODE=gate").
		want(results.Error, "`mode: report`")

	// Under pull_request_target, GITHUB_SHA is the base's, and results for it are not the change's.
	s := w.step("pull_request_target", "main", w.pullPayload())
	s.Run("verify").Want(t, 0)
	s.run("INPUT_MODE=report").want(results.Unverified, "another commit")
}

func TestReportRefusesACommittedFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Write("kept/results.json", "")
	must(t, os.Symlink("kept", filepath.Join(w.Dir, "link")))
	green := w.pushFix().run().Read("results.json")
	s := w.pullRequest()
	for file, verdict := range map[string]results.Verdict{
		"kept/results.json": results.Unverified,
		"link/results.json": results.Unverified,
		"new/results.json":  results.Pass,
	} {
		s.Write(file, green)
		s.run("INPUT_MODE=report", "INPUT_RESULTS="+file).want(verdict)
	}
}

func TestShardsMergeIntoOneRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t, func(p *testkit.Project) { addCases(p, 9, "./count.sh alpha sample.txt", "1") })
	for _, push := range []func() *world{w.pushBug, w.pushFix} {
		whole := push().run()
		verdict, annotations := whole.Results().Verdict, w.check().Annotations
		writes := len(w.hub.Requests("POST /repos")) + len(w.hub.Requests("PATCH"))
		gate := w.step("pull_request", "", w.pullPayload())
		for i := 1; i <= 3; i++ {
			o := w.run(fmt.Sprintf("INPUT_SHARD=%d/3", i))
			o.Want(t, min(o.Results().Count().Failed, 1))
			gate.Write(fmt.Sprintf("shards/%d/results.json", i), o.Read("results.json"))
		}
		equal(t, "writes after the shards", len(w.hub.Requests("POST /repos"))+len(w.hub.Requests("PATCH")), writes)
		merged := gate.run("INPUT_MODE=report", "INPUT_RESULTS=shards/*/results.json").want(verdict)
		withoutFooter := func(o *outcome) string { return o.summary[:strings.LastIndex(o.summary, "<sub>")] }
		equal(t, "the report, which lists every row", withoutFooter(merged), withoutFooter(whole))
		equal(t, "annotations", fmt.Sprint(w.check().Annotations), fmt.Sprint(annotations))
		if verdict == results.Pass {
			gate.run("INPUT_MODE=report", "INPUT_RESULTS=shards/[13]/results.json").
				want(results.Unverified, "Shard 2/3 is missing")
		}
	}
}

func TestADownloadedRepositoryRunsNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	green := w.pushFix().run().Read("results.json")
	s, trap := w.afterRun(), filepath.Join(t.TempDir(), "ran")
	// A sparse index that lacks a tree makes git fetch it.
	s.Write("folder/file", "")
	s.Commit()
	tree := s.Git("rev-parse", "HEAD:folder")
	s.Git("sparse-checkout", "set", "--cone", "--sparse-index", "none")
	s.Remove(filepath.Join(".git/objects", tree[:2], tree[2:]))
	for key, value := range map[string]string{
		"remote.origin.url": s.Dir, "remote.origin.promisor": "true",
		"remote.origin.uploadpack": "touch " + trap + "; false",
		"core.fsmonitor":           "touch " + trap + "; false",
	} {
		s.Git("config", key, value)
	}
	s.Write("results.json", green)
	s.run("INPUT_MODE=report")
	if _, err := os.Stat(trap); err == nil {
		t.Error("a command in the downloaded .git/config was run")
	}
}
