package plant

import (
	"cmp"
	"slices"
	"sync"
)

// history is what each check has made of the defects so far.
type history struct {
	mu     sync.Mutex
	byPath map[string][]observation
}

type observation struct {
	check  *Check
	line   int
	failed []string
}

func (h *history) note(c *Check, d *Defect, failed []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.byPath == nil {
		h.byPath = map[string][]observation{}
	}
	h.byPath[d.Path] = append(h.byPath[d.Path], observation{c, d.Line, failed})
}

// around returns the observations in a defect's file, the nearest first.
func (h *history) around(d *Defect) []observation {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.SortedStableFunc(slices.Values(h.byPath[d.Path]), func(a, b observation) int {
		return cmp.Compare(distance(a.line, d.Line), distance(b.line, d.Line))
	})
}

// orderCases puts first the cases that ran the defect's line, and among them those that caught its neighbours.
func (t *Tester) orderCases(cases []*Check, d *Defect) {
	const (
		missWeight = 0.1 // most checks miss most defects, so a miss says little
		ranWeight  = 1000
	)
	score := map[*Check]float64{}
	for _, c := range cases {
		if file := t.recordOf(c, d); file != nil && file.Lines[d.Line] {
			score[c] = ranWeight
		}
	}
	for _, seen := range t.history.around(d) {
		weight := 1 / float64(1+distance(seen.line, d.Line))
		if len(seen.failed) == 0 {
			weight *= -missWeight
		}
		score[seen.check] += weight
	}
	slices.SortStableFunc(cases, func(a, b *Check) int { return cmp.Compare(score[b], score[a]) })
}

// likeliest returns a few of a suite's tests: those that caught the defect's neighbours, or else those that the change
// edits. They are among seen, unless that is nil.
func (t *Tester) likeliest(c *Check, d *Defect, seen []string) []string {
	const few = 3
	var tests []string
	add := func(ids []string) {
		for _, id := range ids {
			if len(tests) < few && !slices.Contains(tests, id) && (seen == nil || slices.Contains(seen, id)) {
				tests = append(tests, id)
			}
		}
	}
	for _, earlier := range t.history.around(d) {
		if earlier.check == c {
			add(earlier.failed)
		}
	}
	if tests == nil {
		add(c.edited)
	}
	return tests
}
