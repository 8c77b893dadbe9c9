// Package pipeline is the flow that the command line and the Action share:
// change, plan, sources of evidence, verdict.
package pipeline

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/earnedpass/earnedpass/internal/hook/state"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/suite"
	"github.com/earnedpass/earnedpass/internal/verdict"
	"github.com/earnedpass/earnedpass/internal/verifier"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// Options says what Verify does beyond running the project's own checks.
type Options struct {
	Plant    bool // gut every changed function that ran, and plant a sample of defects
	Verifier verifier.Options
	Seal     bool                   // mark the written rows as executed here, for Claude Code's hook
	Amend    func(*results.Results) // if set, it is called on the decided results before they are written

	NoVerifier bool // start neither a model nor verifier.command, whatever the config and the environment say

	Description string  // what the change's author says of it, whose claims are checked
	Survey      *Survey // if set, it is filled in
}

// source is a source of evidence. It adds rows and findings, and leaves it to the verdict what they mean.
type source func(context.Context, *results.Results) error

// project is a workspace whose own checks are run: frozen cases, examples and suites.
type project struct {
	*workspace.Workspace
	passing map[string]*suite.Passing // the suites that have passed, by name
	census  map[string]*suite.Census  // of the suites that have run, by name
}

// Verify gathers evidence from every source, decides the verdict, and writes the results.
// It always returns a verdict: a fault is ERROR, and an interruption UNVERIFIED.
func Verify(ctx context.Context, where workspace.Options, opts Options) *results.Results {
	r := &results.Results{Version: results.Version, Confinement: "none"}
	root, err := workspace.ResolveRoot(where.Root)
	file := results.File{Root: root, Name: where.Results}
	defer r.Relocate(root) // for a fault that names the results file
	if err == nil && where.Results != "" {
		err = file.CheckReplaceable()
	}
	if err != nil {
		return Faulted(r, err)
	}
	policy, err := gatherUntilInterrupted(ctx, where, opts, r)
	if err != nil && ctx.Err() != nil {
		recordInterruption(r)
	} else if err != nil {
		recordFault(r, err)
	}
	verdict.Decide(r, policy)
	r.Relocate(root)
	if opts.Amend != nil {
		opts.Amend(r)
	}
	if where.Results == "" {
		return r
	}
	if opts.Seal {
		// Without a home the rows go unsealed, which only the hook minds.
		_, _ = state.Find(where.Environ).SealRows(root, r)
	}
	if err := file.Write(r); err != nil {
		return Faulted(r, err)
	}
	return r
}

// gatherUntilInterrupted is gather, but after an interruption it waits only a moment for it to end.
// Copying or removing a large tree takes longer, and a later run removes what that leaves.
func gatherUntilInterrupted(
	ctx context.Context, where workspace.Options, opts Options, r *results.Results,
) (verdict.Policy, error) {
	var policy verdict.Policy
	gathered, done := *r, make(chan error, 1)
	go func() {
		var err error
		policy, err = gather(ctx, where, opts, &gathered)
		done <- err
	}()
	late, stop := context.WithCancel(context.Background())
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })()
	select {
	case err := <-done:
		*r = gathered
		return policy, err
	case <-late.Done():
		return verdict.Policy{}, ctx.Err()
	}
}

// gather fills r, as far as it gets, from each source in turn. It returns the project's policy even with an error.
func gather(
	ctx context.Context, where workspace.Options, opts Options, r *results.Results,
) (policy verdict.Policy, err error) {
	defer workspace.RecoverInto(&err)
	w, err := workspace.Open(ctx, where)
	if err != nil {
		return policy, err
	}
	defer w.Close()
	policy.Rules = w.Plan.Rules
	*r = *w.NewResults()
	defer func() { r.Gaps = w.Sandbox.Gaps() }()
	r.Skipped, r.Accepted, r.Findings = w.Plan.Skipped, w.Plan.Accepted, w.Plan.Findings
	r.OnlyReviews, r.Notices = w.Plan.OnlyReviews, w.Plan.Notices

	own := project{w, map[string]*suite.Passing{}, map[string]*suite.Census{}}
	if own.lacksContent(r) {
		r.Skipped = ""
		return policy, nil
	}
	sources := []source{own.listWork, own.runCases, own.runSuites}
	if !opts.NoVerifier {
		sources = append(sources, verifier.New(ctx, w, opts.Verifier).Run)
	}
	sources = append(sources,
		func(ctx context.Context, r *results.Results) error { return own.testTheChecks(ctx, r, opts.Plant) },
		func(ctx context.Context, r *results.Results) error { return own.weighWords(ctx, r, opts) },
	)
	for _, add := range sources {
		if err := add(ctx, r); err != nil {
			return policy, err
		}
	}
	return policy, ctx.Err()
}

// listWork records every artifact and suite that owes a result. A source that
// then fails to deliver one leaves a gap, which the verdict sees.
func (p project) listWork(_ context.Context, r *results.Results) error {
	work := sha256.New()
	for _, a := range p.Plan.Artifacts {
		if !a.Runs {
			continue
		}
		digests, err := p.Digests(a)
		if err != nil {
			return err
		}
		r.Artifacts = append(r.Artifacts, results.Artifact{
			Name: a.Name, Digests: digests, Suites: a.CoveredBy, Untouched: !a.Touched,
		})
		fmt.Fprintf(work, "%q %q\n", a.Name, digests)
		for _, job := range a.Jobs {
			fmt.Fprintf(work, "%q %s\n", job.ID, job.Case.Fingerprint())
		}
	}
	for _, suite := range p.Plan.Suites {
		if suite.Touched {
			r.Suites = append(r.Suites, results.Suite{Name: suite.Name, Run: suite.Run})
			fmt.Fprintf(work, "%q %q\n", suite.Name, suite.Run)
		}
	}
	if p.Gate != "" { // a shard of plain verify leaves its part of the gate's rows out
		fmt.Fprintln(work, "gate")
	}
	if p.Shard != nil {
		r.Shard = &results.Shard{
			Index: p.Shard.Index,
			Count: p.Shard.Count,
			Plan:  fmt.Sprintf("sha256:%x", work.Sum(nil)),
		}
	}
	return nil
}

// Faulted gives r the verdict ERROR, and returns it.
func Faulted(r *results.Results, err error) *results.Results {
	recordFault(r, err)
	verdict.Decide(r, verdict.Policy{Recorded: true})
	return r
}

func recordFault(r *results.Results, err error) {
	r.Version, r.Fault = results.Version, &results.Fault{Message: err.Error()}
	if fault, ok := errors.AsType[*input.Error](err); ok {
		r.Fault.Path, r.Fault.Line = fault.File, fault.Line
	}
	// What had not run yet is no news beside the fault.
	r.Artifacts, r.Suites = nil, nil
}

// Interrupted returns the results of a run that was stopped before it began.
func Interrupted() *results.Results {
	r := &results.Results{Version: results.Version, Confinement: "none"}
	recordInterruption(r)
	verdict.Decide(r, verdict.Policy{Recorded: true})
	return r
}

func recordInterruption(r *results.Results) {
	f := results.NewFinding(rules.Interrupted, "run", "The run was interrupted before it had executed everything.")
	f.Fix = "Run it again."
	r.Findings = append(r.Findings, f)
	r.Shard, r.Artifacts, r.Suites = nil, nil, nil
}
