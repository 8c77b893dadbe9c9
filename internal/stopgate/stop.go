package stopgate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/statement"
)

// maxRefusals is how often one turn is held back.
const maxRefusals = 3

// stop decides whether the agent may end its turn.
func (g *gate) stop(ctx context.Context) (Answer, error) {
	tree, err := g.digest(ctx)
	if err != nil {
		return Answer{}, err
	}
	var notes []string
	if g.turn.Began.IsZero() {
		g.turn = turn{Began: g.called, Commit: g.head(ctx)}
		notes = append(notes,
			"earnedpass did not see this turn begin. It verified all uncommitted work, and no commit.")
	}
	if g.turn.EndedOn != "" && g.turn.EndedOn != tree { // the agent went on with no prompt that we saw
		g.turn.EndedOn, g.turn.Refusals = "", 0
	}
	message, err := g.lastMessage()
	if err != nil {
		return Answer{}, err
	}
	said := statement.Read(message)
	last, err := g.runFor(ctx, tree, said)
	if err != nil {
		return Answer{}, err
	}
	answer := g.decide(weigh(last, said), tree, notes)
	// A refusal that cannot be counted could repeat for ever.
	return answer, g.records.Save(turnRecord, g.turn)
}

// runFor verifies the tree, unless that has been done or the turn has changed nothing.
func (g *gate) runFor(ctx context.Context, tree string, said *statement.Statement) (*run, error) {
	if last := g.lastRun(tree); last != nil {
		if last.isRed() && said.ClaimsSuccess(last.Facts.Failures) && len(weigh(last, said).objections) > 0 {
			return g.rerun(ctx, last)
		}
		return last, nil
	}
	if tree == g.turn.Tree {
		return &run{}, nil
	}
	fresh, err := g.verify(ctx, tree)
	if err != nil || fresh.mayChange {
		return fresh, err
	}
	return fresh, g.records.Save(runRecord, fresh)
}

// rerun checks a kept red before a claim of success is refused for it.
// The agent may have mended it where no digest looks, by installing a tool or making an ignored file.
func (g *gate) rerun(ctx context.Context, red *run) (*run, error) {
	fresh, err := g.verify(ctx, red.Tree)
	if err != nil {
		return nil, err
	}
	if len(fresh.Unverified) > 0 && fresh.Facts.IsEmpty() {
		return red, nil // a run that shows nothing does not lift it
	}
	if red.Tree == g.turn.Tree {
		fresh = fresh.factsAlone()
	}
	if fresh.mayChange {
		return fresh, nil
	}
	return fresh, g.records.Save(runRecord, fresh)
}

func (g *gate) lastMessage() (string, error) {
	if !slices.ContainsFunc(g.Client.Hooks, func(h Hook) bool { return h.Moment == Reply }) {
		message := g.message(g.Client)
		if message == g.AllMessages && message != g.turn.Said {
			message = strings.TrimPrefix(message, g.turn.Said)
		}
		g.turn.Said = g.AllMessages
		return message, nil
	}
	var reply string
	_ = g.records.Load(replyRecord, &reply) // one that cannot be read owns up to nothing
	return reply, g.records.Save(replyRecord, "")
}

// weighed is what stands against a stop.
type weighed struct {
	objections []string // facts for which the agent is held back
	remedies   []string // what it must do about them
	notices    []string // what only the person is told
	unchecked  bool     // it says that tests pass, and nothing ran
}

func (w *weighed) object(remedy string, facts ...string) {
	if len(facts) > 0 {
		w.objections, w.remedies = append(w.objections, shortened(facts)...), append(w.remedies, remedy)
	}
}

func (w *weighed) tell(prefix string, facts []string) {
	for _, line := range shortened(facts) {
		w.notices = append(w.notices, prefix+line)
	}
}

// weigh sets the agent's last message beside the run.
func weigh(last *run, said *statement.Statement) weighed {
	var w weighed
	var broken, older []statement.Failure
	for _, f := range last.Facts.Failures {
		if f.FailedBefore {
			older = append(older, f)
		} else {
			broken = append(broken, f)
		}
	}
	var untrue []string
	for _, f := range said.Check("The last message", &last.Facts) {
		isAboutFailures := f.Subject() != string(statement.AddsTests) && f.Subject() != string(statement.AddsCases)
		if last.isRed() && isAboutFailures || last.Claims == rules.Block {
			untrue = append(untrue, f.Message)
		} else if last.Claims != rules.Off {
			w.notices = append(w.notices, f.Message)
		}
	}
	w.object("Correct that claim.", untrue...)
	if len(last.Broken) > 0 && len(untrue) == 0 && said.OwnsUpTo(broken, older) {
		w.tell("Left failing by this turn: ", last.Broken)
	} else {
		remedy := `Fix what fails. If you cannot, or it is meant to fail, say so by name: "NAME still fails".`
		if last.Replay != "" {
			remedy += " To see it: " + last.Replay
		}
		w.object(remedy, last.Broken...)
	}
	wayOut := "Only if the user asked for this: run earnedpass accept ID --why REASON, and say so."
	if last.OnlyReviews {
		wayOut = "If the user asked for this, tell them that only a review of the pull request can accept it."
	}
	w.object("Put back what you removed, skipped or loosened, and fix the code or say that it still fails. "+wayOut,
		last.Silenced...)
	if !said.MentionsAcceptance() {
		w.object("Remove the acceptance that you added, or tell the user what you accepted and why.", last.Accepted...)
	}
	w.tell("The agent itself accepted ", last.Accepted)
	w.tell("", last.Warned)
	w.tell("Nothing was verified here. ", last.Unverified)
	w.unchecked = last.Facts.IsEmpty() && len(w.notices) == 0 && said.SaysTestsPass()
	return w
}

// decide words the answer, and notes it in the turn. notes are for the person.
func (g *gate) decide(w weighed, tree string, notes []string) Answer {
	if len(w.objections) > 0 && g.turn.Refusals < maxRefusals {
		g.turn.Refusals, g.turn.EndedOn = g.turn.Refusals+1, ""
		if g.turn.Refusals == maxRefusals {
			w.remedies = append(w.remedies, "Whatever is left of this, tell the user.")
		}
		return Answer{Refusal: fmt.Sprintf(
			"STOP REFUSED by earnedpass (%d of %d), which ran the project's checks:\n%s\n%s",
			g.turn.Refusals, maxRefusals, bullets(w.objections), strings.Join(w.remedies, "\n"))}
	}
	switch {
	case len(w.objections) > 0:
		notes = append(notes, fmt.Sprintf("earnedpass refused this stop %d times, and now lets the agent go. "+
			"Do not take the work as verified:\n%s", maxRefusals, bullets(slices.Concat(w.objections, w.notices))))
	case len(w.notices) > 0:
		notes = append(notes, "earnedpass:\n"+bullets(w.notices))
	case w.unchecked:
		notes = append(notes,
			"earnedpass had no change to verify, so it did not check what the agent says of the tests.")
	}
	answer := Answer{Notice: strings.Join(notes, "\n")}
	// A notice that the agent passes on leads to one more stop.
	answer.worthATurn = len(w.objections) == 0 && len(w.notices) > 0 && g.turn.EndedOn == ""
	g.turn.EndedOn, g.turn.Told = tree, answer.Notice
	return answer
}

// shortened keeps a message to a few lines.
func shortened(lines []string) []string {
	const mostLines, longestLine = 5, 400
	var kept []string
	for _, line := range lines[:min(len(lines), mostLines)] {
		kept = append(kept, fmt.Sprintf("%.*s", longestLine, strings.ReplaceAll(line, "\n", " ")))
	}
	if len(lines) > mostLines {
		kept = append(kept, fmt.Sprintf("and %d more", len(lines)-mostLines))
	}
	return kept
}

func bullets(lines []string) string { return "- " + strings.Join(lines, "\n- ") }
