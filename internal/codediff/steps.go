package codediff

import (
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/earnedpass/earnedpass/internal/lang"
)

// markDifferences marks the steps that are not among the old ones, in the same order.
func (v *version) markDifferences(old, steps []lang.Step, oldNames map[string]string) {
	for _, step := range steps {
		for i, term := range step.Terms {
			step.Terms[i].Text = withVariables(term, oldNames)
		}
	}
	// A new `if` around old lines is the change. Where there is no such line, those that changed their block are.
	withDepth := v.Language == lang.Python
	if !v.markHunks(old, steps, withDepth) && !withDepth {
		v.markHunks(old, steps, true)
	}
}

// markHunks reports whether it marked a statement.
func (v *version) markHunks(old, steps []lang.Step, withDepth bool) (marked bool) {
	before, after := listing(old, withDepth), listing(steps, withDepth)
	oldAt, at, offset, isMisplaced := 0, 0, 0, false
	for _, edit := range udiff.Lines(before, after) {
		kept := strings.Count(before[offset:edit.Start], "\n")
		removed := old[oldAt+kept:][:strings.Count(before[edit.Start:edit.End], "\n")]
		added := steps[at+kept:][:strings.Count(edit.New, "\n")]
		oldAt, at, offset = oldAt+kept+len(removed), at+kept+len(added), edit.End
		for i, step := range added {
			terms := step.Terms
			if len(removed) == len(added) && removed[i].Depth == step.Depth {
				terms = changedTerms(removed[i].Terms, terms)
			} else if !withDepth || v.Language == lang.Python {
				isMisplaced = isMisplaced || !v.hasEdit(step) && v.Role(terms[0].First) == lang.Statement
			}
			marked = v.markTerms(terms) || marked
		}
	}
	// Of two steps that changed places, the comparison of lines may have chosen the other.
	if isMisplaced {
		v.markSteps(steps)
	}
	return marked || isMisplaced
}

// listing has a line for each step.
func listing(steps []lang.Step, withDepth bool) string {
	var text strings.Builder
	for _, step := range steps {
		if withDepth {
			text.WriteString(strconv.Itoa(step.Depth))
		}
		for _, term := range step.Terms {
			text.WriteString(strconv.Quote(term.Text))
		}
		text.WriteByte('\n')
	}
	return text.String()
}

// changedTerms leaves out what two versions of a step start and end with.
// Where terms were only removed, it returns their neighbours.
func changedTerms(old, terms []lang.Term) []lang.Term {
	from, to := 0, len(terms)
	for from < min(len(old), to) && old[from].Text == terms[from].Text {
		from++
	}
	for end := len(old); min(end, to) > from && old[end-1].Text == terms[to-1].Text; end-- {
		to--
	}
	if from == to {
		return terms[max(0, from-1):min(len(terms), to+1)]
	}
	return terms[from:to]
}

func (v *version) markSteps(steps []lang.Step) {
	for _, step := range steps {
		v.markTerms(step.Terms)
	}
}

// markTerms marks the edited lines that hold the terms, and reports whether one is a statement.
func (v *version) markTerms(terms []lang.Term) (marked bool) {
	for _, term := range terms {
		for line := term.First; line <= term.Last; line++ {
			if v.edited[line] {
				v.differs[line], marked = true, marked || v.Role(line) == lang.Statement
			}
		}
	}
	return marked
}

func (v *version) hasEdit(step lang.Step) bool {
	return slices.ContainsFunc(step.Terms, func(t lang.Term) bool { return v.edited[t.First] || v.edited[t.Last] })
}
