package accept

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/earnedpass/earnedpass/internal/results"
)

// Review is a review of a pull request, as its host reports it.
type Review struct {
	By       string // "" for a deleted account
	Body     string
	OfAuthor bool // By opened the pull request
	IsPerson bool
	CanPush  bool

	Pending, Dismissed bool
	EditedByAnother    bool   // the words may not be By's
	Earlier            string // the commit that was reviewed, where the pull request has had another since
}

// Anyone can review a public repository, and so fill its report with notices.
const maxNotices = 5

// InReviews returns the acceptances that count, and a notice for each attempt that does not.
func InReviews(reviews []Review) (accepted []results.Acceptance, notices []string) {
	for _, review := range reviews {
		lines := acceptLines(review.Body)
		if len(lines) == 0 || review.Pending {
			continue
		}
		refuse := func(why string) {
			by := cmp.Or(review.By, "a deleted account")
			notices = append(notices, fmt.Sprintf("`%s` in a review by `%s` lifts nothing: %s.", Command, by, why))
		}
		if why := review.objection(); why != "" {
			refuse(why)
			continue
		}
		for _, line := range lines {
			ids, why := parseLine(line)
			if len(ids) == 0 || why == "" || strings.EqualFold(why, "REASON") {
				refuse("it needs the ids, and then a reason")
				continue
			}
			accepted = append(accepted, results.Acceptance{IDs: ids, Why: why, By: review.By, Earlier: review.Earlier})
		}
	}
	return accepted, notices[max(len(notices)-maxNotices, 0):]
}

// objection says why the review cannot accept anything, or is "".
func (r Review) objection() string {
	switch {
	case r.Dismissed:
		return "the review was dismissed"
	case r.By == "" || !r.IsPerson:
		return "only a person can accept"
	case r.OfAuthor:
		return "the author cannot accept their own change this way"
	case !r.CanPush:
		return "they cannot push to this repository"
	case r.EditedByAnother:
		return "someone else has edited the review"
	}
	return ""
}
