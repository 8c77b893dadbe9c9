package report

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

var colourCode = regexp.MustCompile(`\x1b\[[0-9;:]*[mK]`)

// visible spells out whatever a terminal would act on or a reader could not see:
// control characters, changes of direction, and bytes that are not UTF-8.
func visible(s string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == '\n' || r == '\t' || r >= ' ' && r <= '~':
			b.WriteByte(s[0])
		case r == utf8.RuneError && size == 1, isHidden(r):
			b.WriteString(strings.Trim(strconv.QuoteToASCII(s[:size]), `"`))
		default:
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}

func isHidden(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control, unicode.Noncharacter_Code_Point) ||
		r == '\u200b' || r == '\ufeff'
}

// readable is visible for quoted output, where colour and CRLF are only noise.
func readable(s string) string {
	s = colourCode.ReplaceAllString(strings.ReplaceAll(s, "\r\n", "\n"), "")
	return visible(strings.TrimRight(s, "\n"))
}

// cut shortens valid UTF-8 to at most limit bytes, with "…" where it does.
func cut(s string, limit int) string {
	const mark = "…"
	if len(s) <= limit {
		return s
	}
	if limit < len(mark) {
		return ""
	}
	end := limit - len(mark)
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + mark
}

// Sizes in bytes, past which a piece of text is cut.
const (
	nameBytes     = 200
	sentenceBytes = 1000
	lineBytes     = 400 // of quoted output
)

// oneLine makes any text safe to print within a line of at most limit bytes.
func oneLine(s string, limit int) string {
	s = readable(cut(s, 4*limit))
	return cut(strings.NewReplacer("\n", " ", "\t", " ").Replace(s), limit)
}

// excerpt keeps the first lines of visible text, and says what it leaves out.
func excerpt(s string, maxLines int) string {
	lines := strings.SplitN(s, "\n", maxLines+1)
	if len(lines) > maxLines {
		lines[maxLines] = fmt.Sprintf("… %s left out", count(strings.Count(lines[maxLines], "\n")+1, "more line"))
	}
	for i, line := range lines {
		if short := cut(line, lineBytes); short != line {
			lines[i] = fmt.Sprintf("%s (%d bytes left out)", short, len(line)-len(short)+len("…"))
		}
	}
	return strings.Join(lines, "\n")
}

// GitHub's runner takes "::" after any space, and "##[" anywhere, as a command.
var runnerCommand = regexp.MustCompile(`(?m)^([\s\p{Z}]*)::`)

func defuse(s string) string {
	if strings.Contains(s, "::") {
		s = runnerCommand.ReplaceAllString(s, `$1\::`)
	}
	return strings.ReplaceAll(s, "##[", `##\[`)
}

// Plain makes any text safe to print on a terminal or in a workflow's log.
func Plain(s string) string { return defuse(readable(s)) }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func capitalised(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	return strings.ToUpper(string(first)) + s[size:]
}

func joinWithAnd(parts []string) string {
	if last := len(parts) - 1; last > 0 {
		return strings.Join(parts[:last], ", ") + " and " + parts[last]
	}
	return strings.Join(parts, "")
}
