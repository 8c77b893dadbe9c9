package report

import (
	"fmt"
	"strings"

	"github.com/earnedpass/earnedpass/internal/results"
)

// The levels of an annotation, as the Checks API names them.
const (
	LevelFailure = "failure"
	LevelWarning = "warning"
)

// Annotation is a note on a line of the repository, in plain text.
type Annotation struct {
	ID      string // unique in one run, and stable from run to run
	Path    string // from the repository's top; "" where there is no location
	Line    int    // from 1 wherever there is a path
	Level   string
	Title   string
	Message string
}

// Markdown renders the annotation for a review comment.
func (a Annotation) Markdown() string { return code(a.Title) + "\n\n" + fenced("text", a.Message) }

// The runner cuts a log annotation at 4096 characters.
const annotationBytes = 4000

// Annotations returns one annotation for the fault, for each failing case and for
// each other finding that is not accepted, worst first.
func Annotations(r *results.Results) []Annotation {
	var all []Annotation
	seen := map[string]int{}
	add := func(a Annotation) {
		seen[a.ID]++
		if seen[a.ID] > 1 {
			a.ID = fmt.Sprintf("%s#%d", a.ID, seen[a.ID])
		}
		a.Path, a.Line = inRepository(r.Dir, a.Path), max(a.Line, 1)
		if a.Path == "" {
			a.Line = 0
		}
		a.Title = cut(defuse(oneLine(a.Title, nameBytes)), nameBytes)
		a.Message = cut(defuse(strings.TrimSpace(a.Message)), annotationBytes)
		if a.Message == "" {
			a.Message = a.Title
		}
		all = append(all, a)
	}
	if f := r.Fault; f != nil {
		add(Annotation{"error", f.Path, f.Line, LevelFailure, string(results.Error), readable(f.Message)})
	}
	for _, p := range distinctProblems(r) {
		if p.effect == accepted || p.cause().Inherited {
			continue
		}
		a := Annotation{ID: p.id(), Level: LevelFailure, Title: p.id(), Message: p.explain(r.Dir, annotationBytes)}
		a.Path, a.Line = p.location()
		if p.effect == warns {
			a.Level = LevelWarning
		}
		add(a)
	}
	return all
}

// explain describes a problem in plain text. Near the limit it shortens quoted
// output, so that the replay line and the fix stay.
func (p problem) explain(dir string, limit int) string {
	message, facts := p.sentence()+"\n", append(p.facts(dir), entry{p}.fixFact()...)
	if len(message)+len(plain(facts)) > limit {
		for i, f := range facts {
			if f.label != "replay" && f.label != "fix" {
				facts[i].text = cut(f.text, limit/2/len(facts))
			}
		}
	}
	return message + plain(facts)
}
