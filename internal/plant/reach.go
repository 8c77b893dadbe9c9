package plant

import (
	"maps"
	"slices"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/coverage"
	"github.com/earnedpass/earnedpass/internal/lang"
)

// concerns reports whether a check covers a defect's file, or was seen to run it. A known defect may reach any check.
func (t *Tester) concerns(c *Check, d *Defect) bool {
	if d.known != nil || c.covers(d.Path) {
		return true
	}
	file := t.recordOf(c, d)
	return file != nil && slices.Contains(slices.Collect(maps.Values(file.Lines)), true)
}

// reach is what is known of how a check runs a defect's function. In each list of a suite's tests, nil stands for all.
type reach struct {
	never bool     // the check does not run it
	seen  []string // the tests that were seen to run it, which may not be all that do
	all   []string // the tests that run it
	// affected also has those that share a process with them, and so may meet what the function left there.
	affected []string
}

func (t *Tester) reach(c *Check, d *Defect) (r reach) {
	file, function := t.recordOf(c, d), t.functionOf(d)
	if file == nil || function == nil {
		return r
	}
	origins := file.Reach[function.Line]
	r.never = file.Complete && len(origins) == 0
	if c.suite == nil || !c.suite.Selects() {
		return r
	}
	r.seen = c.suite.TestsOf(origins)
	if file.Complete {
		r.all = r.seen
	}
	if callers := c.suite.TestsOf(file.Callers[function.Line]); callers != nil {
		r.seen = callers
	}
	namesSingleTests := slices.ContainsFunc(slices.Collect(maps.Keys(origins)),
		func(o coverage.Origin) bool { return o.Title != "" })
	if r.all != nil && !namesSingleTests {
		r.affected = slices.Concat(r.all, c.suite.TypeTests())
	}
	return r
}

func (t *Tester) recordOf(c *Check, d *Defect) *coverage.File {
	if t.Coverage == nil || d.known != nil {
		return nil
	}
	return t.Coverage.Of(c.ID)[d.Path]
}

// functionOf returns the function that holds a defect, or nil if there is none or its file is not measured.
func (t *Tester) functionOf(d *Defect) *lang.Function {
	if t.Coverage == nil {
		return nil
	}
	at := slices.IndexFunc(t.Coverage.Targets, func(f *codediff.File) bool { return f.Path == d.Path })
	if at < 0 {
		return nil
	}
	return t.Coverage.Targets[at].FunctionAt(d.Line)
}

// linesOf returns the lines of the defects, as code to measure. It leaves out the languages whose instruments
// cannot tell tests apart, or need a build of their own.
func linesOf(defects []*Defect) (files []*codediff.File) {
	for _, d := range inOrder(defects) {
		if d.known != nil || !slices.Contains([]lang.Language{lang.Go, lang.Python, lang.JavaScript}, lang.Of(d.Path)) {
			continue
		}
		if len(files) == 0 || files[len(files)-1].Path != d.Path {
			files = append(files, &codediff.File{Code: lang.Read(d.Path, d.source)})
		}
		if file := files[len(files)-1]; !slices.Contains(file.Lines, d.Line) {
			file.Lines = append(file.Lines, d.Line)
		}
	}
	return files
}
