package plant

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/earnedpass/earnedpass/internal/execution"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/sandbox"
	"github.com/earnedpass/earnedpass/internal/suite"
	"github.com/earnedpass/earnedpass/internal/verdict"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// Ran is the cases and suites that have run on a change's head, ready to run again on edited code.
type Ran struct {
	project
	tester  *Tester
	ids     []string
	passing map[string]*Check // by id; the verifier's cases too, which the tester lacks
}

// NewRan takes the checks that have a result in r. suites holds those that passed, by name.
func NewRan(opened *workspace.Workspace, r *results.Results, suites map[string]*suite.Passing) *Ran {
	w := project{opened}
	ran := &Ran{project: w, tester: w.allChecks(), passing: map[string]*Check{}}
	ran.tester.FirstCatch = true
	own := map[string]*Check{}
	for _, c := range ran.tester.Checks {
		own[c.ID] = c
		isOwed := slices.ContainsFunc(r.Suites, func(s results.Suite) bool { return s.Name == c.ID })
		if c.isSuite() && isOwed && w.Shard.Owns(c.ID) {
			ran.ids = append(ran.ids, c.ID)
			c.adopt(suites[c.ID])
			if c.suite != nil {
				ran.passing[c.ID] = c
			}
		}
	}
	for i := range r.Cases {
		ran.addCase(&r.Cases[i], own)
	}
	// A change that is red already is not worth more runs.
	if !verdict.WouldPass(r, verdict.Policy{Rules: w.Plan.Rules}) {
		clear(ran.passing)
	}
	return ran
}

func (ran *Ran) addCase(row *results.Row, own map[string]*Check) {
	if row.Case == nil || row.FromBase {
		return
	}
	c, passed := own[row.ID], row.Status == results.Passed
	if row.Source == results.FromVerifier {
		a := ran.Plan.Artifact(row.Artifact)
		if a == nil || !passed {
			return
		}
		c = CaseCheck(&a.Artifact, row.ID, row.Case)
	}
	ran.ids = append(ran.ids, row.ID)
	if c != nil && passed {
		ran.passing[row.ID] = c
	}
}

// IDs names the checks that ran.
func (ran *Ran) IDs() []string { return ran.ids }

// RunEdited runs checks with files replaced, until one does not pass. It shows nothing if one did not pass before.
func (ran *Ran) RunEdited(ctx context.Context, files map[string]string, ids []string) (execution.Outcome, error) {
	if slices.ContainsFunc(ids, func(id string) bool { return ran.passing[id] == nil }) {
		return execution.Outcome{}, nil
	}
	a := ran.tester.newAttempt(&Defect{texts: files})
	defer a.closeBuilds()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(ran.Jobs)
	for _, id := range ids {
		group.Go(func() error { return a.runUnlessStopped(ctx, ran.passing[id]) })
	}
	err := group.Wait()
	outcome := execution.Outcome{Passed: err == nil}
	for _, got := range a.results {
		if !got.passed() {
			outcome.Passed, outcome.Failed = false, outcome.Failed || len(got.Failed) > 0
			outcome.Output += got.Output + "\n"
		}
	}
	return outcome, err
}

// runUnlessStopped runs a check for RunEdited, where any result but a pass ends the attempt.
func (a *attempt) runUnlessStopped(ctx context.Context, c *Check) error {
	if a.isStopped() {
		return nil
	}
	got, err := a.execute(ctx, c, manner{})
	if err == nil && !got.passed() && got.Overlapped && !c.isSuite() {
		got, err = a.execute(sandbox.Alone(ctx), c, manner{})
	}
	if err := errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	a.record(c, got)
	return nil
}
