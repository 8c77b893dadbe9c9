package history

import (
	"maps"
	"slices"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
)

// affordablePercent is the share of the tested commits that stricter rules may turn red, all together.
const affordablePercent = 2

// Summarize counts what each rule did to the commits that were judged.
func (p *Replay) Summarize(commits []results.PastCommit) *results.History {
	h := &results.History{
		Version: results.Version, Commits: append([]results.PastCommit{}, commits...),
		Interrupted: len(commits) < len(p.Commits), Settings: p.config.Rules, Planted: p.opts.Plant,
	}
	h.Rules, h.Affordable = tally(h.Commits), affordable(h)
	return h
}

func tally(commits []results.PastCommit) []results.RuleTally {
	byKind := map[rules.Kind]results.RuleTally{}
	for _, c := range commits {
		for _, kind := range c.Findings {
			t := byKind[kind]
			t.Kind = kind
			switch {
			case c.NotCounted != "" || slices.Contains(c.Accepted, kind):
				continue
			case slices.Contains(c.Blocking, kind):
				t.Blocked++
			default:
				t.Warned++
			}
			byKind[kind] = t
		}
	}
	tallies := []results.RuleTally{}
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		tallies = append(tallies, byKind[kind])
	}
	return tallies
}

// candidates returns the rules that a replay puts to the test. It leaves out the verifier's, which does not run,
// and those whose findings are not the author's doing, such as a flaky test.
func candidates(planted bool) []rules.Kind {
	kinds := []rules.Kind{
		rules.BehaviourChanged, rules.HarnessChanged, rules.NewTestsProveNothing, rules.NotExecuted,
		rules.TestNeverRan, rules.TestWeakened, rules.Uncovered,
	}
	if planted {
		kinds = append(kinds, rules.NotChecked, rules.DefectSurvived)
	}
	return kinds
}

// affordable takes the rules that warn, the rarest first, for as long as they stop few enough commits.
func affordable(h *results.History) []rules.Kind {
	stoppedBy := func(kinds ...rules.Kind) (n int) {
		for _, c := range h.Commits {
			warned := func(kind rules.Kind) bool {
				return slices.Contains(c.Findings, kind) && !slices.Contains(c.Accepted, kind)
			}
			if c.NotCounted == "" && slices.ContainsFunc(kinds, warned) {
				n++
			}
		}
		return n
	}
	// A commit whose own tests fail does not reach most rules.
	evidence := len(slices.DeleteFunc(h.Tested(), func(c results.PastCommit) bool { return c.IsRed() }))
	kinds := candidates(h.Planted)
	slices.SortStableFunc(kinds, func(a, b rules.Kind) int { return stoppedBy(a) - stoppedBy(b) })
	chosen := []rules.Kind{}
	for _, kind := range kinds {
		with := append(slices.Clone(chosen), kind)
		isCheap := evidence > 0 && 100*stoppedBy(with...) <= affordablePercent*evidence
		if isCheap && h.Settings.Level(kind) == rules.Warn {
			chosen = with
		}
	}
	slices.Sort(chosen)
	return chosen
}
