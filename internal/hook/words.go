package hook

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/report"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
)

// What a refusal asks of the verifier.
const (
	runCases = "Run each of your cases with Bash, at the project's root:\n" +
		"  earnedpass case --run 'COMMAND' --stdout 'WHAT THE SPEC DEMANDS'\n" +
		"It writes results.json for you. If you are not allowed to run it, say so and claim no verdict."
	runTests = "Write your tests as one new test file in the project's own style, " +
		"and run it with Bash, at the project's root:\n" +
		"  earnedpass case --test PATH --source 'THE WHOLE FILE'\n" +
		"PATH is a new name beside the project's tests; do not create the file. " +
		"It writes results.json for you. If you are not allowed to run it, say so and claim no verdict."
	startAgain = "If this refusal comes back, delete results.json and run the cases again."
	undoEdits  = "You judge these files, and may not fix them. " +
		"If you changed them, put back exactly what was there, and run your cases again. " +
		"If you did not, leave them alone, say so and claim no verdict."
	removeFiles = "If you made them, delete them, and give a case its input with --file NAME=CONTENT instead. " +
		"If you did not, leave them alone, say so and claim no verdict."
	giveUp = "This is not yours to fix. Say what it is, and claim no verdict."
)

// howToRun tells the verifier how to execute what it proposes.
func howToRun(p *plan.Plan) string {
	if len(p.Artifacts) == 0 {
		return runTests
	}
	return runCases
}

// mostListed keeps a message short enough for a model to take in.
const mostListed = 20

var (
	verdictLine = regexp.MustCompile(`(?im)^\W*verdict\W+(pass|fail|unverified)`)
	verdictWord = regexp.MustCompile(`(?i)\bverdict\W+(?:is\W+)?(pass|fail|unverified)`)
)

// stated returns the verdicts that a message gives. Those that start a line
// are the agent's own, where one further in may be a quotation.
func stated(message string) []results.Verdict {
	matches := verdictLine.FindAllStringSubmatch(message, -1)
	if matches == nil {
		matches = verdictWord.FindAllStringSubmatch(message, -1)
	}
	var verdicts []results.Verdict
	for _, match := range matches {
		verdicts = append(verdicts, results.Verdict(strings.ToUpper(match[1])))
	}
	return verdicts
}

// refusal returns why the verifier may not end with this message, or "".
func (result evaluation) refusal(message string) string {
	said := stated(message)
	contradicted := slices.ContainsFunc(said, func(v results.Verdict) bool { return v != result.verdict })
	switch {
	case result.verdict == results.Unverified:
		return "STOP REFUSED: the verdict so far is UNVERIFIED.\n" + bullets(result.facts) + "\n" + result.next
	// Words that name no verdict can still read as a pass.
	case result.verdict == results.Fail && (contradicted || said == nil && strings.TrimSpace(message) != ""):
		return "STOP REFUSED: your cases were replayed, and they do not all pass.\n" + bullets(result.facts) +
			"\nChange nothing. Reply with `VERDICT: FAIL`, then one line for each failing case."
	case contradicted:
		return "STOP REFUSED: your cases were replayed, and none fails.\n" +
			"If you know of a defect, show it with `earnedpass case`. Otherwise reply with `VERDICT: PASS`."
	}
	return ""
}

// report is what the parent is told of a PASS or a FAIL.
func (result evaluation) report() string {
	return strings.TrimSpace("VERDICT: "+string(result.verdict)+"\n"+bullets(result.facts)) + "\n" + result.scope
}

// unverified is what the parent is told where there is no verdict.
func unverified(facts ...string) string {
	return "VERDICT: UNVERIFIED\n" + bullets(facts) +
		"\nThis is from earnedpass, and overrides anything that the verifier said. " +
		"Do not report the work as verified: fix the cause and run the verifier again, or tell the user."
}

// conclude words a replay.
func conclude(r *results.Results, p *plan.Plan) evaluation {
	result := evaluation{verdict: r.Verdict, next: howToRun(p) + " " + startAgain}
	counted, tests := map[string]int{}, 0
	for _, row := range r.Cases {
		if row.Status == results.Passed || row.Status == results.Failed {
			counted[row.Artifact]++
			if row.Test != nil {
				tests++
			}
		}
		if row.Blocks() || row.Status == results.Flaky {
			result.facts = append(result.facts, describe(&row))
		}
	}
	for _, f := range r.Findings {
		if f.Blocks && f.Kind != rules.VerifierCaseFailed {
			result.facts = append(result.facts, f.Message)
		}
	}
	var executed, others []string
	for _, name := range p.ArtifactNames() {
		if counted[name] == 0 {
			others = append(others, name)
		} else {
			executed = append(executed, fmt.Sprintf("%s (%d)", name, counted[name]))
		}
	}
	if tests > 0 {
		executed = append(executed, fmt.Sprintf("the project's code, as tests (%d)", tests))
	}
	result.scope = "earnedpass replayed the verifier's cases for: " + listed(executed) + "."
	if len(others) > 0 {
		result.scope += " Not verified: " + listed(others) + "."
	}
	if result.verdict == results.Pass {
		result.scope += " This speaks for those cases alone; `earnedpass verify` runs the project's checks."
	}
	return result
}

func describe(row *results.Row) string {
	const longestReplay = 1000
	line := fmt.Sprintf("%s %s: %s", row.Status, row.ID, row.Message)
	if row.Replay != "" && len(row.Replay) <= longestReplay {
		line += "; replay: " + row.Replay
	}
	return line
}

// problemOf leaves out an error's fix, which is worded for a person.
func problemOf(err error) string {
	if fault, ok := errors.AsType[*input.Error](err); ok {
		return (&input.Error{File: fault.File, Line: fault.Line, Problem: fault.Problem}).Error()
	}
	return err.Error()
}

func shortened(items []string) []string {
	if len(items) <= mostListed {
		return items
	}
	return append(slices.Clone(items[:mostListed]), fmt.Sprintf("and %d more", len(items)-mostListed))
}

func listed(items []string) string { return strings.Join(shortened(items), ", ") }

// bullets keeps each item on its line, so that no file's name or output can pose as a verdict.
func bullets(items []string) string {
	var lines []string
	for _, item := range shortened(items) {
		lines = append(lines, "- "+strings.ReplaceAll(report.Plain(item), "\n", `\n`))
	}
	return strings.Join(lines, "\n")
}
