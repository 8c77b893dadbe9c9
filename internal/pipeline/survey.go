package pipeline

import (
	"context"
	"slices"

	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/statement"
	"github.com/earnedpass/earnedpass/internal/suite"
)

// Survey is what a run shows beyond its results, for a caller that weighs someone's words later.
type Survey struct {
	Run statement.Run
	// Older holds the ids of the failed rows and of the findings that the base has too.
	Older map[string]bool
	Rules rules.Set
}

// weighWords adds a finding for each claim of the description that the run contradicts, and fills the survey.
func (p project) weighWords(ctx context.Context, r *results.Results, opts Options) error {
	said := statement.Read(opts.Description)
	if len(said.Claims) == 0 && opts.Survey == nil {
		return nil
	}
	run := p.survey(r)
	if err := p.addFailedCases(ctx, r, &run); err != nil {
		return err
	}
	r.Findings = append(r.Findings, said.Check("The description", &run)...)
	if opts.Survey == nil {
		return nil
	}
	older, err := p.findOlder(ctx, r, run.Failures)
	*opts.Survey = Survey{Run: run, Older: older, Rules: p.Plan.Rules}
	return err
}

func (p project) survey(r *results.Results) statement.Run {
	var run statement.Run
	var counted []*suite.Census
	for _, one := range p.Plan.Suites {
		c := p.census[one.Name]
		if c == nil {
			run.Partial = true
			run.Elsewhere = run.Elsewhere || one.Touched && !p.Shard.Owns(one.Name)
			continue
		}
		counted = append(counted, c)
		run.Suites, run.Failures = append(run.Suites, c.Suite), append(run.Failures, c.Failures...)
	}
	for _, a := range p.Plan.Artifacts {
		if a.Runs {
			run.Cases += len(a.Jobs)
		}
		run.Partial = run.Partial || !a.Runs && len(a.Jobs) > 0
	}
	compared := p.Change.HasBase()
	for _, f := range r.Findings {
		breaksOldTest := f.Kind == rules.TestSilenced || f.Kind == rules.OutcomeMasked ||
			f.Kind == rules.BehaviourChanged
		if breaksOldTest && f.Suite != "" && f.Subject() != f.Suite {
			run.BrokenOnBase = f.Subject()
		}
		compared = compared && !slices.Contains(
			[]rules.Kind{rules.BaseUnusable, rules.SuiteUnverified, rules.SuiteFailed, rules.ToolMissing}, f.Kind)
	}
	if compared && !run.Elsewhere {
		run.Added = p.countAdded(counted)
	}
	return run
}

// countAdded returns nil if a changed test file cannot be read.
func (p project) countAdded(suites []*suite.Census) *statement.Added {
	var added statement.Added
	for _, c := range suites {
		added.Tests += c.Added
	}
	holdsCases := map[string]bool{}
	for _, a := range p.Plan.Artifacts {
		for _, job := range a.Jobs {
			holdsCases[job.Path] = true
		}
	}
	for _, name := range p.Change.Matching(p.Change.HeadFiles.Has) {
		isListed := slices.ContainsFunc(p.Plan.Suites, func(s *plan.Suite) bool { return s.Tests.Match(name) })
		isSeen := slices.ContainsFunc(suites, func(c *suite.Census) bool { return c.RanTestsOf(name) })
		isTest := isListed || lang.IsTest(name) || holdsCases[name]
		if !isTest && lang.Of(name) != lang.Rust { // which keeps tests among the code
			continue
		}
		lines, err := p.Change.Lines(name)
		if err != nil {
			return nil
		}
		added.Lines += len(lines)
		if isTest && !isSeen {
			added.Unseen += len(lines)
		}
	}
	return &added
}
