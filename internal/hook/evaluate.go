package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/claims"
	"github.com/earnedpass/earnedpass/internal/hook/state"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/verdict"
	"github.com/earnedpass/earnedpass/internal/verifier"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// evaluation is what a verifier's rows are worth.
type evaluation struct {
	verdict results.Verdict // Pass, Fail or Unverified
	facts   []string        // the failures, or why there is no verdict
	next    string          // what the verifier must do about an Unverified
	scope   string          // what was executed, and what was not
}

// obstacle is a reason not to replay at all, with the way past it.
type obstacle struct{ problem, next string }

func (o *obstacle) Error() string { return o.problem }

// evaluate replays the rows at a root. run is nil where its start was not recorded.
func (s *server) evaluate(ctx context.Context, root string, run *state.Run) evaluation {
	result, err := s.runRows(ctx, root, run)
	if err == nil {
		return result
	}
	result = evaluation{verdict: results.Unverified, facts: []string{err.Error()}, next: giveUp}
	if o, ok := errors.AsType[*obstacle](err); ok {
		result.next = o.next
	} else if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		result.facts = []string{fmt.Sprintf("The replay took longer than the limit of %s.", deadline)}
	}
	return result
}

func (s *server) runRows(ctx context.Context, root string, run *state.Run) (evaluation, error) {
	if run != nil && run.Fault != "" {
		return evaluation{}, errors.New(run.Fault)
	}
	if run != nil && run.Told {
		return evaluation{}, errors.New(
			"this verifier's run is over and its verdict has been given; a new verdict needs a new verifier",
		)
	}
	project, err := s.open(ctx, root)
	if run != nil {
		// Before the error, which may be of the verifier's own making, and before
		// any replay, which would run what the verifier wrote.
		err = cmp.Or(s.checkUnchanged(project, run), err)
	}
	if project != nil {
		defer project.Close()
	}
	if err != nil {
		return evaluation{}, err
	}
	if len(project.Plan.Artifacts)+len(project.Plan.Suites) == 0 {
		return evaluation{}, errors.New("there is no artifact to verify, and no suite: " +
			"the project needs tests, a SPEC.md, or `artifacts` in .earnedpass/config.yml")
	}
	file, err := s.claimed(project, run)
	if err != nil {
		return evaluation{}, err
	}
	if err := s.checkSealed(project, file); err != nil {
		return evaluation{}, err
	}
	r := project.NewResults()
	if err := verifier.RunAgentRows(ctx, project, r, file); err != nil {
		return evaluation{}, err
	}
	verdict.Decide(r, verdict.Policy{})
	keepOtherFailures(project, file, r)
	verdict.Decide(r, verdict.Policy{Recorded: true})
	return conclude(r, project.Plan), nil
}

// checkUnchanged refuses a project that is not as the verifier found it. project is nil if it no longer opens.
func (s *server) checkUnchanged(project *workspace.Workspace, run *state.Run) error {
	before, err := s.store.Tree(run)
	if err != nil {
		return err
	}
	names := slices.Collect(maps.Keys(before))
	if project != nil {
		names = guarded(project)
	}
	now, err := state.Scan(run.Root, names, before)
	if err != nil {
		return err
	}
	changed, added := now.Since(before)
	// A new data file is how a row with parameters gets its input.
	added = slices.DeleteFunc(added, func(name string) bool {
		return !lang.IsSource(name) && !isSetting(name) && !belongsToArtifact(project, name)
	})
	switch {
	case len(changed) > 0:
		return &obstacle{"These files changed while the verifier was at work: " + listed(changed) + ".", undoEdits}
	case len(added) > 0:
		return &obstacle{"These files were added while the verifier was at work: " + listed(added) + ".", removeFiles}
	}
	return nil
}

// claimed returns the rows of the results file, and those that failed during the run wherever they are now.
func (s *server) claimed(project *workspace.Workspace, run *state.Run) (*claims.File, error) {
	place := project.File(results.DefaultFile)
	if err := place.CheckReplaceable(); err != nil {
		return nil, &obstacle{place.Name + " is not a results file.",
			"Delete it if you wrote it. " + howToRun(project.Plan)}
	}
	if run != nil && run.Inherited != "" && run.Inherited == state.Stamp(place.Path()) {
		return nil, &obstacle{
			"The rows in " + place.Name + " are another verifier's, and this one has executed nothing.",
			howToRun(project.Plan),
		}
	}
	file, fault := claims.Read(place.Path(), place.Name)
	if fault != nil {
		file = &claims.File{Name: place.Name}
	}
	file.Rows = slices.DeleteFunc(file.Rows, isModelsTest)
	if run != nil {
		journal, err := s.store.Failures(run)
		if err != nil {
			return nil, err
		}
		if len(journal) > 0 {
			failed, err := claims.Parse("the record of failed cases", journal)
			if err != nil {
				return nil, err
			}
			file.Rows = append(file.Rows, failed.Rows...)
		}
	}
	if len(file.Rows) == 0 && state.Stamp(place.Path()) == "" {
		return nil, &obstacle{"Nothing was executed: there is no " + place.Name + ".", howToRun(project.Plan)}
	} else if len(file.Rows) == 0 {
		return nil, &obstacle{"Nothing was executed: " + problemOf(fault) + ".", howToRun(project.Plan)}
	}
	return file, nil
}

// isModelsTest reports whether a row is a test that `verify` had a model write. Its finding counts, without a replay.
func isModelsTest(row *claims.Row) bool {
	return row.HasTest() && row.Text("source") == string(results.FromVerifier) && row.Text("seal") == ""
}

// checkSealed refuses any row that would have us run what the verifier has not
// run itself. Its commands need the user's permission, and ours do not.
func (s *server) checkSealed(project *workspace.Workspace, file *claims.File) error {
	key, keyErr := s.store.Key()
	var typed []string
	configs := project.ArtifactConfigs()
	for _, row := range file.Rows {
		if row.IsRecord() {
			continue
		}
		if row.HasTest() {
			if test, err := row.Test(); err == nil && !key.MatchesTest(row.Text("seal"), test) {
				typed = append(typed, cases.Brief(row.ID))
			}
			continue
		}
		var c *cases.Case
		a, err := row.Artifact(configs)
		if err == nil {
			c, err = row.Case(a)
		}
		if err != nil {
			continue // it cannot run, and the replay says why
		}
		// Files, variables and a folder can each make the config's command start something else.
		onlyParameters := !row.HasCommand() && len(c.Files)+len(c.Env)+len(c.Dir) == 0
		if !onlyParameters && !key.Matches(row.Text("seal"), a.Name, c) {
			typed = append(typed, cases.Brief(row.ID))
		}
	}
	if len(typed) > 0 && keyErr != nil {
		return keyErr
	} else if len(typed) > 0 {
		const problem = "These rows of %s were typed, not executed, so they are not replayed: %s."
		return &obstacle{fmt.Sprintf(problem, file.Name, listed(typed)), howToRun(project.Plan) + " " + startAgain}
	}
	return nil
}

// keepOtherFailures believes what `verify` recorded against the project and no
// replay repeats, such as a red suite. It can only make the verdict worse.
func keepOtherFailures(project *workspace.Workspace, file *claims.File, r *results.Results) {
	seen := map[string]bool{} // a row can be both in the file and in the run's record
	for _, claim := range file.Rows {
		var row results.Row
		isRecord := claim.IsRecord() && json.Unmarshal([]byte(claim.Node.JSON()), &row) == nil
		if isRecord && verdict.WouldBlock(&row) && !seen[row.ID] {
			r.Cases, seen[row.ID] = append(r.Cases, row), true
		}
	}
	recorded, err := project.File(results.DefaultFile).Read()
	if err != nil {
		return // not a file of ours
	}
	replayed := []rules.Kind{
		rules.VerifierCaseFailed, rules.NoEvidence, rules.ToolMissing, rules.BuildFailed, rules.ResultsRefused,
	}
	for _, f := range recorded.Findings {
		if f.Blocks && (f.Suite != "" || !slices.Contains(replayed, f.Kind)) {
			r.Findings = append(r.Findings, f)
		}
	}
}
