package history

import (
	"slices"
	"testing"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
)

func TestStricterRulesTogetherStopAtMostTwoInAHundred(t *testing.T) {
	h := &results.History{Planted: true}
	add := func(n int, c results.PastCommit) {
		h.Commits = append(h.Commits, slices.Repeat([]results.PastCommit{c}, n)...)
	}
	passing := func(kinds ...rules.Kind) results.PastCommit {
		return results.PastCommit{Verdict: results.Pass, Ran: true, Findings: kinds}
	}
	add(94, passing())
	add(1, passing(rules.TestWeakened, rules.TestNeverRan))
	add(2, passing(rules.NotChecked)) // affordable alone, but not beside those
	add(3, passing(rules.NotExecuted, rules.BehaviourChanged, rules.HarnessChanged, rules.NewTestsProveNothing))
	add(5, results.PastCommit{Verdict: results.Fail, Ran: true, Findings: []rules.Kind{rules.Uncovered}})
	add(5, results.PastCommit{NotCounted: results.UnfitDependencies, Findings: []rules.Kind{rules.DefectSurvived}})
	want := []rules.Kind{rules.DefectSurvived, rules.TestNeverRan, rules.TestWeakened}
	if got := affordable(h); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if slices.ContainsFunc(tally(h.Commits), func(t results.RuleTally) bool { return t.Kind == rules.DefectSurvived }) {
		t.Error("a commit that is not counted is in the tally")
	}
}
