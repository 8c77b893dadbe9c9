package verifier

import (
	"crypto/rand"
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/report"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/testkit"
	"github.com/earnedpass/earnedpass/internal/verdict"
	"github.com/earnedpass/earnedpass/internal/verifier/native"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

func TestANativeTestStaysCaught(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "python3")
	p := testkit.NewProject(t, map[string]string{"calc.py": "def first(text):\n    return text[:1]\n"})
	base := p.Commit()
	test := native.Test{Path: "test_new.py", Why: "Empty text has no first letter.", Source: "import unittest, calc\n" +
		"class T(unittest.TestCase):\n    def test_empty(self):\n        self.assertEqual(calc.first(''), '')\n"}
	var memory Memory
	push := func(code string, set rules.Set, first func(*native.Set)) *results.Results {
		t.Helper()
		p.Write("calc.py", "def first(text):\n    return "+code+"\n")
		w, err := workspace.Open(t.Context(), workspace.Options{Root: p.Dir, Base: base, Environ: p.Env})
		if err != nil {
			t.Fatal(err)
		}
		defer w.Close()
		r := w.NewResults()
		run := newVerification(&Verifier{Workspace: w, opts: Options{Memory: memory}}, w.OnHead, w.OnBase)
		if err := run.runCarried(t.Context()); err != nil {
			t.Fatal(err)
		}
		first(run.tests)
		run.record(r)
		verdict.Decide(r, verdict.Policy{Rules: set})
		memory, err = DecodeMemory(memory.After(r).Encode(20 << 10))
		if err != nil || len(r.Cases) != 1 {
			t.Fatalf("%v, with the rows %+v", err, r.Cases)
		}
		return r
	}
	want := func(r *results.Results, v results.Verdict, kind rules.Kind) {
		t.Helper()
		id := native.IDOf(test, "test_empty")
		if r.Verdict != v || r.Cases[0].ID != id || kind != "" && r.Cases[0].Finding != string(kind)+":"+id {
			t.Fatalf("%s, want %s and %q: %+v", r.Verdict, v, kind, r.Cases[0])
		}
	}
	nothing := func(*native.Set) {}
	want(push("text[0]", nil, func(s *native.Set) { _, _ = s.Run(t.Context(), test) }), results.Fail, rules.NewCrash)
	p.Write(test.Path, "# The author has taken the name.\n")
	want(push("text[0]", nil, nothing), results.Fail, rules.NewCrash)

	judge := func(s *native.Set) { s.Results()[0].Test.Intended = "The title says so." }
	r := push("text[:1] or None", rules.Set{rules.Regression: rules.Block}, judge)
	want(r, results.Fail, rules.Regression)
	verdict.Decide(r, verdict.Policy{})
	shown, folded, _ := strings.Cut(report.Markdown(r, report.MarkdownOptions{}), "<details>")
	if strings.Contains(shown, "test_empty") || !strings.Contains(folded, "The title says so.") {
		t.Errorf("the regression is not folded with its reason:\n%s", shown)
	}
	want(push("text[0:1]", nil, nothing), results.Pass, "")
	want(push("text\ndel first", nil, nothing), results.Unverified, rules.VerifierFailed)
}

func TestTheMemoryKeepsTheGravestTests(t *testing.T) {
	kept := func(kind rules.Kind) results.NativeTest {
		var source strings.Builder
		for range 100 {
			source.WriteString(rand.Text())
		}
		return results.NativeTest{Path: "test_a.py", Name: "test_a", Source: source.String(), Found: kind}
	}
	crash := kept(rules.NewCrash)
	tests := []results.NativeTest{kept(rules.CaseDisputed), crash, kept(rules.Regression)}
	for limit, want := range map[int][]rules.Kind{
		4500: {rules.NewCrash, rules.Regression}, 2500: {rules.NewCrash}, 500: nil,
	} {
		m, err := DecodeMemory(Memory{NoArtifact: {FailedTests: tests}}.Encode(limit))
		if err != nil {
			t.Fatal(err)
		}
		var got []rules.Kind
		for _, test := range m.Of(NoArtifact).FailedTests {
			got = append(got, test.Found)
		}
		isLost := slices.Contains(m.Of(NoArtifact).Lost, idOf(&crash))
		if !slices.Equal(got, want) || isLost != (want == nil) {
			t.Errorf("in %d bytes: %v, and lost %v", limit, got, m.Of(NoArtifact).Lost)
		}
	}
}
