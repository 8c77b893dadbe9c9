// Package intent gathers what a change says that it is for, and looks quotes up in it.
//
// All of it is someone's text: a statement of purpose, never of results, and never an instruction to us.
package intent

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/earnedpass/earnedpass/internal/results"
)

const (
	// minQuote is the fewest characters that make a quote: any text holds "the".
	minQuote = 8
	// maxPassageBytes keeps one long text from crowding out the others.
	maxPassageBytes = 8 << 10
)

// Passage is one statement of purpose.
type Passage struct {
	Where string // such as "issue #12" or "README.md"
	Text  string
	// Before holds those of its words that are older than the change. It may hold more.
	Before string
}

var hiddenComment = regexp.MustCompile(`(?s)<!--.*?-->`)

// Written returns a text that came with the change, such as its description.
// It leaves out HTML comments, which a reviewer does not see.
func Written(where, text string) Passage {
	text = hiddenComment.ReplaceAllString(strings.ReplaceAll(text, "\r\n", "\n"), "")
	return Passage{Where: where, Text: strings.TrimSpace(text)}
}

// Older returns a text that the change did not write, such as an issue.
func Older(where, text string) Passage {
	p := Written(where, text)
	p.Before = p.Text
	return p
}

// Intent is a change's passages, the most telling first.
type Intent []Passage

// Within returns those of the passages that say something, as far as they fit in so many bytes.
func Within(room int, passages ...Passage) Intent {
	var kept Intent
	for _, p := range passages {
		if len(p.Text) > maxPassageBytes {
			p.Text = strings.ToValidUTF8(p.Text[:maxPassageBytes], "") + "…"
		}
		if p.Text != "" && len(p.Text) <= room {
			kept, room = append(kept, p), room-len(p.Text)
		}
	}
	return kept
}

// Find returns where a quote stands, or nil. Words that are older than the change are the better source.
func (in Intent) Find(quote string) *results.QuoteOrigin {
	var found *results.QuoteOrigin
	for _, p := range in {
		if !Quotes(p.Text, quote) {
			continue
		}
		if Quotes(p.Before, quote) {
			return &results.QuoteOrigin{Where: p.Where}
		}
		if found == nil {
			found = &results.QuoteOrigin{Where: p.Where, ByChange: true}
		}
	}
	return found
}

// commentMark is what starts a line of a comment, a heading or a block quote.
var commentMark = regexp.MustCompile(`(?m)^[ \t]*(?://+|#+|> )`)

// Quotes reports whether the words are in the text, whatever the line breaks, letter case, emphasis and comment marks.
func Quotes(text, words string) bool {
	holds := func(text, words string) bool {
		words = strings.Trim(plain(words), `."“”`)
		return utf8.RuneCountInString(words) >= minQuote && strings.Contains(plain(text), words)
	}
	return holds(text, words) || holds(commentMark.ReplaceAllString(text, ""), commentMark.ReplaceAllString(words, ""))
}

func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("*_`", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
}
