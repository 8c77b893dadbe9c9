package suite

import (
	"slices"

	"github.com/earnedpass/earnedpass/internal/coverage"
	"github.com/earnedpass/earnedpass/internal/results"
)

// maxSuspects bounds what a large change adds to each of its failures.
const maxSuspects = 20

// suspects returns the changed functions that the head's run of a test may have reached.
// For a test that the head does not run, the other tests of its file stand in.
func (e *executor) suspects(head *run, t *test) []results.Suspect {
	origins := append(originsOf(t), coverage.Origin{})
	isMeasured := head.ByID[t.ID].Executed()
	reaches := func(by map[coverage.Origin]bool) bool {
		if slices.ContainsFunc(origins, func(o coverage.Origin) bool { return by[o] }) {
			return true
		}
		for o := range by {
			if !isMeasured && o.File != "" && o.File == t.Path {
				return true
			}
		}
		return false
	}
	var found []results.Suspect
	for _, target := range e.targets {
		file := head.coverage[target.Path]
		for _, line := range target.Lines {
			function := target.FunctionAt(line)
			if file == nil || function == nil || !file.Lines[line] || len(found) == maxSuspects {
				continue
			}
			suspect := results.Suspect{Path: target.Path, Function: function.Name}
			if !slices.Contains(found, suspect) && reaches(file.Reach[function.Line]) {
				found = append(found, suspect)
			}
		}
	}
	return found
}
