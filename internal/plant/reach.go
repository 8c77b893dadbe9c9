package plant

import (
	"maps"
	"slices"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/coverage"
)

// concerns reports whether a check covers a defect's file, or was seen to run it. A known defect may reach any check.
func (t *Tester) concerns(c *Check, d *Defect) bool {
	if d.known != nil || c.covers(d.Path) {
		return true
	}
	file := t.recordOf(c, d)
	return file != nil && slices.Contains(slices.Collect(maps.Values(file.Lines)), true)
}

// reach reports whether a check may run a defect's function, and which of a suite's tests do: nil stands for all.
func (t *Tester) reach(c *Check, d *Defect) (tests []string, reaches bool) {
	file := t.recordOf(c, d)
	if file == nil || !file.Complete {
		return nil, true
	}
	at := slices.IndexFunc(t.Coverage.Targets, func(f *codediff.File) bool { return f.Path == d.Path })
	if at < 0 {
		return nil, true
	}
	function := t.Coverage.Targets[at].FunctionAt(d.Line)
	if function == nil {
		return nil, true
	}
	origins := file.Reach[function.Line]
	if len(origins) == 0 || c.suite == nil || c.needsWhole.Load() {
		return nil, len(origins) > 0
	}
	return c.suite.TestsOf(origins), true
}

func (t *Tester) recordOf(c *Check, d *Defect) *coverage.File {
	if t.Coverage == nil || d.known != nil {
		return nil
	}
	return t.Coverage.Of(c.ID)[d.Path]
}
