package pipeline

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

// Verify gathers cases from every source, executes them, and writes the results.
// It always returns a verdict: a fault is ERROR, and an interruption UNVERIFIED.
func Verify(ctx context.Context, opts Options) *results.Results {
	r := &results.Results{Version: results.Version, Confinement: "none"}
	root, err := ResolveRoot(opts.Root)
	file := results.File{Root: root, Name: opts.Results}
	defer r.Relocate(root) // for a fault that names the results file
	if err == nil && opts.Results != "" {
		err = file.CheckReplaceable()
	}
	if err != nil {
		return Faulted(r, err)
	}
	switch err := gather(ctx, opts, r); {
	case err == nil:
		verdict.Settle(r)
	case ctx.Err() != nil:
		interrupted(r)
	default:
		Faulted(r, err)
	}
	r.Relocate(root)
	if opts.Amend != nil {
		opts.Amend(r)
	}
	if opts.Results != "" {
		if opts.Seal {
			_, _ = seal(opts.Environ, root, r) // without a home the rows go unsealed, which only the hook minds
		}
		if err := file.Write(r); err != nil {
			return Faulted(r, err)
		}
	}
	return r
}

// gather fills r, as far as it gets, from each source of evidence in turn.
func gather(ctx context.Context, opts Options, r *results.Results) (err error) {
	defer recoverInto(&err)
	s, err := Open(ctx, opts)
	if err != nil {
		return err
	}
	defer s.Close()
	*r = *s.NewResults()
	r.Skipped, r.Accepted, r.Findings = s.Plan.Skipped, s.Plan.Accepted, s.Plan.Findings
	defer verdict.Weigh(r, s.Plan.Rules)
	for _, step := range []func(context.Context, *results.Results) error{
		s.listWork,
		s.runCases,
		s.runSuites,
		s.runVerifiers,
		s.plantSample,
	} {
		if err := step(ctx, r); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// listWork records every artifact and suite that owes a result. A source that
// then fails to deliver one leaves a gap, which the verdict sees.
func (s *Session) listWork(_ context.Context, r *results.Results) error {
	work := sha256.New()
	for _, a := range s.Plan.Artifacts {
		if !a.Runs {
			continue
		}
		digests, err := s.Digests(a)
		if err != nil {
			return err
		}
		r.Artifacts = append(r.Artifacts, results.Artifact{Name: a.Name, Digests: digests, Suites: a.CoveredBy, Untouched: !a.Touched})
		fmt.Fprintf(work, "%q %q\n", a.Name, digests)
		for _, job := range a.Jobs {
			fmt.Fprintf(work, "%q %s\n", job.ID, job.Case.Fingerprint())
		}
	}
	for _, suite := range s.Plan.Suites {
		if suite.Touched {
			r.Suites = append(r.Suites, results.Suite{Name: suite.Name, Run: suite.Run})
			fmt.Fprintf(work, "%q %q\n", suite.Name, suite.Run)
		}
	}
	if s.Shard != nil {
		r.Shard = &results.Shard{Index: s.Shard.Index, Count: s.Shard.Count, Plan: fmt.Sprintf("sha256:%x", work.Sum(nil))}
	}
	return nil
}

// Faulted gives r the verdict ERROR, and returns it.
func Faulted(r *results.Results, err error) *results.Results {
	r.Version, r.Fault = results.Version, &results.Fault{Message: err.Error()}
	if fault, ok := errors.AsType[*input.Error](err); ok {
		r.Fault.Path, r.Fault.Line = fault.File, fault.Line
	}
	// What had not run yet is no news beside the fault.
	r.Artifacts, r.Suites = nil, nil
	verdict.Settle(r)
	return r
}

func interrupted(r *results.Results) {
	f := results.NewFinding(rules.Interrupted, "run", "The run was interrupted before it had executed everything.")
	f.Fix = "Run it again."
	r.Findings, r.Shard, r.Artifacts, r.Suites = append(r.Findings, f), nil, nil, nil
	verdict.Settle(r)
}
