package plant

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// history is what each check has made of the defects so far.
type history struct {
	mu     sync.Mutex
	byPath map[string][]observation
}

type observation struct {
	check  *Check
	line   int
	caught bool
}

func (h *history) note(c *Check, d *Defect, caught bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.byPath == nil {
		h.byPath = map[string][]observation{}
	}
	h.byPath[d.Path] = append(h.byPath[d.Path], observation{c, d.Line, caught})
}

// order puts first the checks that are likeliest to catch the defect: those that
// caught its neighbours, and those that use the words of the code just above it.
// Suites cost far more than cases, and come last.
func (h *history) order(checks []*Check, d *Defect) {
	score := hints(checks, d)
	h.mu.Lock()
	for _, seen := range h.byPath[d.Path] {
		const missWeight = 0.1 // most checks miss most defects, so a miss says little
		weight := nearness(seen.line, d.Line)
		if !seen.caught {
			weight *= -missWeight
		}
		score[seen.check] += weight * nearness(seen.line, d.Line)
	}
	h.mu.Unlock()
	slices.SortStableFunc(checks, func(a, b *Check) int {
		if a.isSuite() != b.isSuite() {
			return cmp.Compare(b.Artifact, a.Artifact)
		}
		return cmp.Compare(score[b], score[a])
	})
}

func nearness(a, b int) float64 { return 1 / float64(1+distance(a, b)) }

// hints scores each check by the words that it shares with the lines that lead
// up to the defect. A word that many checks use is worth little.
func hints(checks []*Check, d *Defect) map[*Check]float64 {
	const reach = 4000 // bytes
	lines := strings.Split(d.source[max(0, d.edit.Start-reach):d.edit.End], "\n")
	near := map[string]float64{}
	for i, line := range lines {
		for _, word := range words(line) {
			near[word] = nearness(i, len(lines)-1)
		}
	}
	users := map[string][]*Check{}
	for _, c := range checks {
		for _, word := range slices.Compact(slices.Sorted(slices.Values(words(c.text)))) {
			users[word] = append(users[word], c)
		}
	}
	score := map[*Check]float64{}
	for word, weight := range near {
		for _, c := range users[word] {
			score[c] += weight / float64(len(users[word]))
		}
	}
	return score
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}
