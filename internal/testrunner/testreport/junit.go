package testreport

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/earnedpass/earnedpass/internal/input"
)

type junitReader struct {
	decoder    *xml.Decoder
	report     Report
	nonePassed bool // node's own tally, in a comment, says so
}

func readJUnit(r io.Reader) (*Report, error) {
	// Runners copy control characters from a test's output, though XML forbids them.
	j := junitReader{decoder: xml.NewDecoder(transform.NewReader(r, runes.Map(withoutControl)))}
	// Whatever encoding it declares, the text is UTF-8 by now, with U+FFFD for what was not.
	j.decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	err := j.readRoots()
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		return nil, fmt.Errorf("it is cut off or is not XML (line %d: %s)", syntax.Line, syntax.Msg)
	}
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

func withoutControl(r rune) rune {
	if r < ' ' && r != '\t' && r != '\n' && r != '\r' {
		return '\uFFFD'
	}
	return r
}

func (j *junitReader) readRoots() error {
	for found := false; ; {
		token, err := j.decoder.Token()
		switch {
		case errors.Is(err, io.EOF) && found:
			return nil
		case errors.Is(err, io.EOF):
			return errors.New("it is not JUnit XML")
		case err != nil:
			return err
		}
		if root, ok := token.(xml.StartElement); ok {
			if name := root.Name.Local; name != "testsuites" && name != "testsuite" {
				return fmt.Errorf("it is not JUnit XML: its root is <%s>", FirstLine(name))
			}
			found = true
			if err := j.readSuite(root, "", "", 0); err != nil {
				return err
			}
		}
	}
}

// children calls visit for each element within the present one. visit must read that element to its end.
func (j *junitReader) children(visit func(xml.StartElement) error) error {
	for {
		token, err := j.decoder.Token()
		if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if err := visit(token); err != nil {
				return err
			}
		case xml.Comment:
			j.nonePassed = j.nonePassed || string(token) == " pass 0 "
		case xml.EndElement:
			return nil
		}
	}
}

func (j *junitReader) readSuite(suite xml.StartElement, name, file string, depth int) error {
	if depth > input.MaxNesting {
		return errTooDeep
	}
	if suite.Name.Local == "testsuite" {
		name, file = cmp.Or(attribute(suite, "name"), name), cmp.Or(attribute(suite, "file"), file)
	}
	return j.children(func(child xml.StartElement) error {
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
}

func (j *junitReader) readCase(element xml.StartElement, suite, file string, depth int) error {
	if len(j.report.Tests) >= input.MaxCases {
		return errTooMany
	}
	t := Test{Group: cmp.Or(attribute(element, "classname"), suite), Name: attribute(element, "name"), Status: Passed}
	t.File = cmp.Or(attribute(element, "file"), file)
	t.Line, _ = strconv.Atoi(attribute(element, "line"))
	if t.Group == "test" { // node's word for every case
		t.Group, t.StandIn = suite, namesScript(t.Name)
	}
	switch strings.ToLower(attribute(element, "status")) {
	case "disabled", "notrun", "skipped":
		t.Status = Skipped
	}
	isTodo := false
	err := j.children(func(child xml.StartElement) error {
		switch kind := child.Name.Local; {
		case depth > input.MaxNesting:
			return errTooDeep
		case kind == "testcase":
			return j.readCase(child, suite, file, depth+1)
		case (kind == "failure" || kind == "error") && t.Status != Failed:
			return j.readFailure(child, &t)
		case kind == "skipped" && t.Status != Failed:
			t.Status, t.Message = Skipped, FirstLine(attribute(child, "message"))
		}
		isTodo = isTodo || child.Name.Local == "skipped" && attribute(child, "type") == "todo"
		return j.decoder.Skip()
	})
	if isTodo {
		t.Status = Skipped
	}
	j.report.Tests = append(j.report.Tests, t)
	return err
}

func (j *junitReader) readFailure(element xml.StartElement, t *Test) error {
	text, err := j.readText()
	message, kind := attribute(element, "message"), attribute(element, "type")
	t.Status, t.Message, t.Detail = Failed, FirstLine(cmp.Or(message, text, "failed")), cmp.Or(text, Excerpt(message))
	if !exception.MatchString(kind) || kind == "Error" {
		kind = t.Message
		if _, cause, isNode := strings.Cut(text, "cause: "); isNode && strings.Contains(text, "ERR_TEST_FAILURE") {
			kind = FirstLine(cause)
		}
	}
	t.Assertion = element.Name.Local == "failure" && !t.StandIn && isAssertion(kind)
	if file := attribute(element, "file"); file != "" {
		t.File = file
		t.Line, _ = strconv.Atoi(attribute(element, "line"))
	}
	return err
}

// readText returns the text within the present element.
func (j *junitReader) readText() (string, error) {
	var text excerpt
	for depth := 1; depth > 0; {
		token, err := j.decoder.Token()
		if err != nil {
			return "", err
		}
		switch token := token.(type) {
		case xml.CharData:
			text.add(token)
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
		}
	}
	return text.String(), nil
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
