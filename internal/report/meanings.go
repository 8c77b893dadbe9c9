package report

import "github.com/earnedpass/earnedpass/internal/rules"

// meaning says what a kind of finding is, where a replay of history names it without a message.
// It is "" for a kind that a replay cannot give, such as the verifier's.
func meaning(kind rules.Kind) string {
	return map[rules.Kind]string{
		rules.AlreadyOnBase:        "a case is flaky on the base too",
		rules.BaseUnusable:         "the base's checks cannot be read",
		rules.BehaviourChanged:     "an old test fails on the new code",
		rules.BuildFailed:          "a build failed",
		rules.CaseChanged:          "a frozen case or an example was changed",
		rules.ContentMissing:       "a file of the commit cannot be had",
		rules.DefectSurvived:       "no test noticed a planted defect",
		rules.FlakyCase:            "a steady case became flaky",
		rules.FlakyTest:            "a test failed and then passed",
		rules.HarnessChanged:       "test settings or workflows were edited",
		rules.NewTestsProveNothing: "the new tests pass on the old code too",
		rules.NoEvidence:           "no test or case counts",
		rules.NotChecked:           "the tests pass with a function gutted",
		rules.NotExecuted:          "no test ran some changed lines",
		rules.OutcomeMasked:        "the test settings hide a failure",
		rules.PlanNarrowed:         "a check was dropped or relaxed",
		rules.SuiteFailed:          "a suite failed outside any test",
		rules.SuiteUnverified:      "a suite gave no whole report",
		rules.TestNeverRan:         "a new test does not run",
		rules.TestNotRun:           "an old test gives no result",
		rules.TestSilenced:         "a broken test was deleted or disabled",
		rules.TestWeakened:         "a test checks less than it did",
		rules.ToolMissing:          "a program is not installed",
		rules.Uncovered:            "no suite covers a changed file",
		rules.WrongTree:            "the tests would run the checkout's code",
	}[kind]
}
