package report

import (
	"fmt"
	"strings"

	"github.com/earnedpass/earnedpass/internal/results"
)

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

// describeExecution says how much of the change ran and is checked, or is "". quote marks up a name.
func describeExecution(r *results.Results, quote func(string) string) string {
	e := r.Execution
	if e == nil || r.Shard != nil {
		return ""
	}
	var sentences, unmeasured, byFunction []string
	gutted := map[results.DefectStatus]int{}
	for _, f := range e.Files {
		if len(f.Unmeasured) > 0 {
			unmeasured = append(unmeasured, f.Path)
		}
		if f.ByFunction {
			byFunction = append(byFunction, f.Path)
		}
		for _, function := range f.Functions {
			gutted[function.Gutted]++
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
	if tried := gutted[results.Caught] + gutted[results.Survived]; tried > 0 {
		sentences = append(sentences,
			fmt.Sprintf("The checks noticed %d of %s.", gutted[results.Caught], count(tried, "gutted function")))
	}
	return strings.Join(sentences, " ")
}

// someOf lists the first few names.
func someOf(names []string, quote func(string) string) string {
	const listed = 3
	var parts []string
	for _, name := range names[:min(len(names), listed)] {
		parts = append(parts, quote(name))
	}
	if len(names) > listed {
		parts = append(parts, fmt.Sprintf("%d more", len(names)-listed))
	}
	return joinWithAnd(parts)
}
