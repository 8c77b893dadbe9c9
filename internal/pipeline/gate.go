package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/claims"
	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/verifier"
)

// maxRefusals is how many faults of one file are listed. One is enough to refuse it.
const maxRefusals = 20

// ReplayClaims replays every row of someone else's results. It adds to r the rows,
// the controls, and a finding for each reason to refuse the file. The caller weighs and settles.
func (s *Session) ReplayClaims(ctx context.Context, r *results.Results, file *claims.File) error {
	h := s.newHearing(s.OnHead)
	h.base = s.OnBase
	defer h.record(r)
	return h.require(ctx, file)
}

func (h *hearing) gate(ctx context.Context) error {
	if h.Gate == "" {
		return nil
	}
	file, err := claims.Read(h.File(h.Gate).Path(), h.Gate)
	if err != nil {
		h.refuse(h.Gate, []error{err})
		return nil
	}
	return h.require(ctx, file)
}

func (h *hearing) require(ctx context.Context, file *claims.File) error {
	replayed, err := h.replay(ctx, file, nil)
	if err != nil {
		return err
	}
	h.refuse(file.Name, replayed.faults)
	for a, trials := range replayed.trials {
		if !verifier.AnyCounts(trials) && !anyUnstarted(trials) {
			f := results.NewFinding(rules.ResultsRefused, file.Name+"/"+a.Name, fmt.Sprintf("%s shows nothing about %q: %s.", file.Name, a.Name, verifier.WhyNoneCounts(trials)))
			f.Fix = "Give it a row that runs the artifact and checks what it produces."
			h.note(a, f)
		}
	}
	return nil
}

// anyUnstarted reports whether a failed build or a missing tool, which have findings of their own, held a trial back.
func anyUnstarted(trials []*verifier.Trial) bool {
	return slices.ContainsFunc(trials, func(t *verifier.Trial) bool { return t.Row.Status == results.NotRun })
}

func (h *hearing) refuse(name string, faults []error) {
	for _, err := range faults[:min(len(faults), maxRefusals)] {
		problem, fix := splitFix(err)
		f := results.NewFinding(rules.ResultsRefused, name, "The results are refused: "+problem+".")
		if row, ok := errors.AsType[rowFault](err); ok {
			f.ID += fmt.Sprintf("#%d", row.place)
		}
		f.Fix = sentence(fix)
		h.note(nil, f)
	}
}

func splitFix(err error) (problem, fix string) {
	if fault, ok := errors.AsType[*input.Error](err); ok {
		bare := *fault
		bare.Fix = ""
		return bare.Error(), fault.Fix
	}
	return err.Error(), ""
}

// rowFault is a reason to refuse one row, at its place in the file.
type rowFault struct {
	error
	place int
}

func (f rowFault) Unwrap() error { return f.error }

// replayed is what came of a file's rows.
type replayed struct {
	trials map[*plan.Artifact][]*verifier.Trial
	faults []error // each a reason to refuse the file
}

// claim is a row with the case that it proposes.
type claim struct {
	row   *claims.Row
	place int
	c     *cases.Case
}

// replay executes a file's rows. One that names no artifact is about usual, if that is not nil.
func (h *hearing) replay(ctx context.Context, file *claims.File, usual *plan.Artifact) (*replayed, error) {
	byArtifact, faults := h.sortClaims(file, usual)
	out := &replayed{trials: map[*plan.Artifact][]*verifier.Trial{}, faults: faults}
	for _, a := range h.Plan.Artifacts {
		// Only this shard's command can have written rows for an artifact that gets no run of its own.
		if ours := h.Shard.Owns(a.Name) || usual != nil && !a.Touched; !ours || len(byArtifact[a]) == 0 {
			continue
		}
		proposed := make([]*cases.Case, len(byArtifact[a]))
		for i, claim := range byArtifact[a] {
			proposed[i] = claim.c
		}
		trials, err := h.dockets[a].Try(ctx, proposed)
		if err != nil {
			return nil, err
		}
		out.trials[a] = trials
		for i, claim := range byArtifact[a] {
			switch t := trials[i]; t.Row.Status {
			case results.Passed, results.Vacuous:
				if err := claim.row.Contradiction(claim.c, t.Row.Got); err != nil {
					out.faults = append(out.faults, rowFault{err, claim.place})
				}
			case results.Flaky:
				if err := claim.row.Unsteady(); err != nil {
					out.faults = append(out.faults, rowFault{err, claim.place})
				}
			case results.Failed:
				// What a model once said of the same case does not soften a row, and the base does not excuse a false claim.
				t.Row.Review, t.OnBase = &results.Review{Caught: t.Row.Review.Caught}, t.OnBase && !claim.row.ClaimsPass()
			}
		}
	}
	return out, nil
}

func (h *hearing) sortClaims(file *claims.File, usual *plan.Artifact) (byArtifact map[*plan.Artifact][]claim, faults []error) {
	if err := file.Stale(h.on.Files()); err != nil {
		faults = append(faults, err)
	}
	configs := h.ArtifactConfigs()
	byArtifact = map[*plan.Artifact][]claim{}
	for i, row := range file.Rows {
		if row.IsRecord() {
			continue
		}
		candidates := configs
		if usual != nil && row.Text("artifact") == "" {
			candidates = []*config.Artifact{&usual.Artifact}
		}
		var c *cases.Case
		about, err := row.Artifact(candidates)
		if err == nil {
			c, err = row.Case(about)
		}
		if err == nil {
			err = c.Fits(h.on.Files(), file.Name, row.Line)
		}
		if err != nil {
			faults = append(faults, rowFault{err, i + 1})
			continue
		}
		a := h.Plan.Artifact(about.Name)
		byArtifact[a] = append(byArtifact[a], claim{row, i + 1, c})
		if restated := row.Restated(c); restated != nil {
			byArtifact[a] = append(byArtifact[a], claim{row, i + 1, restated})
		}
	}
	if len(byArtifact)+len(faults) == 0 {
		faults = append(faults, &input.Error{File: file.Name, Problem: "no row has a case that can be replayed", Fix: "a suite's tests need no gate; use `verify`"})
	}
	return byArtifact, faults
}
