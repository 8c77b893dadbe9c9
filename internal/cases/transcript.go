package cases

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
)

// The commands of a transcript share one shell, so a mark with the status is
// printed between them. The function keeps $? for the next command.
const (
	markFunction = `_earnedpass_mark() { local s=$?; printf '\036earnedpass %d\036' $s; return $s; }; `
	markCall     = "\n{ _earnedpass_mark && :; } 2>/dev/null\n"
	anyLines     = "..."
)

var (
	printedMark = regexp.MustCompile("\x1eearnedpass (\\d+)\x1e")
	statusLine  = regexp.MustCompile(`^\[(\d{1,3})\]\s*$`)
)

// step is one command of a transcript.
type step struct {
	command []string // its lines
	output  []string
	exit    int
}

func (s step) script() string { return strings.Join(s.command, "\n") }

// FromTranscript makes a case of a console block. An error's line counts from the block's first.
func FromTranscript(block string) (*Case, error) {
	steps, err := parseTranscript(block)
	if err != nil {
		return nil, err
	}
	return &Case{Run: strings.Join(commands(steps), "\n"), Expect: Expect{Transcript: Normalize(block) + "\n"}}, nil
}

func commands(steps []step) []string {
	all := make([]string, len(steps))
	for i, s := range steps {
		all[i] = s.script()
	}
	return all
}

func parseTranscript(block string) ([]step, error) {
	var steps []step
	for i, line := range strings.Split(Normalize(block), "\n") {
		last := len(steps) - 1
		if command, ok := afterPrompt(line, "$"); ok {
			steps = append(steps, step{command: []string{command}})
		} else if last < 0 {
			if trimmed := strings.TrimSpace(line); trimmed != "" && trimmed[0] != '#' {
				return nil, noCommand(i + 1)
			}
		} else if more, ok := afterPrompt(line, ">"); ok && len(steps[last].output) == 0 {
			steps[last].command = append(steps[last].command, more)
		} else {
			steps[last].output = append(steps[last].output, line)
		}
	}
	for i := range steps {
		s := &steps[i]
		s.output = withoutFinalBlanks(s.output)
		if n := len(s.output); n > 0 {
			if m := statusLine.FindStringSubmatch(s.output[n-1]); m != nil {
				s.exit, _ = strconv.Atoi(m[1])
				s.output = withoutFinalBlanks(s.output[:n-1])
			}
		}
	}
	// A bare prompt closes many pasted sessions.
	steps = slices.DeleteFunc(steps, func(s step) bool {
		return strings.TrimSpace(s.script()) == "" && len(s.output) == 0
	})
	if len(steps) == 0 {
		return nil, noCommand(1)
	}
	return steps, nil
}

func noCommand(line int) error {
	return &input.Error{
		Line:    line,
		Problem: "a console block must start with a command",
		Fix:     "put `$ ` before the command, or open the block with `console skip`",
	}
}

func afterPrompt(line, prompt string) (string, bool) {
	for _, gap := range []string{" ", "\t", "\u00a0"} {
		if rest, ok := strings.CutPrefix(line, prompt+gap); ok {
			return rest, true
		}
	}
	return "", line == prompt
}

func withoutFinalBlanks(lines []string) []string {
	for len(lines) > 0 && strings.TrimSpace(lines[len(lines)-1]) == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// Script returns the bash program that executes the case.
func (c *Case) Script() string {
	if c.Expect.Transcript == "" {
		return c.Run
	}
	steps, _ := parseTranscript(c.Expect.Transcript) // checked when the case was made
	return markFunction + "exec 2>&1; " + strings.Join(commands(steps), markCall)
}

// Tidy returns got without the marks that Script added.
func (c *Case) Tidy(got *Got) *Got {
	tidy := *got
	if c.Expect.Transcript != "" {
		tidy.Stdout = printedMark.ReplaceAllString(got.Stdout, "")
	}
	return &tidy
}

func expectedOutput(transcript string) string {
	steps, _ := parseTranscript(transcript)
	var lines []string
	for _, s := range steps {
		lines = append(lines, s.output...)
	}
	return strings.Join(lines, "\n")
}

// judgeTranscript returns the mismatches of the first command that has any.
func judgeTranscript(transcript string, got *Got) []Mismatch {
	steps, err := parseTranscript(transcript)
	if err != nil {
		return []Mismatch{{What: "transcript", Want: "a valid transcript", Got: err.Error()}}
	}
	outputs := printedMark.Split(got.Stdout, len(steps))
	marks := printedMark.FindAllStringSubmatch(got.Stdout, len(steps)-1)
	for i, s := range steps {
		if i > len(marks) {
			return []Mismatch{
				{
					What: "transcript",
					Want: "$ " + s.script(),
					Got:  fmt.Sprintf("(the shell had ended, with status %d)", got.Exit),
				},
			}
		}
		exit := got.Exit
		if i < len(marks) {
			exit, _ = strconv.Atoi(marks[i][1])
		}
		var missed []Mismatch
		lines := withoutFinalBlanks(strings.Split(Normalize(outputs[i]), "\n"))
		if !linesMatch(s.output, lines) {
			missed = []Mismatch{
				{What: "transcript", Want: strings.Join(s.output, "\n"), Got: strings.Join(lines, "\n")},
			}
		}
		missed = append(missed, judgeExit(Exit{Codes: []int{s.exit}}, exit)...)
		if len(missed) > 0 {
			return missed
		}
	}
	return nil
}

// linesMatch is wildcard matching over lines. On a miss it lets the latest
// "..." take one more line, which is all the backtracking that is needed.
func linesMatch(want, got []string) bool {
	w, g, afterWildcard, taken := 0, 0, -1, 0
	for g < len(got) {
		switch {
		case w < len(want) && strings.TrimSpace(want[w]) == anyLines:
			w++
			afterWildcard, taken = w, g
		case w < len(want) && want[w] == got[g]:
			w, g = w+1, g+1
		case afterWildcard >= 0:
			taken++
			w, g = afterWildcard, taken
		default:
			return false
		}
	}
	return !slices.ContainsFunc(want[w:], func(line string) bool { return strings.TrimSpace(line) != anyLines })
}
