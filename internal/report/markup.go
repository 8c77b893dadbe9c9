package report

import (
	"fmt"
	"regexp"
	"strings"
)

// asCode finds what prose shows as code: a span in backticks, or a word that
// GitHub would turn into a mention, a reference, a link, an emoji or a formula
// however it was escaped.
var asCode = regexp.MustCompile("`[^`]+`|[^ `]*(?:[@$]|#\\d|(?i:gh-\\d|www\\.)|://|:[\\w+-]+:)[^ `]*")

// prose writes any text as one line of Markdown that shows just that text.
func prose(s string) string {
	s = strings.TrimSpace(oneLine(s, sentenceBytes))
	var b strings.Builder
	end := 0
	for i, span := range asCode.FindAllStringIndex(s, -1) {
		b.WriteString(escapeMarkdown(s[end:span[0]], end == 0))
		text := strings.Trim(s[span[0]:span[1]], "`")
		if i > 0 && span[0] == end {
			b.WriteString(codeTag(text)) // two spans would run together
		} else {
			b.WriteString(codeSpan(text))
		}
		end = span[1]
	}
	return b.String() + escapeMarkdown(s[end:], end == 0)
}

var listMarker = regexp.MustCompile(`^\d*[-+=.):]`)

func escapeMarkdown(s string, startsLine bool) string {
	var b strings.Builder
	if marker := listMarker.FindString(s); startsLine && marker != "" {
		last := len(marker) - 1
		b.WriteString(marker[:last] + `\` + marker[last:])
		s = s[len(marker):]
	}
	for _, r := range s {
		switch {
		case strings.ContainsRune("`|\\<&", r): // a backslash before these is read differently in a table
			fmt.Fprintf(&b, "&#%d;", r)
		case strings.ContainsRune("*_[]>~#", r):
			b.WriteString(`\` + string(r))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// code writes a name as inline code.
func code(s string) string { return codeSpan(oneLine(s, nameBytes)) }

func codeSpan(s string) string {
	if s == "" || s != strings.TrimSpace(s) || strings.ContainsAny(s, "`|") {
		return codeTag(s)
	}
	return "`" + s + "`"
}

func codeTag(s string) string {
	var b strings.Builder
	for _, r := range s {
		if strings.ContainsRune("`|\\<>&*_[]~#@:.$!", r) {
			fmt.Fprintf(&b, "&#%d;", r)
		} else {
			b.WriteRune(r)
		}
	}
	return "<code>" + b.String() + "</code>"
}

// fenced writes visible text as a code block that nothing in it can close.
func fenced(language, text string) string {
	// GitHub's parser counts a fence only to 255, so longer runs are broken up.
	longRun := strings.Repeat("`", 200)
	text = strings.ReplaceAll(text, longRun, longRun+" ")
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + language + "\n" + text + "\n" + fence + "\n\n"
}

func foldOpen(summary string) string { return "<details><summary>" + summary + "</summary>\n\n" }

const foldClose = "</details>\n\n"

func tableRow(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func tableHead(cells ...string) string {
	return tableRow(cells...) + strings.Repeat("|---", len(cells)) + "|\n"
}
