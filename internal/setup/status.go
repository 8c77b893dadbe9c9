package setup

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/hook"
)

var (
	dropsStatus = regexp.MustCompile(`(\|\||;)\s*(true|:|exit 0)\s*$`)
	endsInBlock = regexp.MustCompile(`\|\|\s*exit 2\s*$`)
	runsChecks  = regexp.MustCompile(`\b(pytest|jest|vitest|earnedpass (verify|gate|run)|` +
		`(go|npm|pnpm|yarn|cargo|make)( run)? (test|check))\b`)
)

// checkStatus finds a gate that means to block, but whose exit status or event cannot.
func (d *doctor) checkStatus(h *handler) {
	_, exitsTwo := h.where(func(s *script) []int { return s.exitTwo })
	other, exitsOther := h.where(func(s *script) []int { return s.exitOther })
	check, endsInCheck := h.where(func(s *script) []int { return s.checks })
	if len(h.scripts) == 1 {
		check, endsInCheck = h.place, runsChecks.MatchString(h.command())
	}
	answers := h.any(func(s *script) bool { return decides.MatchString(s.text) })
	final := h.any(func(s *script) bool { return soundsFinal.MatchString(s.text) })
	stops := h.event == hook.Stop || h.event == hook.SubagentStop

	if slices.Contains(passiveEvents(), h.event) {
		if exitsTwo || exitsOther && final || answers {
			// After an edit, exit 2 is also how a linter's complaint is shown to the model.
			feedback := h.event == hook.PostToolUse && !final && !h.selects("Bash") && !h.selects("Agent")
			d.add(!feedback, "cannot-block", h.place,
				fmt.Sprintf("%s cannot block, so this gate stops nothing, whatever it returns.", h.event),
				"Move it to PreToolUse to stop a tool, to SubagentStop to hold a subagent, or to Stop.")
		}
		return
	}
	switch isGate := exitsTwo || exitsOther || answers; {
	case h.event == "WorktreeCreate": // any failure counts there
	case isGate && at(h.node, "async").Text == "true":
		d.fault("cannot-block", h.place, "An `async` hook is not waited for, so it cannot block.", "Remove `async`.")
	case exitsTwo && dropsStatus.MatchString(h.command()) && len(h.scripts) > 1:
		d.fault("exit-1", h.place, "The command throws away the script's exit 2, so nothing is blocked.",
			"End it in `|| exit 2`.")
	case exitsOther && !endsInBlock.MatchString(h.command()):
		canBlock := exitsTwo || answers || h.any(func(s *script) bool { return s.exitUnknown }) && !final
		d.add(!canBlock, "exit-1", other,
			fmt.Sprintf("This %s hook fails with exit 1 or the like, which does not block: Claude Code goes ahead. "+
				"Only exit 2 blocks.", h.event),
			"Use exit 2, or end the hook's command in `|| exit 2`.")
	case !isGate && endsInCheck && !dropsStatus.MatchString(h.command()):
		d.fault("exit-1", check,
			"A failing check ends in exit 1, which does not block: Claude Code goes ahead. Only exit 2 blocks.",
			"End the hook's command in `|| exit 2`.")
	}
	if stops {
		d.checkStopGate(h, exitsTwo)
	}
}

func (d *doctor) checkStopGate(h *handler, exitsTwo bool) {
	last := h.scripts[len(h.scripts)-1]
	onlyTestsFile := last.fileTest > 0 && !last.doesMore
	canFail := len(last.exitTwo)+len(last.exitOther)+len(h.scripts[0].exitTwo) > 0
	if onlyTestsFile && canFail {
		where, _ := h.where(func(s *script) []int {
			return slices.DeleteFunc([]int{s.fileTest}, func(line int) bool { return line == 0 })
		})
		d.fault("file-exists", where,
			"This gate only tests that a file exists, so an invented or stale one gets through.",
			"Remove it, and use the hook of earnedpass init --claude, which replays the rows.")
	}
	if exitsTwo && h.any(func(s *script) bool { return hook.SeemsMissing.MatchString(s.text) }) {
		d.warn("cannot-block", h.place,
			`Claude Code takes a stop hook that prints "no such file" or "can't open" `+
				`for a missing script, and ignores its exit 2.`,
			"Word the refusal otherwise.")
	}
	checksAgent := h.any(func(s *script) bool { return strings.Contains(s.text, "agent_type") })
	if h.event == hook.SubagentStop && exitsTwo && h.selects("Explore") && !checksAgent {
		d.warn("hook-too-wide", h.place,
			"With no matcher of its own, this gate also holds back subagents that verify nothing.",
			"Add a `matcher` with the verifier's name.")
	}
}
