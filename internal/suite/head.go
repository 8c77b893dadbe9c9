package suite

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/suite/testreport"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

const failsOnBaseToo = " (it fails on the base too)"

func rowID(s *config.Suite, id string) string { return s.Name + "/" + id }

// finding starts a finding about a part of the suite, or about all of it where part is "".
func (b *bench) finding(kind rules.Kind, part, message string) results.Finding {
	subject := b.suite.Name
	if part != "" {
		subject = rowID(b.suite, part)
	}
	f := results.NewFinding(kind, subject, message)
	f.Suite = b.suite.Name
	return f
}

// rows returns the head's tests. base holds what is known of the same tests before the change.
func (b *bench) rows(r, base *run) []results.Row {
	rows := make([]results.Row, len(r.tests))
	for i, t := range r.tests {
		row := results.Row{
			ID: rowID(b.suite, t.id), Suite: b.suite.Name, Source: results.FromSuite,
			Expected: "pass", Actual: "pass", Status: results.Passed, Message: t.Message, Path: t.path,
		}
		switch {
		case t.is(testreport.Failed):
			row.Status, row.Actual, row.Detail, row.Replay = results.Failed, t.Message, t.Detail, b.command.replay(b.suite, t)
			row.Path, row.Line = r.failure(t)
			if t.flaky {
				row.Status = results.Flaky
			} else if t.company {
				row.Message, row.Replay = row.Message+" (it passes when run alone)", b.command.replay(b.suite, nil)
			}
			if base.byID[t.id].is(testreport.Failed) && !t.flaky {
				row.Message += failsOnBaseToo
			}
		case t.is(testreport.Skipped):
			row.Status, row.Actual = results.NotRun, "skipped"
		case t.path != "":
			row.Line = t.Line
		}
		rows[i] = row
	}
	return rows
}

// shortcomings says what, apart from failing tests, keeps a run from being a pass.
func (b *bench) shortcomings(r, base *run) []results.Finding {
	var found []results.Finding
	for _, cause := range r.faults {
		f := b.finding(rules.SuiteFailed, cause.unit, fmt.Sprintf("%s: %s", b.describe(cause.unit), cause.Message))
		f.Detail, f.Fix = cmp.Or(cause.Detail, r.output), "To see it again: "+b.command.replay(b.suite, nil)
		f.Path, f.Line = b.placeOf(r, cause)
		if cause.unit != "" && slices.ContainsFunc(base.faults, func(old fault) bool { return old.unit == cause.unit }) {
			f.Message += failsOnBaseToo
		}
		if !slices.ContainsFunc(found, func(other results.Finding) bool { return other.ID == f.ID }) {
			found = append(found, f)
		}
	}
	red := len(r.faults) > 0 || len(r.failed()) > 0
	exit := r.outcome.Exit
	var f results.Finding
	switch name := b.suite.Name; {
	case r.outcome.TimedOut:
		f = b.finding(rules.SuiteUnverified, "", fmt.Sprintf("The suite %s was cut short: %s.", name, r.incomplete))
		f.Fix = "Fix the test that hangs, or give the suite a longer `timeout`."
	case r.unreadable != "":
		f = b.finding(rules.SuiteUnverified, "", fmt.Sprintf("The suite %s exited %d and gave no usable report: %s.", name, exit, r.unreadable))
		f.Fix = "If it stopped early, its output says why. A command must write its `format` to $REPORT, to its `report` files or to stdout."
	case r.incomplete != "":
		f = b.finding(rules.SuiteUnverified, "", fmt.Sprintf("The suite %s did not run in full: %s.", name, r.incomplete))
		f.Fix = "Look for code that ends the process during the tests."
	case red:
		return found
	case !slices.ContainsFunc(r.tests, (*test).executed):
		f = b.finding(rules.SuiteUnverified, "", fmt.Sprintf("The suite %s executed no test (%d skipped).", name, len(r.tests)))
		f.Fix = "Look at its filters and skip conditions, and for code that ends the process before the tests."
	case exit != 0:
		f = b.finding(rules.SuiteFailed, "", fmt.Sprintf("The suite %s exited %d, though none of its tests failed.", name, exit))
		f.Fix = "Its output says why. To see it again: " + b.command.replay(b.suite, nil)
	default:
		return nil
	}
	f.Detail = r.output
	return append(found, f)
}

// copiedReport returns a finding where the report is a file that the change itself adds or edits.
func (b *bench) copiedReport(r *run, base *snapshot.Snapshot) []results.Finding {
	if b.suite.Report != "" && len(r.files.Select(config.Globs(b.suite.Report).Match)) > 0 {
		return nil // the project commits its report, and the run wrote it anew
	}
	for _, name := range r.files.Differing(base) {
		// What cannot be read, such as a deleted file, was not copied.
		if digests, err := r.files.Digests([]string{name}); err == nil && slices.Contains(r.digests, digests[name]) {
			f := b.finding(rules.SuiteUnverified, "", fmt.Sprintf("The report of the suite %s is a copy of %s, which the change itself writes.", b.suite.Name, name))
			f.Path, f.Line, f.Fix = name, 1, "Take that file out of the change, so that only a run can give the report."
			return []results.Finding{f}
		}
	}
	return nil
}

func (b *bench) describe(unit string) string {
	switch {
	case unit == "":
		return "The suite " + b.suite.Name
	case b.suite.Format == config.GoJSON && unit == ".":
		return "The top package of the suite " + b.suite.Name
	case b.suite.Format == config.GoJSON:
		return "The package " + unit
	}
	return unit
}

func (b *bench) placeOf(r *run, cause fault) (string, int) {
	near := ""
	if b.suite.Format == config.GoJSON {
		near = path.Join(b.suite.Dir, cause.unit)
	}
	if file, line := r.placeIn(cause.Detail, cause.path, near); file != "" {
		return file, line
	}
	return cause.path, min(len(cause.path), 1)
}

// wrongTree reports the ways by which a run reached code other than its tree's.
func (b *bench) wrongTree(r *run) []results.Finding {
	if b.suite.Format == config.GoJSON { // go builds what is in its folder
		return nil
	}
	ways := slices.Clone(r.strays)
	for _, escape := range b.tree.Escapes() {
		if b.suite.Paths.Match(escape.Target) || slices.ContainsFunc(r.files.Below(escape.Target), b.suite.Paths.Match) {
			ways = append(ways, fmt.Sprintf("%s leads to the checkout's %s", escape.Via, escape.Target))
		}
	}
	if len(ways) == 0 {
		return nil
	}
	f := b.finding(rules.WrongTree, "", fmt.Sprintf("The suite %s did not test the code of its own tree: %s.", b.suite.Name, ways[0]))
	f.Detail = testreport.Excerpt(strings.Join(ways[1:], "\n"))
	f.Fix = "Install the project as editable (pip install -e .) or not at all, and keep links to its code relative. To go on regardless: " + verdict.AcceptCommand(f.ID)
	return []results.Finding{f}
}

func (b *bench) flakyTests(r *run) []results.Finding {
	var found []results.Finding
	for _, t := range r.where(func(t *test) bool { return t.flaky && !t.Inherited }) {
		f := b.finding(rules.FlakyTest, t.id, t.id+" failed, and then passed on the same code. It counts as no evidence.")
		f.Detail, f.Fix = t.Detail, "Make it steady. To run it: "+b.command.replay(b.suite, t)
		f.Path, f.Line = r.failure(t)
		found = append(found, f)
	}
	return found
}
