package action_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
	"github.com/earnedpass/earnedpass/internal/testkit/fakegithub"
)

const secondCase = "count/002-absent-pattern"

// pushWithoutCases pushes a change that deletes two frozen cases, which blocks until both are accepted.
func (w *world) pushWithoutCases() *world {
	w.Remove(casesDir + firstCase + ".yml")
	w.Remove(casesDir + secondCase + ".yml")
	return w.pushFix()
}

func accepting(line string) fakegithub.Review {
	return fakegithub.Review{Number: number, Author: "maintainer", CanPush: true, Body: "Fine.\n\n" + line}
}

const acceptBoth = "/earnedpass accept " + firstCase + " " + secondCase + " They repeat the spec."

func TestAReviewAcceptsFindings(t *testing.T) {
	t.Parallel()
	w := newWorld(t).pushWithoutCases()
	s := w.pullRequest()
	w.hub.SetReviews(accepting("/earnedpass accept " + firstCase + " count/009-absent pattern is gone too."))
	s.run().want(results.Fail, "FAIL  case-changed:"+secondCase)
	contains(t, "the comment", w.comment(), "**Accepted by `maintainer`**", "lift: `count/009-absent`")
	w.hub.SetReviews(accepting("/earnedpass accept tern " + firstCase + " An id's end is not an id."))
	s.run().want(results.Fail, "FAIL  case-changed:"+secondCase)

	review := accepting(acceptBoth)
	review.Commit = w.head
	w.hub.SetReviews(review)
	s.run().want(results.Pass, "accepted by maintainer")
	contains(t, "the comment", w.comment(), "## ✅ PASS", "They repeat the spec.")

	w.hub.Inject(fakegithub.Fault{Match: "POST /graphql", Status: 403, Times: 2}) // our login is asked first
	s.run().want(results.Fail, "could not be read")
	contains(t, "the comment", w.comment(), "No review lifts anything")

	w.push().run().want(results.Pass)
	contains(t, "the comment after a push", w.comment(), "## ⚠️ PASS", "an earlier commit, `"+review.Commit[:7])

	w.step("merge_group", mergeRef, object{"merge_group": object{
		"head_sha": w.merge, "base_sha": w.base, "head_ref": "refs/heads/gh-readonly-queue/pr-1-x/pr-7-" + w.base,
	}}).run().want(results.Pass, "accepted by maintainer")

	landed := w.step("push", mergeRef, object{"before": w.base, "after": w.merge, "deleted": false})
	landed.run().want(results.Fail)
	w.hub.SetPull(fakegithub.Pull{Number: number, Head: w.head, MergedAs: w.merge})
	landed.run().want(results.Pass, "accepted by maintainer")
}

func TestAReviewCanBeTheOnlyWayOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t, func(p *testkit.Project) {
		p.Replace(".earnedpass/config.yml", "artifacts:", "accept: review\nartifacts:")
	})
	w.Run("accept", firstCase, secondCase, "plan-narrowed:accept", "--why", "Mine.").Want(t, 0, "only a review")
	w.Replace(".earnedpass/config.yml", "accept: review\n", "")
	s := w.pushWithoutCases().pullRequest()
	s.run().want(results.Fail, "FAIL  plan-narrowed:accept", "mine.yml lifts nothing")
	lacks(t, "the comment", w.comment(), "--why", "Accepted by")
	lines := regexp.MustCompile(`(?m)^/earnedpass accept .*`).FindAllString(w.comment(), -1)
	equal(t, "lines to copy", len(lines), 2)
	review := accepting(strings.ReplaceAll(strings.Join(lines, "\n"), "REASON", "Agreed."))
	review.Commit = w.head
	w.hub.SetReviews(review)
	s.run().want(results.Pass)
	w.push().run().want(results.Fail, "FAIL  plan-narrowed:accept")
}

func TestAReviewCountsInShardsAndForks(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.from = "stranger/octo-repo"
	w.hub.SetAccount("read-only", fakegithub.Account{Login: fakegithub.Bot, ReadOnly: true})
	w.hub.SetReviews(accepting(acceptBoth))
	s, post := w.pushWithoutCases().pullRequest(), w.afterRun()
	for i := 1; i <= 2; i++ {
		o := s.run("INPUT_GITHUB_TOKEN=read-only", fmt.Sprintf("INPUT_SHARD=%d/2", i))
		post.Write(fmt.Sprintf("%d.json", i), o.Read("results.json"))
	}
	for _, comment := range []string{"summary", "off"} {
		o := post.run("INPUT_MODE=report", "INPUT_RESULTS=?.json", "INPUT_COMMENT="+comment).want(results.Pass)
		equal(t, "acceptances", strings.Count(o.summary, "Accepted by `maintainer`"), 1)
	}

	forged := s.run("INPUT_GITHUB_TOKEN=read-only").Results()
	forged.Accepted[0].By = "owner"
	data, err := json.Marshal(forged)
	must(t, err)
	post.Write("results.json", string(data))
	post.run("INPUT_MODE=report").want(results.Unverified, "never written")
	lacks(t, "the comment", w.comment(), "owner")
}
