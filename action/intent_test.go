package action_test

import (
	"testing"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
	"github.com/earnedpass/earnedpass/internal/testkit/fakegithub"
	"github.com/earnedpass/earnedpass/internal/testkit/fakemodel"
)

func TestAKeyInputHasAModelTestAPullRequestWithNoSpec(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "python3")
	const header = "import unittest\n\nimport calc\n\n\nclass Mean(unittest.TestCase):\n"
	w := newWorld(t, func(p *testkit.Project) {
		for _, name := range []string{".earnedpass", "SPEC.md", "count.sh"} {
			p.Remove(name)
		}
		p.Write(".earnedpass/config.yml", "plant: off\n")
		p.Write("calc.py", "def mean(items):\n    return sum(items) / max(len(items), 1)\n")
		p.Write("test_calc.py", header+"    def test_one(self):\n        self.assertEqual(calc.mean([2]), 2)\n")
	})
	w.Replace("calc.py", "max(len(items), 1)", "len(items)")
	w.push()
	w.hub.SetPull(fakegithub.Pull{Number: number, Head: w.head, Branch: "change", Messages: []string{"Tidy. Fixes #4"}})
	w.hub.SetIssue(3, "Means", "The mean of nothing is zero.")
	w.hub.Inject(fakegithub.Fault{Match: "GET .*/issues/4$", Status: 403, Message: "Resource not accessible"})
	model := fakemodel.Start(t, fakemodel.Agent{Steps: []fakemodel.Step{
		fakemodel.Call("run_tests", object{"tests": []object{{
			"path": "test_empty.py", "why": "It may divide by zero.", "quote": "the mean of nothing is zero",
			"source": header + "    def test_none(self):\n        self.assertEqual(calc.mean([]), 0)\n",
		}}}),
		fakemodel.Say("done"),
	}})
	run := func(env ...string) *outcome {
		pull := object{"title": "Simplify mean", "body": "Closes #3."}
		payload := overlay(w.pullPayload(), object{"pull_request": pull})
		return w.step("pull_request", mergeRef, payload).run(env...)
	}

	o := run("OPENAI_API_KEY="+fakemodel.Key, "OPENAI_BASE_URL="+model.URL+"/v1").
		want(results.Pass, "no source was sent")
	lacks(t, "the log", o.Stdout, "verifier-not-run")
	inputs := []string{"INPUT_OPENAI_BASE_URL=" + model.URL + "/v1", "INPUT_MODEL=scripted"}
	run(inputs...).want(results.Pass, "verifier-not-run")
	equal(t, "requests with no key input", len(model.Requests()), 0)

	inputs = append(inputs, "INPUT_OPENAI_API_KEY="+fakemodel.Key)
	o = run(inputs...).want(results.Fail, "new-crash", "`issues: read`")
	equal(t, "annotations", w.failures(), "calc.py:2")
	first := model.Requests()[0]
	equal(t, "the key and the model", first.Key+" "+first.Model, fakemodel.Key+" scripted")
	contains(t, "the intent", first.Latest(), "Simplify mean", "Closes #3.", "Tidy. Fixes #4", "nothing is zero")
	contains(t, "the results", o.Read(results.DefaultFile), `"issue #3"`)

	asked := len(model.Requests())
	run(inputs...).want(results.Fail, "new-crash", "no model called")
	equal(t, "requests after a re-run", len(model.Requests()), asked)
}

func TestTheDescriptionsClaimsAreChecked(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Write("count.sh", testkit.BuggyCount)
	w.push()
	payload := overlay(w.pullPayload(), object{"pull_request": object{"body": "## Testing\r\n- [x] All tests pass"}})
	w.step("pull_request", mergeRef, payload).run().want(results.Fail, "The description says that all tests pass")
}
