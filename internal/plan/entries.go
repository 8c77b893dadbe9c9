package plan

import (
	"fmt"
	"slices"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// mergeEntries joins the two configs. Whatever the head takes away stays, until it is accepted.
func (b *builder) mergeEntries() error {
	for _, a := range b.head.Artifacts {
		b.Artifacts = append(b.Artifacts, &Artifact{Artifact: *a, Touched: true})
	}
	for _, s := range b.head.Suites {
		b.Suites = append(b.Suites, &Suite{Suite: *s, Touched: true})
	}
	b.mergeSettings()
	if b.base != nil {
		for _, old := range b.base.Artifacts {
			b.mergeArtifact(old)
		}
		for _, old := range b.base.Suites {
			b.mergeSuite(old)
		}
	}
	for _, a := range b.Artifacts {
		if a.Spec != "" && !b.change.HeadFiles.Has(a.Spec) {
			return &input.Error{
				File: b.head.Path, Line: a.Line,
				Problem: fmt.Sprintf("the spec %q is not among the project's files", a.Spec),
				Fix:     "correct the path, or remove `spec:`",
			}
		}
	}
	return nil
}

func (b *builder) mergeArtifact(old *config.Artifact) {
	subject := "artifact/" + old.Name
	a := b.successor(old)
	if a == nil {
		if b.narrowed(subject, 0, fmt.Sprintf("The change drops the artifact %q.", old.Name)) {
			b.retired = append(b.retired, old)
			b.retiredAny = b.retiredAny.Union(old.Paths).Union(old.Watch).Union(config.Globs(old.Spec))
			return
		}
		a = &Artifact{Artifact: *old, OnBase: old, Touched: true}
		b.Artifacts = append(b.Artifacts, a)
		b.forgetMissingSpec(a)
		return
	}
	a.OnBase, a.Touched = old, !sameArtifact(old, &a.Artifact)
	if old.Build != a.Build {
		// The head's build must be the one that runs, and it can put anything in the artifact's place.
		f := results.NewFinding(rules.HarnessChanged, "build/"+old.Name,
			fmt.Sprintf("The change edits the build of the artifact %q.", old.Name))
		f.Detail = fmt.Sprintf("base: %s\nhead: %s", old.Build, a.Build)
		b.record(f, a.Line)
	}
	if loss := b.artifactLoss(old, &a.Artifact); loss != "" {
		a.Touched = true
		if b.narrowed(subject, a.Line, fmt.Sprintf("The change narrows the artifact %q: %s.", old.Name, loss)) {
			return
		}
		if a.Spec == old.Spec {
			b.forgetMissingSpec(a)
		}
	}
	a.Paths = a.Paths.Union(old.Paths)
	if b.head.Detected || !b.base.Detected {
		a.Watch = a.Watch.Union(old.Watch)
	}
}

func (b *builder) forgetMissingSpec(a *Artifact) {
	if !b.change.HeadFiles.Has(a.Spec) {
		a.Spec = ""
	}
}

// successor returns the head's entry for a base artifact: by name, or else a new one with its spec.
func (b *builder) successor(old *config.Artifact) *Artifact {
	if a := b.Artifact(old.Name); a != nil {
		return a
	}
	for _, a := range b.Artifacts {
		isNamesake := func(other *config.Artifact) bool { return other.Name == a.Name }
		isNew := a.OnBase == nil && !slices.ContainsFunc(b.base.Artifacts, isNamesake)
		if isNew && old.Spec != "" && a.Spec == old.Spec {
			return a
		}
	}
	return nil
}

// artifactLoss says what the head's entry no longer checks, or "".
func (b *builder) artifactLoss(old, now *config.Artifact) string {
	specGone := now.Spec == "" || !b.change.HeadFiles.Has(now.Spec) && now.Spec == old.Spec
	specSwapped := now.Spec != old.Spec && b.change.HeadFiles.Has(old.Spec)
	switch {
	case old.Spec != "" && b.change.BaseFiles.Has(old.Spec) && (specGone || specSwapped):
		return fmt.Sprintf("%s is no longer its spec", old.Spec)
	case b.head.Detected && b.base.Detected:
		return "" // a file can only have moved to a nearer spec
	}
	if lost := b.lostFile(old.Paths, now.Paths); lost != "" {
		return lost + " is no longer in its paths"
	}
	// Detection watches a whole folder, which a first config need not repeat.
	if lost := b.lostFile(old.Watch, now.Watch.Union(now.Paths)); lost != "" && !b.base.Detected {
		return lost + " is no longer watched"
	}
	return ""
}

func sameArtifact(old, now *config.Artifact) bool {
	return old.Name == now.Name && old.Spec == now.Spec && old.Build == now.Build && old.Run == now.Run &&
		samePatterns(old.Paths, now.Paths) && samePatterns(old.Watch, now.Watch)
}

func (b *builder) mergeSuite(old *config.Suite) {
	subject := "suite/" + old.Name
	at := slices.IndexFunc(b.Suites, func(s *Suite) bool { return s.Name == old.Name })
	if at < 0 {
		at = slices.IndexFunc(b.Suites, func(s *Suite) bool {
			isNew := !slices.ContainsFunc(b.base.Suites, func(other *config.Suite) bool { return other.Name == s.Name })
			return isNew && s.OnBase == nil && testrunner.Succeeds(&s.Suite, old)
		})
	}
	if at < 0 {
		b.keepDroppedSuite(subject, old)
		return
	}
	s := b.Suites[at]
	now := s.Suite
	sameCommand := old.Run == now.Run && old.Dir == now.Dir && old.Format == now.Format && old.Report == now.Report
	s.OnBase = old
	s.Touched = !sameCommand // for a listed suite, any edit to the config does this too
	loss := b.suiteLoss(old, &now)
	message := fmt.Sprintf("The change narrows the suite %q: %s.", old.Name, loss)
	if loss == "" || !b.narrowed(subject, now.Line, message) {
		s.Paths, s.Tests = now.Paths.Union(old.Paths), now.Tests.Union(old.Tests)
		s.Harness = now.Harness.Union(old.Harness)
	}
	if sameCommand {
		s.Coverage = old.Coverage
	}
	if sameCommand || b.commandChanged(subject, now.Line, fmt.Sprintf("the suite %q", old.Name), old.Run, now.Run) {
		return
	}
	// The head's command runs too, or a broken one would first show after the merge.
	changed := &Suite{Suite: s.Suite, Touched: true}
	changed.Name, changed.Coverage = changed.Name+"@head", old.Coverage
	b.Suites = append(b.Suites, changed)
	merged := *old
	merged.Paths, merged.Tests, merged.Harness = s.Paths, s.Tests, s.Harness
	merged.Timeout = max(old.Timeout, now.Timeout)
	s.Suite = merged
}

// keepDroppedSuite keeps a suite that the head no longer has.
func (b *builder) keepDroppedSuite(subject string, old *config.Suite) {
	// A first config replaces detection, and may give a detected suite another name and command.
	replaced := b.base.Detected && !b.head.Detected && slices.ContainsFunc(b.head.Suites, func(now *config.Suite) bool {
		return b.lostFile(old.Tests, now.Paths.Union(now.Tests)) == ""
	})
	if !replaced && b.narrowed(subject, 0, fmt.Sprintf("The change drops the suite %q.", old.Name)) {
		b.retiredAny = b.retiredAny.Union(old.Paths).Union(old.Tests).Union(old.Harness)
		return
	}
	b.Suites = append(b.Suites, &Suite{Suite: *old, OnBase: old, Touched: true})
}

func (b *builder) suiteLoss(old, now *config.Suite) string {
	if b.base.Detected {
		return "" // detection is generous, and its sets still apply to this change
	}
	if lost := b.lostFile(old.Paths, now.Paths); lost != "" {
		return lost + " is no longer in its paths"
	}
	if lost := b.lostFile(old.Tests, now.Tests); lost != "" && !now.Tests.IsZero() {
		return lost + " is no longer among its tests"
	}
	if lost := b.lostFile(old.Harness, now.Harness); lost != "" && !now.Harness.IsZero() {
		return lost + " is no longer in its harness"
	}
	return ""
}

// lostFile returns a file of the head that was in the old set and is not in the new one, or "".
func (b *builder) lostFile(old, now config.PathSet) string {
	if old.IsZero() || old.Patterns() != nil && samePatterns(old, now) {
		return ""
	}
	for _, name := range b.change.HeadFiles.Paths() {
		if !config.IsOurs(name) && old.Match(name) && !now.Match(name) {
			return name
		}
	}
	return ""
}

func samePatterns(a, b config.PathSet) bool { return slices.Equal(a.Patterns(), b.Patterns()) }
