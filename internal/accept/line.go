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

var (
	commandLine = regexp.MustCompile(`(?i)^/earnedpass[ \t]+accept(?:\s+|$)`)
	// quotedWord matches an id as a report quotes it for bash.
	quotedWord = regexp.MustCompile(`^(?:'[^']*'|"(?:[^"\\]|\\.)*"|\$'(?:[^'\\]|\\.)*')`)
	codeWord   = regexp.MustCompile("^`([^`]+)`")
	plainWord  = regexp.MustCompile(`^\S*`)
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
	source := []byte(strings.TrimPrefix(body, "\ufeff"))
	var lines []string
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
			if command := commandLine.FindString(line); command != "" && startsText[segment.Start] {
				lines = append(lines, strings.TrimSpace(line[len(command):]))
			}
		}
	}
	return lines
}

// parseLine splits "ID... REASON". The first word is an id, and so is each next one that is written like it.
// With --why, as in the command, every word before that flag is one.
func parseLine(line string) (ids []string, why string) {
	before, hasFlag := line, false
	if at := whyFlag.FindStringIndex(line); at != nil {
		before, why, hasFlag = line[:at[0]], line[at[1]:], true
	}
	for before != "" {
		word, rest := nextWord(before)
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
	if word, rest := nextWord(why); rest == "" && quotedWord.MatchString(why) {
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
	word = strings.TrimSuffix(typed, ",")
	if match := codeWord.FindStringSubmatch(line); match != nil {
		typed, word = match[0], match[1]
	} else if quoted := quotedWord.FindString(line); quoted != "" {
		typed, word = quoted, unquote(quoted)
	}
	return word, strings.TrimLeft(line[len(typed):], ", \t\r\n\f")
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
