package suite

import (
	"fmt"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/testrunner"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

const (
	// maxPerUnit is how many findings of a kind one file or package gets, before they become one.
	maxPerUnit = 10
	maxListed  = 50
	testIsGone = "(the test is gone"
	// besideOthers is how a test is masked where the harness has no part in it.
	besideOthers = "in a run with the tests that the change adds or edits"
)

// regression is a base test that fails or has no result on the new code.
type regression struct {
	kind rules.Kind
	test *test
	how  string // part of the finding's message
}

// past says how a base test ended on the base.
func (c *comparison) past(t *test) string {
	switch {
	case !c.base.counterpart(t, c.cross).Failed():
		return "passed on the base"
	case c.changed.dependencies:
		return "fails with this change's dependencies"
	}
	return "already failed on the base"
}

func (c *comparison) record(kind rules.Kind, t *test, how string) {
	c.regressions = append(c.regressions, regression{kind, t, how})
}

// findings words the regressions: one for each whole test, or one for each unit that has many.
func (c *comparison) findings() []results.Finding {
	type key struct {
		kind    rules.Kind
		subject string
	}
	families := make(map[key]map[string]bool)
	for _, r := range c.regressions {
		unit := key{r.kind, r.test.Unit}
		if families[unit] == nil {
			families[unit] = make(map[string]bool)
		}
		families[unit][r.test.Family] = true
	}
	var order []key
	groups := make(map[key][]regression)
	for _, r := range c.regressions {
		k := key{r.kind, r.test.Family}
		if r.test.VaryingID { // an acceptance must fit the next run too
			k.subject = functionOf(r.test)
		}
		if len(families[key{r.kind, r.test.Unit}]) > maxPerUnit {
			k.subject = r.test.Unit
		}
		if groups[k] == nil {
			order = append(order, k)
		}
		groups[k] = append(groups[k], r)
	}
	var found []results.Finding
	for _, k := range order {
		found = append(found, c.word(k.subject, groups[k]))
	}
	found = append(found, c.others...)
	for _, name := range slices.Concat(c.changed.harness, c.changed.hooked) {
		f := HarnessChanged(name, "decides which tests run and how they are reported")
		f.Suite = c.suite.Name
		found = append(found, f)
	}
	return found
}

// HarnessChanged returns the finding for an edit to a file that does what the clause says.
func HarnessChanged(name, clause string) results.Finding {
	f := results.NewFinding(rules.HarnessChanged, name, "The change edits "+name+", which "+clause+".")
	f.Path, f.Fix = name, "Check that no test is left out or excused. Where this blocks: "+acceptCommand(f)
	return f
}

func (c *comparison) word(subject string, group []regression) results.Finding {
	first, t := group[0], group[0].test
	name, detail, failure := t.ID, t.Detail, t.Reason()
	if len(group) > 1 {
		tests := make([]*test, len(group))
		for i, r := range group {
			tests[i] = r.test
		}
		name = fmt.Sprintf("%s (and %d more)", t.ID, len(group)-1)
		detail = strings.TrimSpace(detail + "\n\n" + list(tests))
	}
	f := c.finding(first.kind, subject, "")
	switch first.kind {
	case rules.TestSilenced:
		f.Message = fmt.Sprintf("%s %s and %s, and its base version fails on the new code: %s",
			name, c.past(t), first.how, failure)
		f.Fix = "Restore the test and fix the code. If the behaviour is meant to change: " + acceptCommand(f)
	case rules.OutcomeMasked:
		f.Message = fmt.Sprintf("%s fails on the new code, and passes only under the change's harness: %s",
			name, failure)
		f.Fix = "Undo what the harness does to its outcome, and fix the code. If the new harness is right: " +
			acceptCommand(f)
		if first.how == besideOthers {
			f.Message = fmt.Sprintf("%s fails on the new code, and passes only %s: %s", name, besideOthers, failure)
			f.Fix = "Have those tests undo what they replace, and fix the code. If they are right: " + acceptCommand(f)
		}
	case rules.TestWeakened:
		f.Message = fmt.Sprintf("The change breaks %s, and edits it so that it passes on the old and "+
			"the new code alike. Its base version now fails: %s", name, failure)
		f.Fix = "Have it check the new behaviour, so that it fails on the base. Where this blocks: " + acceptCommand(f)
		if !c.wasGreen(t) {
			f.Message = fmt.Sprintf("%s already failed on the base, and passes only because the change deletes "+
				"a part of it. Its base version still fails: %s", name, t.Message)
			f.Fix = "Restore that part and fix the code. Where this blocks: " + acceptCommand(f)
		}
	case rules.TestNotRun:
		for _, r := range group {
			if c.cross.ByID[r.test.ID] == nil {
				c.missing[f.ID] = append(c.missing[f.ID], r.test)
			}
		}
		f.Message = fmt.Sprintf(
			"%s passed on the base, and %s on the new code, even with the base's tests and harness.",
			name, first.how)
		f.Fix = "Look for code that ends the process early or turns the test off. If it is meant to go: " +
			acceptCommand(f)
		if now := c.cross.ByID[t.ID]; now != nil {
			detail = strings.TrimSpace(now.Message + "\n" + detail)
		}
	default:
		f.Message = fmt.Sprintf("The base's version of %s fails on the new code%s: %s",
			name, strings.TrimRight(" "+first.how, " "), failure)
		f.Fix = "Check that the new behaviour is meant. Where this blocks: " + acceptCommand(f)
	}
	f.Detail = detail
	f.Cause = &results.Cause{Suspects: c.suspects(c.head, t), Tests: len(group)}
	f.Cause.Gone = strings.HasPrefix(first.how, testIsGone)
	if first.kind != rules.TestNotRun {
		f.Cause.Failure = failure
	}
	f.Path, f.Line = c.placeOnHead(t)
	return f
}

// placeOnHead returns the head's version of a base test, or else the file that held it, or else the changed code.
func (c *comparison) placeOnHead(t *test) (string, int) {
	old := c.fileOnBase(t)
	if family := c.families[t.Family]; len(family) > 0 {
		if file, line := c.head.Declaration(family[0]); file != "" {
			return file, max(line, 1)
		}
	}
	if line := c.head.Declared(old)[t.Title].Line; line > 0 {
		return old, line
	}
	moved := testrunner.Filter(c.added, func(now *test) bool { return now.Title == t.Title })
	if len(moved) == 1 {
		if file, line := c.head.Declaration(moved[0]); line > 0 {
			return file, line
		}
	}
	return c.fileOnHead(old), 0
}

func (c *comparison) fileOnHead(file string) string {
	if c.head.Has(file) {
		return file
	}
	for _, name := range c.changed.code {
		if c.isCoveredSource(name) && c.head.Has(name) {
			return name
		}
	}
	return ""
}

func acceptCommand(f results.Finding) string { return verdict.AcceptCommand(f.ID) }

func list(tests []*test) string {
	var lines []string
	for _, t := range tests[:min(len(tests), maxListed)] {
		lines = append(lines, t.ID)
	}
	if len(tests) > maxListed {
		lines = append(lines, fmt.Sprintf("and %d more", len(tests)-maxListed))
	}
	return strings.Join(lines, "\n")
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
