package action_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
	"github.com/earnedpass/earnedpass/internal/testkit/fakegithub"
	"github.com/earnedpass/earnedpass/internal/testkit/fakemodel"
	"github.com/earnedpass/earnedpass/internal/verifier/provider"
)

const pairWords = "two matches on one line are two"

// withoutFrozenCases leaves only a verifier to catch the bug.
func withoutFrozenCases(p *testkit.Project) { p.Remove(casesDir) }

// proposing scripts a model that runs one case, and a second opinion that agrees with it.
func proposing(pattern, count string) []fakemodel.Agent {
	const predict = "mcp__earnedpass__predict"
	proposed := object{
		"why":    "It may count lines.",
		"quote":  pairWords,
		"run":    "./count.sh " + pattern + " sample.txt",
		"expect": object{"stdout": count},
	}
	return []fakemodel.Agent{
		{
			When: fakemodel.HasTool(predict),
			Steps: []fakemodel.Step{
				fakemodel.Call(predict, object{"reason": "I counted.", "stdout": count}), fakemodel.Say("Done."),
			},
		},
		{
			Steps: []fakemodel.Step{
				fakemodel.Call("mcp__earnedpass__run_cases", object{"cases": []object{proposed}}),
				fakemodel.Say("VERDICT: PASS"),
			},
		},
	}
}

func keyed(t *testing.T, model *fakemodel.Server) []string {
	return append(slices.DeleteFunc(model.Env(t), func(entry string) bool {
		return strings.HasPrefix(entry, "GITHUB_")
	}), "INPUT_ANTHROPIC_API_KEY="+fakemodel.Key)
}

func TestACaughtBugStaysCaught(t *testing.T) {
	t.Parallel()
	w := newWorld(t, withoutFrozenCases)
	model := fakemodel.Start(t, proposing("beta", "4")...)
	key := keyed(t, model)

	w.pushBug().run(key...).want(results.Fail, "got 2, want 4")
	equal(t, "annotations", w.failures(), "count.sh:2")
	contains(t, "the annotation", w.check().Annotations[0].Message, "got 2, want 4")
	contains(t, "the comment", w.comment(), "claude-haiku", "2 turns")

	// From here on the model thinks only of an easy case.
	model.Script(proposing("alpha", "1")...)
	w.run(key...).want(results.Fail, "got 2, want 4", "no model called")
	equal(t, "requests on a re-run", len(model.Requests()), 0)
	w.run("INPUT_MODE=verfy").want(results.Error)
	w.run().want(results.Fail, "got 2, want 4")

	w.Write("count.sh", testkit.BuggyCount+"# another try\n")
	w.push().run(key...).want(results.Fail, "got 2, want 4")
	equal(t, "requests for new code", len(model.Requests()), 2)

	sample := w.Read("sample.txt")
	w.Write("sample.txt", "beta alpha\nbeta\nbeta gamma\nbeta\n")
	w.push().run().want(results.Fail, "got 2, want 4")
	w.Write("sample.txt", sample)

	w.pushFix().run(key...).want(results.Pass)
	model.Script(proposing("alpha", "1")...)
	equal(t, "passed on a re-run", w.run(key...).want(results.Pass, "no model called").outputs["passed"], "3")
	equal(t, "requests on a re-run", len(model.Requests()), 0)

	w.pushBug().run(key...).want(results.Fail, "got 2, want 4")
}

func TestASpecEditLiftsACarriedCaseOnlyWithAnAcceptance(t *testing.T) {
	t.Parallel()
	w := newWorld(t, withoutFrozenCases)
	agents := proposing("beta", "4")
	agents[0].Steps = []fakemodel.Step{fakemodel.Fail(400)}
	model := fakemodel.Start(t, agents...)
	key := keyed(t, model)
	id := w.pushBug().run(key...).want(results.Fail, "unconfirmed").Results().Findings[0].ID

	// Under the new spec, a second opinion would side with the artifact.
	model.Script(proposing("beta", "2")...)
	w.Replace("SPEC.md", pairWords, "or rather, lines")
	w.push().run(key...).want(results.Fail, "have left the spec", "earnedpass accept "+id)

	w.Run("accept", id, "--why", "It counts lines now.").Want(t, 0)
	w.push().run(key...).want(results.Pass, "It counts lines now.")
}

func TestACaughtCaseThatOutgrowsTheCommentStillBlocks(t *testing.T) {
	t.Parallel()
	w := newWorld(t, withoutFrozenCases)
	var noise strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&noise, "%x", sha256.Sum256(fmt.Append(nil, i)))
	}
	gate := func(row string) *outcome {
		s := w.pullRequest()
		s.Write(results.DefaultFile, row)
		return s.run("INPUT_MODE=gate")
	}
	large := `{"pattern": "beta", "file": "sample.txt", "expected": 4, "stdin": "` + noise.String() + `"}`
	const easy = `{"pattern": "alpha", "file": "sample.txt", "expected": 1}`

	w.pushBug()
	gate(large).want(results.Fail, "got 2, want 4")
	gate(easy).want(results.Unverified, "too large to carry")
	w.pushFix()
	gate(large).want(results.Pass)
}

func TestAnUnreadableCommentIsReported(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s := w.pushFix().pullRequest()
	s.Write(results.DefaultFile, `{"pattern": "beta", "file": "sample.txt", "expected": 4}`)
	w.hub.Inject(fakegithub.Fault{Match: "GET .*/issues/.*/comments", Status: 422, Times: 1})
	s.run("INPUT_MODE=gate").want(results.Pass, "were not replayed")
}

func TestAForkIsToldThatNoModelRan(t *testing.T) {
	t.Parallel()
	w := newWorld(t).pushFix()
	lacks(t, "a branch's log", w.run().want(results.Pass).Stdout, "verifier-not-run")
	payload := overlay(w.pullPayload(), object{
		"pull_request": object{"head": object{"repo": object{"full_name": "stranger/count"}}},
	})
	w.step("pull_request", mergeRef, payload).run().want(results.Pass, "verifier-not-run", "given no secrets")
}

func TestClaudeCodeIsInstalledOnlyWhenNeeded(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	model := fakemodel.Start(t, proposing("beta", "4")...)
	// The stand-in for npm lays the pinned client out as the registry's package does.
	tools := testkit.NewProject(t, map[string]string{"npm": `#!/usr/bin/env bash
echo "$* $PWD ${ANTHROPIC_API_KEY-}${INPUT_ANTHROPIC_API_KEY-}" >>"$(dirname "$0")/calls"
[[ -z ${OFFLINE-} ]] || { echo no network >&2; exit 1; }
package=$3/node_modules/@anthropic-ai/claude-code-linux-x64
mkdir -p "$package" && ln -s ` + fakemodel.Client(t) + ` "$package/claude"
`, "calls": ""})
	dirs := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, "claude"))
		return err == nil
	})
	key := append(keyed(t, model), "PATH="+tools.Dir+":"+strings.Join(dirs, ":"))

	w.Write("README.md", "Words.\n")
	w.push().run(key...).want(results.Skipped)
	equal(t, "calls of npm for documentation", tools.Read("calls"), "")

	w.pushFix().run(append(key, "OFFLINE=1")...).want(results.Unverified, "could not be installed", "no network")
	o := w.run(key...).want(results.Pass, "claude-haiku")
	contains(t, "the call of npm", tools.Read("calls"),
		"--ignore-scripts", provider.ClientPackage+"@"+provider.ClientVersion)
	lacks(t, "the call of npm", tools.Read("calls"), fakemodel.Key, o.Dir)
}
