package suite

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// failsToo is the end of the message of a failure that this run of the base shares.
func (r *run) failsToo() string {
	if r.sharesDependencies {
		return " (the base's code also fails it with this change's dependencies, so those may be the cause)"
	}
	return " (it fails on the base too)"
}

func (e *executor) rowID(id string) string { return e.suite.Name + "/" + id }

// finding starts a finding about a part of the suite, or about all of it where part is "".
func (e *executor) finding(kind rules.Kind, part, message string) results.Finding {
	subject := e.suite.Name
	if part != "" {
		subject = e.rowID(part)
	}
	f := results.NewFinding(kind, subject, message)
	f.Suite = e.suite.Name
	return f
}

// aboutSuite starts a finding whose message goes on from "The suite NAME ".
func (e *executor) aboutSuite(kind rules.Kind, format string, args ...any) results.Finding {
	return e.finding(kind, "", e.describe("")+" "+fmt.Sprintf(format, args...))
}

// describe names a unit at the start of a sentence.
func (e *executor) describe(unit string) string {
	switch {
	case unit == "":
		return "The suite " + e.suite.Name
	case !e.suite.Traits.UnitIsPackage:
		return unit
	case unit == ".":
		return "The top package of the suite " + e.suite.Name
	}
	return "The package " + unit
}

// rows returns the head's tests. base holds what is known of the same tests before the change.
func (e *executor) rows(r, base *run) []results.Row {
	rows := make([]results.Row, len(r.Tests))
	for i, t := range r.Tests {
		row := results.Row{
			ID: e.rowID(t.ID), Suite: e.suite.Name, Source: results.FromSuite,
			Expected: "pass", Actual: "pass", Status: results.Passed, Message: t.Message, Path: t.Path,
		}
		switch {
		case t.Failed():
			row.Message = t.Reason()
			row.Status, row.Actual, row.Detail, row.Replay = results.Failed, row.Message, t.Detail, e.suite.Replay(t)
			row.Cause = &results.Cause{Suspects: e.suspects(r, t), Inherited: t.Inherited}
			row.Path, row.Line = r.Failure(t)
			if t.Flaky {
				row.Status = results.Flaky
			} else if t.OrderDependent {
				row.Message, row.Replay = row.Message+" (it passes when run alone)", e.suite.Replay(nil)
			}
			if base.ByID[t.ID].Failed() && !t.Flaky {
				row.Message, row.Cause.OnBase = row.Message+base.failsToo(), true
			}
		case t.Retried:
			row.Status, row.Actual, row.Detail = results.Flaky, t.Message, t.Detail
			row.Path, row.Line = r.Failure(t)
		case t.Skipped():
			row.Status, row.Actual = results.NotRun, "skipped"
		case t.Path != "":
			row.Line = t.Line
		}
		rows[i] = row
	}
	return rows
}

// shortcomings says what, apart from failing tests, keeps a run from being a pass.
func (e *executor) shortcomings(r, base *run) []results.Finding {
	found := e.faults(r, base)
	var f results.Finding
	switch {
	case r.outcome.TimedOut:
		f = e.aboutSuite(rules.SuiteUnverified, "was cut short: %s.", r.Incomplete)
		f.Fix = "Fix the test that hangs, or give the suite a longer `timeout`."
	case r.Unreadable != "":
		f = e.aboutSuite(rules.SuiteUnverified, "exited %d and gave no usable report: %s.", r.Exit, r.Unreadable)
		f.Fix = "If it stopped early, its output says why. " +
			"A command must write its `format` to $REPORT, to its `report` files or to stdout."
	case r.Incomplete != "":
		f = e.aboutSuite(rules.SuiteUnverified, "did not run in full: %s.", r.Incomplete)
		f.Fix = "Look for code that ends the process during the tests."
	case len(r.Faults) > 0 || len(r.failed()) > 0:
		return found
	case !slices.ContainsFunc(r.Tests, (*test).Executed):
		f = e.aboutSuite(rules.SuiteUnverified, "executed no test (%d skipped).", len(r.Tests))
		f.Fix = "Look at its filters and skip conditions, and for code that ends the process before the tests."
	case r.Exit != 0:
		f = e.aboutSuite(rules.SuiteFailed, "exited %d, though none of its tests failed.", r.Exit)
		f.Fix = "Its output says why. To see it again: " + e.suite.Replay(nil)
	default:
		return nil
	}
	f.Detail = r.Output
	return append(found, f)
}

// faults returns one finding for each unit that did not build or load.
func (e *executor) faults(r, base *run) []results.Finding {
	var found []results.Finding
	seen := make(map[string]bool)
	for _, cause := range r.Faults {
		if seen[cause.Unit] {
			continue
		}
		seen[cause.Unit] = true
		f := e.finding(rules.SuiteFailed, cause.Unit, e.describe(cause.Unit)+": "+cause.Message)
		f.Detail, f.Fix = cmp.Or(cause.Detail, r.Output), "To see it again: "+e.suite.Replay(nil)
		f.Path, f.Line = r.PlaceOf(cause)
		isSameUnit := func(old fault) bool { return old.Unit == cause.Unit }
		if cause.Unit != "" && slices.ContainsFunc(base.Faults, isSameUnit) {
			f.Message += base.failsToo()
		}
		found = append(found, f)
	}
	return found
}

// copiedReport returns a finding where the report is a file that the change itself adds or edits.
func (e *executor) copiedReport(r *run, base *snapshot.Snapshot) []results.Finding {
	if len(e.suite.OldReports(r.Snapshot)) > 0 {
		return nil // the project commits its report, and the run wrote it anew
	}
	for _, name := range r.Differing(base) {
		// What cannot be read, such as a deleted file, was not copied.
		digests, err := r.Snapshot.Digests([]string{name})
		if err != nil || !slices.Contains(r.Digests, digests[name]) {
			continue
		}
		f := e.finding(rules.SuiteUnverified, "", fmt.Sprintf(
			"The report of the suite %s is a copy of %s, which the change itself writes.", e.suite.Name, name))
		f.Path, f.Line, f.Fix = name, 1, "Take that file out of the change, so that only a run can give the report."
		return []results.Finding{f}
	}
	return nil
}

func (e *executor) flakyTests(r *run) []results.Finding {
	var found []results.Finding
	for _, t := range r.Where(func(t *test) bool { return t.Flaky && !t.Inherited }) {
		f := e.finding(rules.FlakyTest, t.ID,
			t.ID+" failed, and then passed on the same code. It counts as no evidence.")
		f.Detail, f.Fix = t.Detail, "Make it steady. To run it: "+e.suite.Replay(t)
		f.Path, f.Line = r.Failure(t)
		found = append(found, f)
	}
	return found
}
