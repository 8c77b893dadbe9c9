package hook

import (
	"cmp"
	"context"

	"github.com/earnedpass/earnedpass/internal/hook/state"
)

// stop lets the verifier end only on an honest PASS or FAIL.
func (s *server) stop(ctx context.Context) Answer {
	run, message := s.run(s.AgentID), s.LastMessage
	if run != nil {
		message = cmp.Or(run.Handback, message)
	}
	return s.gate(ctx, run, message)
}

// handback holds a report that is delivered by a tool to the same standard, before it is delivered.
func (s *server) handback(ctx context.Context) Answer {
	run, message := s.run(s.AgentID), s.ToolInput.text("message")
	if run != nil {
		run.Handback = message
	}
	return s.gate(ctx, run, message)
}

// gate evaluates the rows and the message. run is nil where SubagentStart is not
// hooked: the rows are still replayed, but an edit before the first of them cannot show.
func (s *server) gate(ctx context.Context, run *state.Run, message string) Answer {
	if run == nil {
		root, err := s.root()
		if err != nil {
			return Answer{Refusal: "STOP REFUSED: " + err.Error()}
		}
		return Answer{Refusal: s.evaluate(ctx, root, nil).refusal(message)}
	}
	result := s.evaluate(ctx, run.Root, run)
	refusal := result.refusal(message)
	run.Agreed = refusal == ""
	if run.Agreed {
		run.Report = result.report()
	} else {
		run.Report, run.Handback = "", ""
	}
	if err := s.store.Save(run); err != nil {
		return Answer{Refusal: "STOP REFUSED: " + err.Error()}
	}
	return Answer{Refusal: refusal}
}
