package plan

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
)

// markTouched decides which entries run. Those that the config adds or changes are marked already.
func (b *builder) markTouched() {
	b.coverDocumentsThatCodeReads()
	b.coverCodeForCI()
	uncovered, configChanged := false, false
	for _, name := range b.change.Files {
		configChanged = configChanged || config.IsFile(name)
		retired := b.retiredAny.Match(name) && !b.change.HeadFiles.Has(name)
		if !b.touch(name) && !retired && !config.IsOurs(name) && !isOnlyDocumentation(name) {
			uncovered = true
			f := results.NewFinding(rules.Uncovered, name, "No artifact or suite covers "+name+".")
			f.Fix = "Name it in an artifact's `paths` or `watch`, or in a suite's `paths`."
			f.Path, f.Line = name, 1
			b.Findings = append(b.Findings, f)
		}
	}
	for _, a := range b.Artifacts {
		onlyWatched := func(name string) bool { return a.Watch.Match(name) && !a.Paths.Match(name) }
		a.Changed = slices.Concat(b.change.Matching(a.Paths.Match), b.change.Matching(onlyWatched))
		if at := slices.IndexFunc(a.Changed, b.change.HeadFiles.Has); at >= 0 {
			a.firstPath, a.firstLine = a.Changed[at], b.change.FirstLine(a.Changed[at])
		}
		a.Runs = a.Runs || a.Touched || (uncovered || configChanged) && len(a.Jobs) > 0
		if a.Touched && len(a.Jobs) == 0 {
			b.coverWithSuites(a)
		}
	}
	for _, s := range b.Suites {
		s.Touched = s.Touched || configChanged
	}
	b.Skipped = b.reasonToSkip(uncovered)
}

// coverCodeForCI adds the changed code in .github to each suite that covers the root and lists no paths.
// Such a suite covers a script in any other folder too, and only its run shows whether a test reaches this one.
func (b *builder) coverCodeForCI() {
	changed := b.change.Matching(isCodeForCI)
	isChanged := config.Where(func(name string) bool { return slices.Contains(changed, name) })
	for _, s := range b.Suites {
		coversTheRoot := s.Paths.Patterns() == nil && (!s.Detected || s.Dir == "")
		if len(changed) > 0 && coversTheRoot {
			s.Paths = s.Paths.Union(isChanged)
		}
	}
}

// isCodeForCI reports whether a file is the code of the repository's own action, or a script for its workflows.
func isCodeForCI(name string) bool {
	return strings.HasPrefix(name, ".github/") && lang.IsSource(name) && !isForOtherTools(name)
}

func isOnlyDocumentation(name string) bool { return config.IsDocumentation(name) && !isCodeForCI(name) }

// touch marks every entry that a changed file belongs to, and reports whether there is one.
func (b *builder) touch(name string) (covered bool) {
	names := b.change.Names(name)
	for _, a := range b.Artifacts {
		if slices.ContainsFunc(names, a.consistsOf) || a.Watch.Match(name) {
			a.Touched, covered = true, true
		}
	}
	for _, s := range b.Suites {
		if s.Covers(name) {
			s.Touched, covered = true, true
		}
	}
	return covered
}

// consistsOf reports whether a file is the artifact's code, its spec or one of its frozen cases.
func (a *Artifact) consistsOf(name string) bool {
	folder, _, isCase := cases.FrozenID(name)
	ownSpec := name == a.Spec || a.OnBase != nil && name == a.OnBase.Spec
	return isCase && folder == norm.NFC.String(a.Name) || ownSpec || a.Paths.Match(name)
}

// Covers reports whether a change to the file makes the suite run.
func (s *Suite) Covers(name string) bool {
	return !config.IsOurs(name) && (s.Paths.Match(name) || s.Tests.Match(name) || s.Harness.Match(name))
}

// coverWithSuites lets suites stand in for an artifact's cases, if between them they cover its changed files.
func (b *builder) coverWithSuites(a *Artifact) {
	files := a.Changed
	if len(files) == 0 {
		files = b.change.HeadFiles.Select(a.Paths.Match)
	}
	for _, name := range files {
		if !slices.ContainsFunc(b.Suites, func(s *Suite) bool { return s.Covers(name) }) {
			return
		}
	}
	for _, s := range b.Suites {
		if slices.ContainsFunc(files, s.Covers) {
			s.Touched = true
			a.CoveredBy = append(a.CoveredBy, s.Name)
		}
	}
}

func (b *builder) reasonToSkip(uncovered bool) string {
	switch {
	case !b.change.HasBase(),
		slices.ContainsFunc(b.Artifacts, func(a *Artifact) bool { return a.Runs }),
		slices.ContainsFunc(b.Suites, func(s *Suite) bool { return s.Touched }),
		uncovered && len(b.Artifacts)+len(b.Suites) == 0:
		return ""
	case len(b.change.Files) == 0:
		return "Nothing changed since the base."
	case slices.ContainsFunc(b.change.Files, IsWorkflow): // which no suite runs, though it is no documentation
	case len(b.change.Matching(isOnlyDocumentation)) == len(b.change.Files):
		return "Only documentation changed."
	}
	return "The change touches no artifact and no suite."
}

// IsWorkflow reports whether a file is one of GitHub's workflows.
func IsWorkflow(name string) bool { return path.Dir(name) == ".github/workflows" }
