package plant_test

import (
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/pipeline"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

const (
	prices     = "def fee(n):\n    return n + 5\n\n\ndef tax(n):\n    return n + 1\n\n\ndef tip(n):\n    return n + 2\n"
	priceTests = `import unittest
import prices

class T(unittest.TestCase):
    def test_fee(self):
        self.assertEqual(prices.fee(5), 10)

    def test_tip(self):
        prices.tip(1)
`
)

func pricesProject(t *testing.T) (p *testkit.Project, base string) {
	t.Parallel()
	testkit.Program(t, "python3")
	p = testkit.NewProject(t, map[string]string{
		"prices.py": prices, "test_prices.py": priceTests,
		".earnedpass/config.yml": "suites: [{name: u, run: python3 -m unittest, format: auto}]\n",
	})
	base = p.Commit()
	p.Write("prices.py", strings.NewReplacer("n + 5", "5 + n", "n + 1", "1 + n", "n + 2", "2 + n").Replace(prices))
	return p, base
}

func wantFindings(t *testing.T, r *results.Results, want ...string) {
	t.Helper()
	var got []string
	for _, f := range r.Findings {
		got = append(got, f.ID)
	}
	if !slices.Equal(got, want) || r.Verdict != results.Pass {
		t.Errorf("%s with %q, want PASS with %q", r.Verdict, got, want)
	}
}

func TestVerifyGutsWhatAnEditedTestReaches(t *testing.T) {
	p, base := pricesProject(t)
	p.Write("test_prices.py", priceTests+"\n    def test_tax(self):\n        prices.tax(1)\n")
	p.Run("verify", "--base", base).Want(t, 0, "The checks noticed 0 of 1 gutted function.", "tax runs, but")
	wantFindings(t, p.Results(), "new-tests-prove-nothing:u", "not-checked:prices.py:tax")

	p.Replace("test_prices.py", "prices.tax(1)", "self.assertEqual(prices.tax(1), 2)")
	p.Run("verify", "--base", base).Want(t, 0, "The checks noticed 1 of 1 gutted function.")
	wantFindings(t, p.Results(), "new-tests-prove-nothing:u")
}

func TestTheActionGutsAllThatRanAndPlantsOnlyInTheRest(t *testing.T) {
	p, base := pricesProject(t)
	where := workspace.Options{Root: p.Dir, Base: base, Environ: p.Env}
	r := pipeline.Verify(t.Context(), where, pipeline.Options{Plant: true})
	wantFindings(t, r, "not-checked:prices.py:tip", "not-executed:prices.py")
	if len(r.Defects) == 0 || slices.ContainsFunc(r.Defects, func(d results.Defect) bool { return d.Line != 2 }) {
		t.Errorf("want defects only in fee: %+v", r.Defects)
	}
}

func TestAGuttingThatLoopsLeavesTimeForTheRest(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows the CPU time of a running command")
	}
	p, base := pricesProject(t)
	p.Replace("test_prices.py", "self.assertEqual(prices.fee(5), 10)", "while prices.fee(5) != 10: pass")
	p.Write("test_prices.py", p.Read("test_prices.py")+"\n    def test_tax(self):\n        prices.tax(1)\n")
	p.Run("verify", "--base", base).Want(t, 0, "tax runs, but")
}

func TestOneWarningForEachFunction(t *testing.T) {
	p, base := pricesProject(t)
	const unused = "    a = n > 99\n    b = n > 98\n"
	p.Write("prices.py", strings.Replace(prices, "    return n + 5", unused+"    return n + 5", 1))
	where := workspace.Options{Root: p.Dir, Base: base, Environ: p.Env}
	wantFindings(t, pipeline.Verify(t.Context(), where, pipeline.Options{Plant: true}), "defect-survived:prices.py:2")
}

func TestATestThatReadsTheSourceGetsNoCredit(t *testing.T) {
	p, base := pricesProject(t)
	p.Write("test_prices.py", priceTests+`
    def test_text(self):
        prices.tip(1)
        self.assertIn("return 2 + n", open("prices.py").read())

    def test_size(self):
        prices.tip(1)
        self.assertEqual(open("prices.py").read(), `+strconv.Quote(p.Read("prices.py"))+")\n")
	out := p.Run("plant", "--base", base)
	out.Want(t, 1, "SURVIVED  prices.py:10", "CAUGHT    prices.py:2", "the changed line 6 of prices.py: tax.")
	if strings.Contains(out.Stdout, "CAUGHT    prices.py:10") || strings.Contains(out.Stdout, "prices.py:6") {
		t.Errorf("credit for reading the source, or a defect that nothing runs:\n%s", out.Stdout)
	}
}

func TestPlantSaysWhereItCannot(t *testing.T) {
	p, base := pricesProject(t)
	p.Write("prices.py", prices)
	p.Write("small.rb", "def small(a)\n  a < 10\nend\n")
	p.Run("plant", "--base", base).Want(t, 0, "No defect can be generated for the language of small.rb.")
	p.Replace("prices.py", "n + 1", "n + 3")
	p.Run("plant", "--base", base).Want(t, 2, "No defect was planted there.")
}
