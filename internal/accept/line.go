package accept

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/earnedpass/earnedpass/internal/rules"
)

// Command starts the line with which a review accepts findings.
const Command = "/earnedpass accept"

// punctuation is dropped from the end of an id that is not quoted.
const punctuation = ",:;."

var (
	commandLine = regexp.MustCompile(`(?i)^/earnedpass[ \t]+accept(?:\s+|$)`)
	// attempt matches what may be meant as the command, on a line that quotes nobody.
	attempt        = regexp.MustCompile(`(?im)^(?:[ \t]*(?:[^>\s].*)?[/@]| *)earnedpass[\s\pZ]+accept\b`)
	quotationStart = regexp.MustCompile(`(?i)<blockquote\b`)
	quotationEnd   = regexp.MustCompile(`(?i)</blockquote\b`)
	// quotedWord matches an id as a report quotes it for bash.
	quotedWord = regexp.MustCompile(`^(?:'[^']*'|"(?:[^"\\]|\\.)*"|\$'(?:[^'\\]|\\.)*')`)
	// markedWord matches a word in backticks, or in the curly quotes that a phone types.
	markedWord = regexp.MustCompile("^(?:`([^`]+)`|“([^”]+)”|‘([^’]+)’)")
	// separator matches the punctuation that prose puts after an id.
	separator   = regexp.MustCompile(`^[,\s]*(?:[-–—:;.]+(?:\s+|$))?`)
	hasWords    = regexp.MustCompile(`[\pL\pN]`)
	placeholder = regexp.MustCompile(`(?i)^\pP*<?REASON>?\pP*$`)
	plainWord   = regexp.MustCompile(`^\S*`)
	// caseID matches "count/001-lines" and "001-lines".
	caseID  = regexp.MustCompile(`\w/\w|^\d{3}-\w`)
	whyFlag = regexp.MustCompile(`(?:^|\s)--why(?:[\s=]+|$)`)
)

// acceptLines returns what follows the command on each line that a review says in its own voice.
// A line in a quotation, a list, code or an HTML comment is only mentioned.
func acceptLines(body string) []string {
	if !strings.Contains(strings.ToLower(body), "/earnedpass") {
		return nil
	}
	source := []byte(strings.ReplaceAll(strings.TrimPrefix(body, "\ufeff"), "\u00a0", " "))
	var lines []string
	var quotations, read int // how many are open after the bytes that were read
	document := goldmark.DefaultParser().Parse(text.NewReader(source))
	for block := document.FirstChild(); block != nil; block = block.NextSibling() {
		if block.Kind() != ast.KindParagraph && block.Kind() != ast.KindHeading {
			continue
		}
		startsText := map[int]bool{}
		for inline := block.FirstChild(); inline != nil; inline = inline.NextSibling() {
			if words, ok := inline.(*ast.Text); ok {
				startsText[words.Segment.Start] = true
			}
		}
		for i := range block.Lines().Len() {
			segment := block.Lines().At(i)
			line := string(segment.Value(source))
			command := commandLine.FindString(line)
			quotations, read = max(quotations+opensQuotations(source[read:segment.Start]), 0), segment.Start
			if command != "" && startsText[segment.Start] && quotations == 0 {
				lines = append(lines, strings.TrimSpace(line[len(command):]))
			}
		}
	}
	return lines
}

// opensQuotations counts the HTML quotations that a text leaves open. Markdown's parser does not follow them.
func opensQuotations(text []byte) int {
	return len(quotationStart.FindAllIndex(text, -1)) - len(quotationEnd.FindAllIndex(text, -1))
}

// isReason reports whether a text says anything, and is not the report's placeholder.
func isReason(why string) bool { return hasWords.MatchString(why) && !placeholder.MatchString(why) }

// parseLine splits "ID... REASON". The first word is an id, and so is each next one that is written like it.
// With --why, as in the command, every word before that flag is one.
func parseLine(line string) (ids []string, why string) {
	before, hasFlag := line, false
	if at := whyFlag.FindStringIndex(line); at != nil {
		before, why, hasFlag = line[:at[0]], line[at[1]:], true
	}
	for before != "" {
		word, rest := nextWord(before)
		if next, after := nextWord(rest); word == "and" && isWholeID(next) {
			word, rest = next, after
		}
		// After whole ids, a word with a slash is more likely a file that the reason starts with.
		isID := hasFlag || len(ids) == 0 || isWholeID(word) || !isWholeID(ids[0]) && caseID.MatchString(word)
		if !isID {
			why = before
			break
		}
		if word != "" {
			ids = append(ids, word)
		}
		before = rest
	}
	if word, rest := nextWord(why); rest == "" && (quotedWord.MatchString(why) || markedWord.MatchString(why)) {
		why = word
	}
	return ids, strings.TrimSpace(why)
}

func isWholeID(word string) bool {
	kind, subject, _ := strings.Cut(word, ":")
	return subject != "" && rules.Kind(kind).IsKnown()
}

// nextWord returns the first word without its quotes, and what follows it.
func nextWord(line string) (word, rest string) {
	typed := plainWord.FindString(line)
	for i := range len(typed) {
		if typed[i] == ',' && isWholeID(typed[i+1:]) {
			typed = typed[:i]
			break
		}
	}
	word = strings.TrimRight(typed, punctuation)
	if match := markedWord.FindStringSubmatch(line); match != nil {
		typed, word = match[0], strings.Join(match[1:], "")
	} else if quoted := quotedWord.FindString(line); quoted != "" {
		typed, word = quoted, unquote(quoted)
	}
	rest = line[len(typed):]
	return word, rest[len(separator.FindString(rest)):]
}

// unquote reads one quoted word as bash would. One that bash would have to run or expand is taken as typed.
func unquote(quoted string) string {
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(quoted)) {
		if err != nil {
			break
		}
		if value, err := expand.Literal(&expand.Config{NoUnset: true}, word); err == nil {
			return value
		}
	}
	return quoted[1 : len(quoted)-1]
}
