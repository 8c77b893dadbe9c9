package verifier

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/verdict"
	"github.com/earnedpass/earnedpass/internal/verifier/native"
)

// runCarried executes the cases that failed in earlier runs, whether or not there is a verifier now.
func (v *verification) runCarried(ctx context.Context) error {
	mayHaveCases := (v.Exists() || v.Gate != "") && v.Plan.Skipped == ""
	if err := v.opts.Unread; err != nil && mayHaveCases {
		f := results.NewFinding(rules.VerifierNotRun, "carried",
			"Any cases that failed in earlier runs were not replayed, because they could not be read.")
		f.Detail, f.Fix = err.Error(), "Run it again."
		v.note(nil, f)
	}
	for _, name := range slices.Sorted(maps.Keys(v.opts.Memory)) {
		a, record := v.Plan.Artifact(name), v.opts.Memory[name]
		switch {
		case name == NoArtifact:
			if err := v.runCarriedTests(ctx, record); err != nil {
				return err
			}
		case !v.Shard.Owns(name):
		case a == nil && record.HasCaught():
			v.note(nil, results.NewFinding(rules.CaseWithdrawn, name,
				fmt.Sprintf("An earlier run caught a bug in %q. ", name)+
					"There is no such artifact now, so its cases were not replayed."))
		case a != nil && a.Runs:
			if err := v.byArtifact[a].runCarried(ctx, record); err != nil {
				return err
			}
		}
	}
	return nil
}

// runCarriedTests runs the native tests that have failed. Where nothing is verified, they have nothing to catch.
func (v *verification) runCarriedTests(ctx context.Context, record *Record) error {
	if v.Plan.Skipped != "" || !v.tests.IsOurs() {
		return nil
	}
	return v.tests.Carry(ctx, record.FailedTests)
}

// noteLostTests is noteLost for native tests.
func (v *verification) noteLostTests() {
	lost := slices.DeleteFunc(slices.Clone(v.opts.Memory.Of(NoArtifact).Lost), func(id string) bool {
		return slices.ContainsFunc(v.tests.Results(), func(r *native.Result) bool { return r.ID == id })
	})
	if len(lost) == 0 || v.Plan.Skipped != "" || !v.tests.IsOurs() {
		return
	}
	f := results.NewFinding(rules.VerifierFailed, "verifier/lost",
		"Tests that caught a bug in an earlier run were too large to carry, so nothing shows that they pass now.")
	f.Detail = strings.Join(lost, "\n")
	f.Fix = "Freeze them from that run's results, and then: " + verdict.AcceptCommand(f.ID)
	v.note(nil, f)
}

// noteLost reports each caught case that the comment had no room for, unless this run has it from elsewhere.
func (v *verification) noteLost(a *plan.Artifact) {
	lost := slices.DeleteFunc(slices.Clone(v.opts.Memory.Of(a.Name).Lost), func(id string) bool {
		isFrozen := slices.ContainsFunc(a.Jobs, func(job *plan.Job) bool { return job.Case.Fingerprint() == id })
		return isFrozen || v.byArtifact[a].has(id)
	})
	if len(lost) == 0 || !a.Runs || !v.Shard.Owns(a.Name) {
		return
	}
	f := results.NewFinding(rules.VerifierFailed, a.Name+"/lost",
		fmt.Sprintf("Cases that failed on %q in an earlier run were too large to carry, ", a.Name)+
			"so nothing shows that they pass now.")
	f.Detail = strings.Join(lost, "\n")
	f.Fix = "Freeze them from that run's results. Or else: " + verdict.AcceptCommand(f.ID)
	v.note(a, f)
}

// pinData keeps with a case that has failed the data that it first failed on.
func (v *verification) pinData(a *plan.Artifact, row *results.Row) {
	const maxBytes = 4 << 10 // it must fit in a comment
	if row.Review == nil {
		return
	}
	row.Review.Data = v.opts.Memory.Of(a.Name).DataOf(row.Case)
	if row.Review.Data == nil {
		row.Review.Data, _ = v.ReadData(row.Case, maxBytes)
	}
}
