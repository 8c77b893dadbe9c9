package hook

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/hook/state"
	"github.com/earnedpass/earnedpass/internal/results"
)

// returned gives the parent our verdict on a verifier that ran in the foreground.
// The client overrides the ninth refusal in a row, and asks no hook once the turns run out.
func (s *server) returned(ctx context.Context) Answer {
	if s.ToolResponse.text("status") == "async_launched" {
		return Answer{} // its verdict follows its notification
	}
	run := s.run(s.ToolResponse.text("agentId"))
	switch {
	case run == nil:
		return s.replace(unverified(
			"The verifier's start was not recorded, so nothing shows that it left the files alone. " +
				"`earnedpass doctor` says why.",
		))
	// It can have agreed only with the rows of another verifier.
	case run.Agreed && string(s.ToolResponse["totalToolUseCount"]) == "0":
		run.Agreed, run.Report = false, unverified("The verifier used no tool, so it executed nothing.")
	case run.Agreed && s.ToolResponse["turnLimit"] != nil:
		run.Agreed, run.Report = false, ""
	}
	report := s.close(ctx, run)
	if run.Agreed {
		return s.tell(report)
	}
	return s.replace(report)
}

// replace puts text where the verifier's answer was.
func (s *server) replace(text string) Answer {
	if s.ToolResponse == nil {
		return Answer{Refusal: text} // an answer of unknown shape can only be contradicted
	}
	// Text always encodes.
	s.ToolResponse["content"], _ = json.Marshal([]map[string]string{{"type": "text", "text": text}})
	return s.reply(map[string]any{"updatedToolOutput": s.ToolResponse})
}

// crashed answers for a verifier that ended in an error or was interrupted.
func (s *server) crashed() Answer {
	report := unverified("The verifier ended in an error.")
	// The event does not name the agent. Among several, parentStop finds it.
	open := slices.DeleteFunc(s.store.InSession(s.Session), func(run *state.Run) bool { return run.Report != "" })
	if len(open) == 1 {
		open[0].Report, open[0].Told = report, true
		_ = s.store.Save(open[0]) // at worst parentStop says it again
	}
	return s.tell(report)
}

// notified adds our verdict to the notice that a verifier in the background has ended.
func (s *server) notified(ctx context.Context) Answer {
	if !strings.Contains(s.Prompt, "<task-notification>") {
		return Answer{}
	}
	var reports []string
	for _, run := range s.store.InSession(s.Session) {
		if strings.Contains(s.Prompt, "<task-id>"+run.Agent+"</task-id>") {
			reports = append(reports, about(run, s.close(ctx, run)))
		}
	}
	if reports == nil {
		return Answer{}
	}
	return s.tell(strings.Join(reports, "\n\n"))
}

// parentStop holds the parent back, once, if a verifier has ended without an honest verdict and
// nothing else has said so.
func (s *server) parentStop(ctx context.Context) Answer {
	var reports []string
	for _, run := range s.store.InSession(s.Session) {
		if !run.Told && !run.Agreed && !s.inBackground(run.Agent) {
			reports = append(reports, about(run, s.close(ctx, run)))
		}
	}
	return Answer{Refusal: strings.Join(reports, "\n\n")}
}

func about(run *state.Run, report string) string {
	return "On the verifier agent " + run.Agent + ":\n" + report
}

// close returns our account of a run that is over. One that did not stop honestly can fail, but never pass.
func (s *server) close(ctx context.Context, run *state.Run) string {
	if run.Report == "" {
		const cutShort = "The verifier ended without a verdict that its cases bear out: it ran out of turns, " +
			"or every attempt to stop was refused."
		if result := s.evaluate(ctx, run.Root, run); result.verdict == results.Fail {
			run.Report = result.report() + " This overrides anything that the verifier said."
		} else {
			run.Report = unverified(append(result.facts, cutShort)...)
		}
	}
	run.Told = true
	_ = s.store.Save(run) // at worst parentStop says it again
	return run.Report
}
