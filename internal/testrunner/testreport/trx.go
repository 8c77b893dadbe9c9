package testreport

import (
	"cmp"
	"encoding/xml"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
)

var (
	// A frame reads "at Class.Method() in FILE:line 27".
	dotnetFrame = regexp.MustCompile(`(?m):line (\d+)\r?$`)
	// MSTest words a crash as "Test method NAME threw exception:", with the exception on the next line.
	mstestCrash = regexp.MustCompile(`^\s*Test method \S+ threw exception:\s*`)
)

// trxReader reads the report of `dotnet test --logger trx`.
type trxReader struct {
	xmlReader
	report  Report
	ids     []string          // for each test, the id of its definition
	classes map[string]string // by that id

	outcome   string // of the whole run
	runErrors excerpt
}

func readTRX(r io.Reader) (*Report, error) {
	t := trxReader{xmlReader: newXMLReader(r), classes: map[string]string{}}
	err := t.roots("TRX", []string{"TestRun"}, func(xml.StartElement) error { return t.children(t.readSection) })
	if err != nil {
		return nil, err
	}
	for i, id := range t.ids {
		test := &t.report.Tests[i]
		test.Group = t.classes[id]
		test.Name = strings.TrimPrefix(test.Name, test.Group+".")
	}
	t.judgeRun()
	return &t.report, nil
}

func (t *trxReader) readSection(section xml.StartElement) error {
	switch section.Name.Local {
	case "Results":
		return t.children(func(result xml.StartElement) error { return t.readResult(result, 0) })
	case "TestDefinitions":
		return t.children(t.readDefinition)
	case "ResultSummary":
		t.outcome = attribute(section, "outcome")
		return t.within("RunInfos", func(info xml.StartElement) error {
			if attribute(info, "outcome") != "Error" {
				return t.decoder.Skip()
			}
			return t.addText(&t.runErrors)
		})
	}
	return t.decoder.Skip()
}

// within calls visit for each element within the present one's children of that name.
func (t *trxReader) within(name string, visit func(xml.StartElement) error) error {
	return t.children(func(child xml.StartElement) error {
		if child.Name.Local != name {
			return t.decoder.Skip()
		}
		return t.children(visit)
	})
}

func (t *trxReader) readDefinition(definition xml.StartElement) error {
	return t.children(func(child xml.StartElement) error {
		if child.Name.Local == "TestMethod" {
			// Older versions add the assembly and its version, after a comma.
			t.classes[attribute(definition, "id")], _, _ = strings.Cut(attribute(child, "className"), ", ")
		}
		return t.decoder.Skip()
	})
}

func (t *trxReader) readResult(result xml.StartElement, depth int) error {
	switch {
	case depth > input.MaxNesting:
		return errTooDeep
	case len(t.report.Tests) >= input.MaxCases:
		return errTooMany
	}
	first := len(t.report.Tests)
	var words excerpt
	err := t.children(func(child xml.StartElement) error {
		switch child.Name.Local {
		case "InnerResults":
			return t.children(func(row xml.StartElement) error { return t.readResult(row, depth+1) })
		case "Output":
			return t.within("ErrorInfo", func(xml.StartElement) error {
				err := t.addText(&words)
				words.add([]byte("\n"))
				return err
			})
		}
		return t.decoder.Skip()
	})
	test := trxTest(attribute(result, "testName"), attribute(result, "outcome"), words.String())
	// A test with data rows only sums them up, unless it failed where none of them did.
	rows := t.report.Tests[first:]
	rowFailed := slices.ContainsFunc(rows, func(row Test) bool { return row.Status == Failed })
	failedAlone := test.Status == Failed && !rowFailed
	if len(rows) == 0 || failedAlone {
		t.report.Tests, t.ids = append(t.report.Tests, test), append(t.ids, attribute(result, "testId"))
	}
	return err
}

func trxTest(name, outcome, words string) Test {
	switch outcome {
	case "Passed", "PassedButRunAborted":
		return Test{Name: name, Status: Passed}
	case "NotExecuted", "Inconclusive", "Pending", "Warning":
		return Test{Name: name, Status: Skipped, Message: FirstLine(words)}
	}
	// Results without an outcome have the schema's default, which is Error.
	test := Test{Name: name, Status: Failed, Detail: dotnetFrame.ReplaceAllString(words, ":$1")}
	test.Message = FirstLine(cmp.Or(mstestCrash.ReplaceAllString(words, ""), outcome, "Error"))
	test.Assertion = outcome == "Failed" && isAssertion(test.Message)
	return test
}

// judgeRun adds what went wrong outside the tests. xunit also lists each failed test among the run's errors.
func (t *trxReader) judgeRun() {
	detail := t.runErrors.String()
	switch {
	case t.outcome == "":
		t.report.Incomplete = "it has no summary, so it may have stopped early"
	case t.outcome == "Aborted", t.outcome == "Timeout", strings.Contains(detail, "test run was aborted"):
		t.report.Incomplete = "the run was aborted"
	}
	runFailed := t.outcome == "Failed" || t.outcome == "Error"
	if runFailed && t.report.Count(Failed) == 0 {
		message := FirstLine(cmp.Or(detail, "the runner reports a failure outside any test"))
		t.report.Faults = append(t.report.Faults, Fault{Message: message, Detail: detail})
	}
}
