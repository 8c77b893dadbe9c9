package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
)

// entry is the problems that have one cause. A report explains the first, and names the others.
type entry []problem

// mostMembers is how many of an entry's problems a report names.
const mostMembers = 50

// entries returns what a reader must look at, worst first, and then what was accepted.
func entries(r *results.Results) []entry {
	var order []causeKey
	alike := map[causeKey][]problem{}
	for _, p := range distinctProblems(r) {
		key := p.causeKey()
		if alike[key] == nil {
			order = append(order, key)
		}
		alike[key] = append(alike[key], p)
	}
	var all []entry
	for _, key := range order {
		all = append(all, splitBySuspects(alike[key])...)
	}
	return all
}

// causeKey is equal for problems that may have one cause.
type causeKey struct {
	effect        effect
	rank          int
	kind          rules.Kind
	status        results.Status
	owner, detail string
}

func (p problem) causeKey() causeKey {
	key := causeKey{effect: p.effect, rank: p.rank, kind: p.kind()}
	if p.row != nil {
		key.status, key.owner = p.row.Status, p.row.Suite+"/"+p.row.Artifact
		if p.test() != nil {
			key.detail = place(p.location())
		}
		return key
	}
	key.owner = p.finding.Suite + "/" + p.finding.Artifact
	switch key.kind {
	case rules.TestSilenced, rules.OutcomeMasked, rules.TestNotRun, rules.TestWeakened, rules.BehaviourChanged:
		if p.finding.Cause == nil {
			key.detail = "whole files"
		} else if p.finding.Cause.Gone { // an edited test must not stand in front of a removed one
			key.detail = "gone"
		}
	case rules.CaseChanged, rules.TestNeverRan, rules.NotExecuted, rules.NotChecked, rules.Uncovered,
		rules.ShardMissing:
	case rules.SuiteFailed: // one compile error fails each package that imports the file
		key.detail = cmp.Or(place(p.location()), p.finding.ID)
	default:
		key.detail = p.finding.ID
	}
	return key
}

// splitBySuspects makes entries whose tests all ran one changed function. The tests that ran the fewest
// go first, so that one that ran two broken functions does not join their entries.
func splitBySuspects(problems []problem) []entry {
	slices.SortStableFunc(problems, func(a, b problem) int { return len(a.suspects()) - len(b.suspects()) })
	var all []entry
	var shared [][]results.Suspect // of each entry
	var unknown entry
	for _, p := range problems {
		at := slices.IndexFunc(shared, func(s []results.Suspect) bool { return len(inBoth(s, p.suspects())) > 0 })
		switch {
		case len(p.suspects()) == 0:
			unknown = append(unknown, p)
		case at < 0:
			all, shared = append(all, entry{p}), append(shared, p.suspects())
		default:
			all[at], shared[at] = append(all[at], p), inBoth(shared[at], p.suspects())
		}
	}
	switch {
	case len(all) == 1:
		all[0] = append(all[0], unknown...)
	case len(unknown) > 0:
		all = append(all, unknown)
	}
	for _, e := range all {
		slices.SortStableFunc(e, func(a, b problem) int { return falseFirst(a.cause().Inherited, b.cause().Inherited) })
	}
	return all
}

func inBoth(a, b []results.Suspect) []results.Suspect {
	return slices.DeleteFunc(slices.Clone(a), func(s results.Suspect) bool { return !slices.Contains(b, s) })
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// suspects returns the changed functions that all the entry's tests ran.
func (e entry) suspects() []results.Suspect {
	shared := e[0].suspects()
	for _, p := range e {
		if len(p.suspects()) > 0 {
			shared = inBoth(shared, p.suspects())
		}
	}
	return shared
}

// describeSuspects names the first few suspects with their files, or is "". quote marks up a name.
func (e entry) describeSuspects(dir string, quote func(string) string) string {
	shared := e.suspects()
	names := make([]string, len(shared))
	for i, s := range shared {
		names[i] = quote(s.Function) + " in " + quote(cmp.Or(inRepository(dir, s.Path), s.Path))
	}
	return someOf(names, func(name string) string { return name })
}

// title says what the entry is in a few words of our own.
func (e entry) title() string {
	lead, tests := e[0], 0
	for _, p := range e {
		tests += max(p.cause().Tests, 1)
	}
	counted := func(one, many string) string {
		if tests == 1 {
			return "1 " + one
		}
		return fmt.Sprintf("%d %s", tests, many)
	}
	noun := "case"
	if lead.test() != nil || lead.row != nil && lead.row.Source == results.FromSuite {
		noun = "test"
	}
	words, hasTitle := titles[lead.kind()]
	switch {
	case lead.row != nil && lead.row.Status == results.Flaky:
		return count(tests, "flaky "+noun)
	case lead.finding == nil && lead.cause().OnBase:
		return counted("test that fails", "tests that fail") + " on the base too"
	case lead.finding == nil:
		return count(tests, "failing "+noun)
	case hasTitle && (!words.needsCause || lead.finding.Cause != nil):
		return counted(words.one, words.many)
	}
	name := capitalised(cmp.Or(strings.ReplaceAll(string(lead.kind()), "-", " "), "finding"))
	if len(e) > 1 {
		name += fmt.Sprintf(", %d times", len(e))
	}
	return name
}

// titles words the kinds whose names alone say too little.
var titles = map[rules.Kind]struct {
	one, many string
	// needsCause marks a title that counts tests. A finding about a whole file does not say how many it has.
	needsCause bool
}{
	rules.TestSilenced:       {"failing test was silenced", "failing tests were silenced", true},
	rules.OutcomeMasked:      {"test's failure is hidden", "tests' failures are hidden", true},
	rules.TestNotRun:         {"test no longer runs", "tests no longer run", true},
	rules.TestWeakened:       {"test was weakened", "tests were weakened", true},
	rules.BehaviourChanged:   {"test shows changed behaviour", "tests show changed behaviour", true},
	rules.NotExecuted:        {"file has changes that never ran", "files have changes that never ran", false},
	rules.NotChecked:         {"changed function is not checked", "changed functions are not checked", false},
	rules.Uncovered:          {"changed file is not covered", "changed files are not covered", false},
	rules.DefectSurvived:     {"planted defect went unnoticed", "planted defects went unnoticed", false},
	rules.VerifierCaseFailed: {"of the verifier's checks fails", "of the verifier's checks fail", false},
}

// needsLook reports whether anything in the results is still for a person to judge.
// An acceptance is, unless a reviewer gave it for this very commit.
func needsLook(r *results.Results, all []entry) bool {
	return slices.ContainsFunc(r.Accepted, func(a results.Acceptance) bool { return a.By == "" || a.Earlier != "" }) ||
		slices.ContainsFunc(all, func(e entry) bool { return e[0].effect != accepted })
}
