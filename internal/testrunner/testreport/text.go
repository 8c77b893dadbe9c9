package testreport

import (
	"regexp"
	"strings"
)

const (
	maxMessage = 300
	halfDetail = 4 << 10

	unexplainedRetry = "an earlier attempt failed"
)

var (
	colour    = regexp.MustCompile(`(\x1b|#x1B|\x{FFFD})\[[0-9;]*m`)
	exception = regexp.MustCompile(`^(?:[\w$]+(?:\.|::|\\))*(\w*(?:Error|Exception|Warning|Exit|Interrupt))\b`)
	check     = regexp.MustCompile(`(?i)assert|expect[(.a]|comparison|mismatch|snapshot|instead of (reject|resolv)ing`)
)

// excerpt keeps the start and the end of a text of any length: a cause tends to be at one of them.
type excerpt struct {
	start, end []byte
	cut        bool
}

func (e *excerpt) add(text []byte) {
	room := min(halfDetail-len(e.start), len(text))
	e.start = append(e.start, text[:room]...)
	e.end = append(e.end, text[room:]...)
	if len(e.end) > 2*halfDetail {
		e.end, e.cut = append([]byte(nil), e.end[len(e.end)-halfDetail:]...), true
	}
}

func (e *excerpt) String() string {
	gap := ""
	if e.cut {
		gap = "\n[...]\n"
	}
	text := colour.ReplaceAllString(strings.ToValidUTF8(string(e.start)+gap+string(e.end), "\uFFFD"), "")
	return strings.TrimRight(strings.TrimLeft(text, "\r\n"), " \t\r\n")
}

// Excerpt returns a runner's output without colours, and without its middle if it is long.
func Excerpt(text string) string {
	var e excerpt
	e.add([]byte(text))
	return e.String()
}

// Uncoloured returns a runner's output without its colour codes.
func Uncoloured(text string) string { return colour.ReplaceAllString(text, "") }

// FirstLine returns the first line that says something, cut to the length of a message.
func FirstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if len(line) > maxMessage {
		line = strings.ToValidUTF8(line[:maxMessage], "") + "..."
	}
	return strings.TrimSpace(colour.ReplaceAllString(line, ""))
}

// isAssertion reports whether a failure's type or first line is that of a check.
// Only a named exception of another kind is a crash.
func isAssertion(headline string) bool {
	match := exception.FindStringSubmatch(headline)
	switch {
	case match == nil:
		return !strings.HasPrefix(headline, "thrown:")
	case match[1] == "Error": // JavaScript's matchers throw a plain Error
		return check.MatchString(headline)
	}
	return check.MatchString(match[0])
}
