package plant

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/plant/mutate"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

// maxGutted is the most functions that one run guts.
const maxGutted = 20

// gutting is a changed function that ran, with the defects that gut it.
type gutting struct {
	file     *codediff.File
	function *lang.Function
	record   *results.ChangedFunction
	defects  []*Defect
	checks   []*Check // those that may reach it
}

// gutFunctions guts changed functions that ran, and adds a finding for each that no check notices.
// Unless all is set, it takes only those that an added or edited test reaches.
func (ran *Ran) gutFunctions(ctx context.Context, r *results.Results, all bool) error {
	due := ran.guttings(r.Execution)
	if !all && len(due) > 0 {
		edited := ran.editedChecks()
		due = slices.DeleteFunc(due, func(g *gutting) bool { return !ran.isReachedBy(g, edited) })
	}
	due = due[:min(len(due), maxGutted)]
	for i, g := range due {
		ran.Progress.Update("gutting", i, len(due))
		if err := ran.gut(ctx, g); err != nil {
			return err
		}
		if g.record.Gutted == results.Survived {
			r.Findings = append(r.Findings, ran.notChecked(g, r.Execution.File(g.file.Path)))
		}
	}
	return nil
}

func (ran *Ran) guttings(e *results.Execution) []*gutting {
	var all []*gutting
	for _, file := range ran.Coverage.Targets {
		executed := e.File(file.Path)
		for i := 0; executed != nil && i < len(executed.Functions); i++ {
			g := &gutting{file: file, record: &executed.Functions[i]}
			g.function = file.FunctionAt(g.record.First)
			for _, edit := range file.Guts(g.function) {
				g.defects = append(g.defects, gutDefect(file, g.function, edit))
			}
			if len(g.defects) == 0 || !g.record.Holds(executed.Ran) {
				continue
			}
			g.checks = slices.DeleteFunc(slices.Clone(ran.tester.Checks), func(c *Check) bool {
				_, reaches := ran.tester.reach(c, g.defects[0])
				return ran.passing[c.ID] == nil || !reaches || !ran.tester.concerns(c, g.defects[0])
			})
			if len(g.checks) > 0 { // else only a verifier ran it, whose cases do not last
				all = append(all, g)
			}
		}
	}
	return all
}

func gutDefect(file *codediff.File, f *lang.Function, edit lang.Edit) *Defect {
	return &Defect{
		ID: file.Path + ":" + f.Name, Path: file.Path, Line: f.Line, Change: edit.Change, guts: true,
		source: file.Text, edit: mutate.Edit{Start: edit.Start, End: edit.End, New: edit.New},
	}
}

// editedChecks returns the ids of the cases and tests that the change adds or edits.
func (ran *Ran) editedChecks() map[string]bool {
	changed := map[string][]int{}
	for _, name := range ran.Change.Matching(lang.IsSource) {
		changed[name], _ = ran.Change.Lines(name) // a deleted file has no test left
	}
	edited := map[string]bool{}
	for _, c := range ran.passing {
		if c.suite == nil {
			continue
		}
		for _, id := range c.suite.EditedTests(changed) {
			edited[id], edited[c.ID] = true, true
		}
	}
	for _, a := range ran.Plan.Artifacts {
		for _, job := range a.Jobs {
			edited[job.ID] = edited[job.ID] || ran.Change.Changed(job.Path)
		}
	}
	return edited
}

func (ran *Ran) isReachedBy(g *gutting, edited map[string]bool) bool {
	return slices.ContainsFunc(g.checks, func(c *Check) bool {
		tests, _ := ran.tester.reach(c, g.defects[0])
		return edited[c.ID] && (tests == nil || slices.ContainsFunc(tests, func(id string) bool { return edited[id] }))
	})
}

// gut records Caught at the first way of gutting that a check notices, and Survived if none is noticed.
func (ran *Ran) gut(ctx context.Context, g *gutting) error {
	if err := ran.baseline(ctx, ran.tester, g.checks); err != nil {
		return err
	}
	survived := 0
	for _, d := range g.defects {
		tested, err := ran.tester.tryAgainst(ctx, d, g.checks, ran.Jobs)
		switch {
		case err != nil:
			return err
		case tested.Status == results.Caught:
			g.record.Gutted = results.Caught
			return nil
		case tested.Status == results.Survived:
			survived++
		default: // whatever the others do, it can no longer be said that nothing notices
			return nil
		}
	}
	if survived == len(g.defects) {
		g.record.Gutted = results.Survived
	}
	return nil
}

func (ran *Ran) notChecked(g *gutting, executed *results.ExecutedFile) results.Finding {
	changes := make([]string, len(g.defects))
	for i, d := range g.defects {
		changes[i] = d.Change
	}
	f := results.NewFinding(rules.NotChecked, verdict.NotCheckedSubject(g.file.Path, g.function.Name),
		fmt.Sprintf("%s runs, but every check still passes with it gutted (%s).",
			g.function.Name, strings.Join(changes, "; ")))
	at, _ := slices.BinarySearch(executed.Ran, g.function.First)
	f.Path, f.Line = g.file.Path, executed.Ran[at]
	f.Fix = "Have a test check what it returns or does."
	if ran.Plan.Rules.Level(f.Kind) == rules.Block {
		f.Fix += " If no test can: " + verdict.AcceptCommand(f.ID)
	}
	return f
}
