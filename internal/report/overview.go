package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/earnedpass/earnedpass/internal/results"
)

// overview returns the three facts that follow the verdict: what passed, how much of the change ran,
// and how much of it is checked. It has none for a run that executed nothing. quote marks up a name.
func overview(r *results.Results, quote func(string) string) []fact {
	if r.Fault != nil || r.Verdict == results.Skipped && len(r.Cases) == 0 {
		return nil
	}
	facts := []fact{{"passed", whatPassed(r), sentence}}
	if r.Shard != nil {
		return facts // it has seen only a part of what runs
	}
	return append(facts, fact{"ran", whatRan(r, quote), sentence}, fact{"checked", whatIsChecked(r), sentence})
}

// whatPassed reads "2 of 3 frozen cases and 120 tests; 4 skipped."
func whatPassed(r *results.Results) string {
	ran, passed := map[results.Source]int{}, map[results.Source]int{}
	for i := range r.Cases {
		row := &r.Cases[i]
		if row.Status != results.NotRun {
			ran[row.Source]++
		}
		if row.Status == results.Passed {
			passed[row.Source]++
		}
	}
	var parts []string
	for _, s := range []struct {
		source results.Source
		noun   string
	}{
		{results.FromSuite, "test"},
		{results.FromFrozen, "frozen case"},
		{results.FromSpec, "spec example"},
		{results.FromVerifier, "verifier case"},
	} {
		if ran[s.source] > 0 {
			parts = append(parts, fmt.Sprintf("%d of %s", passed[s.source], count(ran[s.source], s.noun)))
		}
	}
	text := cmp.Or(joinWithAnd(parts), "Nothing: no case or test was executed")
	if skipped := r.Count().Skipped; skipped > 0 {
		text += fmt.Sprintf("; %d skipped", skipped)
	}
	return text + "."
}

// linesRan reads "12 of 30 changed lines ran".
func linesRan(e *results.Execution) string {
	return fmt.Sprintf("%d of %s ran", e.Ran, count(e.Total, "changed line"))
}

// noneRan reads "120 tests pass, and none ran this change".
func noneRan(r *results.Results) string {
	noun := "test"
	if len(r.Suites) == 0 {
		noun = "case"
	}
	if passed := r.Count().Passed; passed != 1 {
		return count(passed, noun) + " pass, and none ran this change"
	}
	return "1 " + noun + " passes, and it did not run this change"
}

// nothingToMeasure says why a run has no changed lines to speak of, or is "".
func nothingToMeasure(r *results.Results) string {
	switch {
	case r.Execution == nil && r.Base == "":
		return "Not measured: there is no base to compare with."
	case r.Execution == nil:
		return "Not measured."
	case len(r.Execution.Files) == 0 && r.Execution.Total == 0:
		return "The change has no executable line."
	}
	return ""
}

func whatRan(r *results.Results, quote func(string) string) string {
	if why := nothingToMeasure(r); why != "" {
		return why
	}
	e := r.Execution
	var sentences, unmeasured, byFunction []string
	for _, f := range e.Files {
		if len(f.Unmeasured) > 0 {
			unmeasured = append(unmeasured, f.Path)
		}
		if f.ByFunction {
			byFunction = append(byFunction, f.Path)
		}
	}
	if e.Total > 0 {
		sentences = append(sentences, linesRan(e)+".")
	}
	if len(byFunction) > 0 {
		sentences = append(sentences, "In "+someOf(byFunction, quote)+", a line counts as run if its function ran.")
	}
	if len(unmeasured) > 0 {
		verb := map[bool]string{true: "was", false: "were"}[e.Unmeasured() == 1]
		sentences = append(sentences, fmt.Sprintf("%s %s not measured, in %s.",
			count(e.Unmeasured(), "changed line"), verb, someOf(unmeasured, quote)))
	}
	return strings.Join(sentences, " ")
}

func whatIsChecked(r *results.Results) string {
	var sentences []string
	if gutted := describeGutting(r.Execution); gutted != "" {
		sentences = append(sentences, gutted)
	}
	if len(r.Defects) > 0 {
		sentences = append(sentences, defectTally(r.Defects, r.Untried)+".")
	} else if r.Untried > 0 {
		sentences = append(sentences, "No defect was planted: the checks did not pass again within `plant.budget`.")
	}
	switch {
	case len(sentences) > 0:
		return strings.Join(sentences, " ")
	case nothingToMeasure(r) != "":
		return "Not measured."
	case r.ExitCode() != 0:
		return "Not measured until the change passes."
	case r.Execution.NothingRan():
		return "None of it, since none of it ran."
	}
	return "Not measured: no function was gutted, and no defect was planted."
}

// describeGutting says how many changed functions a check misses once their bodies are gone, or is "".
func describeGutting(e *results.Execution) string {
	if e == nil {
		return ""
	}
	gutted := map[results.DefectStatus]int{}
	for _, f := range e.Files {
		for _, function := range f.Functions {
			gutted[function.Gutted]++
		}
	}
	tried := gutted[results.Caught] + gutted[results.Survived]
	if tried == 0 {
		return ""
	}
	text := fmt.Sprintf("The checks noticed %d of %s.", gutted[results.Caught], count(tried, "gutted function"))
	if others := gutted[""]; others > 0 {
		text += " Not measured for " + count(others, "other changed function") + "."
	}
	return text
}

// someOf lists the first few names.
func someOf(names []string, quote func(string) string) string { return listFirst(3, names, quote) }

// listFirst lists some of the names, and counts the rest.
func listFirst(listed int, names []string, quote func(string) string) string {
	var parts []string
	for _, name := range names[:min(len(names), listed)] {
		parts = append(parts, quote(name))
	}
	if len(names) > listed {
		parts = append(parts, fmt.Sprintf("%d more", len(names)-listed))
	}
	return joinWithAnd(parts)
}
