// Package action is the GitHub Action: inputs and an event in, a report and an exit status out.
package action

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/pipeline"
	"github.com/earnedpass/earnedpass/internal/publish"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/verdict"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// job is one run of the Action.
type job struct {
	environ []string
	runner  *runner
	secrets *secrets
	in      inputs
	event   event

	github *publish.Client // nil where nothing can be posted
	sticky *publish.Sticky // nil where there is no comment to keep
	// previous is what our last run left in the comment. It is read before any of the change's code runs.
	previous publish.State
	unread   error // why previous is not known
}

// Run carries out the Action, and returns the step's exit status.
func Run(ctx context.Context, environ []string, log io.Writer) int {
	j := &job{environ: environ, secrets: findSecrets(environ)}
	j.runner = newRunner(environ, log, j.secrets)
	inputErr, eventErr := j.in.read(j.runner), j.event.read(j.runner)
	j.connect(ctx)

	r := j.obtain(ctx, cmp.Or(inputErr, eventErr, j.event.permits(j.in.mode)))
	j.secrets.maskResults(r)
	j.deliver(ctx, r)
	if j.in.advisory {
		return 0
	}
	return r.ExitCode()
}

// obtain returns the results to report. A fault is one of them, so that it replaces an older pass.
func (j *job) obtain(ctx context.Context, fault error) *results.Results {
	root, err := j.in.root(j.event.workspace)
	fault = cmp.Or(fault, err)
	if j.in.mode == modeReport {
		if fault != nil {
			return faulted(fault)
		}
		r := j.collect(ctx, root)
		j.confirmReviews(ctx, r)
		j.noteNothingCarried(r)
		return r
	}

	file := results.File{Root: root, Name: j.in.ownResults()}
	if j.in.mode == modeGate && file.Name != "" && file.Is(results.File{Root: root, Name: j.in.results}) {
		fault = cmp.Or(fault, badInput("gate_results", "would overwrite the file to check", "name another"))
		file.Name, j.in.gateResults = "", ""
	}
	writes := j.in.mode != "" && file.Name != "" && root != ""
	if writes {
		defer keepOwner(file.Path())()
	}
	if fault == nil {
		var r *results.Results
		r, fault = j.verify(ctx, root)
		if fault == nil {
			return r
		}
	}
	r := faulted(fault)
	if ctx.Err() != nil { // the fault is the cancelling, as of the base's fetch
		r = pipeline.Interrupted()
	}
	j.label(r)
	// A later job may post this file, which must not be an older run's or one that the change committed.
	if writes && file.CheckReplaceable() == nil {
		j.runner.warn(file.Write(r))
	}
	return r
}

func (j *job) verify(ctx context.Context, root string) (*results.Results, error) {
	checkout, err := j.openCheckout(ctx, root)
	if err != nil {
		return nil, err
	}
	defer checkout.close()
	reviewed, notices := j.acceptedInReviews(ctx)
	where := workspace.Options{
		Root: root, Repo: checkout.repo, Base: checkout.base, ExactBase: true, Reviewed: reviewed,
		Results: j.in.ownResults(), Shard: j.in.shard, TestCommand: j.in.testCommand, Environ: j.pipelineEnviron(),
	}
	if j.in.mode == modeGate {
		where.Gate = j.in.results
	}
	return pipeline.Verify(ctx, where, pipeline.Options{
		Plant: true, Verifier: j.verifierOptions(), Description: j.event.body,
		Amend: func(r *results.Results) {
			if where.Gate != "" {
				j.refuseCommittedClaims(ctx, results.File{Root: root, Name: where.Gate}, r)
			}
			r.Notify(notices...)
			j.noteNothingCarried(r)
			j.runner.warn(checkout.moveLines(ctx, r, j.event.head))
			j.label(r)
		},
	}), nil
}

// refuseCommittedClaims keeps a change from committing a file in place of the one that the verifying step writes.
// A missing file needs no finding here: the pipeline has already given one.
func (j *job) refuseCommittedClaims(ctx context.Context, file results.File, r *results.Results) {
	if _, err := os.Lstat(file.Path()); err != nil || ctx.Err() != nil {
		return
	}
	if err := j.refuseTracked(ctx, file); err != nil {
		r.Findings = append(r.Findings, verdict.Refused(file.Name+"#tracked", err.Error()).Findings...)
		verdict.Decide(r, verdict.Policy{Recorded: true})
	}
}

// label makes results fit to leave the job: they name their commit, and hold no secret.
func (j *job) label(r *results.Results) {
	r.Head = cmp.Or(r.Head, j.event.sha)
	if r.Head != j.event.head && j.event.kind == pullRequest {
		r.PullHead = j.event.head
	}
	j.secrets.maskResults(r)
}

// pipelineEnviron is our environment without the inputs, and with only the access to a model that they give.
func (j *job) pipelineEnviron() []string {
	return j.in.model.apply(slices.DeleteFunc(slices.Clone(j.environ), func(entry string) bool {
		return strings.HasPrefix(entry, "INPUT_")
	}))
}

func faulted(err error) *results.Results {
	return pipeline.Faulted(&results.Results{Confinement: "none"}, err)
}
