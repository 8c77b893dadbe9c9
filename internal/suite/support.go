package suite

import (
	"context"
	"slices"

	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// maxSupportFiles bounds the changed files for which the project is searched.
const maxSupportFiles = 200

// runWithSupportFiles is runBaseTests, with the base's versions of the files that only the tests read or load.
// Where those prove to be part of the product, they count as code again.
func (c *comparison) runWithSupportFiles(ctx context.Context) error {
	byName := c.changed
	sources := c.sortSupportFiles()
	if err := c.runBaseTests(ctx); err != nil || len(sources) == 0 {
		return err
	}
	// A helper fails by its checks. Half of the product, beside the other half's new version, crashes or does not load.
	crashed := slices.ContainsFunc(c.cross.failed(), func(t *test) bool {
		raised := c.cross.Raised(t)
		if t.Assertion || c.head.ByID[t.ID].Failed() || !slices.Contains(sources, raised.File) {
			return false
		}
		return raised.Line == 0 || !testrunner.IsCheckingHelper(raised.File, c.cross.Block(raised.File, raised.Line))
	})
	if !crashed && len(c.cross.Unloaded) <= len(c.head.Unloaded) {
		return nil
	}
	c.changed = byName
	return c.runBaseTests(ctx)
}

// sortSupportFiles moves to the tests or the harness each changed file that those name and the product does not.
// It returns the source files among them.
func (c *comparison) sortSupportFiles() (sources []string) {
	if len(c.changed.code) > maxSupportFiles {
		return nil
	}
	var tests, harness []string
	isHarness := c.suite.HarnessFiles().Match
	candidates := where(c.changed.code, c.maySupportTests)
	if len(c.changed.code) == 1 {
		candidates = where(candidates, c.isNoProductAlone)
	}
	for _, name := range candidates {
		src := c.baseSource
		if !src.Has(name) {
			src = c.head.Source
		}
		isNamedBy := func(isKind func(string) bool) bool {
			return slices.ContainsFunc(src.Paths(), func(from string) bool {
				return isKind(from) && src.Refers(from, name)
			})
		}
		isTest := func(from string) bool {
			return lang.IsSource(from) && (src.TestFiles.Match(from) || c.holdsTests[from])
		}
		isProduct := func(from string) bool { return lang.IsSource(from) && src.IsCode(from) && !c.holdsTests[from] }
		switch byHarness := lang.IsSource(name) && isNamedBy(isHarness); {
		case !byHarness && !isNamedBy(isTest), isNamedBy(isProduct):
		case byHarness:
			harness = append(harness, name)
		default:
			tests = append(tests, name)
		}
	}
	isMoved := among(slices.Concat(tests, harness))
	code := where(c.changed.code, func(name string) bool { return !isMoved(name) })
	if !slices.ContainsFunc(code, c.isCoveredSource) { // then they may be the product
		tests, harness = where(tests, c.isNoProductAlone), nil
		isMoved = among(tests)
		code = where(c.changed.code, func(name string) bool { return !isMoved(name) })
	}
	sources = where(c.changed.code, func(name string) bool { return isMoved(name) && lang.IsSource(name) })
	c.changed.code = code
	c.changed.tests = slices.Concat(c.changed.tests, tests)
	c.changed.harness = slices.Concat(c.changed.harness, harness)
	return sources
}

func (c *comparison) maySupportTests(name string) bool {
	switch {
	case testrunner.IsManifest(name), c.head.MayMixTests(name), lang.IsVendored(name):
		return false
	case !lang.IsSource(name):
		mode, _ := c.head.Mode(name) // a deleted file has none
		return mode != snapshot.Executable && (c.baseSource.Has(name) || c.replacesData(name))
	case !c.baseSource.Has(name) || !c.head.Has(name):
		return false
	}
	return c.head.MaySupportTests(name, c.editedLines(name)) || c.baseSource.MaySupportTests(name, nil)
}

// isNoProductAlone reports whether a file that only tests name is theirs, even where no other code changes.
func (c *comparison) isNoProductAlone(name string) bool {
	if !lang.IsSource(name) {
		isReplacement := func(other string) bool {
			return !c.baseSource.Has(other) && lang.Ending(other) == lang.Ending(name)
		}
		return !c.head.Has(name) && !slices.ContainsFunc(c.changed.code, isReplacement)
	}
	return testrunner.IsCheckingHelper(name, c.editedLines(name))
}

// editedLines returns the lines that only one revision of a file has.
func (c *comparison) editedLines(name string) []string {
	old, now := c.baseSource.Lines(name), c.head.Lines(name)
	inOld, inNew := among(old), among(now)
	return slices.Concat(
		where(old, func(line string) bool { return !inNew(line) }),
		where(now, func(line string) bool { return !inOld(line) }))
}

// replacesData reports whether the change deletes a file of an added one's kind.
func (c *comparison) replacesData(added string) bool {
	return slices.ContainsFunc(c.changed.code, func(name string) bool {
		return !c.head.Has(name) && lang.Ending(name) == lang.Ending(added)
	})
}

// addedForHarness returns the new source files that the harness names and the product does not.
func (c *comparison) addedForHarness() map[string]bool {
	found, harness := make(map[string]bool), c.head.Select(c.suite.HarnessFiles().Match)
	for _, name := range where(c.changed.code, lang.IsSource) {
		names := func(from string) bool { return c.head.Refers(from, name) }
		isProductUser := func(from string) bool { return lang.IsSource(from) && c.head.IsCode(from) && names(from) }
		found[name] = !c.baseSource.Has(name) && slices.ContainsFunc(harness, names) &&
			!slices.ContainsFunc(c.head.Paths(), isProductUser)
	}
	return found
}
