package plant

import (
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
	checks   []*Check   // those that may reach it
	attempts []*attempt // one for each defect
}

// chooseGuttings returns the changed functions to gut, and their attempts.
// Unless all is set, it takes only those that an added or edited test reaches.
func (ran *Ran) chooseGuttings(e *results.Execution, all bool) (due []*gutting, attempts []*attempt) {
	due = ran.guttings(e)
	if len(due) == 0 {
		return nil, nil
	}
	if edited := ran.editedChecks(); !all {
		due = slices.DeleteFunc(due, func(g *gutting) bool { return !ran.isReachedBy(g, edited) })
	}
	due = due[:min(len(due), maxGutted)]
	var later []*attempt // most functions are noticed at their first way of gutting, and need no other
	for _, g := range due {
		g.attempts = make([]*attempt, len(g.defects))
		for i, d := range g.defects {
			g.attempts[i] = ran.tester.newAttempt(d)
			g.attempts[i].checks, g.attempts[i].siblings = g.checks, g.attempts
		}
		attempts, later = append(attempts, g.attempts[0]), append(later, g.attempts[1:]...)
	}
	return due, append(attempts, later...)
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
				misses := ran.tester.reach(c, g.defects[0]).never
				return ran.passing[c.ID] == nil || misses || !ran.tester.concerns(c, g.defects[0])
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

// editedChecks returns the ids of the cases and tests that the change adds or edits, and notes each suite's.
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
		c.edited = c.suite.EditedTests(changed)
		for _, id := range c.edited {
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
		tests := ran.tester.reach(c, g.defects[0]).all
		return edited[c.ID] && (tests == nil || slices.ContainsFunc(tests, func(id string) bool { return edited[id] }))
	})
}

// status is Caught if a check notices a way of gutting, and Survived while none is noticed.
// It is "" where neither can be said. isSettled says that it needs no further run.
func (g *gutting) status() (status results.DefectStatus, isSettled bool) {
	if slices.ContainsFunc(g.attempts, func(a *attempt) bool { return a.caught }) {
		return results.Caught, true
	}
	if slices.ContainsFunc(g.attempts, (*attempt).isStopped) { // it can no longer be said that nothing notices
		return "", true
	}
	for _, a := range g.attempts {
		if slices.ContainsFunc(a.checks, a.needs) {
			return "", false
		}
		// One plain run is enough if there is time for no more: the other ways passed the tests that reach it.
		isSettled = isSettled || a.isFinished()
	}
	return results.Survived, isSettled
}

// recordGuttings adds a finding for each function that no check notices, and counts those that are not settled.
func (ran *Ran) recordGuttings(r *results.Results, all []*gutting) (unsettled int) {
	for _, g := range all {
		status, isSettled := g.status()
		if !isSettled {
			unsettled++
			continue
		}
		g.record.Gutted = status
		if status == results.Survived {
			r.Findings = append(r.Findings, ran.notChecked(g, r.Execution.File(g.file.Path)))
		}
	}
	return unsettled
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
