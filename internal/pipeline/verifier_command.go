package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/earnedpass/earnedpass/internal/check"
	"github.com/earnedpass/earnedpass/internal/claims"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/verdict"
	"github.com/earnedpass/earnedpass/internal/verifier"
)

// runCommand runs verifier.command for an artifact, and replays what it claims.
func (h *hearing) runCommand(ctx context.Context, a *plan.Artifact) error {
	run := results.VerifierRun{Command: h.Plan.Verifier.Command}
	file, err := h.commandClaims(ctx, a)
	if err == nil {
		err = h.replayCommand(ctx, a, file)
	}
	return h.noteRun(a, run, a.Name+"/command", err)
}

func (h *hearing) commandClaims(ctx context.Context, a *plan.Artifact) (*claims.File, error) {
	on := h.on
	if scripts := h.editedScripts(); len(scripts) > 0 {
		on = check.NewRevision(h.Sandbox, on.Files().Taking(h.Change.BaseFiles, func(name string) bool { return slices.Contains(scripts, name) }))
		defer on.Close()
	}
	pool, err := on.Pool(ctx, a.Build)
	if h.noteBuild(a, err) {
		return nil, &verifier.Failure{Cause: "the build failed with the base's version of verifier.command"}
	}
	if err != nil {
		return nil, err
	}
	return verifier.RunCommand(ctx, pool, h.Plan.Verifier.Command, &a.Artifact)
}

// editedScripts returns the files that verifier.command names and the change edits.
// The command is the base's, which would mean little if the change could rewrite its script.
func (h *hearing) editedScripts() []string {
	if !h.Change.HasBase() || h.Plan.VerifierAdded {
		return nil
	}
	programs, arguments := verifier.Operands(h.Plan.Verifier.Command)
	// What the command is pointed at stays the head's.
	arguments = slices.DeleteFunc(arguments, func(name string) bool {
		return slices.ContainsFunc(h.Plan.Artifacts, func(a *plan.Artifact) bool { return name == a.Spec || a.Paths.Match(name) || a.Watch.Match(name) })
	})
	programs = slices.DeleteFunc(programs, func(name string) bool {
		return slices.ContainsFunc(h.Plan.Artifacts, func(a *plan.Artifact) bool { return a.Paths.Patterns() != nil && a.Paths.Match(name) })
	})
	return slices.DeleteFunc(slices.Concat(programs, arguments), func(name string) bool {
		if !h.Change.Changed(name) || !h.Change.BaseFiles.Has(name) {
			return true
		}
		f := results.NewFinding(rules.HarnessChanged, "verifier/"+name, fmt.Sprintf("The change edits %s, which verifier.command names.", name))
		f.Fix = "The base's version still runs. If it no longer can: " + verdict.AcceptCommand(f.ID)
		f.Path, f.Line = name, max(h.Change.FirstLine(name), 1)
		h.note(nil, f)
		return verdict.IsAccepted(h.Plan.Accepted, &f)
	})
}

func (h *hearing) replayCommand(ctx context.Context, a *plan.Artifact, file *claims.File) error {
	replayed, err := h.replay(ctx, file, a)
	if err != nil {
		return err
	}
	if len(replayed.faults) > 0 {
		problem, fix := splitFix(replayed.faults[0])
		if more := len(replayed.faults) - 1; more > 0 {
			problem += fmt.Sprintf(" (and %d more)", more)
		}
		return &verifier.Failure{Cause: problem, Fix: fix}
	}
	if trials := replayed.trials[a]; !verifier.AnyCounts(trials) {
		return &verifier.Failure{Cause: verifier.WhyNoneCounts(trials), Fix: "make verifier.command write a row that runs $ARTIFACT and checks what it produces"}
	}
	return nil
}
