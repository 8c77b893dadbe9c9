package native

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/earnedpass/earnedpass/internal/suite"
	"github.com/earnedpass/earnedpass/internal/testrunner"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

// how is the way in which one run of a test function ended.
type how int

const (
	notFound how = iota // the command ended well, and did not run it
	unloaded            // its file did not build or load
	skipped
	passed
	failed
	hung
	died // the process ended before the runner could report
)

// ending is one run of one test function.
type ending struct {
	how             how
	message, detail string
	raised          testrunner.Raised
	isAssertion     bool

	run   *suite.ApartRun
	tests []*testrunner.Test // its subtests and parameters too
	shown *testrunner.Test   // the failure that the fields above describe
}

// endingOf takes the results of one test function in a run.
func endingOf(run *suite.ApartRun, tests []*testrunner.Test, limit time.Duration) ending {
	e := ending{run: run, tests: tests}
	switch failures := e.failures(); {
	case run.Unusable != "":
		e.how, e.message = unloaded, run.Unusable
	case run.TimedOut:
		e.how, e.message = hung, fmt.Sprintf("it did not end within %s", limit)
	case len(failures) > 0:
		return e.showing(failures[0])
	case slices.ContainsFunc(tests, (*testrunner.Test).Passed):
		e.how, e.message = passed, "passes"
	case len(run.Unloaded) > 0:
		cause := run.Unloaded[0]
		e.how, e.message, e.detail = unloaded, cause.Message, cmp.Or(cause.Detail, run.Output)
		e.raised = run.Source.RaisedBy(cause)
		if strings.HasSuffix(cause.Message, "wrote no report") {
			e.how, e.message = died, "its process ended before the test did"
		}
	case len(tests) > 0:
		e.how, e.message = skipped, strings.TrimSuffix("it was skipped: "+tests[0].Message, ": ")
	case !run.Whole:
		e.how, e.message, e.detail = died, "its process ended before the test did", run.Output
	default:
		e.message, e.detail = "the project's test command did not run it", run.Output
	}
	return e
}

func (e ending) failures() []*testrunner.Test {
	return testrunner.Filter(e.tests, func(t *testrunner.Test) bool { return t.Failed() && !t.Inherited })
}

func (e ending) showing(t *testrunner.Test) ending {
	e.how, e.shown, e.message, e.detail = failed, t, t.Reason(), t.Detail
	e.raised, e.isAssertion = e.run.Source.Raised(t), t.Assertion
	if runnerTimeout.MatchString(t.Message) {
		e.how = hung
	}
	return e
}

// subtest names the subtest or the parameters that failed, or returns "".
func (e ending) subtest() string {
	if e.shown == nil || e.shown.ID == e.shown.Family {
		return ""
	}
	return " (in " + strings.Join(strings.Fields(e.shown.Name), " ") + ")"
}

var runnerTimeout = regexp.MustCompile(
	`(?i)^(?:\w*Error: |thrown: "|panic: )?(?:test timed out (?:in|after)|exceeded timeout of|timeout of \d+ms)`)

// fails reports whether the test ran and did not pass. So it is where the project's own code crashes as it loads.
func (e ending) fails() bool {
	crashesOnLoad := e.how == unloaded && e.raised.IsCrashInCode() && !strings.HasPrefix(e.message, "does not build")
	return e.how == failed || e.how == hung || e.how == died || crashesOnLoad
}

// crashed reports whether the project's code panicked, hung or raised.
func (e ending) crashed() bool { return e.how == hung || e.fails() && e.raised.IsCrashInCode() }

// brokeItself reports whether the test's own code failed, in something other than a check.
func (e ending) brokeItself() bool {
	isCheck := e.isAssertion && !e.raised.MissingAPI
	return e.how == failed && !isCheck && !e.raised.IsCrashInCode() || e.how == died
}

var varying = regexp.MustCompile(`0x[0-9a-fA-F]+|/tmp/\S+`)

// against compares a failure with the same test on the base.
// Of several subtests or parameters it shows the one that says most against the change.
func (e ending) against(base ending) (shown ending, onBase verdict.BaseEnding, before string) {
	shown, onBase, before = e, e.compare(base), base.words()
	if e.how != failed || len(base.tests) == 0 || base.run.TimedOut {
		return shown, onBase, before
	}
	best := -1
	for _, t := range e.failures() {
		now := e.showing(t)
		isSame := func(other *testrunner.Test) bool { return other.ID == t.ID }
		old := endingOf(base.run, testrunner.Filter(base.tests, isSame), 0)
		if len(old.tests) == 0 {
			old = base
		}
		relation := now.compare(old)
		rank := map[verdict.BaseEnding]int{
			verdict.BasePasses: 2, verdict.BaseFailsDifferently: 1, verdict.BaseCannotRun: 1,
		}[relation]
		if relation == verdict.BasePasses && now.crashed() {
			rank++
		}
		if rank > best {
			best, shown, onBase, before = rank, now, relation, old.words()
		}
	}
	return shown, onBase, before
}

func (e ending) compare(base ending) verdict.BaseEnding {
	switch {
	case base.how == passed:
		return verdict.BasePasses
	case !base.fails():
		return verdict.BaseCannotRun
	case base.how == e.how && varying.ReplaceAllString(base.message, "") == varying.ReplaceAllString(e.message, ""):
		return verdict.BaseFailsAlike
	case base.raised.MissingAPI:
		return verdict.BaseCannotRun
	}
	return verdict.BaseFailsDifferently
}

func (e ending) words() string {
	switch {
	case e.how == passed:
		return "passes"
	case !e.fails() || e.raised.MissingAPI:
		return "cannot run: " + e.message
	}
	return "fails: " + e.message
}

// prints reports whether a run printed a text.
func (e ending) prints(text string) bool {
	return strings.Contains(e.message+e.detail+e.run.Output, text)
}
