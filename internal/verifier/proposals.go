package verifier

import (
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

// executeFunc runs a case against one artifact. It is called from several goroutines.
type executeFunc func(context.Context, *cases.Case) (*verdict.Proposal, error)

// proposalSet holds every case that was proposed for one artifact, once each. Nothing is ever removed.
type proposalSet struct {
	all []*verdict.Proposal // one whose execution was cut short has no id

	execute executeFunc
	byCase  map[string]*verdict.Proposal
}

// newProposalSet returns an empty set.
func newProposalSet(execute executeFunc) *proposalSet {
	return &proposalSet{execute: execute, byCase: map[string]*verdict.Proposal{}}
}

// run returns a proposal for each case, in order. It executes those that are new.
func (s *proposalSet) run(ctx context.Context, proposed []*cases.Case) ([]*verdict.Proposal, error) {
	proposals := make([]*verdict.Proposal, len(proposed))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range proposed {
		id := c.Fingerprint()
		proposals[i] = s.byCase[id]
		if proposals[i] != nil {
			continue
		}
		proposal := &verdict.Proposal{Row: results.Row{Status: results.NotRun, Case: c}}
		proposals[i], s.byCase[id] = proposal, proposal
		s.all = append(s.all, proposal)
		group.Go(func() error {
			executed, err := s.execute(ctx, c)
			if err != nil {
				return err
			}
			*proposal = *executed
			if proposal.Row.Status == results.Failed {
				proposal.Row.Review = &results.Review{}
			}
			return nil
		})
	}
	return proposals, group.Wait()
}

// has reports whether the case with this fingerprint was proposed.
func (s *proposalSet) has(fingerprint string) bool { return s.byCase[fingerprint] != nil }

// runCarried executes the cases that failed in earlier runs, and gives each its review back.
func (s *proposalSet) runCarried(ctx context.Context, record *Record) error {
	proposed := make([]*cases.Case, len(record.Failed))
	for i, failed := range record.Failed {
		proposed[i] = failed.Case
	}
	proposals, err := s.run(ctx, proposed)
	for i, proposal := range proposals {
		proposal.Row.Review = new(record.Failed[i].Review)
	}
	return err
}

// anyCounts reports whether one of the proposals counts.
func anyCounts(proposals []*verdict.Proposal) bool {
	return slices.ContainsFunc(proposals, (*verdict.Proposal).Counts)
}
