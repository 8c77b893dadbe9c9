package testreport

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/input"
)

// Events is the format that our own hooks write for a runner with no report of its own: one JSON object to a line.
const Events config.Format = "events"

// event is a "test", a "fault" outside any test, or the "end" of a run.
type event struct {
	Event string

	Group, Name, Parent, File string
	Line                      int
	Status                    string // "passed", "failed" or "skipped"
	Message, Detail           string

	Assertion, StandIn, Retried bool

	Incomplete string // of the end: why tests may be missing
}

func readEvents(r io.Reader) (*Report, error) {
	statuses := map[string]Status{"passed": Passed, "failed": Failed, "skipped": Skipped}
	report := &Report{Incomplete: "it stopped before its end"}
	err := eachLine(r, func(line []byte) error {
		var e event
		if json.Unmarshal(line, &e) != nil {
			return errors.New("it is cut off")
		}
		switch {
		case e.Event == "end":
			report.Incomplete = FirstLine(e.Incomplete)
		case e.Event == "fault":
			cause := Fault{Group: e.Group, Message: FirstLine(e.Message), Detail: Excerpt(e.Detail)}
			report.Faults = append(report.Faults, cause)
		case e.Event != "test" || statuses[e.Status] == 0:
			return fmt.Errorf("it holds the unknown event %q", FirstLine(e.Event+" "+e.Status))
		case len(report.Tests) >= input.MaxCases:
			return errTooMany
		default:
			report.Tests = append(report.Tests, Test{
				Group: e.Group, Name: e.Name, Parent: e.Parent, File: e.File, Line: e.Line,
				Status: statuses[e.Status], Message: FirstLine(e.Message), Detail: Excerpt(e.Detail),
				Assertion: e.Assertion, StandIn: e.StandIn, Retried: e.Retried && e.Status == "passed",
			})
		}
		return nil
	})
	return report, err
}
