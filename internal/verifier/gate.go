package verifier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/claims"
	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/verdict"
	"github.com/earnedpass/earnedpass/internal/verifier/native"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// maxRefusals is how many faults of one file are listed. One is enough to refuse it.
const maxRefusals = 20

// RunAgentRows executes every row that a local agent wrote, as the gate would. It adds to r the
// rows, the controls, and a finding for each reason to refuse the file.
func RunAgentRows(ctx context.Context, w *workspace.Workspace, r *results.Results, file *claims.File) error {
	run := newVerification(&Verifier{Workspace: w}, w.OnHead, w.OnBase)
	defer run.record(r)
	err := run.require(ctx, file)
	// The agent has been told of its typing mistakes, like any model. But where nothing passed,
	// a missing program is the best explanation that we can give it.
	var all []*verdict.Proposal
	for _, set := range run.byArtifact {
		all = append(all, set.all...)
	}
	anyPassed := slices.ContainsFunc(all, func(p *verdict.Proposal) bool { return p.Row.Status == results.Passed })
	for _, p := range all {
		p.ByModel = anyPassed
	}
	return err
}

func (v *verification) gate(ctx context.Context) error {
	if v.Gate == "" {
		return nil
	}
	file, err := claims.Read(v.File(v.Gate).Path(), v.Gate)
	if err != nil {
		v.refuse(v.Gate, []error{err})
		return nil
	}
	return v.require(ctx, file)
}

func (v *verification) require(ctx context.Context, file *claims.File) error {
	ran, err := v.runClaims(ctx, file, nil)
	if err != nil {
		return err
	}
	v.refuse(file.Name, ran.faults)
	if len(ran.tests) > 0 && len(ran.faults) == 0 && !ran.anyTestCounts() && len(ran.proposals) == 0 {
		f := results.NewFinding(rules.ResultsRefused, file.Name+"/tests",
			fmt.Sprintf("%s shows nothing about the change: %s.", file.Name, native.WhyNoneCounts(ran.tests)))
		f.Fix = "Give it a test that calls the changed code and checks what it gives."
		v.note(nil, f)
	}
	for a, proposals := range ran.proposals {
		if !anyCounts(proposals) && !anyUnstarted(proposals) {
			f := results.NewFinding(rules.ResultsRefused, file.Name+"/"+a.Name,
				fmt.Sprintf("%s shows nothing about %q: %s.", file.Name, a.Name, whyNoneCounts(proposals)))
			f.Fix = "Give it a row that runs the artifact and checks what it produces."
			v.note(a, f)
		}
	}
	return nil
}

// anyUnstarted reports whether a failed build or a missing tool, which have findings of their own,
// held a proposal back.
func anyUnstarted(proposals []*verdict.Proposal) bool {
	return slices.ContainsFunc(proposals, func(p *verdict.Proposal) bool { return p.Row.Status == results.NotRun })
}

func (v *verification) refuse(name string, faults []error) {
	for _, err := range faults[:min(len(faults), maxRefusals)] {
		problem, fix := splitFix(err)
		f := results.NewFinding(rules.ResultsRefused, name, "The results are refused: "+problem+".")
		if row, ok := errors.AsType[rowFault](err); ok {
			f.ID += fmt.Sprintf("#%d", row.place)
		}
		f.Fix = sentence(fix)
		v.note(nil, f)
	}
}

func splitFix(err error) (problem, fix string) {
	if fault, ok := errors.AsType[*input.Error](err); ok {
		bare := *fault
		bare.Fix = ""
		return bare.Error(), fault.Fix
	}
	return err.Error(), ""
}

// rowFault is a reason to refuse one row, at its place in the file.
type rowFault struct {
	error
	place int
}

func (f rowFault) Unwrap() error { return f.error }

// claimResults is what came of a file's rows.
type claimResults struct {
	proposals map[*plan.Artifact][]*verdict.Proposal
	tests     []*native.Result
	faults    []error // each a reason to refuse the file
}

func (c *claimResults) anyTestCounts() bool {
	return slices.ContainsFunc(c.tests, (*native.Result).Counts)
}

// claim is a row with the case that it proposes.
type claim struct {
	row   *claims.Row
	place int
	c     *cases.Case
}

// runClaims executes a file's rows. One that names no artifact is about usual, if that is not nil.
func (v *verification) runClaims(ctx context.Context, file *claims.File, usual *plan.Artifact) (*claimResults, error) {
	byArtifact, faults := v.sortClaims(file, usual)
	out := &claimResults{proposals: map[*plan.Artifact][]*verdict.Proposal{}, faults: faults}
	for _, a := range v.Plan.Artifacts {
		// Only this shard's command can have written rows for an artifact that gets no run of its own.
		ours := v.Shard.Owns(a.Name) || usual != nil && !a.Touched
		if !ours || len(byArtifact[a]) == 0 {
			continue
		}
		proposed := make([]*cases.Case, len(byArtifact[a]))
		for i, claim := range byArtifact[a] {
			proposed[i] = claim.c
		}
		proposals, err := v.byArtifact[a].run(ctx, proposed)
		if err != nil {
			return nil, err
		}
		out.proposals[a] = proposals
		for i, claim := range byArtifact[a] {
			switch p := proposals[i]; p.Row.Status {
			case results.Passed, results.Vacuous:
				if err := claim.row.Contradiction(claim.c, p.Row.Got); err != nil {
					out.faults = append(out.faults, rowFault{err, claim.place})
				}
			case results.Flaky:
				if err := claim.row.Unsteady(); err != nil {
					out.faults = append(out.faults, rowFault{err, claim.place})
				}
			case results.Failed:
				// What a model once said of the same case does not soften a row.
				p.Row.Review = &results.Review{Caught: p.Row.Review.Caught}
				p.ClaimedPass = p.ClaimedPass || claim.row.ClaimsPass()
			}
		}
	}
	if usual == nil && !v.tests.IsOurs() {
		return out, nil
	}
	return out, v.runTestClaims(ctx, file, out)
}

// runTestClaims executes the rows that propose a test file.
func (v *verification) runTestClaims(ctx context.Context, file *claims.File, out *claimResults) error {
	for i, row := range file.Rows {
		if !row.HasTest() || row.IsRecord() {
			continue
		}
		test, fault := row.Test()
		if fault == nil {
			found, err := v.tests.Require(ctx, native.TestOf(test), test.Name, row.ClaimsPass())
			if err != nil {
				return err
			}
			out.tests, fault = append(out.tests, found...), testFault(row, found)
		}
		if fault != nil {
			out.faults = append(out.faults, rowFault{fault, i + 1})
		}
	}
	return nil
}

func testFault(row *claims.Row, found []*native.Result) error {
	unrun, seen := "", map[results.Status]bool{}
	for _, r := range found {
		seen[r.Status] = true
		if r.Status == results.NotRun && unrun == "" {
			unrun = cmp.Or(r.Test.Name, r.Test.Path) + ": " + r.Message
		}
	}
	return row.TestFault(unrun, seen[results.Failed], seen[results.Flaky])
}

func (v *verification) sortClaims(
	file *claims.File, usual *plan.Artifact,
) (byArtifact map[*plan.Artifact][]claim, faults []error) {
	if err := file.Stale(v.on.Files()); err != nil {
		faults = append(faults, err)
	}
	configs := v.ArtifactConfigs()
	byArtifact = map[*plan.Artifact][]claim{}
	hasTest := false
	for i, row := range file.Rows {
		hasTest = hasTest || row.HasTest() && !row.IsRecord()
		if row.IsRecord() || row.HasTest() {
			continue
		}
		candidates := configs
		if usual != nil && row.Text("artifact") == "" {
			candidates = []*config.Artifact{&usual.Artifact}
		}
		var c *cases.Case
		about, err := row.Artifact(candidates)
		if err == nil {
			c, err = row.Case(about)
		}
		if err == nil {
			err = c.Fits(v.on.Files(), file.Name, row.Line)
		}
		if err != nil {
			faults = append(faults, rowFault{err, i + 1})
			continue
		}
		a := v.Plan.Artifact(about.Name)
		byArtifact[a] = append(byArtifact[a], claim{row, i + 1, c})
		if restated := row.Restated(c); restated != nil {
			byArtifact[a] = append(byArtifact[a], claim{row, i + 1, restated})
		}
	}
	if len(byArtifact)+len(faults) == 0 && !hasTest {
		faults = append(faults, &input.Error{
			File:    file.Name,
			Problem: "no row has a case that can be replayed",
			Fix:     "a suite's tests need no gate; use `verify`",
		})
	}
	return byArtifact, faults
}
