package verifier

import (
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/results"
)

// Trial is a proposed case that has been executed.
type Trial struct {
	Row results.Row
	// Reached is set on a failure that comes out differently with the artifact taken away.
	Reached bool
	// OnBase is set on a failure that is the same on the base, under the same spec.
	OnBase bool
	// ByModel is set where nobody but Claude Code has proposed the case.
	ByModel     bool
	MissingTool string // what kept it from running
	// Mistyped is set where the case's own command asks for MissingTool, and not the artifact.
	Mistyped bool
}

// Counts reports whether the trial says something about the artifact.
func (t *Trial) Counts() bool {
	if t.Row.Status != results.Failed {
		return t.Row.Status == results.Passed
	}
	return t.stands() || t.Reached && t.Row.Review.Withdrawn == ""
}

// Execute runs a case against one artifact. It is called from several goroutines.
type Execute func(context.Context, *cases.Case) (*Trial, error)

// Docket holds every case that was proposed for one artifact, once each. Nothing is ever taken off it.
type Docket struct {
	Trials []*Trial // one whose execution was cut short has no id

	execute Execute
	byCase  map[string]*Trial
}

// NewDocket returns an empty docket.
func NewDocket(execute Execute) *Docket {
	return &Docket{execute: execute, byCase: map[string]*Trial{}}
}

// Try returns a trial for each case, in order. It executes those that are new.
func (d *Docket) Try(ctx context.Context, proposed []*cases.Case) ([]*Trial, error) {
	trials := make([]*Trial, len(proposed))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range proposed {
		id := c.Fingerprint()
		if trials[i] = d.byCase[id]; trials[i] != nil {
			continue
		}
		trial := &Trial{Row: results.Row{Status: results.NotRun, Case: c}}
		trials[i], d.byCase[id], d.Trials = trial, trial, append(d.Trials, trial)
		group.Go(func() error {
			executed, err := d.execute(ctx, c)
			if err != nil {
				return err
			}
			if *trial = *executed; trial.Row.Status == results.Failed {
				trial.Row.Review = &results.Review{}
			}
			return nil
		})
	}
	return trials, group.Wait()
}

// Has reports whether the case with this fingerprint was proposed.
func (d *Docket) Has(fingerprint string) bool { return d.byCase[fingerprint] != nil }

// Recall executes the cases that failed in earlier runs, and gives each its review back.
func (d *Docket) Recall(ctx context.Context, record *Record) error {
	proposed := make([]*cases.Case, len(record.Failed))
	for i, failed := range record.Failed {
		proposed[i] = failed.Case
	}
	trials, err := d.Try(ctx, proposed)
	for i, trial := range trials {
		trial.Row.Review = new(record.Failed[i].Review)
	}
	return err
}

// AnyCounts reports whether one of the trials counts.
func AnyCounts(trials []*Trial) bool { return slices.ContainsFunc(trials, (*Trial).Counts) }
