package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/claims"
	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/ledger"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

// Added is what came of adding one case to a results file.
type Added struct {
	Results *results.Results // of this case alone
	Notes   []string         // what its caller should also know
}

// AddCase executes a proposed case, and adds its row to opts.Results. artifact may
// be "" in a project that has only one. Any number of processes may call it at once.
func AddCase(ctx context.Context, opts Options, artifact string, c *cases.Case) (*Added, error) {
	s, err := Open(ctx, opts)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	a, err := s.artifactNamed(artifact)
	if err == nil {
		err = c.Fits(s.Change.HeadFiles, "", 0)
	}
	if err != nil {
		return nil, err
	}
	if err := s.File(s.Results).CheckReplaceable(); err != nil {
		return nil, err
	}
	r := s.NewResults()
	if _, err := s.Propose(ctx, r, a, c); err != nil {
		return nil, err
	}
	verdict.Weigh(r, nil)
	added := &Added{Results: r}
	key, err := seal(s.Environ, s.Root, r)
	if err != nil {
		added.Notes = append(added.Notes, fmt.Sprintf("Claude Code's hook may not know of this row: %v", err))
	}

	unlock, err := ledger.Lock(s.Root)
	if err != nil {
		return nil, err
	}
	defer unlock()
	all := s.earlierResults(key)
	if !addRow(all, r) {
		added.Notes = append(added.Notes, fmt.Sprintf("this case failed earlier, and that row stays in %s until the next verify", s.Results))
	}
	verdict.Weigh(all, s.Plan.Rules)
	verdict.Settle(all)
	return added, s.File(s.Results).Write(all)
}

// seal marks the rows as executed here, and tells any verifier at work of those that failed.
func seal(environ []string, root string, r *results.Results) (ledger.Key, error) {
	book := ledger.Find(environ)
	key, err := book.Key()
	if err != nil {
		return nil, err
	}
	for i := range r.Cases {
		if row := &r.Cases[i]; !row.FromBase {
			row.Seal = key.Seal(row.Artifact, row.Case)
		}
	}
	return key, book.NoteFailures(root, r.Cases)
}

// ArtifactConfigs returns every artifact as the config has it.
func (s *Session) ArtifactConfigs() []*config.Artifact {
	configs := make([]*config.Artifact, len(s.Plan.Artifacts))
	for i, a := range s.Plan.Artifacts {
		configs[i] = &a.Artifact
	}
	return configs
}

// artifactNamed finds an artifact by its name, or by one of its files.
func (s *Session) artifactNamed(name string) (*plan.Artifact, error) {
	all := s.Plan.Artifacts
	holders := slices.DeleteFunc(slices.Clone(all), func(a *plan.Artifact) bool {
		return name != "" && !a.Paths.Match(strings.TrimPrefix(name, "./"))
	})
	switch a := s.Plan.Artifact(name); {
	case a != nil:
		return a, nil
	case len(holders) == 1:
		return holders[0], nil
	case len(all) == 0:
		return nil, &input.Error{Problem: "there is no artifact in " + s.Root, Fix: "run this at the project's root, which needs a SPEC.md or `artifacts` in .earnedpass/config.yml"}
	case name == "":
		return nil, &input.Error{Problem: "there is more than one artifact", Fix: "add --artifact with one of: " + strings.Join(s.Plan.ArtifactNames(), ", ")}
	}
	return nil, &input.Error{Problem: fmt.Sprintf("there is no artifact %q", name), Fix: input.Suggest(name, s.Plan.ArtifactNames())}
}

// earlierResults returns what may stay of the results file: every failure, and
// whatever else was executed here against the artifacts as they are now.
func (s *Session) earlierResults(key ledger.Key) *results.Results {
	fresh := s.NewResults()
	old, err := s.File(s.Results).Read()
	if err != nil {
		fresh.Cases = s.foreignFailures()
		return fresh
	}
	current := map[string]bool{}
	for _, listed := range old.Artifacts {
		if a := s.Plan.Artifact(listed.Name); a != nil {
			digests, err := s.Digests(a)
			current[a.Name] = err == nil && maps.Equal(digests, listed.Digests)
		}
	}
	old.Cases = slices.DeleteFunc(old.Cases, func(row results.Row) bool {
		invented := key != nil && !row.FromBase && !key.Vouches(row.Seal, row.Artifact, row.Case)
		return row.Status != results.Failed && row.Source != results.FromSuite && (invented || !current[row.Artifact])
	})
	unchanged := !slices.ContainsFunc(old.Artifacts, func(a results.Artifact) bool { return !current[a.Name] })
	if unchanged && old.Head == fresh.Head && old.Fault == nil && old.Shard == nil {
		old.Skipped = ""
		return old
	}
	fresh.Artifacts = slices.DeleteFunc(old.Artifacts, func(a results.Artifact) bool { return !current[a.Name] })
	fresh.Cases = slices.DeleteFunc(old.Cases, func(row results.Row) bool {
		return row.Status != results.Failed && (row.Source == results.FromSuite || row.FromBase)
	})
	return fresh
}

// foreignFailures returns the rows of someone else's results file that say they failed.
func (s *Session) foreignFailures() []results.Row {
	file, err := claims.Read(s.File(s.Results).Path(), s.Results)
	if err != nil {
		return nil // missing, empty or without rows
	}
	var rows []results.Row
	for _, claim := range file.Rows {
		if !claim.ClaimsFailure() {
			continue
		}
		row := results.Row{ID: claim.ID, Source: results.FromVerifier, Status: results.Failed, Expected: claim.Text("expected"), Actual: claim.Text("actual")}
		a, err := claim.Artifact(s.ArtifactConfigs())
		if err == nil {
			row.Artifact = a.Name
			row.Case, err = claim.Case(a)
		}
		if row.Message = "an earlier file says that it failed"; err == nil {
			row.ID = a.Name + "/" + row.Case.Fingerprint()
		} else if fault, ok := errors.AsType[*input.Error](err); ok {
			row.Message += ", and " + fault.Problem
		}
		rows = append(rows, row)
	}
	return rows
}

// addRow adds the results of one case to all. It reports false if the case's earlier failure stays instead.
func addRow(all, one *results.Results) bool {
	row, artifact := one.Cases[0], one.Artifacts[0]
	added := true
	switch at := slices.IndexFunc(all.Cases, func(old results.Row) bool { return old.ID == row.ID }); {
	case at < 0:
		all.Cases = append(all.Cases, row)
	case row.Status == results.Failed || all.Cases[at].Status != results.Failed && all.Cases[at].Status != results.Flaky:
		all.Cases[at] = row
	default:
		artifact.Control, added = "", false
	}
	all.Findings = slices.Concat(one.Findings, all.Findings)
	if at := slices.IndexFunc(all.Artifacts, func(a results.Artifact) bool { return a.Name == artifact.Name }); at >= 0 {
		all.Artifacts[at].Control = cmp.Or(artifact.Control, all.Artifacts[at].Control)
	} else {
		all.Artifacts = append(all.Artifacts, artifact)
	}
	return added
}
