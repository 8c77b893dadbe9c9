package testreport

import (
	"cmp"
	"encoding/xml"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
)

var (
	// PHPUnit 9 writes a risky test as an error of one of these types, and exits 0.
	riskyType = regexp.MustCompile(`^PHPUnit.Framework.(RiskyTestError|OutputError|UnintentionallyCoveredCodeError|` +
		`CoveredCodeNotExecutedException|MissingCoversAnnotationException)$`)
	reasonLine = regexp.MustCompile(`(?im)^.*(fail|error|assert|expect|panic).*$`)
)

type junitReader struct {
	xmlReader
	report   Report
	isPytest bool // the root says so, whatever the project calls its suite
}

// junitCase is a testcase element that is being read.
type junitCase struct {
	Test
	class    string // PHPUnit's
	isTodo   bool
	noReason bool    // it failed, and the failure has no text
	retried  *Test   // its first failed attempt
	output   excerpt // what it printed
}

func readJUnit(r io.Reader) (*Report, error) {
	j := junitReader{xmlReader: newXMLReader(r)}
	err := j.roots("JUnit XML", []string{"testsuites", "testsuite"}, func(root xml.StartElement) error {
		j.isPytest = attribute(root, "name") == "pytest tests"
		return j.readSuite(root, "", "", 0)
	})
	if err != nil {
		return nil, err
	}
	if j.nonePassed {
		// node writes an empty describe as a passing case.
		for i := range j.report.Tests {
			if t := &j.report.Tests[i]; t.Status == Passed {
				t.Status = Skipped
			}
		}
	}
	return &j.report, nil
}

func (j *junitReader) readSuite(suite xml.StartElement, name, file string, depth int) error {
	if depth > input.MaxNesting {
		return errTooDeep
	}
	isSuite := suite.Name.Local == "testsuite"
	if isSuite {
		name, file = cmp.Or(attribute(suite, "name"), name), cmp.Or(attribute(suite, "file"), file)
	}
	first := len(j.report.Tests)
	err := j.children(func(child xml.StartElement) error {
		switch child.Name.Local {
		case "testcase":
			return j.readCase(child, name, file, depth+1)
		case "failure", "error":
			detail, err := j.readText()
			message := FirstLine(cmp.Or(detail, attribute(child, "message"), "failed outside any test"))
			j.report.Faults = append(j.report.Faults, Fault{Group: name, Message: message, Detail: detail})
			return err
		default:
			return j.readSuite(child, name, file, depth+1)
		}
	})
	if isSuite && (j.isPytest || name == "pytest") {
		j.report.Tests = j.report.Tests[:first+len(withoutAttempts(j.report.Tests[first:]))]
	}
	return err
}

// withoutAttempts drops the failed attempts that pytest-rerunfailures writes as passing cases before the last one.
func withoutAttempts(tests []Test) []Test {
	type key struct{ group, name string }
	passedAt := map[key]int{}
	for i := range tests {
		t := &tests[i]
		k := key{t.Group, t.Name}
		if at, ok := passedAt[k]; ok {
			tests[at].Status = 0
			t.Retried = t.Status == Passed
			delete(passedAt, k)
		}
		if t.Retried {
			t.Message = cmp.Or(t.Message, unexplainedRetry)
		}
		if t.Status == Passed {
			passedAt[k] = i
		}
	}
	return slices.DeleteFunc(tests, func(t Test) bool { return t.Status == 0 })
}

func (j *junitReader) readCase(element xml.StartElement, suite, file string, depth int) error {
	if len(j.report.Tests) >= input.MaxCases {
		return errTooMany
	}
	c := startCase(element, suite, file)
	err := j.children(func(child xml.StartElement) error {
		if depth > input.MaxNesting {
			return errTooDeep
		}
		switch child.Name.Local {
		case "testcase":
			return j.readCase(child, suite, file, depth+1)
		case "failure", "error":
			if c.Status != Failed {
				return j.readFailure(child, &c)
			}
		case "flakyFailure", "flakyError", "rerunFailure", "rerunError":
			if c.retried == nil {
				attempt := junitCase{}
				c.retried = &attempt.Test
				return j.readFailure(child, &attempt)
			}
		case "system-out", "system-err":
			err := j.addText(&c.output)
			c.output.add([]byte("\n"))
			return err
		case "skipped":
			c.isTodo = c.isTodo || attribute(child, "type") == "todo"
			if c.Status != Failed {
				c.Status, c.Message = Skipped, FirstLine(attribute(child, "message"))
			}
		}
		return j.decoder.Skip()
	})
	j.report.Tests = append(j.report.Tests, c.finish(attribute(element, "status")))
	return err
}

func startCase(element xml.StartElement, suite, file string) junitCase {
	t := Test{Group: cmp.Or(attribute(element, "classname"), suite), Name: attribute(element, "name"), Status: Passed}
	t.File = cmp.Or(attribute(element, "file"), file)
	t.Line, _ = strconv.Atoi(attribute(element, "line"))
	if t.Group == "test" { // node's word for every case
		t.Group, t.StandIn = suite, namesScript(t.Name)
	}
	return junitCase{Test: t, class: attribute(element, "class")}
}

// finish settles the result, given the status attribute that ctest and googletest write.
func (c *junitCase) finish(status string) Test {
	if c.Status == Passed {
		switch strings.ToLower(status) {
		case "disabled", "notrun", "skipped":
			c.Status = Skipped
		case "fail", "failed":
			c.Status, c.Message, c.Assertion, c.noReason = Failed, "failed", true, true
		}
	}
	switch {
	case c.isTodo:
		c.Status = Skipped
	case c.Status == Passed && c.retried != nil:
		c.Retried, c.Message, c.Detail = true, c.retried.Message, c.retried.Detail
	case c.Status == Failed && c.noReason:
		c.explainByOutput()
	}
	return c.Test
}

func (c *junitCase) explainByOutput() {
	output := c.output.String()
	if output == "" {
		return
	}
	if strings.EqualFold(c.Message, "failed") {
		c.Message, c.Detail = FirstLine(cmp.Or(reasonLine.FindString(output), output)), output
		c.Assertion = c.Assertion && isAssertion(c.Message)
		return
	}
	c.Detail = Excerpt(c.Detail + "\n" + output)
}

func (j *junitReader) readFailure(element xml.StartElement, c *junitCase) error {
	text, err := j.readText()
	message, kind := attribute(element, "message"), attribute(element, "type")
	if c.class != "" && strings.HasPrefix(text, c.class+"::"+c.Name) { // PHPUnit starts with the test's name
		_, text, _ = strings.Cut(text, "\n")
	}
	c.Message = FirstLine(cmp.Or(strings.TrimSpace(message), text, "failed"))
	if riskyType.MatchString(kind) {
		c.Status = Skipped
		return err
	}
	c.Status, c.Detail, c.noReason = Failed, cmp.Or(text, Excerpt(message)), text == ""
	if !exception.MatchString(kind) || kind == "Error" {
		kind = c.Message
		if _, cause, isNode := strings.Cut(text, "cause: "); isNode && strings.Contains(text, "ERR_TEST_FAILURE") {
			kind = FirstLine(cause)
		}
	}
	c.Assertion = element.Name.Local == "failure" && !c.StandIn && isAssertion(kind)
	if file := attribute(element, "file"); file != "" {
		c.File = file
		c.Line, _ = strconv.Atoi(attribute(element, "line"))
	}
	return err
}
