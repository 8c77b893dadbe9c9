package compat

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
	"github.com/earnedpass/earnedpass/internal/testkit/fakegithub"
)

// differences lists what old has and current lacks or changes. Added keys are allowed.
// Under a key in free, the value may differ.
func differences(place string, old, current any, free []string) []string {
	var found []string
	switch old := old.(type) {
	case object:
		current, _ := current.(object)
		for key, value := range old {
			if _, kept := current[key]; !kept {
				found = append(found, place+"."+key+" is gone")
			} else if !slices.Contains(free, key) {
				found = append(found, differences(place+"."+key, value, current[key], free)...)
			}
		}
	case []any:
		current, _ := current.([]any)
		if len(current) != len(old) {
			return []string{fmt.Sprintf("%s has %d items, and had %d", place, len(current), len(old))}
		}
		for i := range old {
			found = append(found, differences(fmt.Sprintf("%s[%d]", place, i), old[i], current[i], free)...)
		}
	default:
		if old != current {
			found = append(found, fmt.Sprintf("%s is %v, and was %v", place, current, old))
		}
	}
	return found
}

func wantNothingLost(t *testing.T, old, current string, free ...string) {
	t.Helper()
	for _, difference := range differences("results", decode[any](t, old), decode[any](t, current), free) {
		t.Error(difference)
	}
}

// wantResults compares the project's results.json with a stored one, apart from commits, the machine and wording.
func wantResults(t *testing.T, p *testkit.Project, stored string) {
	t.Helper()
	wantNothingLost(t, fixture(t, "results")[stored], p.Read("results.json"),
		"base", "head", "confinement", "seal", "replay", "message", "mend")
}

func TestTheConfigAndTheFrozenCaseGiveTheSameResults(t *testing.T) {
	t.Parallel()
	p := project(t, "frozen")
	p.Run("verify").Want(t, 0)
	wantResults(t, p, "pass.json")
}

func TestTheConfigsGlobsAndRulesStillApply(t *testing.T) {
	t.Parallel()
	p := project(t)
	p.Write("lib/notes.txt", "Edited.\n")
	p.Run("verify", "--base", "HEAD").Want(t, 0, "7a9cbd8f376f") // the verifier runs only for a touched artifact
	if r := p.Results(); len(r.Suites) > 0 {
		t.Errorf("a file outside the suite's `paths` ran it: %+v", r.Suites)
	}
	p.Write("stray.c", "int stray;\n")
	p.Run("verify", "--base", "HEAD").Want(t, 0)
	if r := p.Results(); len(r.Findings) > 0 {
		t.Errorf("`uncovered: off` left findings: %+v", r.Findings)
	}
}

func TestTheAcceptanceLiftsTheSameFindings(t *testing.T) {
	t.Parallel()
	p := project(t, "frozen")
	breakTheChecks(p)
	p.Run("verify", "--base", "HEAD").Want(t, 1)
	wantResults(t, p, "fail.json")

	unpack(t, p, "acceptance")
	p.Run("verify", "--base", "HEAD").Want(t, 0, "It counts lines now.")
	wantResults(t, p, "accepted.json")
}

func TestStoredResultsOpenWhole(t *testing.T) {
	t.Parallel()
	for _, archive := range []string{"results", "shards"} {
		for _, stored := range fixture(t, archive) {
			wantNothingLost(t, stored, encode(t, decode[results.Results](t, stored)))
		}
	}
}

func TestStoredResultsAreReported(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, fixture(t, "results"))
	for _, format := range []string{"text", "markdown", "junit"} {
		p.Run("report", "--format", format, "pass.json").Want(t, 0, "VERDICT: PASS", "001-two-on-a-line")
		p.Run("report", "--format", format, "fail.json").
			Want(t, 1, "VERDICT: FAIL", "got 2, want 4", "earnedpass accept harness-changed:unit/options.txt")
		p.Run("report", "--format", format, "accepted.json").Want(t, 0, "VERDICT: PASS")
	}
	p.Run("report", "accepted.json").Want(t, 0, "It counts lines now.")
}

func TestStoredResultsCanBeGatedAndFrozen(t *testing.T) {
	t.Parallel()
	p := project(t, "frozen")
	p.Write("stored.json", fixture(t, "results")["pass.json"])
	p.Run("gate", "stored.json").Want(t, 0)
	p.Run("freeze", "7a9cbd8f376f", "--results", "stored.json", "--why", "One match.").Want(t, 0, "It passes now")
}

func TestStoredShardsMerge(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, fixture(t, "shards"))
	p.Run("report", "shard-1.json", "shard-2.json", "shard-3.json").
		Want(t, 0, "001-two-on-a-line", "the-environment", "7a9cbd8f376f", "suite unit", "4 passed", "VERDICT: PASS")
	p.Run("report", "shard-1.json", "shard-3.json").Want(t, 2, "shard-missing")
}

func TestTheCommentsCarriedCaseIsReplayed(t *testing.T) {
	t.Parallel()
	const carried = "0b27abed866d"
	forgetful := newPullRequest(t)
	out, _ := forgetful.runAction(t, testkit.Binary(t))
	out.Want(t, 0) // so only the comment can reveal the bug

	p := newPullRequest(t)
	stored := fixture(t, "comment")["comment.md"]
	p.hub.AddComment(fakegithub.Comment{Number: pullNumber, Author: fakegithub.Bot, Body: stored})
	out, _ = p.runAction(t, testkit.Binary(t))
	out.Want(t, 1, "verifier-case-failed:count/"+carried, "got 2, want 4")
	comments := p.hub.Comments()
	if len(comments) != 1 || comments[0].Body == stored {
		t.Fatalf("the stored comment was not updated in place: %+v", comments)
	}
	// The hidden state also holds the ids that failed, and this case is among them.
	if strings.Contains(strings.ToLower(comments[0].Body), "newly failing") {
		t.Errorf("the stored failure is called new:\n%s", comments[0].Body)
	}

	p.Write("count.sh", fixture(t, "project")["count.sh"]+"# Fixed.\n")
	p.Git("commit", "-qam", "fix")
	out, _ = p.runAction(t, testkit.Binary(t))
	out.Want(t, 0, carried)
}
