// Package verifier lets a model, any command or someone's results file propose cases for an artifact,
// and tests for changed code that has no spec.
//
// A verifier only proposes. We execute its cases ourselves, and read nothing that it says about them.
package verifier

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/check"
	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/intent"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/verdict"
	"github.com/earnedpass/earnedpass/internal/verifier/provider"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// Options is what the command line or the Action adds to the verifier.
type Options struct {
	// Asked is set where the caller asks for a model, and so lets it be sent the source.
	Asked bool
	// Provider is used where the config names none, and Model in place of the config's.
	Provider config.Provider
	Model    string
	// InputsOnly is set in the Action, where only its inputs give access to a model.
	InputsOnly bool
	// UnusedKey names a key that the job holds, and that no input gave.
	UnusedKey string
	// Statements returns the change's description and the like. It is called only if a model is to see them.
	Statements func(context.Context) []intent.Passage

	Memory  Memory // from the earlier runs on this pull request
	Unread  error  // why there may be a Memory that is not given
	Fork    bool   // the run is of a kind that is given no secrets
	Install bool   // install Claude Code where it is needed and none is on PATH
}

// Failure is why a verifier could not do its work.
type Failure = provider.Failure

// conversationLimit bounds a verifier's work, whether it is a model or a command.
const conversationLimit = provider.TimeLimit

// Verifier is whatever proposes cases in a workspace: a model, verifier.command, both or neither.
type Verifier struct {
	*workspace.Workspace
	opts     Options
	settings config.Verifier
	model    provider.Provider // nil unless a model is the verifier
}

// New finds the verifier. Call it before any of the change's code runs, since that code
// could put a `claude` in a folder on PATH that it can write.
func New(ctx context.Context, w *workspace.Workspace, opts Options) *Verifier {
	v := &Verifier{Workspace: w, opts: opts}
	v.chooseModel(ctx)
	return v
}

// Exists reports whether there is a key or a verifier.command.
func (v *Verifier) Exists() bool { return v.Plan.Verifier.Command != "" || v.model != nil }

// Run executes the cases of every verifier, and adds them to r: those carried from
// earlier runs, the gate's file, verifier.command and a model.
func (v *Verifier) Run(ctx context.Context, r *results.Results) error {
	run := newVerification(v, v.OnHead, v.OnBase)
	defer run.record(r)
	if v.Plan.ModelEdited && run.tests.IsOurs() {
		run.hints = append(run.hints,
			"The change edits `verifier:`. The base's provider, model and limits apply until it is merged.")
	}
	if err := run.runCarried(ctx); err != nil {
		return err
	}
	if err := run.gate(ctx); err != nil {
		return err
	}
	if err := run.verify(ctx, v.dueArtifacts()); err != nil {
		return err
	}
	return run.verifyChange(ctx)
}

// RunOn runs the verifier alone on any version of the head, such as one with a planted defect.
// A catch is a row that Blocks.
func (v *Verifier) RunOn(ctx context.Context, on *check.Revision, list []*plan.Artifact) (*results.Results, error) {
	run, r := newVerification(v, on, nil), v.NewResults()
	err := run.verify(ctx, list)
	run.record(r)
	verdict.Decide(r, verdict.Policy{CasesOnly: true})
	return r, err
}

// RunCase executes one case as a verifier's, with its reruns and its control. It adds
// the row, its findings and the artifact's control to r.
func RunCase(ctx context.Context, w *workspace.Workspace, r *results.Results, a *plan.Artifact, c *cases.Case) error {
	run := newVerification(&Verifier{Workspace: w}, w.OnHead, w.OnBase)
	if _, err := run.byArtifact[a].run(ctx, []*cases.Case{c}); err != nil {
		return err
	}
	run.record(r)
	return nil
}

// dueArtifacts returns the touched artifacts that fall to this shard, and that the change has not deleted.
func (v *Verifier) dueArtifacts() []*plan.Artifact {
	return slices.DeleteFunc(slices.Clone(v.Plan.Artifacts), func(a *plan.Artifact) bool {
		return !a.Touched || !v.Shard.Owns(a.Name) || !slices.ContainsFunc(v.Change.HeadFiles.Paths(), a.Paths.Match)
	})
}

func (v *verification) verify(ctx context.Context, artifacts []*plan.Artifact) error {
	var built []*plan.Artifact
	for _, a := range artifacts {
		modelRuns := v.model != nil && v.hasSpec(a)
		if v.Plan.Verifier.Command == "" && !modelRuns {
			continue
		}
		// A failed build has its own finding, and leaves nothing to verify.
		if err := v.on.Build(ctx, a.Build, v.log()); err == nil {
			built = append(built, a)
		} else if !v.noteBuild(a, err) {
			return err
		}
	}
	if v.Plan.Verifier.Command != "" {
		for _, a := range built {
			if err := v.runCommand(ctx, a); err != nil {
				return err
			}
		}
	}
	if err := v.runCommandOnProject(ctx); err != nil {
		return err
	}
	if v.model == nil {
		if slices.ContainsFunc(artifacts, v.hasSpec) {
			v.noteNoKey(v.opts.Fork)
		}
		return nil
	}
	built = slices.DeleteFunc(built, func(a *plan.Artifact) bool { return !v.hasSpec(a) })
	return v.Each(ctx, "verifier", len(built), func(ctx context.Context, i int) error {
		return v.askAboutSpec(ctx, built[i])
	})
}

func (v *Verifier) hasSpec(a *plan.Artifact) bool { return v.Change.HeadFiles.Has(a.Spec) }

func (v *verification) askAboutSpec(ctx context.Context, a *plan.Artifact) error {
	spec, err := v.spec(a)
	if err != nil {
		return err
	}
	var commands []string
	for _, job := range a.Jobs {
		if job.Source == results.FromFrozen && !job.FromBase && job.Case.Dir == "" {
			commands = append(commands, job.Case.Run)
		}
	}
	subject, err := newSubject(&a.Artifact, v.on.Files(), spec, commands)
	if err != nil {
		return err
	}
	m := modelRun{
		model: v.newMeter(), subject: subject, proposals: v.byArtifact[a], earlier: v.opts.Memory.Of(a.Name),
		inputs: func(c *cases.Case) inputFiles { return v.inputsOf(a, c) },
	}
	err = m.run(ctx)
	return v.noteRun(a, m.model.run, a.Name, err)
}

// noteRun records a verifier's work on an artifact. It returns err unless that is the verifier's own failure.
func (v *verification) noteRun(a *plan.Artifact, run results.VerifierRun, subject string, err error) error {
	run.Artifact = a.Name
	v.mu.Lock()
	v.runs = append(v.runs, run)
	v.mu.Unlock()
	failure, ok := errors.AsType[*Failure](err)
	if !ok {
		return err
	}
	f := results.NewFinding(rules.VerifierFailed, subject,
		fmt.Sprintf("The verifier did not verify %q: %s.", a.Name, failure.Cause))
	f.Fix = sentence(failure.Fix)
	v.note(a, f)
	return nil
}
