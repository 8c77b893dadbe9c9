package verifier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/check"
	"github.com/earnedpass/earnedpass/internal/claims"
	"github.com/earnedpass/earnedpass/internal/coverage"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/verdict"
	"github.com/earnedpass/earnedpass/internal/verifier/native"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// verification gathers what verifiers propose for one version of the head, and what came of it.
type verification struct {
	*Verifier
	on         *check.Revision
	base       *check.Revision // nil where no failure is excused by the base
	byArtifact map[*plan.Artifact]*proposalSet
	tests      *native.Set

	mu       sync.Mutex
	findings []results.Finding
	runs     []results.VerifierRun
	hints    []string
}

func newVerification(of *Verifier, on, base *check.Revision) *verification {
	v := &verification{Verifier: of, on: on, base: base, byArtifact: map[*plan.Artifact]*proposalSet{}}
	v.tests = native.NewSet(v.Workspace)
	if on != v.OnHead {
		v.tests = native.NewSetOn(v.Workspace, on.Files())
	}
	for _, a := range v.Plan.Artifacts {
		files := sync.OnceValue(func() []string { return on.Files().Select(a.Paths.Match) })
		v.byArtifact[a] = newProposalSet(func(ctx context.Context, c *cases.Case) (_ *verdict.Proposal, err error) {
			defer workspace.RecoverInto(&err)
			p, err := v.try(ctx, a, files(), c)
			if err != nil {
				return nil, fmt.Errorf("running %s: %w", p.Row.ID, err)
			}
			return p, nil
		})
	}
	return v
}

// try executes a proposed case. files are the artifact's, which the control takes away.
func (v *verification) try(
	ctx context.Context, a *plan.Artifact, files []string, proposed *cases.Case,
) (*verdict.Proposal, error) {
	c := proposed
	if data := v.opts.Memory.Of(a.Name).DataOf(proposed); data != nil {
		c = proposed.WithFiles(data)
	}
	id := a.Name + "/" + proposed.Fingerprint()
	e, err := v.on.Case(a.Build, c).Measured(v.log(), id).RunWithReruns(ctx)
	p := &verdict.Proposal{Row: e.Row(id, results.FromVerifier, proposed), MissingTool: e.MissingTool}
	row := &p.Row
	row.Artifact, row.Replay = a.Name, claims.CommandLine(a.Name, c)
	row.Path, row.Line = a.Locate(a.Spec, 1)
	switch {
	case v.noteBuild(a, err):
		row.Status, row.Message, err = results.NotRun, "the build failed", nil
	case err != nil:
	case e.Status == results.Passed:
		var needs bool
		needs, err = v.on.Case("", c).Needs(ctx, files)
		if !needs {
			row.Status, row.Message = results.Vacuous, "it also passes with the artifact taken away"
		}
	case e.Status == results.Failed:
		p.Reached, err = v.reaches(ctx, files, c, e.Got)
		if err == nil {
			p.OnBase, err = v.failsOnBase(ctx, a, c, &e)
		}
	case e.Status == results.NotRun && strings.Contains(c.Run, e.MissingTool):
		// The artifact can print any name as not found, but not once it is taken away.
		var without check.Execution
		without, err = v.on.Case("", c).Without(files).Run(ctx, nil)
		p.Mistyped = without.MissingTool == e.MissingTool
	}
	return p, err
}

// log returns where cases record what they ran. It is nil on a version of the head that is not the real one.
func (v *verification) log() *coverage.Log {
	if v.on != v.OnHead {
		return nil
	}
	return v.Coverage
}

// reaches reports whether a failure comes out differently without the artifact.
// It leaves out stderr, which often names the tree's folder.
func (v *verification) reaches(ctx context.Context, files []string, c *cases.Case, got *cases.Got) (bool, error) {
	same := *c
	same.Run, same.Expect = c.Script(), cases.Expect{Stdout: &got.Stdout, Exit: cases.Exit{Codes: []int{got.Exit}}}
	return v.on.Case("", &same).Needs(ctx, files)
}

// failsOnBase reports whether a case fails the same way on the base, under the same spec.
func (v *verification) failsOnBase(
	ctx context.Context, a *plan.Artifact, c *cases.Case, onHead *check.Execution,
) (bool, error) {
	if v.base == nil || a.OnBase == nil || a.OnBase.Spec != a.Spec || v.Change.Changed(a.Spec) {
		return false, nil
	}
	e, ran, err := check.OnBase(ctx, v.base.Case(a.OnBase.Build, c), nil)
	if !ran {
		return false, err
	}
	sameWay := e.Got.Exit == onHead.Got.Exit && slices.Equal(e.Mismatches, onHead.Mismatches)
	return e.Status == results.Failed && sameWay, nil
}

// noteBuild records err if it is a failed build, and reports whether it was.
func (v *verification) noteBuild(a *plan.Artifact, err error) bool {
	failed, ok := errors.AsType[*check.BuildError](err)
	if ok {
		v.note(a, workspace.BuildFinding(a, failed))
	}
	return ok
}

// note records a finding, about an artifact unless a is nil.
func (v *verification) note(a *plan.Artifact, f results.Finding) {
	if a != nil {
		f.Artifact = a.Name
		if f.Path == "" {
			f.Path, f.Line = a.Locate(a.Spec, 1)
		}
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.findings = append(v.findings, f)
}

// spec returns the text of an artifact's spec, or "" if it has none.
func (v *verification) spec(a *plan.Artifact) (string, error) {
	if !v.hasSpec(a) {
		return "", nil
	}
	data, err := v.Change.HeadFiles.Read(a.Spec, input.MaxSpecBytes)
	if err == nil {
		data, err = input.Text(a.Spec, data)
	}
	return string(data), err
}

// record adds all that was executed to r, also after a fault: no failure may be lost.
func (v *verification) record(r *results.Results) {
	for _, a := range v.Plan.Artifacts {
		v.noteLost(a)
		proposals := slices.DeleteFunc(slices.Clone(v.byArtifact[a].all), func(p *verdict.Proposal) bool {
			return p.Row.ID == ""
		})
		if len(proposals) == 0 {
			continue
		}
		slices.SortFunc(proposals, func(a, b *verdict.Proposal) int { return cmp.Compare(a.Row.ID, b.Row.ID) })
		spec, _ := v.spec(a) // only words a caveat, and the plan has read it already
		entry := v.entry(r, a)
		for _, p := range proposals {
			v.pinData(a, &p.Row)
			row, f := conclude(p, spec)
			r.Cases, r.Skipped = append(r.Cases, row), ""
			if f != nil {
				v.note(a, *f)
			}
			if row.Status == results.Passed {
				entry.Control = cmp.Or(entry.Control, row.ID)
			}
			if p.LacksTool() {
				v.note(a, check.ToolFinding(p.MissingTool))
			}
		}
	}
	v.noteLostTests()
	r.Hints = append(r.Hints, v.hints...)
	v.tests.Record(r)
	slices.SortStableFunc(v.runs, func(a, b results.VerifierRun) int { return cmp.Compare(a.Artifact, b.Artifact) })
	r.Findings, r.Verifiers = append(r.Findings, v.findings...), append(r.Verifiers, v.runs...)
}

// entry returns an artifact's place in the results. A row may be about one that the plan did not list.
func (v *verification) entry(r *results.Results, a *plan.Artifact) *results.Artifact {
	at := slices.IndexFunc(r.Artifacts, func(listed results.Artifact) bool { return listed.Name == a.Name })
	if at < 0 {
		digests, _ := v.Digests(a) // its cases have just read these files
		at = len(r.Artifacts)
		r.Artifacts = append(r.Artifacts, results.Artifact{Name: a.Name, Digests: digests, Untouched: !a.Touched})
	}
	return &r.Artifacts[at]
}
