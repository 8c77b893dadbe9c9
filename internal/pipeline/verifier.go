package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/check"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/verdict"
	"github.com/earnedpass/earnedpass/internal/verifier"
)

// VerifierOptions is what a caller that serves pull requests adds to the verifier.
type VerifierOptions struct {
	Memory  verifier.Memory // from the earlier runs on this pull request
	Unread  error           // why there may be a Memory that is not given
	Fork    bool            // the run is of a kind that is given no secrets
	Install bool            // install Claude Code where it is needed and none is on PATH
}

// runVerifiers executes the cases of every verifier: those carried from earlier
// runs, the gate's file, verifier.command and Claude Code.
func (s *Session) runVerifiers(ctx context.Context, r *results.Results) error {
	h := s.newHearing(s.OnHead)
	h.base, h.memory = s.OnBase, s.Verifier.Memory
	defer h.record(r)
	if err := h.recall(ctx); err != nil {
		return err
	}
	if err := h.gate(ctx); err != nil {
		return err
	}
	return h.verify(ctx, s.awaitingVerifier())
}

// HasVerifier reports whether there is a key or a verifier.command.
func (s *Session) HasVerifier() bool { return s.Plan.Verifier.Command != "" || s.claude != nil }

// Examine runs the verifier alone, on any version of the head, such as one with a
// planted defect. The results are weighed and not settled: a catch is a row that Blocks.
func (s *Session) Examine(ctx context.Context, on *check.Revision, artifacts []*plan.Artifact) (*results.Results, error) {
	h, r := s.newHearing(on), s.NewResults()
	err := h.verify(ctx, artifacts)
	h.record(r)
	verdict.Weigh(r, nil)
	return r, err
}

// Propose executes one case as a verifier's, with its reruns and its control. It adds
// the row, its findings and the artifact's control to r, and returns the row unweighed.
func (s *Session) Propose(ctx context.Context, r *results.Results, a *plan.Artifact, c *cases.Case) (results.Row, error) {
	h := s.newHearing(s.OnHead)
	h.base = s.OnBase
	trials, err := h.dockets[a].Try(ctx, []*cases.Case{c})
	if err != nil {
		return results.Row{}, err
	}
	h.record(r)
	row, _ := trials[0].Conclude("")
	return row, nil
}

// awaitingVerifier returns the touched artifacts that fall to this shard, and that the change has not deleted.
func (s *Session) awaitingVerifier() []*plan.Artifact {
	return slices.DeleteFunc(slices.Clone(s.Plan.Artifacts), func(a *plan.Artifact) bool {
		return !a.Touched || !s.Shard.Owns(a.Name) || !slices.ContainsFunc(s.Change.HeadFiles.Paths(), a.Paths.Match)
	})
}

func (h *hearing) verify(ctx context.Context, artifacts []*plan.Artifact) error {
	var built []*plan.Artifact
	for _, a := range artifacts {
		if h.Plan.Verifier.Command == "" && (h.claude == nil || !h.hasSpec(a)) {
			continue
		}
		// A failed build has its own finding, and leaves nothing to examine.
		if _, err := h.on.Pool(ctx, a.Build); err == nil {
			built = append(built, a)
		} else if !h.noteBuild(a, err) {
			return err
		}
	}
	if h.Plan.Verifier.Command != "" {
		for _, a := range built {
			if err := h.runCommand(ctx, a); err != nil {
				return err
			}
		}
	}
	if h.claude == nil {
		h.noteNoKey(artifacts)
		return nil
	}
	built = slices.DeleteFunc(built, func(a *plan.Artifact) bool { return !h.hasSpec(a) })
	return h.Each(ctx, "verifier", len(built), func(ctx context.Context, i int) error { return h.askClaude(ctx, built[i]) })
}

// findClaude sets s.claude where Claude Code is the verifier. It runs before any of
// the change's code, which could otherwise put a `claude` in a folder on PATH that it can write.
func (s *Session) findClaude(ctx context.Context) {
	key := verifier.Key(s.Environ)
	if key == "" || s.Plan.Verifier.Command != "" && !s.Plan.VerifierAdded {
		return
	}
	checkout := s.Root
	if s.Repo != nil {
		checkout = s.Repo.TopLevel
	}
	s.claude = verifier.FindClaude(key, s.Environ, checkout, s.Sandbox.Private)
	if s.Verifier.Install && s.claude.IsMissing() && slices.ContainsFunc(s.awaitingVerifier(), s.hasSpec) {
		s.claude.Install(ctx, s.Environ)
	}
}

func (s *Session) hasSpec(a *plan.Artifact) bool { return s.Change.HeadFiles.Has(a.Spec) }

func (h *hearing) askClaude(ctx context.Context, a *plan.Artifact) error {
	spec, err := h.spec(a)
	if err != nil {
		return err
	}
	var commands []string
	for _, job := range a.Jobs {
		if job.Source == results.FromFrozen && !job.FromBase && job.Case.Dir == "" {
			commands = append(commands, job.Case.Run)
		}
	}
	subject, err := verifier.NewSubject(&a.Artifact, h.on.Files(), spec, commands)
	if err != nil {
		return err
	}
	examination := verifier.Examination{Claude: h.claude, Subject: subject, Settings: h.Plan.Verifier, Docket: h.dockets[a], Earlier: h.memory.Of(a.Name)}
	run, err := examination.Run(ctx)
	return h.noteRun(a, run, a.Name, err)
}

// noteRun records a verifier's work on an artifact. It returns err unless that is the verifier's own failure.
func (h *hearing) noteRun(a *plan.Artifact, run results.VerifierRun, subject string, err error) error {
	run.Artifact = a.Name
	h.mu.Lock()
	h.runs = append(h.runs, run)
	h.mu.Unlock()
	failure, ok := errors.AsType[*verifier.Failure](err)
	if !ok {
		return err
	}
	f := results.NewFinding(rules.VerifierFailed, subject, fmt.Sprintf("The verifier did not verify %q: %s.", a.Name, failure.Cause))
	f.Fix = sentence(failure.Fix)
	h.note(a, f)
	return nil
}

// noteNoKey warns only where someone would expect a model to have run.
func (h *hearing) noteNoKey(artifacts []*plan.Artifact) {
	_, ruled := h.Plan.Rules[rules.VerifierNotRun]
	expected := h.Plan.Verifier.Configured || h.Verifier.Fork || ruled
	if !expected || h.Plan.Verifier.Command != "" || h.Gate != "" || !slices.ContainsFunc(artifacts, h.hasSpec) {
		return
	}
	f := results.NewFinding(rules.VerifierNotRun, "key", "There is no API key, so no model proposed cases.")
	f.Fix = "Set " + verifier.KeyVariable + " (in the Action, `anthropic_api_key`)."
	if h.Verifier.Fork {
		f.Fix = "A fork's run is given no secrets. To have a model examine the change, review it and push it to a branch of this repository."
	}
	h.note(nil, f)
}

// recall executes the cases that failed in earlier runs, whether or not there is a verifier now.
func (h *hearing) recall(ctx context.Context) error {
	if err := h.Verifier.Unread; err != nil && (h.HasVerifier() || h.Gate != "") && h.Plan.Skipped == "" {
		f := results.NewFinding(rules.VerifierNotRun, "carried", "Any cases that failed in earlier runs were not replayed, because they could not be read.")
		f.Detail, f.Fix = err.Error(), "Run it again."
		h.note(nil, f)
	}
	for _, name := range slices.Sorted(maps.Keys(h.memory)) {
		a, record := h.Plan.Artifact(name), h.memory[name]
		switch {
		case !h.Shard.Owns(name):
		case a == nil && record.HasCaught():
			h.note(nil, results.NewFinding(rules.CaseWithdrawn, name,
				fmt.Sprintf("An earlier run caught a bug in %q. There is no such artifact now, so its cases were not replayed.", name)))
		case a != nil && a.Runs:
			if err := h.dockets[a].Recall(ctx, record); err != nil {
				return err
			}
		}
	}
	return nil
}

// noteLost blocks on each caught case that the comment had no room for, unless this run has it from elsewhere.
func (h *hearing) noteLost(a *plan.Artifact) {
	lost := slices.DeleteFunc(slices.Clone(h.memory.Of(a.Name).Lost), func(id string) bool {
		return slices.ContainsFunc(a.Jobs, func(job *plan.Job) bool { return job.Case.Fingerprint() == id }) || h.dockets[a].Has(id)
	})
	if len(lost) == 0 || !a.Runs || !h.Shard.Owns(a.Name) {
		return
	}
	f := results.NewFinding(rules.VerifierFailed, a.Name+"/lost",
		fmt.Sprintf("Cases that failed on %q in an earlier run were too large to carry, so nothing shows that they pass now.", a.Name))
	f.Detail = strings.Join(lost, "\n")
	f.Fix = "Freeze them from that run's results. Or else: " + verdict.AcceptCommand(f.ID)
	h.note(a, f)
}

// sentence gives a clause the form of a finding's text.
func sentence(clause string) string {
	if clause == "" {
		return ""
	}
	return strings.ToUpper(clause[:1]) + clause[1:] + "."
}
