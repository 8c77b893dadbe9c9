package testrunner

import (
	"strings"

	"github.com/earnedpass/earnedpass/internal/lang"
)

// TableLines returns the line of the declaration that computes a test's title, as a loop over a table does.
// It returns several where it cannot tell which one does, and none if the title is written out.
func (s *Source) TableLines(t *Test) []int {
	if t.Line == 0 {
		return s.likeliestTables(t)
	}
	block := s.Block(t.Path, t.Line)
	opening := strings.ReplaceAll(strings.Join(block[:min(2, len(block))], "\n"), `\`, "")
	// Rails names the method of test "adds up" test_adds_up.
	words, isMethod := strings.CutPrefix(t.Title, "test_")
	isWrittenAsInRails := isMethod && strings.Contains(strings.ReplaceAll(opening, " ", "_"), words)
	if len(block) == 0 || strings.Contains(opening, t.Title) || isWrittenAsInRails {
		return nil
	}
	return []int{t.Line}
}

// likeliestTables goes by the title alone, since ava and vitest before its version 3 report no lines.
func (s *Source) likeliestTables(t *Test) []int {
	if lang.Of(t.Path) != lang.JavaScript {
		return nil
	}
	text := once(s.Files, "unescaped "+t.Path, func() string {
		return strings.ReplaceAll(strings.Join(s.Lines(t.Path), "\n"), `\`, "")
	})
	if strings.Contains(text, t.Title) {
		return nil
	}
	titles := once(s.Files, "computed titles "+t.Path, func() []lang.ComputedTitle {
		return lang.ComputedTitles(s.Lines(t.Path))
	})
	best, byFit := 0, make(map[int][]int)
	for _, title := range titles {
		fit := title.Fit(t.Title)
		best, byFit[fit] = max(best, fit), append(byFit[fit], title.Line)
	}
	return byFit[best]
}
