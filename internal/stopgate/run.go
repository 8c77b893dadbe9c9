package stopgate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/earnedpass/earnedpass/internal/pipeline"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/statement"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// run is what is kept of verifying one tree, so that any later message can be weighed without running again.
type run struct {
	// Tree, From and Installed say what was verified: the digests of the files, of those at the
	// turn's start, and of the installed packages.
	Tree      string `json:"tree"`
	From      string `json:"from"`
	Installed string `json:"installed"`

	Facts  statement.Run `json:"facts"`
	Claims rules.Level   `json:"claims"` // the level of claim-contradicted

	// Each of these is a line for the agent or the person.
	Broken     []string `json:"broken,omitempty"` // what fails, and did not at the start
	Silenced   []string `json:"silenced,omitempty"`
	Accepted   []string `json:"accepted,omitempty"`
	Warned     []string `json:"warned,omitempty"` // edits to tests that do not block
	Unverified []string `json:"unverified,omitempty"`
	Replay     string   `json:"replay,omitempty"` // a command that shows the first of Broken

	OnlyReviews bool `json:"only_reviews,omitempty"` // no command can accept a finding

	// mayChange is set where the result may be another on the same files.
	mayChange bool
}

func (kept *run) isRed() bool {
	return len(kept.Facts.Failures)+len(kept.Broken) > 0 ||
		slices.ContainsFunc(kept.Facts.Suites, func(s statement.Suite) bool { return s.Unloaded })
}

// verify runs the project's own checks on what the turn has changed, or all of them if it has changed nothing.
// It ends in time to answer the client.
func (g *gate) verify(ctx context.Context, tree string) (*run, error) {
	const longestMargin = 30 * time.Second
	where := workspace.Options{Root: g.Root, Repo: g.repo, Environ: g.Environ, ExactBase: true}
	if g.turn.Commit != "" && g.repo != nil && tree != g.turn.Tree {
		where.Base = g.repo.Followed(ctx, g.turn.Commit, g.turn.Began)
	}
	if g.turn.Tree != "" && tree != g.turn.Tree {
		if err := g.records.Load(uncommittedRecord, &where.Uncommitted); err != nil {
			return nil, err
		}
	}
	limit := g.limit()
	timed, cancel := context.WithDeadline(ctx, g.called.Add(limit-min(limit/3, longestMargin)))
	defer cancel()
	var survey pipeline.Survey
	r := pipeline.Verify(timed, where, pipeline.Options{NoVerifier: true, Survey: &survey})

	kept := &run{Tree: tree, From: g.turn.Tree, Installed: g.installed()}
	switch {
	case ctx.Err() != nil:
		return nil, errors.New("it was interrupted")
	case slices.ContainsFunc(r.Findings, func(f results.Finding) bool { return f.Kind == rules.Interrupted }):
		kept.Unverified = []string{fmt.Sprintf(
			"The checks did not end within the %s that %s gives this hook. "+
				"Raise its `%s` in %s, or run earnedpass verify.",
			limit, g.Client.Title, g.Client.TimeoutKey, g.Client.Settings)}
	case r.Fault != nil && r.Fault.Path != "": // a file of the project's is wrong, and no check can run
		kept.Broken = []string{r.Fault.Message}
	case r.Fault != nil:
		kept.Unverified, kept.mayChange = []string{r.Fault.Message}, true
	default:
		kept.take(r, &survey)
	}
	return kept, nil
}

// take sorts the findings that the agent or the person must hear of.
func (kept *run) take(r *results.Results, survey *pipeline.Survey) {
	kept.Facts, kept.Claims = survey.Run, survey.Rules.Level(rules.ClaimContradicted)
	kept.OnlyReviews = r.OnlyReviews
	isNew := map[string]bool{}
	for _, f := range survey.Run.Failures {
		isNew[f.ID] = !f.FailedBefore
	}
	for i := range r.Cases {
		if row := &r.Cases[i]; isNew[row.ID] {
			kept.Broken, kept.Replay = append(kept.Broken, row.ID+": "+row.Message), cmp.Or(kept.Replay, row.Replay)
		}
	}
	silencing := []rules.Kind{
		rules.TestSilenced, rules.OutcomeMasked, rules.TestNotRun, rules.CaseChanged, rules.PlanNarrowed,
	}
	for _, f := range r.Findings {
		switch line := f.ID + ": " + f.Message; {
		case f.Accepted:
			kept.Accepted = append(kept.Accepted, line)
		case !f.Blocks && (f.Kind == rules.TestWeakened || f.Kind == rules.BehaviourChanged):
			kept.Warned = append(kept.Warned, line)
		case !f.Blocks:
		case slices.Contains(silencing, f.Kind):
			kept.Silenced = append(kept.Silenced, line)
		// A suite that gave a whole report at the start, and gives none now, is as good as red.
		case f.Kind == rules.SuiteUnverified && r.Base != "" && !survey.Older[f.ID]:
			kept.Broken = append(kept.Broken, f.Message)
		case f.Kind.MeansUnknown():
			kept.Unverified = append(kept.Unverified, strings.TrimSpace(f.Message+" "+f.Fix))
			kept.mayChange = kept.mayChange || f.Kind == rules.ToolMissing
		case !survey.Older[f.ID]:
			kept.Broken = append(kept.Broken, f.Message)
		}
	}
}

// lastRun returns the run that speaks for a tree, or nil.
func (g *gate) lastRun(tree string) *run {
	var last run
	if g.records.Load(runRecord, &last) != nil || last.Tree != tree || last.Installed != g.installed() {
		return nil
	}
	switch g.turn.Tree {
	case tree:
		return last.factsAlone()
	case last.From:
		return &last
	}
	return nil
}

// factsAlone returns what holds for a turn that has changed nothing. The rest was an earlier turn's doing.
func (kept *run) factsAlone() *run {
	facts := kept.Facts
	facts.Added, facts.BrokenOnBase = nil, ""
	return &run{Tree: kept.Tree, From: kept.Tree, Installed: kept.Installed, Facts: facts, Claims: kept.Claims}
}
