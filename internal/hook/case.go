package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/claims"
	"github.com/earnedpass/earnedpass/internal/hook/state"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/verdict"
	"github.com/earnedpass/earnedpass/internal/verifier"
	"github.com/earnedpass/earnedpass/internal/verifier/native"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// Added is what came of adding one case to a results file.
type Added struct {
	Results *results.Results // of this case or test file alone
	Notes   []string         // what its caller should also know
}

// AddCase executes a proposed case, and adds its row to opts.Results. artifact may
// be "" in a project that has only one. Any number of processes may call it at once.
func AddCase(ctx context.Context, opts workspace.Options, artifact string, c *cases.Case) (*Added, error) {
	w, err := workspace.Open(ctx, opts)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	a, err := artifactNamed(w, artifact)
	if err == nil {
		err = c.Fits(w.Change.HeadFiles, "", 0)
	}
	if err != nil {
		return nil, err
	}
	if err := w.File(w.Results).CheckReplaceable(); err != nil {
		return nil, err
	}
	r := w.NewResults()
	if err := verifier.RunCase(ctx, w, r, a, c); err != nil {
		return nil, err
	}
	return record(w, r)
}

// AddTests is AddCase for a new test file, which gives a row for each of its tests.
func AddTests(ctx context.Context, opts workspace.Options, test native.Test) (*Added, error) {
	w, err := workspace.Open(ctx, opts)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	if err := w.File(w.Results).CheckReplaceable(); err != nil {
		return nil, err
	}
	tests, r := native.NewSet(w), w.NewResults()
	if _, err := tests.Require(ctx, test, "", false); err != nil {
		return nil, err
	}
	tests.Record(r)
	return record(w, r)
}

// record seals the rows that have just run, and adds them to the results file.
func record(w *workspace.Workspace, r *results.Results) (*Added, error) {
	verdict.Decide(r, verdict.Policy{CasesOnly: true})
	added := &Added{Results: r}
	key, err := state.Find(w.Environ).SealRows(w.Root, r)
	if err != nil {
		added.Notes = append(added.Notes, fmt.Sprintf("Claude Code's hook may not know of this row: %v", err))
	}

	unlock, err := state.Lock(w.Root)
	if err != nil {
		return nil, err
	}
	defer unlock()
	all := earlierResults(w, key)
	if !addRows(all, r) {
		added.Notes = append(added.Notes,
			fmt.Sprintf("this case failed earlier, and that row stays in %s until the next verify", w.Results))
	}
	verdict.Decide(all, verdict.Policy{Rules: w.Plan.Rules})
	return added, w.File(w.Results).Write(all)
}

// artifactNamed finds an artifact by its name, or by one of its files.
func artifactNamed(w *workspace.Workspace, name string) (*plan.Artifact, error) {
	all := w.Plan.Artifacts
	holders := slices.DeleteFunc(slices.Clone(all), func(a *plan.Artifact) bool {
		return name != "" && !a.Paths.Match(strings.TrimPrefix(name, "./"))
	})
	switch a := w.Plan.Artifact(name); {
	case a != nil:
		return a, nil
	case len(holders) == 1:
		return holders[0], nil
	case len(all) == 0:
		return nil, &input.Error{
			Problem: "there is no artifact in " + w.Root,
			Fix: "run this at the project's root, which needs a SPEC.md or `artifacts` in .earnedpass/config.yml; " +
				"with only a suite, give a test file with --test and --source",
		}
	case name == "":
		return nil, &input.Error{
			Problem: "there is more than one artifact",
			Fix:     "add --artifact with one of: " + strings.Join(w.Plan.ArtifactNames(), ", "),
		}
	}
	return nil, &input.Error{
		Problem: fmt.Sprintf("there is no artifact %q", name),
		Fix:     input.Suggest(name, w.Plan.ArtifactNames()),
	}
}

// earlierResults returns what may stay of the results file: every failure, and
// whatever else was executed here against the artifacts as they are now.
func earlierResults(w *workspace.Workspace, key state.Key) *results.Results {
	fresh := w.NewResults()
	old, err := w.File(w.Results).Read()
	if err != nil {
		fresh.Cases = foreignFailures(w)
		return fresh
	}
	current := map[string]bool{}
	for _, listed := range old.Artifacts {
		if a := w.Plan.Artifact(listed.Name); a != nil {
			digests, err := w.Digests(a)
			current[a.Name] = err == nil && maps.Equal(digests, listed.Digests)
		}
	}
	// No digest covers what a test reads.
	hasTests := len(old.Suites) > 0 ||
		slices.ContainsFunc(old.Cases, func(row results.Row) bool { return row.Test != nil })
	testsAreStale := hasTests && editedSinceResults(w)
	old.Cases = slices.DeleteFunc(old.Cases, func(row results.Row) bool {
		if row.Test != nil {
			return row.Status != results.Failed && (testsAreStale || key != nil && !key.MatchesTest(row.Seal, row.Test))
		}
		invented := key != nil && !row.FromBase && !key.Matches(row.Seal, row.Artifact, row.Case)
		return row.Status != results.Failed && row.Source != results.FromSuite && (invented || !current[row.Artifact])
	})
	unchanged := !slices.ContainsFunc(old.Artifacts, func(a results.Artifact) bool { return !current[a.Name] })
	isWholeRun := old.Fault == nil && old.Shard == nil
	if unchanged && !testsAreStale && isWholeRun && old.Head == fresh.Head {
		old.Skipped = ""
		return old
	}
	fresh.Artifacts = slices.DeleteFunc(old.Artifacts, func(a results.Artifact) bool { return !current[a.Name] })
	fresh.Cases = slices.DeleteFunc(old.Cases, func(row results.Row) bool {
		return row.Status != results.Failed && (row.Source == results.FromSuite || row.FromBase)
	})
	return fresh
}

// editedSinceResults reports whether any file of the project is newer than the results file.
func editedSinceResults(w *workspace.Workspace) bool {
	written, err := os.Lstat(w.File(w.Results).Path())
	return err != nil || slices.ContainsFunc(guarded(w), func(name string) bool {
		info, err := os.Lstat(filepath.Join(w.Root, name))
		return err == nil && info.ModTime().After(written.ModTime())
	})
}

// foreignFailures returns the rows of someone else's results file that say they failed.
func foreignFailures(w *workspace.Workspace) []results.Row {
	file, err := claims.Read(w.File(w.Results).Path(), w.Results)
	if err != nil {
		return nil // missing, empty or without rows
	}
	var rows []results.Row
	for _, claim := range file.Rows {
		if !claim.ClaimsFailure() {
			continue
		}
		row := results.Row{
			ID: claim.ID, Source: results.FromVerifier, Status: results.Failed, Expected: claim.Text("expected"),
			Actual: claim.Text("actual"),
		}
		a, err := claim.Artifact(w.ArtifactConfigs())
		if err == nil {
			row.Artifact = a.Name
			row.Case, err = claim.Case(a)
		}
		row.Message = "an earlier file says that it failed"
		if err == nil {
			row.ID = a.Name + "/" + row.Case.Fingerprint()
		} else if fault, ok := errors.AsType[*input.Error](err); ok {
			row.Message += ", and " + fault.Problem
		}
		rows = append(rows, row)
	}
	return rows
}

// addRows adds the results of one case or test file to all. It reports false if an earlier failure stays instead.
func addRows(all, one *results.Results) bool {
	added := true
	for _, row := range one.Cases {
		switch at := slices.IndexFunc(all.Cases, func(old results.Row) bool { return old.ID == row.ID }); {
		case at < 0:
			all.Cases = append(all.Cases, row)
		case row.Status == results.Failed || !hasFailed(all.Cases[at]):
			all.Cases[at] = row
		default:
			added = false
		}
	}
	all.Findings = slices.Concat(one.Findings, all.Findings)
	for _, artifact := range one.Artifacts {
		if !added {
			artifact.Control = ""
		}
		isSame := func(a results.Artifact) bool { return a.Name == artifact.Name }
		if at := slices.IndexFunc(all.Artifacts, isSame); at >= 0 {
			all.Artifacts[at].Control = cmp.Or(artifact.Control, all.Artifacts[at].Control)
		} else {
			all.Artifacts = append(all.Artifacts, artifact)
		}
	}
	return added
}

func hasFailed(row results.Row) bool {
	return row.Status == results.Failed || row.Status == results.Flaky
}
