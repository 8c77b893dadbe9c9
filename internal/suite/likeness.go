package suite

import (
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// The shares of their pairs of tokens that two tests must have in common, to be one that was renamed and edited.
const (
	minLikeness          = 0.7
	minLikenessElsewhere = 0.85 // in another file
	minLikenessWithTitle = 0.35 // where the title is mostly kept
	// maxPart is the size, beside the whole test, of a part that was split off.
	maxPart = 0.75
)

var (
	token       = regexp.MustCompile(`\w+|\S`)
	titleWord   = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+|\d+`)
	commentLine = regexp.MustCompile(`^\s*(//|# |/?\* )`)
)

// rewrites returns the added tests that are a base test, or a part of it, with a new name and a small edit.
func (c *comparison) rewrites(old *test) []*test {
	oldFile, oldLine := c.base.Declaration(old)
	if oldLine == 0 {
		return nil
	}
	body := c.base.Block(oldFile, oldLine)
	before, called := tokenPairs(body, old.Title), c.changedFunctionsIn(body)
	return testrunner.Filter(c.added, func(now *test) bool {
		if !now.Executed() {
			return false
		}
		file, line := c.head.Declaration(now)
		lines := c.head.Block(file, line)
		if line == 0 || len(called) > 0 && !slices.ContainsFunc(c.changedFunctionsIn(lines), among(called)) {
			return false
		}
		after := tokenPairs(lines, now.Title)
		isPart := after.size() <= maxPart*before.size() && before.shared(after) >= minLikeness*after.size()
		switch likeness := before.likeness(after); {
		case keepsTitle(old, now):
			return likeness >= minLikenessWithTitle || isPart
		case file != oldFile && c.head.Has(oldFile):
			return likeness >= minLikenessElsewhere
		default:
			return likeness >= minLikeness || isPart
		}
	})
}

// changedFunctionsIn returns the changed functions that some lines name.
func (c *comparison) changedFunctionsIn(lines []string) []string {
	isWritten := among(token.FindAllString(strings.Join(lines, "\n"), -1))
	var names []string
	for _, f := range c.codeEdits().changed {
		words := token.FindAllString(f.Name, -1)
		if len(words) > 0 && isWritten(words[len(words)-1]) {
			names = append(names, f.Name)
		}
	}
	return names
}

// keepsTitle reports whether a new title has most of the words of an old one.
func keepsTitle(old, now *test) bool {
	wordsOf := func(t *test) []string {
		var words []string
		for _, word := range titleWord.FindAllString(t.Title, -1) {
			words = append(words, strings.ToLower(word))
		}
		return where(words, func(word string) bool { return word != "test" && word != "should" })
	}
	before := wordsOf(old)
	kept := where(before, among(wordsOf(now)))
	return len(kept) > 0 && 3*len(kept) >= 2*len(before)
}

// pairs counts the pairs of neighbouring tokens in some code.
type pairs map[[2]string]int

// tokenPairs leaves out the comments, and the code's own title or name.
func tokenPairs(lines []string, title string) pairs {
	text := strings.Join(where(lines, func(line string) bool { return !commentLine.MatchString(line) }), "\n")
	// A report may put the titles of the enclosing groups in front.
	for !strings.Contains(text, title) && strings.Contains(title, " ") {
		_, title, _ = strings.Cut(title, " ")
	}
	tokens := token.FindAllString(strings.Replace(text, title, "", 1), -1)
	counts := make(pairs)
	for i := 1; i < len(tokens); i++ {
		counts[[2]string{tokens[i-1], tokens[i]}]++
	}
	return counts
}

func (p pairs) size() float64 { return p.shared(p) }

func (p pairs) shared(other pairs) float64 {
	shared := 0
	for pair, n := range p {
		shared += min(n, other[pair])
	}
	return float64(shared)
}

// likeness is 1 for the same code, and 0 for code with no pair in common.
func (p pairs) likeness(other pairs) float64 {
	return 2 * p.shared(other) / max(p.size()+other.size(), 1)
}
