package testreport_test

import (
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

const passedEvent = `{"event": "test", "group": "a.py", "name": "a", "status": "passed"}` + "\n"

func TestEventsMustReachTheirEnd(t *testing.T) {
	for text, want := range map[string]string{
		passedEvent + `{"event": "end"}`: "",
		passedEvent:                      "it stopped before its end",
		passedEvent + `{"event": "end", "incomplete": "why"}`: "why",
		passedEvent + `{"event": "te`:                         "error: it is cut off",
		`{"event": "test", "status": "fine"}`:                 `error: it holds the unknown event "test fine"`,
	} {
		report, err := testreport.Read(testreport.Events, strings.NewReader(text))
		if err != nil {
			report = &testreport.Report{Incomplete: "error: " + err.Error()}
		}
		if report.Incomplete != want {
			t.Errorf("%s\n got %q\nwant %q", text, report.Incomplete, want)
		}
	}
}

func TestABuildErrorOfGoBefore124(t *testing.T) {
	const complaint = "# x [x.test]\n./x.go:3:23: undefined: y\n"
	for _, ending := range []string{
		"FAIL\tx [build failed]\n",
		`{"Action":"output","Package":"x","Output":"FAIL\tx [build failed]\n"}` + "\n" +
			`{"Action":"fail","Package":"x"}`,
	} {
		report, err := testreport.Read("go-json", strings.NewReader(complaint+ending))
		if err != nil || len(report.Faults) != 1 || report.Faults[0].Message != "does not build: undefined: y" {
			t.Errorf("%s gives %+v, %v", ending, report, err)
		}
	}
}

func FuzzEvents(f *testing.F) {
	f.Add(passedEvent + `{"event": "fault", "message": "m"}` + "\n" + `{"event": "end"}`)
	f.Fuzz(func(t *testing.T, text string) {
		report, err := testreport.Read(testreport.Events, strings.NewReader(text))
		if err == nil && len(report.Tests) > strings.Count(text, "{") {
			t.Fatalf("%d tests out of fewer objects", len(report.Tests))
		}
	})
}
