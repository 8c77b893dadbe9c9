package testreport_test

import (
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

// jestRuns is a report in which one file ran once for each list of tests.
func jestRuns(runs ...string) string {
	for i, tests := range runs {
		runs[i] = `{"name":"a.test.js","assertionResults":[` + tests + `]}`
	}
	return `{"testResults":[` + strings.Join(runs, ",") + `]}`
}

const (
	pytestReruns = `<testcase classname="m" name="flaky"/><testcase classname="m" name="bad"/>
<testcase classname="m" name="flaky"/><testcase classname="m" name="flaky"/><testcase classname="n" name="flaky"/>
<testcase classname="m" name="bad"><failure message="assert 0"/></testcase>
<testcase classname="m" name="bad"><error message="failed on teardown"/></testcase>`
	afterReruns = "pass retried flaky: an earlier attempt failed\npass flaky\nassert bad: assert 0\n" +
		"crash bad: failed on teardown"

	onServer  = `{"title":"a","status":"passed"},{"title":"a","status":"passed"},{"title":"b","status":"pending"}`
	inBrowser = `{"title":"b","status":"passed"},{"title":"a","status":"pending"},{"title":"a","status":"failed"}`
)

// runnerExamples are the habits of single runners.
func runnerExamples() []example {
	junit := func(name, cases, want string) example {
		return example{name, config.JUnit, "<testsuite>" + cases + "</testsuite>", want}
	}
	tap := func(line, want string) example { return example{line, config.TAP, "1..1\n" + line + "\n", want} }
	return []example{
		junit("Surefire's retry passes", `<testcase name="a"><flakyFailure message="no"><stackTrace>x</stackTrace>
			</flakyFailure><flakyError message="later"/></testcase>`, "pass retried a: no"),
		junit("a retry after a crash", `<testcase name="a"><flakyError message="no"/></testcase>`,
			"pass retried a: no"),
		junit("every retry fails", `<testcase name="a"><rerunFailure message="2"/><failure message="1"/></testcase>`,
			"assert a: 1"),
		junit("ctest's reason", `<testcase name="a" status="fail"><failure message="Failed"/>
			<system-out>starting&#10;a.c:3: expected 2</system-out></testcase>`, "assert a: a.c:3: expected 2"),
		junit("ctest's status alone", `<testcase name="a" status="fail"><system-out>2</system-out></testcase>`,
			"assert a: 2"),
		junit("output before the failure", `<testcase name="a"><system-err>2</system-err><failure/></testcase>`,
			"assert a: 2"),
		junit("a failure with its own reason", `<testcase name="a"><failure message="Timeout"/>
			<system-out>error</system-out></testcase>`, "assert a: Timeout"),
		junit("PHPUnit", `<testcase name="a with data set #0" class="N\T">`+
			`<failure type="PHPUnit\Framework\ExpectationFailedException">N\T::a with data set #0 (1)
Failed asserting that 1 is 2.</failure></testcase>
<testcase name="b" class="N\T"><error type="PHPUnit\Framework\RiskyTestError">N\T::b
This test did not perform any assertions</error></testcase>
<testcase name="c"><error type="PHPUnit\Framework\RiskyTestError"/><failure message="no"/></testcase>`,
			"assert a with data set #0: Failed asserting that 1 is 2.\n"+
				"skip b: This test did not perform any assertions\nassert c: no"),
		junit("namesakes outside pytest", `<testcase name="a"/><testcase name="a"/>`, "pass a\npass a"),
		{"pytest's reruns", config.JUnit, `<testsuite name="pytest">` + pytestReruns + `</testsuite>`, afterReruns},
		{
			"pytest's reruns in a renamed suite", config.JUnit,
			`<testsuites name="pytest tests"><testsuite name="x">` + pytestReruns + `</testsuite></testsuites>`,
			afterReruns,
		},

		{
			"retries", config.JestJSON, jestRuns(`{"title":"a","status":"passed","invocations":2},
				{"title":"b","status":"passed","invocations":2,"retryReasons":["Error: no"]},
				{"title":"c","status":"passed","failureMessages":["AssertionError: vitest"]},
				{"title":"d","status":"passed","invocations":1,"retryReasons":[]}`),
			"pass retried a: an earlier attempt failed\npass retried b: Error: no\n" +
				"pass retried c: AssertionError: vitest\npass d",
		},
		{"two projects", config.JestJSON, jestRuns(onServer, inBrowser), "pass a\nassert a: failed\npass b"},
		{"in the other order", config.JestJSON, jestRuns(inBrowser, onServer), "pass a\nassert a: failed\npass b"},

		tap("not ok 1 - opens /app#todos", "assert opens /app#todos: not ok"),
		tap("not ok 1 - opens /app#TODO", "assert opens /app#TODO: not ok"),
		tap("not ok 1 - fills #todo", "assert fills #todo: not ok"),
		tap("not ok 1 - counts # todos", "assert counts # todos: not ok"),
		tap(`not ok 1 - a \# TODO`, "assert a # TODO: not ok"),
		tap("not ok 1 - a # skipped", "assert a: not ok"),
		tap("ok 1 - shows #skip-link", "pass shows #skip-link"),
		tap("ok 1 - a#b # Skipped: no db", "skip a#b: no db"),
		tap("not ok 1 - a #TODO soon", "skip a: soon"),
		tap("ok 1 # skip", "skip test"),
	}
}

const trxReport = `<?xml version="1.0" encoding="utf-8"?>
<TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010"><Times/><Results>
<UnitTestResult testId="1" testName="Calc.Sums.Adds" outcome="Failed"><Output><StdOut>noise</StdOut><ErrorInfo>
  <Message>Assert.Equal() Failure&#xD;
Expected: 3</Message><StackTrace>   at Calc.Sums.Adds() in /src/Sums.cs:line 27&#xD;
   at System.Reflection.Invoke()</StackTrace></ErrorInfo></Output></UnitTestResult>
<UnitTestResult testId="2" testName="Divides" outcome="Failed"><Output><ErrorInfo>
  <Message>
    Test method Calc.Sums.Divides threw exception:
System.DivideByZeroException: zero</Message></ErrorInfo></Output></UnitTestResult>
<UnitTestResult testId="3" testName="Rows" outcome="Failed"><InnerResults>
  <UnitTestResult testId="3" testName="Rows (1)" outcome="Passed"/>
  <UnitTestResult testId="3" testName="Rows (2)" outcome="Timeout"/></InnerResults></UnitTestResult>
<UnitTestResult testId="4" testName="Later" outcome="NotExecuted"/>
</Results><TestDefinitions>
<UnitTest id="1"><Execution id="9"/><TestMethod className="Calc.Sums, Calc, Version=1.0" name="Adds"/></UnitTest>
</TestDefinitions><ResultSummary outcome="Failed"><Counters total="1" passed="1"/>
<RunInfos><RunInfo outcome="Error"><Text>Calc.Sums.Adds [FAIL]</Text></RunInfo></RunInfos></ResultSummary></TestRun>`

func trxExamples() []example {
	const pass = `<UnitTestResult testName="A" outcome="Passed"/>`
	trx := func(name, results, summary, want string) example {
		return example{name, config.TRX, "<TestRun><Results>" + results + "</Results>" + summary + "</TestRun>", want}
	}
	const completed = `<ResultSummary outcome="Completed"/>`
	return []example{
		{
			"a run", config.TRX, trxReport, "assert Adds: Assert.Equal() Failure\n" +
				"crash Divides: System.DivideByZeroException: zero\npass Rows (1)\ncrash Rows (2): Timeout\nskip Later",
		},
		trx("green", pass, completed, "pass A"),
		trx("no outcome", `<UnitTestResult testName="A"/>`, completed, "crash A: Error"),
		trx("rows pass, and their test fails",
			`<UnitTestResult testName="B" outcome="Error"><InnerResults>`+pass+`</InnerResults></UnitTestResult>`,
			completed, "pass A\ncrash B: Error"),
		trx("the host crashes", pass, `<ResultSummary outcome="Failed"><RunInfos><RunInfo outcome="Error">
			<Text>The active test run was aborted.</Text></RunInfo></RunInfos></ResultSummary>`,
			"pass A\nfault The active test run was aborted.\nthe run was aborted"),
		trx("no summary", pass, "", "pass A\nit has no summary, so it may have stopped early"),
		trx("deep", strings.Repeat("<UnitTestResult><InnerResults>", 200), "", "error: nested deeper"),
		{"JUnit", config.TRX, "<testsuite/>", "error: not TRX: its root is <testsuite>"},
	}
}

func TestTRXNamesTheClassAndTheLine(t *testing.T) {
	r, err := testreport.Read(config.TRX, strings.NewReader(trxReport))
	if err != nil {
		t.Fatal(err)
	}
	if got := r.Tests[0]; got.Group != "Calc.Sums" || !strings.Contains(got.Detail, "/src/Sums.cs:27\n") {
		t.Errorf("got %+v", got)
	}
}

func FuzzTRX(f *testing.F) {
	for _, e := range trxExamples() {
		f.Add(e.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r, err := testreport.Read(config.TRX, strings.NewReader(text))
		if err == nil && r.Count(testreport.Passed) > strings.Count(text, "outcome") {
			t.Fatalf("a test passed without an outcome: %+v", r.Tests)
		}
	})
}

func TestEarlyVitestGivesNoLineOfATest(t *testing.T) {
	report, err := testreport.Read(config.JestJSON, strings.NewReader(jestRuns(
		`{"ancestorTitles":["","a"],"title":"b","status":"failed","location":{"line":7}},
		 {"ancestorTitles":["a"],"title":"c","status":"failed","location":{"line":5}}`)))
	if err != nil || report.Tests[0].Line != 0 || report.Tests[1].Line != 5 {
		t.Errorf("got %+v and %v, want the lines 0 and 5", report, err)
	}
}
