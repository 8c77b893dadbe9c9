package plan

import (
	"slices"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// IsListedCheck reports whether a file is ours, a spec, or among a suite's listed tests or harness.
func (p *Plan) IsListedCheck(name string) bool {
	isSpec := slices.ContainsFunc(p.Artifacts, func(a *Artifact) bool { return name == a.Spec })
	return config.IsOurs(name) || isSpec || slices.ContainsFunc(p.Suites, func(s *Suite) bool {
		return s.Tests.Match(name) || s.Harness.Match(name)
	})
}

// IsCheck is IsListedCheck, and also what a suite takes for its tests and harness where the config lists none.
func (p *Plan) IsCheck(name string) bool {
	byDefault := slices.ContainsFunc(p.Suites, func(s *Suite) bool {
		return testrunner.TestFiles(&s.Suite).Match(name) || testrunner.HarnessFiles(&s.Suite).Match(name)
	})
	return p.IsListedCheck(name) || byDefault && !p.IsNamedArtifact(name)
}

// IsNamedArtifact reports whether the config names a file outright. It is then the artifact, whatever it is called.
func (p *Plan) IsNamedArtifact(name string) bool {
	return slices.ContainsFunc(p.Artifacts, func(a *Artifact) bool {
		return a.Paths.Match(name) && slices.Contains(a.Paths.Patterns(), name)
	})
}

// MustRun reports whether a file's changed lines are expected to run, if it is source code.
func (p *Plan) MustRun(name string) bool {
	isOwnCode := p.IsNamedArtifact(name) || lang.IsProductCode(name) && !isForOtherTools(name)
	return isOwnCode && !p.Ignore.Match(name) && !p.IsCheck(name)
}
