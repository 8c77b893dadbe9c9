package verdict

import (
	"fmt"
	"slices"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
)

// demandEvidence gives each suite and artifact its verdict, and adds a finding wherever nothing was shown to work.
func demandEvidence(r *results.Results) {
	r.Findings = slices.DeleteFunc(r.Findings, func(f results.Finding) bool { return f.Kind == rules.NoEvidence })
	decideSuites(r)
	decideArtifacts(r)
	owesEvidence := r.Shard == nil && !isSkipped(r)
	if owesEvidence && !hasEvidence(r) && worst(r) == results.Pass {
		r.Findings = append(r.Findings, nothingVerified(r))
	}
}

func decideSuites(r *results.Results) {
	for i := range r.Suites {
		s := &r.Suites[i]
		s.Verdict = worstOf(r, func(_, suite string) bool { return suite == s.Name })
		has := func(status results.Status) bool {
			return anyRow(r, func(row *results.Row) bool { return row.Suite == s.Name && row.Status == status })
		}
		if s.Verdict != results.Pass || has(results.Passed) {
			continue
		}
		problem := "executed no test that passed"
		fix := "Check that its command finds the tests, and that they are not all skipped."
		if has(results.Vacuous) {
			// A command that does not reach the change is no evidence, and no objection to other evidence.
			if hasOtherPass(r) {
				s.Verdict = results.Skipped
				continue
			}
			problem = "also passes with the code broken, so its exit status shows nothing"
			fix = "Add a test that runs the changed code, and have the command exit with an error when a test fails."
		}
		s.Verdict = results.Unverified
		if r.Shard == nil {
			f := results.NewFinding(rules.NoEvidence, "suite/"+s.Name, fmt.Sprintf("The suite %q %s.", s.Name, problem))
			f.Suite, f.Fix = s.Name, fix
			r.Findings = append(r.Findings, f)
		}
	}
}

// hasOtherPass reports whether any suite's test passed, or any case that needs its artifact.
func hasOtherPass(r *results.Results) bool {
	passedTest := func(row *results.Row) bool { return row.Source == results.FromSuite && row.Status == results.Passed }
	return anyRow(r, passedTest) || anyRow(r, isNativePass) ||
		slices.ContainsFunc(r.Artifacts, func(a results.Artifact) bool { return isControlled(r, &a) })
}

func decideArtifacts(r *results.Results) {
	for i := range r.Artifacts {
		a := &r.Artifacts[i]
		a.Verdict = worstOf(r, func(artifact, _ string) bool { return artifact == a.Name })
		if a.Verdict != results.Pass || isControlled(r, a) {
			continue
		}
		if len(a.Suites) > 0 && !hasOwnCases(r, a) {
			// Each suite that falls short has its own finding.
			a.Verdict = coveringSuites(r, a)
			if a.Verdict != results.Skipped {
				continue
			}
		}
		a.Verdict = results.Unverified
		if a.Untouched {
			a.Verdict = results.Skipped
		} else if r.Shard == nil {
			r.Findings = append(r.Findings, noEvidence(r, a))
		}
	}
}

// isControlled reports whether a case of the artifact passed with it and failed without it.
func isControlled(r *results.Results, a *results.Artifact) bool {
	return anyRow(r, func(row *results.Row) bool {
		isControl := row.ID == a.Control && row.Artifact == a.Name && row.Source != results.FromSuite
		return isControl && row.Status == results.Passed
	})
}

// hasOwnCases reports whether the artifact has a case of its own, which no suite may stand in for.
func hasOwnCases(r *results.Results, a *results.Artifact) bool {
	return anyRow(r, func(row *results.Row) bool {
		return row.Artifact == a.Name && (row.Source == results.FromFrozen || row.Source == results.FromSpec)
	})
}

// coveringSuites returns the verdict of the suites that cover an artifact, or Skipped if one of them never ran.
func coveringSuites(r *results.Results, a *results.Artifact) results.Verdict {
	found := results.Pass
	for _, name := range a.Suites {
		at := slices.IndexFunc(r.Suites, func(s results.Suite) bool { return s.Name == name })
		if at < 0 {
			return results.Skipped
		}
		if found != results.Fail && r.Suites[at].Verdict != results.Pass {
			found = r.Suites[at].Verdict
		}
	}
	return found
}

func hasEvidence(r *results.Results) bool {
	return slices.ContainsFunc(r.Artifacts, func(a results.Artifact) bool { return a.Verdict == results.Pass }) ||
		slices.ContainsFunc(r.Suites, func(s results.Suite) bool { return s.Verdict == results.Pass }) ||
		anyRow(r, isNativePass)
}

func noEvidence(r *results.Results, a *results.Artifact) results.Finding {
	has := func(statuses ...results.Status) bool {
		return anyRow(r, func(row *results.Row) bool {
			return row.Artifact == a.Name && slices.Contains(statuses, row.Status)
		})
	}
	problem := "has no cases, so nothing was executed against it"
	fix := "Add a `console` example to its spec, or a frozen case under .earnedpass/cases/" + a.Name + "/."
	switch {
	case has(results.Passed, results.Vacuous):
		problem = "has only vacuous cases: they still pass with it taken away"
		fix = "Add a case that runs it, and check that its `paths` name its files."
	case has(results.Failed, results.Flaky, results.NotRun):
		problem = "has no case that passed"
	}
	f := results.NewFinding(rules.NoEvidence, "artifact/"+a.Name, fmt.Sprintf("The artifact %q %s.", a.Name, problem))
	f.Artifact, f.Fix = a.Name, fix
	return f
}

func nothingVerified(r *results.Results) results.Finding {
	f := results.NewFinding(rules.NoEvidence, "project", "There is no artifact and no suite, so nothing was executed.")
	f.Fix = "Add a SPEC.md with a `console` example, or list artifacts or suites in .earnedpass/config.yml."
	if anyRow(r, func(row *results.Row) bool { return row.Test != nil }) {
		f.Message = "No test passed that executes the change, so nothing was shown to work."
	}
	if len(r.Artifacts) > 0 {
		f.Message = "No case that passed needs its artifact, so nothing was shown to work."
		f.Fix = "Add a case that runs an artifact."
	}
	return f
}

func anyRow(r *results.Results, match func(*results.Row) bool) bool {
	for i := range r.Cases {
		if match(&r.Cases[i]) {
			return true
		}
	}
	return false
}
