package accept

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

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
	refuse := func(by, why string) {
		by = cmp.Or(by, "a deleted account")
		notices = append(notices, fmt.Sprintf("`%s` in a review by `%s` lifts nothing: %s.", Command, by, why))
	}
	misplacedBy := map[string]bool{} // until the same person's next line
	for _, review := range reviews {
		if review.Pending {
			continue
		}
		lines := acceptLines(review.Body)
		if len(lines) == 0 {
			if review.objection() == "" && attempt.MatchString(review.Body) {
				misplacedBy[review.By] = true
			}
			continue
		}
		delete(misplacedBy, review.By)
		if why := review.objection(); why != "" {
			refuse(review.By, why)
			continue
		}
		for _, line := range lines {
			ids, why := parseLine(line)
			if len(ids) == 0 || !isReason(why) {
				refuse(review.By, "it needs the ids, and then a reason on the same line")
				continue
			}
			accepted = append(accepted, results.Acceptance{IDs: ids, Why: why, By: review.By, Earlier: review.Earlier})
		}
	}
	for _, by := range slices.Sorted(maps.Keys(misplacedBy)) {
		refuse(by, "a line must start with exactly those words, outside any quotation, list or code")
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
