package pipeline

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
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/verifier"
)

// hearing gathers what verifiers propose for one version of the head, and what came of it.
type hearing struct {
	*Session
	on      *check.Revision
	base    *check.Revision // nil where no failure is excused by the base
	memory  verifier.Memory
	dockets map[*plan.Artifact]*verifier.Docket

	mu       sync.Mutex
	findings []results.Finding
	runs     []results.VerifierRun
}

func (s *Session) newHearing(on *check.Revision) *hearing {
	h := &hearing{Session: s, on: on, dockets: map[*plan.Artifact]*verifier.Docket{}}
	for _, a := range s.Plan.Artifacts {
		files := sync.OnceValue(func() []string { return on.Files().Select(a.Paths.Match) })
		h.dockets[a] = verifier.NewDocket(func(ctx context.Context, c *cases.Case) (_ *verifier.Trial, err error) {
			defer recoverInto(&err)
			t, err := h.try(ctx, a, files(), c)
			if err != nil {
				return nil, fmt.Errorf("running %s: %w", t.Row.ID, err)
			}
			return t, nil
		})
	}
	return h
}

// try executes a proposed case. files are the artifact's, which the control takes away.
func (h *hearing) try(ctx context.Context, a *plan.Artifact, files []string, proposed *cases.Case) (*verifier.Trial, error) {
	c := proposed
	if data := h.memory.Of(a.Name).DataOf(proposed); data != nil {
		c = proposed.WithFiles(data)
	}
	e, err := h.on.Case(a.Build, c).RunWithReruns(ctx)
	t := &verifier.Trial{Row: e.Row(a.Name+"/"+proposed.Fingerprint(), results.FromVerifier, proposed), MissingTool: e.MissingTool}
	row := &t.Row
	row.Artifact, row.Replay = a.Name, claims.CommandLine(a.Name, c)
	row.Path, row.Line = a.Locate(a.Spec, 1)
	switch {
	case h.noteBuild(a, err):
		row.Status, row.Message, err = results.NotRun, "the build failed", nil
	case err != nil:
	case e.Status == results.Passed:
		var needs bool
		if needs, err = h.on.Case("", c).Needs(ctx, files); !needs {
			row.Status, row.Message = results.Vacuous, "it also passes with the artifact taken away"
		}
	case e.Status == results.Failed:
		if t.Reached, err = h.reaches(ctx, files, c, e.Got); err == nil {
			t.OnBase, err = h.failsOnBase(ctx, a, c, &e)
		}
	case e.Status == results.NotRun && strings.Contains(c.Run, e.MissingTool):
		// The artifact can print any name as not found, but not once it is taken away.
		var without check.Execution
		without, err = h.on.Case("", c).Without(files).Run(ctx, nil)
		t.Mistyped = without.MissingTool == e.MissingTool
	}
	return t, err
}

// reaches reports whether a failure comes out differently without the artifact.
// It leaves out stderr, which often names the tree's folder.
func (h *hearing) reaches(ctx context.Context, files []string, c *cases.Case, got *cases.Got) (bool, error) {
	same := *c
	same.Run, same.Expect = c.Script(), cases.Expect{Stdout: &got.Stdout, Exit: cases.Exit{Codes: []int{got.Exit}}}
	return h.on.Case("", &same).Needs(ctx, files)
}

// failsOnBase reports whether a case fails the same way on the base, under the same spec.
func (h *hearing) failsOnBase(ctx context.Context, a *plan.Artifact, c *cases.Case, onHead *check.Execution) (bool, error) {
	if h.base == nil || a.OnBase == nil || a.OnBase.Spec != a.Spec || h.Change.Changed(a.Spec) {
		return false, nil
	}
	e, ran, err := check.OnBase(ctx, h.base.Case(a.OnBase.Build, c), nil)
	if !ran {
		return false, err
	}
	return e.Status == results.Failed && e.Got.Exit == onHead.Got.Exit && slices.Equal(e.Mismatches, onHead.Mismatches), err
}

// noteBuild records err if it is a failed build, and reports whether it was.
func (h *hearing) noteBuild(a *plan.Artifact, err error) bool {
	failed, ok := errors.AsType[*check.BuildError](err)
	if ok {
		h.note(a, BuildFinding(a, failed))
	}
	return ok
}

// note records a finding, about an artifact unless a is nil.
func (h *hearing) note(a *plan.Artifact, f results.Finding) {
	if a != nil {
		f.Artifact = a.Name
		if f.Path == "" {
			f.Path, f.Line = a.Locate(a.Spec, 1)
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.findings = append(h.findings, f)
}

// spec returns the text of an artifact's spec, or "" if it has none.
func (h *hearing) spec(a *plan.Artifact) (string, error) {
	if !h.hasSpec(a) {
		return "", nil
	}
	data, err := h.Change.HeadFiles.Read(a.Spec, input.MaxSpecBytes)
	if err == nil {
		data, err = input.Text(a.Spec, data)
	}
	return string(data), err
}

// record adds all that was executed to r, also after a fault: no failure may be lost.
func (h *hearing) record(r *results.Results) {
	for _, a := range h.Plan.Artifacts {
		h.noteLost(a)
		trials := slices.DeleteFunc(slices.Clone(h.dockets[a].Trials), func(t *verifier.Trial) bool { return t.Row.ID == "" })
		if len(trials) == 0 {
			continue
		}
		slices.SortFunc(trials, func(a, b *verifier.Trial) int { return cmp.Compare(a.Row.ID, b.Row.ID) })
		spec, _ := h.spec(a) // only words a caveat, and the plan has read it already
		entry := h.entry(r, a)
		for _, t := range trials {
			h.pinData(a, &t.Row)
			row, f := t.Conclude(spec)
			if r.Cases, r.Skipped = append(r.Cases, row), ""; f != nil {
				h.note(a, *f)
			}
			if row.Status == results.Passed {
				entry.Control = cmp.Or(entry.Control, row.ID)
			}
			// The model has been told of its typing mistake, which says nothing about the change.
			if forgiven := t.Mistyped && t.ByModel && row.Review == nil; t.MissingTool != "" && !forgiven {
				h.note(a, check.ToolFinding(t.MissingTool))
			}
		}
	}
	slices.SortStableFunc(h.runs, func(a, b results.VerifierRun) int { return cmp.Compare(a.Artifact, b.Artifact) })
	r.Findings, r.Verifiers = append(r.Findings, h.findings...), append(r.Verifiers, h.runs...)
}

// pinData keeps with a case that has failed the data that it first failed on.
func (h *hearing) pinData(a *plan.Artifact, row *results.Row) {
	const maxBytes = 4 << 10 // it must fit in a comment
	if row.Review == nil {
		return
	}
	if row.Review.Data = h.memory.Of(a.Name).DataOf(row.Case); row.Review.Data == nil {
		row.Review.Data, _ = h.readData(row.Case, maxBytes)
	}
}

// entry returns an artifact's place in the results. A row may be about one that the plan did not list.
func (h *hearing) entry(r *results.Results, a *plan.Artifact) *results.Artifact {
	at := slices.IndexFunc(r.Artifacts, func(listed results.Artifact) bool { return listed.Name == a.Name })
	if at < 0 {
		digests, _ := h.Digests(a) // its cases have just read these files
		at, r.Artifacts = len(r.Artifacts), append(r.Artifacts, results.Artifact{Name: a.Name, Digests: digests, Untouched: !a.Touched})
	}
	return &r.Artifacts[at]
}
