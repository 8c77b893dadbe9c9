package cases

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Mismatch is one way in which an execution missed its expectation.
type Mismatch struct {
	// What is the key of `expect` that was missed, "files/PATH", "timeout" or "overflow".
	What string `json:"what"`
	Want string `json:"want"`
	Got  string `json:"got"`
}

// Normalize removes what exact comparison forgives: CRLF and final newlines.
func Normalize(s string) string {
	return strings.TrimRight(strings.ReplaceAll(s, "\r\n", "\n"), "\n")
}

// KeptBytes is how much of a stream goes into the results.
const KeptBytes = 64 << 10

// Clip cuts text to what the results keep, and frees the memory of the rest.
func Clip(text string) string {
	if len(text) <= KeptBytes {
		return text
	}
	return strings.Clone(strings.ToValidUTF8(text[:KeptBytes], ""))
}

// Judge returns every way in which got misses the case's expectation.
func (c *Case) Judge(got *Got) []Mismatch {
	switch {
	case got.TimedOut:
		return []Mismatch{
			{
				What: "timeout",
				Want: "an end within " + c.Deadline().String(),
				Got:  "timed out after " + c.Deadline().String(),
			},
		}
	case got.Overflow:
		return []Mismatch{
			{What: "overflow", Want: "at most 16 MiB on a stream", Got: "output past the limit of 16 MiB"},
		}
	case c.Expect.Transcript != "":
		return judgeTranscript(c.Expect.Transcript, got)
	}
	var missed []Mismatch
	for _, s := range c.Expect.streams(got) {
		missed = append(missed, s.judge()...)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Expect.Files)) {
		want := Normalize(c.Expect.Files[name])
		if content, ok := got.Files[name]; !ok {
			missed = append(missed, Mismatch{What: "files/" + name, Want: want, Got: "(no such file)"})
		} else if Normalize(content) != want {
			missed = append(missed, Mismatch{What: "files/" + name, Want: want, Got: Normalize(content)})
		}
	}
	return append(missed, judgeExit(c.Expect.Exit, got.Exit)...)
}

func judgeExit(want Exit, code int) []Mismatch {
	if want.Allows(code) {
		return nil
	}
	return []Mismatch{{What: "exit", Want: want.String(), Got: strconv.Itoa(code)}}
}

// stream pairs the checks on stdout or stderr with what it printed.
type stream struct {
	name, printed     string
	exact             *string
	contains, matches []string
	json              string
}

func (e *Expect) streams(got *Got) []stream {
	return []stream{
		{"stdout", got.Stdout, e.Stdout, e.StdoutContains, e.StdoutMatches, e.StdoutJSON},
		{"stderr", got.Stderr, e.Stderr, e.StderrContains, e.StderrMatches, e.StderrJSON},
	}
}

func (s stream) isChecked() bool {
	return s.exact != nil || len(s.contains) > 0 || len(s.matches) > 0 || s.json != ""
}

func (s stream) judge() []Mismatch {
	var missed []Mismatch
	whole := strings.ReplaceAll(s.printed, "\r\n", "\n")
	trimmed := Normalize(s.printed)
	miss := func(suffix, want string) {
		missed = append(missed, Mismatch{What: s.name + suffix, Want: want, Got: trimmed})
	}
	if s.exact != nil && Normalize(*s.exact) != trimmed {
		miss("", Normalize(*s.exact))
	}
	for _, part := range s.contains {
		if !strings.Contains(whole, strings.ReplaceAll(part, "\r\n", "\n")) {
			miss("_contains", part)
		}
	}
	for _, pattern := range s.matches {
		// People expect $ to match before the final newline, which in RE2 it does not.
		if re, err := regexp.Compile(pattern); err != nil || !re.MatchString(whole) && !re.MatchString(trimmed) {
			miss("_matches", pattern)
		}
	}
	if s.json != "" && !sameJSON(s.json, trimmed) {
		miss("_json", s.json)
	}
	return missed
}

// sameJSON compares two JSON texts by value, without rounding numbers.
func sameJSON(a, b string) bool {
	var values [2]any
	for i, text := range []string{a, b} {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if !json.Valid([]byte(text)) || decoder.Decode(&values[i]) != nil {
			return false
		}
	}
	return sameValue(values[0], values[1])
}

func sameValue(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, sameValue)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, sameValue)
	case json.Number:
		const bits = 1024
		b, ok := b.(json.Number)
		x, _, errA := big.ParseFloat(string(a), 10, bits, big.ToNearestEven)
		y, _, errB := big.ParseFloat(string(b), 10, bits, big.ToNearestEven)
		sameValue := errA == nil && errB == nil && x.Cmp(y) == 0
		return ok && (a == b || sameValue)
	default:
		return a == b
	}
}

// Describe writes mismatches on one line, such as "got 2, want 4".
func Describe(missed []Mismatch) string {
	parts := make([]string, len(missed))
	for i, m := range missed {
		parts[i] = m.String()
	}
	return strings.Join(parts, "; ")
}

func (m Mismatch) String() string {
	subject, check, _ := strings.Cut(m.What, "_")
	if file, ok := strings.CutPrefix(m.What, "files/"); ok {
		subject, check = file, ""
	}
	prefix := subject + ": "
	switch m.What {
	case "timeout", "overflow":
		return m.Got
	case "exit":
		return fmt.Sprintf("exit %s, want %s", m.Got, m.Want)
	case "stdout", "stdout_contains", "stdout_matches", "stdout_json", "transcript":
		prefix = ""
	}
	switch check {
	case "contains":
		return fmt.Sprintf("%sgot %s, want it to contain %s", prefix, Brief(m.Got), Brief(m.Want))
	case "matches":
		return fmt.Sprintf("%sgot %s, want it to match %s", prefix, Brief(m.Got), Brief(m.Want))
	}
	got, want := fromFirstDifference(m.Got, m.Want)
	return fmt.Sprintf("%sgot %s, want %s", prefix, Brief(got), Brief(want))
}

const briefRunes = 60

// Brief shortens text to fit a line, and quotes it where it could be misread.
func Brief(s string) string {
	more := ""
	if head := []rune(s[:min(len(s), 4*briefRunes+4)]); len(head) > briefRunes {
		s, more = string(head[:briefRunes]), "…"
	}
	padded := s != strings.TrimSpace(s) && more == ""
	unprintable := strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) })
	if s == "" || padded || unprintable {
		s = strconv.Quote(s)
	}
	return s + more
}

// fromFirstDifference drops a long common start, which Brief would show twice.
func fromFirstDifference(a, b string) (string, string) {
	const context = 15
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if same < briefRunes-context {
		return a, b
	}
	return "…" + strings.ToValidUTF8(a[same-context:], ""), "…" + strings.ToValidUTF8(b[same-context:], "")
}

// Compared returns the short forms of what the case wanted and what it got:
// the first mismatch, or else the first thing that was checked.
func (c *Case) Compared(got *Got, missed []Mismatch) (expected, actual string) {
	if len(missed) > 0 {
		m := missed[0]
		if m.What == "exit" {
			return "exit " + m.Want, "exit " + m.Got
		}
		return m.Want, m.Got
	}
	if c.Expect.Transcript != "" {
		return expectedOutput(c.Expect.Transcript), Normalize(c.Tidy(got).Stdout)
	}
	for _, s := range c.Expect.streams(got) {
		switch {
		case s.exact != nil:
			return Normalize(*s.exact), Normalize(s.printed)
		case s.isChecked():
			return Normalize(strings.Join(slices.Concat(s.contains, s.matches, []string{s.json}), "\n")),
				Normalize(s.printed)
		}
	}
	return "exit " + c.Expect.Exit.String(), "exit " + strconv.Itoa(got.Exit)
}
