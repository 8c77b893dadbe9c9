package suite

import (
	"cmp"
	"maps"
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
	token         = regexp.MustCompile(`\w+|\S`)
	titleWord     = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+|\d+`)
	innermostCall = regexp.MustCompile(`\w+\([^()]*\)`)
	commentLine   = regexp.MustCompile(`^\s*(//|# |/?\* )`)
)

// nearest is how many of the added tests a base test is first compared with.
const nearest = 32

// wording is what a test is compared by.
type wording struct {
	test   *test
	file   string
	pairs  pairs
	size   float64
	called []string // the changed functions that it names
	title  []string
}

// wordingOf returns nil for a test whose text is not found.
func (c *comparison) wordingOf(src *testrunner.Source, t *test) *wording {
	file, line := src.Declaration(t)
	if line == 0 {
		return nil
	}
	body := src.Block(file, line)
	found := tokenPairs(body, t.Title)
	return &wording{t, file, found, found.size(), c.changedFunctionsIn(body), titleWords(t)}
}

// addedWordings indexes the added tests, so that renaming many does not compare each with all.
type addedWordings struct {
	all    []*wording
	byPair map[[2]string][]*wording
}

func (c *comparison) indexAdded() *addedWordings {
	index := &addedWordings{byPair: make(map[[2]string][]*wording)}
	for _, t := range testrunner.Filter(c.added, (*test).Executed) {
		if w := c.wordingOf(c.head.Source, t); w != nil {
			index.all = append(index.all, w)
			for pair := range w.pairs {
				index.byPair[pair] = append(index.byPair[pair], w)
			}
		}
	}
	return index
}

// near returns the tests that share the rarest pairs of tokens with a test.
func (index *addedWordings) near(old *wording) []*wording {
	if len(index.all) <= nearest {
		return index.all
	}
	rarestFirst := slices.SortedFunc(maps.Keys(old.pairs), func(a, b [2]string) int {
		return cmp.Or(len(index.byPair[a])-len(index.byPair[b]), slices.Compare(a[:], b[:]))
	})
	var found []*wording
	for _, pair := range rarestFirst {
		for _, w := range index.byPair[pair] {
			if len(found) == nearest {
				return found
			}
			if !slices.Contains(found, w) {
				found = append(found, w)
			}
		}
	}
	return found
}

// rewrites returns the added tests that are a base test, or a part of it, with a new name and a small edit.
func (c *comparison) rewrites(t *test) []*test {
	old := c.wordingOf(c.base.Source, t)
	if old == nil {
		return nil
	}
	if c.wordings == nil {
		c.wordings = c.indexAdded()
	}
	var found []*test
	for _, candidates := range [][]*wording{c.wordings.near(old), c.wordings.all} {
		for _, now := range candidates {
			if c.isRewrite(old, now) {
				found = append(found, now.test)
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return found
}

func (c *comparison) isRewrite(old, now *wording) bool {
	isCalled := func(name string) bool { return slices.Contains(old.called, name) }
	if len(old.called) > 0 && !slices.ContainsFunc(now.called, isCalled) {
		return false
	}
	shared := old.pairs.shared(now.pairs)
	isPart := now.size <= maxPart*old.size && shared >= minLikeness*now.size
	switch likeness := 2 * shared / max(old.size+now.size, 1); {
	case keepsWords(old.title, now.title):
		return likeness >= minLikenessWithTitle || isPart
	case now.file != old.file && c.head.Has(old.file):
		return likeness >= minLikenessElsewhere
	default:
		return likeness >= minLikeness || isPart
	}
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

// keepsACall reports whether a new test still makes one of an old one's calls to the product, if that has any.
func (c *comparison) keepsACall(old, now *test) bool {
	isProduct := make(map[string]bool)
	for _, f := range functionsIn(c.head.Source, c.allProductCode()...) {
		isProduct[f.Name[strings.LastIndexByte(f.Name, '.')+1:]] = true
	}
	callsIn := func(lines []string) []string {
		return where(innermostCall.FindAllString(strings.Join(lines, " "), -1), func(call string) bool {
			name, _, _ := strings.Cut(call, "(")
			return isProduct[name]
		})
	}
	before := callsIn(c.base.Body(old))
	return len(before) == 0 || slices.ContainsFunc(callsIn(c.head.Body(now)), among(before))
}

// keepsTitle reports whether a new title has most of the words of an old one.
func keepsTitle(old, now *test) bool { return keepsWords(titleWords(old), titleWords(now)) }

func keepsWords(before, after []string) bool {
	kept := where(before, func(word string) bool { return slices.Contains(after, word) })
	return len(kept) > 0 && 3*len(kept) >= 2*len(before)
}

func titleWords(t *test) []string {
	var words []string
	for _, word := range titleWord.FindAllString(t.Title, -1) {
		words = append(words, strings.ToLower(word))
	}
	return where(words, func(word string) bool { return word != "test" && word != "should" })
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
