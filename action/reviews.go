package action

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/earnedpass/earnedpass/internal/accept"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

// acceptedInReviews returns what reviewers have accepted, and what a reader should know of that.
// Where the reviews cannot be read, nothing is accepted.
func (j *job) acceptedInReviews(ctx context.Context) (accepted []results.Acceptance, notices []string) {
	reviews, err := j.reviews(ctx)
	if err != nil {
		return nil, []string{fmt.Sprintf("No review lifts anything, because they could not be read: %v.", err)}
	}
	return accept.InReviews(reviews)
}

// reviews returns those of the pull requests that the event is about.
func (j *job) reviews(ctx context.Context) ([]accept.Review, error) {
	numbers, err := j.pulls(ctx)
	if err != nil || len(numbers) == 0 {
		return nil, err
	}
	if j.github == nil {
		return nil, errors.New("the step has no `github_token`")
	}
	var all []accept.Review
	for _, number := range numbers {
		reviews, err := j.github.Reviews(ctx, number)
		if err != nil {
			return nil, fmt.Errorf("%w (the job may need `pull-requests: read`)", err)
		}
		all = append(all, reviews...)
	}
	return all, nil
}

func (j *job) pulls(ctx context.Context) ([]int, error) {
	switch e := &j.event; {
	case e.number != 0:
		return []int{e.number}, nil
	case e.queued != 0:
		return []int{e.queued}, nil
	case e.kind == mergeGroup:
		return nil, errors.New("the merge group's branch does not name its pull request")
	case j.github == nil:
	case e.fromRepository != "":
		number, err := j.github.FindPull(ctx, e.fromRepository, e.fromBranch, e.head)
		return slices.DeleteFunc([]int{number}, func(n int) bool { return n == 0 }), err
	case e.kind == push && e.base != "":
		// Otherwise what a review accepted would turn the branch red once it is merged.
		return j.github.MergedBy(ctx, e.head, e.commits)
	}
	return nil, nil
}

// confirmReviews refuses another job's results if they name a review that GitHub does not have.
// A fork writes its own results, and could put a maintainer's name on them.
func (j *job) confirmReviews(ctx context.Context, r *results.Results) {
	if !slices.ContainsFunc(r.Accepted, func(a results.Acceptance) bool { return a.By != "" }) {
		return
	}
	standing, notices := j.acceptedInReviews(ctx)
	claimed := len(r.Accepted)
	r.Accepted = slices.DeleteFunc(r.Accepted, func(a results.Acceptance) bool {
		return a.By != "" && !slices.ContainsFunc(standing, a.SaysTheSame)
	})
	if len(r.Accepted) == claimed {
		return
	}
	r.Notify(notices...)
	r.Findings = append(r.Findings, verdict.Refused("review",
		"The results rest on a review that was edited, dismissed or never written, or that could not be read.",
	).Findings...)
	verdict.Decide(r, verdict.Policy{Recorded: true})
}
