package publish

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"
)

// MaxNotes caps the review comments that are open at once.
// More would bury the diff and draw GitHub's limit on new content.
const MaxNotes = 25

// Review is the review comments that an instance wants on a pull request.
type Review struct {
	Number     int
	Name, Head string
	Body       string // of the review itself, which GitHub requires
	Notes      []Note
	// Passed holds ids whose comments are to be retired. With Clean, all that are not in Notes are.
	Passed []string
	Clean  bool
}

// Note is a review comment about one failing case.
type Note struct {
	ID   string
	Path string // from the repository's top
	Line int    // of the head commit
	Body string
}

// thread is one of our review comments.
type thread struct {
	id      int64
	key     string // the digest of a note's id
	body    string
	replied bool
}

const retiredText = "No longer failing as of "

func (r Review) opening() string { return "<!-- earnedpass-case:" + url.QueryEscape(r.Name) + ":" }

func (r Review) body(key, text string) string {
	return fit(r.opening()+key+commentEnd+"\n\n"+strings.TrimSpace(text), MaxBody)
}

func (r Review) retired(t thread) bool { return strings.HasPrefix(t.body, r.body(t.key, retiredText)) }

// PostReview brings our review comments into line with the review: at most one
// for a case, and none on a line outside the diff, where GitHub refuses them.
func (c *Client) PostReview(ctx context.Context, r Review) error {
	threads, err := c.threads(ctx, r)
	if err != nil {
		return fmt.Errorf("reading the review comments: %w", err)
	}
	open, err := c.updateThreads(ctx, r, threads)
	if err != nil {
		return fmt.Errorf("updating a review comment: %w", err)
	}
	fresh := slices.DeleteFunc(slices.Clone(r.Notes), func(n Note) bool { return hasThread(threads, n.ID) })
	if len(fresh) == 0 || open >= MaxNotes {
		return nil
	}
	if err := c.submit(ctx, r, fresh, MaxNotes-open); err != nil {
		return fmt.Errorf("creating the review: %w", err)
	}
	return nil
}

func hasThread(threads []thread, id string) bool {
	key := digest(id)
	return slices.ContainsFunc(threads, func(t thread) bool { return t.key == key })
}

func (c *Client) threads(ctx context.Context, r Review) ([]thread, error) {
	var threads []thread
	replied := map[int64]bool{}
	err := eachPage(1, func(page github.ListOptions) (*github.Response, error) {
		comments, response, err := c.api.PullRequests.ListComments(ctx, c.owner, c.repo, r.Number,
			&github.PullRequestListCommentsOptions{ListOptions: page})
		for _, comment := range comments {
			replied[comment.GetInReplyTo()] = true
			rest, marked := strings.CutPrefix(comment.GetBody(), r.opening())
			if !marked || comment.InReplyTo != nil {
				continue
			}
			if own, err := c.wrote(ctx, comment.User); err != nil {
				return nil, err
			} else if own {
				key, _, _ := strings.Cut(rest, commentEnd)
				threads = append(threads, thread{id: comment.GetID(), key: key, body: comment.GetBody()})
			}
		}
		return response, err
	})
	for i := range threads {
		threads[i].replied = replied[threads[i].id]
	}
	return threads, err
}

// updateThreads updates and retires the comments that exist, and counts those that stay open.
func (c *Client) updateThreads(ctx context.Context, r Review, threads []thread) (open int, err error) {
	wanted, passed := map[string]string{}, map[string]bool{}
	for _, note := range r.Notes {
		wanted[digest(note.ID)] = note.Body
	}
	for _, id := range r.Passed {
		passed[digest(id)] = true
	}
	edit := func(t thread, text string) error {
		body := r.body(t.key, text)
		if body == t.body {
			return nil
		}
		_, _, err := c.api.PullRequests.EditComment(ctx, c.owner, c.repo, t.id, &github.PullRequestComment{Body: &body})
		return err
	}
	for _, t := range threads {
		switch text, failing := wanted[t.key]; {
		case failing:
			open++
			err = edit(t, text)
		case r.retired(t):
		case !r.Clean && !passed[t.key]:
			open++ // it did not run, so it is not known to be fixed
		case t.replied:
			// People's words keep their context. Resolving the thread would need contents: write.
			_, old, _ := strings.Cut(t.body, commentEnd)
			err = edit(t, retiredText+r.Head+".\n\n<details><summary>What failed</summary>"+old+"\n\n</details>")
		default:
			_, err = c.api.PullRequests.DeleteComment(ctx, c.owner, c.repo, t.id)
		}
		if ignoreGone(err) != nil {
			return 0, err
		}
	}
	return open, nil
}

func (c *Client) submit(ctx context.Context, r Review, notes []Note, room int) error {
	paths := map[string]bool{}
	for _, note := range notes {
		paths[note.Path] = true
	}
	patches, err := c.diffs(ctx, r.Number, paths)
	if err != nil {
		return err
	}
	notes = slices.DeleteFunc(notes, func(n Note) bool { return !shows(patches[n.Path], n.Line) })
	if len(notes) == 0 {
		return nil
	}
	request := &github.PullRequestReviewRequest{
		CommitID: &r.Head,
		Event:    new("COMMENT"),
		Body:     new(fit(r.Body, MaxBody)),
	}
	for _, note := range notes[:min(len(notes), room)] {
		request.Comments = append(request.Comments, &github.DraftReviewComment{
			Path: &note.Path, Line: &note.Line, Side: new("RIGHT"), Body: new(r.body(digest(note.ID), note.Body)),
		})
	}
	return c.once(ctx, func(ctx context.Context) error {
		_, _, err := c.api.PullRequests.CreateReview(ctx, c.owner, c.repo, r.Number, request)
		return err
	}, func() (bool, error) {
		threads, err := c.threads(ctx, r)
		return hasThread(threads, notes[0].ID), err
	})
}
