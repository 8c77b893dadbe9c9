package suite

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/suite/testreport"
)

var (
	testCall       = regexp.MustCompile(`\b(?:test|it|specify)(?:\.\w+)*\s*[(\x60]`)
	pythonTest     = regexp.MustCompile(`^\s*(?:async )?def (test\w*)\(`)
	pythonIndirect = regexp.MustCompile(`^\s+class \w*Test|\b(?:setattr|globals|type)\(.*[tT]est`)
)

// isAccountedFor reports whether the tests that the base's files spell out are exactly those that pass
// on the new code. The base then need not run. Any doubt, such as a title that is computed, says no.
func (c *comparison) isAccountedFor() bool {
	isPython := c.command.runner == pytest
	if c.command.runner == unknownRunner || c.command.runner == goTest || c.cross.incomplete != "" || len(c.cross.unloaded) > 0 {
		return false
	}
	passed, seen := make(map[string]int), make(map[string]bool)
	for _, t := range c.cross.tests {
		switch {
		case !t.is(testreport.Passed):
			return false
		case !isPython:
			passed[lastTitle(t.Name)]++
		case !seen[t.family]:
			seen[t.family] = true
			passed[t.title()]++
		}
	}
	base, written := newSource(c.baseFiles, c.suite), make(map[string]int)
	isCode := among(c.changed.code)
	for _, file := range c.baseFiles.Paths() {
		// Changed code is read too, in case the runner's settings make tests of it.
		isTest := base.testFiles.Match(file) || c.holdsTests[file]
		if !config.IsSource(file) || (path.Ext(file) == ".py") != isPython || !isTest && !isCode(file) {
			continue
		}
		titles, plain := spelledOut(base.linesOf(file), isPython)
		if !plain || isTest && !isPython && len(titles) == 0 {
			return false
		}
		for _, title := range titles {
			written[title]++
		}
	}
	return len(passed) > 0 && maps.Equal(written, passed)
}

// spelledOut returns the titles of a file's tests, and whether it seems to make no test in any other way.
func spelledOut(lines []string, isPython bool) (titles []string, plain bool) {
	for _, line := range lines {
		if !slices.ContainsFunc([]string{"est", "it", "specify"}, func(hint string) bool { return strings.Contains(line, hint) }) {
			continue
		}
		pattern := testTitle
		if isPython {
			pattern = pythonTest
		}
		matches := pattern.FindAllStringSubmatch(line, -1)
		if isPython && pythonIndirect.MatchString(line) || !isPython && len(testCall.FindAllString(line, -1)) != len(matches) {
			return nil, false
		}
		for _, match := range matches {
			titles = append(titles, strings.Join(match[1:], ""))
		}
	}
	return titles, true
}
