package action

import (
	"github.com/earnedpass/earnedpass/internal/publish"
	"github.com/earnedpass/earnedpass/internal/report"
	"github.com/earnedpass/earnedpass/internal/results"
)

// outcomes returns the ids of the cases that fail the run, and of those that passed.
func outcomes(r *results.Results) (failing, passed []string) {
	for i := range r.Cases {
		if row := &r.Cases[i]; row.Blocks() {
			failing = append(failing, row.ID)
		} else if row.Status == results.Passed {
			passed = append(passed, row.ID)
		}
	}
	return failing, passed
}

// remember returns the state for the next run. Whatever this run did not learn
// is carried over: an ERROR or a SKIPPED run forgets nothing.
func (j *job) remember(previous publish.State, r *results.Results) publish.State {
	next := publish.State{
		Head:    j.event.head,
		Run:     j.event.run,
		Earlier: previous.Earlier,
		Payload: carryCases(previous.Payload, r),
	}
	if previous.Head != "" && previous.Head != next.Head {
		next.Earlier = &previous.Failing
	}
	failing, passed := outcomes(r)
	if r.Verdict != results.Pass {
		next.Failing = previous.Failing.Without(passed)
	}
	for _, id := range failing {
		next.Failing.Add(id)
	}
	return next
}

// sinceLastPush says which cases fail anew and which are fixed. A case that did not run is neither.
func sinceLastPush(earlier *publish.Failures, r *results.Results) (delta report.MarkdownOptions) {
	if earlier == nil {
		return delta
	}
	failing, passed := outcomes(r)
	for _, id := range failing {
		if !earlier.Partial && !earlier.Has(id) {
			delta.NewlyFailing = append(delta.NewlyFailing, id)
		}
	}
	for _, id := range passed {
		if earlier.Has(id) {
			delta.Fixed = append(delta.Fixed, id)
		}
	}
	return delta
}
