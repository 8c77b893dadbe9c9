package lang

import (
	"regexp"
	"strings"
)

var (
	// titleCall matches up to the title in test(title, and in the last line of test.each(rows)(title.
	titleCall = regexp.MustCompile("(?:^|[^\\w.$])(?:test|it|specify)(?:\\.\\w+)*\\(|[)`]\\(")
	// titleEnd is the comma before a test's body, which is a function or a name.
	titleEnd = regexp.MustCompile(`,\s*(?:async\b|function\b|\(|\{|[\w$]+\s*(?:=>|[,)])|$)`)
	// titleValue matches what stands for a value inside a quoted title: ${n}, %s or $name.
	titleValue   = regexp.MustCompile(`\$\{[^}]*\}|%[a-z#$]|\$[\w.#]+`)
	scriptString = regexp.MustCompile(quotedTokens)
)

// ComputedTitle is a JavaScript test whose title is made from values, as in it(`${n} is even`, ...).
type ComputedTitle struct {
	Line  int
	Fixed []string // the texts between the values
}

// ComputedTitles returns a JavaScript file's tests whose titles are not written out.
func ComputedTitles(lines []string) []ComputedTitle {
	var found []ComputedTitle
	for i, line := range lines {
		calls := titleCall.FindAllStringIndex(line, -1)
		if calls == nil {
			continue
		}
		last := calls[len(calls)-1]
		title := strings.TrimSpace(line[last[1]:])
		if title == "" && i+1 < len(lines) { // a formatter moves a long title to a line of its own
			title = strings.TrimSpace(lines[i+1])
		}
		if fixed, isComputed := fixedTexts(title); isComputed {
			found = append(found, ComputedTitle{Line: i + 1, Fixed: fixed})
		}
	}
	return found
}

// fixedTexts reads the arguments of a test's call. isComputed is false if they start with a plain title, or with none.
func fixedTexts(arguments string) (fixed []string, isComputed bool) {
	blank := func(text string) string { return strings.Repeat(" ", len(text)) }
	code := scriptString.ReplaceAllStringFunc(arguments, blank)
	end := titleEnd.FindStringIndex(code)
	if end == nil {
		return nil, false
	}
	isComputed = strings.TrimSpace(code[:end[0]]) != ""
	for _, quoted := range scriptString.FindAllString(arguments[:end[0]], -1) {
		parts := titleValue.Split(strings.ReplaceAll(quoted[1:len(quoted)-1], `\`, ""), -1)
		fixed, isComputed = append(fixed, parts...), isComputed || len(parts) > 1
	}
	return fixed, isComputed
}

// Fit returns how much of a title the fixed texts account for, or -1 if this test cannot have made that title.
func (c ComputedTitle) Fit(title string) (length int) {
	for _, text := range c.Fixed {
		_, rest, found := strings.Cut(title, text)
		if !found {
			return -1
		}
		title, length = rest, length+len(text)
	}
	return length
}
