package action_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/earnedpass/earnedpass/internal/results"
)

const falseClaim = `[{"run": "./count.sh alpha sample.txt", "expected": "9", "status": "PASS"}]`

func TestGateModeWritesItsOwnResults(t *testing.T) {
	t.Parallel()
	w := newWorld(t).pushFix()
	s, post := w.pullRequest(), w.afterRun()
	s.Write("results.json", falseClaim)
	for i := 1; i <= 2; i++ {
		o := s.run("INPUT_MODE=gate", "INPUT_GATE_RESULTS=out/ours.json", fmt.Sprintf("INPUT_SHARD=%d/2", i))
		equal(t, "the results output", o.outputs["results"], "out/ours.json")
		post.Write(fmt.Sprintf("%d.json", i), o.Read("out/ours.json"))
	}
	post.run("INPUT_MODE=report", "INPUT_RESULTS=?.json").want(results.Fail, "got 1, want 9")

	must(t, os.Symlink(".", filepath.Join(s.Dir, "link")))
	for input, want := range map[string]string{
		"GATE_RESULTS=./results.json": "the file to check", "GATE_RESULTS=link/results.json": "the file to check",
		"SHARD=1/2": "needs `gate_results`",
	} {
		s.run("INPUT_MODE=gate", "INPUT_"+input).want(results.Error, want)
	}
	s.Run("gate", "--results", "link/results.json").Want(t, 3, "would overwrite")
	s.run("INPUT_GATE_RESULTS=ours.json", "INPUT_RESULTS=other.json").want(results.Error, "has no meaning")
	equal(t, "the file that was read", s.Read("results.json"), falseClaim)
}

func TestAGatesResultsHoldItsRefusal(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Write("claims.json", `[{"run": "./count.sh alpha sample.txt", "expected": "1"}]`)
	o := w.pushFix().run("INPUT_MODE=gate", "INPUT_RESULTS=claims.json", "INPUT_GATE_RESULTS=results.json")
	o.want(results.Unverified, "git tracks claims.json")
	equal(t, "the file's verdict", o.Results().Verdict, results.Unverified)
}

func TestCommentOffSaysThatNothingIsCarried(t *testing.T) {
	t.Parallel()
	const notice = "`comment: off`"
	s := newWorld(t).pushFix().pullRequest()
	lacks(t, "a run with no verifier", s.run("INPUT_COMMENT=off", "INPUT_RESULTS=ours.json").summary, notice)
	s.Write("results.json", falseClaim)
	contains(t, "the summary", s.run("INPUT_MODE=gate", "INPUT_COMMENT=off").summary, notice)
	lacks(t, "a run with a comment", s.run("INPUT_MODE=gate").summary, notice)
}
