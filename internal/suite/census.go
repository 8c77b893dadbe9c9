package suite

import (
	"cmp"
	"path"
	"regexp"
	"slices"

	"github.com/earnedpass/earnedpass/internal/statement"
)

// hiddenBySkip is how many subtests a skipped test is taken to have, where the runner does not list them.
const hiddenBySkip = 10

// Census is what a suite's run shows about the claims that people make of it.
type Census struct {
	statement.Suite
	Failures []statement.Failure
	Added    int // tests that the base does not have

	places map[string]bool // the files and packages that tests came from
}

// RanTestsOf reports whether any test came from a file, or from its package.
func (c *Census) RanTestsOf(name string) bool { return c.places[name] || c.places[path.Dir(name)] }

// census counts head. base holds what is known of the same tests before the change.
func (e *executor) census(head, base *run, added []*test) *Census {
	c := &Census{Added: len(added), places: map[string]bool{}}
	c.Name, c.Unloaded = e.suite.Name, len(head.Unloaded) > 0
	isAdded, families := map[*test]bool{}, map[string]bool{}
	for _, t := range added {
		isAdded[t] = true
	}
	for _, t := range head.Tests {
		c.places[cmp.Or(t.Folder, t.Path)] = true
		if t.Executed() {
			c.Ran++
			families[t.Family] = true
		}
		if t.Failed() && !t.Flaky && !t.Inherited {
			before := base.ByID[t.ID]
			c.Failures = append(c.Failures, statement.Failure{
				ID: e.rowID(t.ID), Title: t.Title, Family: t.Family, Path: t.Path, Suite: e.suite.Name,
				Added: isAdded[t], PassedBefore: before.Passed(), FailedBefore: base.failsAlike(before, t),
			})
		}
	}
	c.Least, c.Most = len(families), e.mostTests(head)
	return c
}

// mostTests returns the most that anyone could count on another machine, or 0 if that cannot be told.
func (e *executor) mostTests(r *run) int {
	skipsAFile := slices.ContainsFunc(r.Tests, func(t *test) bool { return t.StandIn })
	if r.StatusOnly || skipsAFile || len(r.Unloaded) > 0 || r.Unreadable+r.Incomplete != "" {
		return 0
	}
	most := len(r.Tests)
	if !e.suite.Traits.ListsSkipped {
		most += hiddenBySkip * len(r.Where((*test).Skipped))
	}
	return most
}

var duration = regexp.MustCompile(`\d+\.\d+|\d+ ?m?s\b`)

// failsAlike reports whether a test of this run of the base fails as it does now.
func (r *run) failsAlike(before, now *test) bool {
	if !before.Failed() || r.sharesDependencies {
		return false
	}
	// A command that is one test may hide a new failure beside an old one. Only its output can tell.
	return !r.StatusOnly || duration.ReplaceAllString(before.Detail, "") == duration.ReplaceAllString(now.Detail, "")
}
