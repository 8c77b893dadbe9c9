package intent

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/change"
	"github.com/earnedpass/earnedpass/internal/lang"
)

// OfDocuments returns the paragraphs that name one of the functions, from each README beside or above one of the
// files, and those that the change wrote in any document.
func OfDocuments(c *change.Change, files, functions []string) []Passage {
	var words []string
	for _, name := range functions {
		words = append(words, regexp.QuoteMeta(name[strings.LastIndexAny(name, ".#:")+1:]))
		if owner, _, isMethod := strings.Cut(name, "."); isMethod {
			words = append(words, regexp.QuoteMeta(owner))
		}
	}
	namesOne := regexp.MustCompile(`\b(?:` + strings.Join(words, "|") + `)\b`)
	var passages []Passage
	for _, name := range c.HeadFiles.Select(IsDocument) {
		isAbove := func(file string) bool {
			return path.Dir(name) == "." || strings.HasPrefix(file, path.Dir(name)+"/")
		}
		isOurs := isReadme(name) && slices.ContainsFunc(files, isAbove)
		if !isOurs && !c.Changed(name) {
			continue
		}
		before := TextOf(c.BaseFiles, name)
		var kept []string
		heading := ""
		for _, paragraph := range paragraphs(Written(name, TextOf(c.HeadFiles, name)).Text) {
			if strings.HasPrefix(paragraph, "#") {
				heading, _, _ = strings.Cut(paragraph, "\n")
			}
			isAbout := isOurs && len(words) > 0 && namesOne.MatchString(heading+"\n"+paragraph)
			if isAbout || c.Changed(name) && !strings.Contains(before, paragraph) {
				kept = append(kept, paragraph)
			}
		}
		passages = append(passages, Passage{Where: name, Text: strings.Join(kept, "\n\n"), Before: before})
	}
	slices.SortStableFunc(passages, func(a, b Passage) int { return rank(a.Where) - rank(b.Where) })
	return passages
}

func rank(name string) int {
	if isReadme(name) {
		return 0
	}
	return 1
}

// IsDocument reports whether a file is prose.
func IsDocument(name string) bool {
	return isReadme(name) || slices.Contains([]string{"md", "markdown", "rst", "adoc"}, lang.Ending(name))
}

func isReadme(name string) bool {
	stem, _, _ := strings.Cut(path.Base(name), ".")
	return strings.EqualFold(stem, "readme") && !lang.IsSource(name)
}

// paragraphs splits a document at its blank lines, and keeps a fenced example whole.
func paragraphs(text string) []string {
	var all []string
	inFence := false
	for part := range strings.SplitSeq(text, "\n\n") {
		if inFence {
			all[len(all)-1] += "\n\n" + part
		} else {
			all = append(all, strings.TrimLeft(part, "\n"))
		}
		inFence = inFence != (strings.Count(part, "```")%2 == 1)
	}
	return all
}
