package suite

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/coverage"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/plant/mutate"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// The bounds on the search for a defect that only the base's tests catch.
const (
	maxDefects    = 8
	maxDefectTime = 2 * time.Minute
)

// findLostChecks warns where a change that edits no source code loses the only run of some lines,
// or the only catch of a defect. A later change could then break that code unnoticed.
func (c *comparison) findLostChecks(ctx context.Context) error {
	isSource := func(name string) bool { return lang.IsSource(name) && c.affects(name) }
	isRed := len(c.head.failed())+len(c.head.Unloaded) > 0 || c.head.Incomplete != ""
	if slices.ContainsFunc(c.changed.code, isSource) || isRed || !slices.ContainsFunc(c.head.Tests, (*test).Passed) {
		return nil
	}
	altered := c.alteredTests()
	if len(altered) == 0 {
		return nil
	}
	targets := targetsIn(c.allProductCode())
	// Inline tests move the lines of the code around them, so each side is measured by its own text.
	oldTargets := targetsIn(c.productCode(c.cross.Source, paths(targets)))
	before, err := c.measure(ctx, c.cross.Snapshot, selection{Only: altered}, oldTargets)
	if err != nil {
		return err
	}
	if len(before.coverage) > 0 {
		after, err := c.measure(ctx, c.head.Snapshot, selection{}, targets)
		if err != nil || c.reportLostLines(altered, before, after, oldTargets, targets) {
			return err
		}
	}
	return c.findLostCatch(ctx, altered, c.defectsIn(oldTargets, before.coverage))
}

func paths(targets []*codediff.File) []string {
	names := make([]string, len(targets))
	for i, target := range targets {
		names[i] = target.Path
	}
	return names
}

// alteredTests returns the passing base tests that the head may not run as they were.
func (c *comparison) alteredTests() []*test {
	files := slices.Concat(c.changed.tests, c.changed.inline)
	bodies, isAltered, editsSupport := make(map[string]bool), make(map[string]bool), false
	bodyOf := func(lines []string, t *test) string { return fmt.Sprint(tokenPairs(lines, t.Title)) }
	for _, t := range testrunner.Filter(c.added, (*test).Executed) {
		bodies[bodyOf(c.head.Body(t), t)] = true
	}
	for _, name := range slices.Concat(files, c.changed.harness) {
		isAltered[name] = c.losesSupportLines(name)
		holdsTests := len(c.baseSource.Written(name)) > 0 || lang.IsCMake(name)
		editsSupport = editsSupport || isAltered[name] && !holdsTests
	}
	return c.cross.Where(func(t *test) bool {
		if !t.Passed() || editsSupport {
			return t.Passed()
		}
		file := c.fileOnBase(t)
		altersSupport, isChanged := isAltered[file]
		if now := c.head.ByID[t.ID]; now.Executed() {
			return isChanged && (altersSupport || !slices.Equal(c.base.Body(t), c.head.Body(now)))
		}
		body := c.base.Body(t)
		isRenamed := len(body) > 0 && bodies[bodyOf(body, t)] && !t.IsParameterRow()
		return !isRenamed
	})
}

// losesSupportLines reports whether the change removes or edits a line of a file that is part of no test.
func (c *comparison) losesSupportLines(name string) bool {
	if !c.baseSource.Has(name) || lang.IsCMake(name) {
		return false
	}
	isKept, written := among(c.head.Lines(name)), c.baseSource.Written(name)
	for i, line := range c.baseSource.Lines(name) {
		inTest := slices.ContainsFunc(written, func(w testrunner.Written) bool { return w.First <= i+1 && i < w.Last })
		if !isKept(line) && !inTest && strings.TrimSpace(line) != "" && !commentLine.MatchString(line) {
			return true
		}
	}
	return false
}

// reportLostLines reports whether some lines ran before and surely did not after.
func (c *comparison) reportLostLines(altered []*test, before, after *run, oldTargets, targets []*codediff.File) bool {
	found := false
	for _, old := range oldTargets {
		at := slices.IndexFunc(targets, func(now *codediff.File) bool { return now.Path == old.Path })
		if at < 0 {
			continue
		}
		was, is := linesOfCode(before.Source, old), linesOfCode(after.Source, targets[at])
		var lost []int
		for i := range min(len(was), len(is)) {
			ranBefore := before.coverage.State(old, was[i]) == coverage.Ran
			if ranBefore && after.coverage.State(targets[at], is[i]) == coverage.Missed {
				lost = append(lost, is[i])
			}
		}
		if len(lost) > 0 {
			found = true
			c.reportLoss(altered, old.Path, lost[0], fmt.Sprintf("no test runs %s of %s any more, from line %d on",
				count(len(lost), "line"), old.Path, lost[0]))
		}
	}
	return found
}

func linesOfCode(src *testrunner.Source, target *codediff.File) []int {
	return where(target.Lines, func(line int) bool { return !src.IsInlineTest(target.Path, line) })
}

func (c *comparison) reportLoss(altered []*test, file string, line int, loss string) {
	f := c.finding(rules.TestWeakened, file, "The change edits only tests, and "+loss+".")
	f.Detail, f.Path, f.Line = "Removed, skipped or edited:\n"+list(altered), file, line
	f.Fix = "Keep a test that checks this code. Where this blocks: " + acceptCommand(f)
	c.others = append(c.others, f)
}

// defect is one edit to the product.
type defect struct {
	lang.Edit
	code *lang.Code
	line int
}

// defectsIn returns a sample of defects on the lines that may have run: gutted functions first, then smaller ones.
func (c *comparison) defectsIn(targets []*codediff.File, record coverage.Record) []defect {
	var gutted, small []defect
	for _, target := range targets {
		isMeasured := len(record) > 0
		for _, f := range functionsIn(c.cross.Source, target.Code) {
			if guts := f.guts(); len(guts) > 0 && (!isMeasured || f.ranIn(record)) {
				gutted = append(gutted, defect{guts[0], target.Code, f.Line})
			}
		}
		if isMeasured && record[target.Path] == nil {
			continue
		}
		for _, e := range mutate.Edits(target.Path, target.Text) {
			mayHaveRun := !isMeasured || record.State(target, e.Line) == coverage.Ran
			if mayHaveRun && !c.cross.IsInlineTest(target.Path, e.Line) {
				edit := lang.Edit{Start: e.Start, End: e.End, New: e.New, Change: e.Change}
				small = append(small, defect{edit, target.Code, e.Line})
			}
		}
	}
	gutted = mutate.Spread(gutted, maxDefects/2)
	return append(gutted, mutate.Spread(small, maxDefects-len(gutted))...)
}

// findLostCatch reports the first defect that the altered tests caught, and that all of the head's tests miss.
func (c *comparison) findLostCatch(ctx context.Context, altered []*test, defects []defect) error {
	deadline := time.Now().Add(maxDefectTime)
	for _, d := range defects {
		if time.Now().After(deadline) {
			break
		}
		mode, _ := c.cross.Mode(d.code.Path) // it has been read
		planted := c.suite.Source(c.cross.With(map[string]*snapshot.Content{
			d.code.Path: snapshot.Bytes(mode, []byte(d.code.Apply(d.Edit))),
		}))
		before, err := c.runBroken(ctx, planted.Snapshot, c.cross, altered)
		if err != nil {
			return err
		}
		catchers := testrunner.Filter(altered, func(t *test) bool { return before.ByID[t.ID].Failed() })
		if len(catchers) == 0 {
			continue
		}
		after, err := c.runBroken(ctx, c.changed.crossed(planted, c.head.Source), c.head, nil)
		if err != nil {
			return err
		}
		if c.outcomeOf(after, c.head).Green {
			c.reportLoss(catchers, d.code.Path, d.line, fmt.Sprintf(
				"no test catches a defect at %s:%d (%s) any more, as %s did",
				d.code.Path, d.line, d.Change, catchers[0].ID))
			return nil
		}
	}
	return nil
}
