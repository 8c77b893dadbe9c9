package publish

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/google/go-github/v62/github"
)

// ErrSuperseded means that the pull request has a newer commit, whose run owns the comment.
var ErrSuperseded = errors.New("the pull request has a newer commit")

// Sticky is the one comment that an instance keeps up to date on a pull request.
type Sticky struct {
	client *Client
	number int
	marker string
	marked []markedComment // every comment that opens with the marker, oldest first
	ours   *markedComment  // the newest of them that is the token's own
	resume int             // the page from which a second reading can tell what has changed
}

type markedComment struct {
	*github.IssueComment
	page int
}

// Sticky returns the comment of the named instance on a pull request. It sends no request.
func (c *Client) Sticky(number int, name string) *Sticky {
	return &Sticky{
		client: c,
		number: number,
		marker: "<!-- earnedpass:" + url.QueryEscape(name) + commentEnd,
		resume: 1,
	}
}

// Read returns the state in our comment, or the zero State if there is no comment.
// A later call starts at our comment's page, or else at the last, where a new one would be.
func (s *Sticky) Read(ctx context.Context) (State, error) {
	had, from := s.ours != nil, s.resume
	err := s.scan(ctx, from)
	vanished := had && s.ours == nil
	if err == nil && vanished && from > 1 {
		err = s.scan(ctx, 1) // it was deleted, or other deletions moved it to an earlier page
	}
	if err != nil {
		return State{}, fmt.Errorf("reading the comments: %w", err)
	}
	if s.ours == nil {
		return State{}, nil
	}
	return decodeState(s.ours.GetBody()), nil
}

func (s *Sticky) scan(ctx context.Context, from int) error {
	c, known := s.client, s.ours
	var marked []markedComment
	for _, m := range s.marked {
		if m.page < from {
			marked = append(marked, m)
		}
	}
	var ours *markedComment
	last := from
	err := eachPage(from, func(page github.ListOptions) (*github.Response, error) {
		comments, response, err := c.api.Issues.ListComments(ctx, c.owner, c.repo, s.number,
			&github.IssueListCommentsOptions{ListOptions: page})
		if err != nil {
			return nil, err
		}
		last = page.Page
		for _, comment := range comments {
			// Only at the very start: other workflows post as the same bot, and may quote anyone.
			if !strings.HasPrefix(comment.GetBody(), s.marker) {
				continue
			}
			m := markedComment{comment, page.Page}
			marked = append(marked, m)
			if own, err := c.wrote(ctx, comment.User); err != nil {
				return nil, err
			} else if own {
				ours = &m
			}
		}
		if known != nil && ours != nil {
			return nil, nil
		}
		return response, nil
	})
	if err != nil {
		return err
	}
	s.marked, s.ours, s.resume = marked, ours, last
	if ours != nil {
		s.resume = ours.page
	}
	return nil
}

// Latest reads the state again just before a write. It returns ErrSuperseded if
// the run that verified head must leave the comment to a later one.
func (s *Sticky) Latest(ctx context.Context, head string, run int64) (State, error) {
	state, err := s.Read(ctx)
	if err != nil {
		return State{}, err
	}
	if state.Head != head && state.Run > run && run > 0 {
		return State{}, ErrSuperseded
	}
	// The newer run may not have finished. If GitHub will not say, the check above has to do.
	c := s.client
	pull, _, _ := c.api.PullRequests.Get(ctx, c.owner, c.repo, s.number)
	if now := pull.GetHead().GetSHA(); now != "" && now != head {
		return State{}, ErrSuperseded
	}
	return state, nil
}

// Exists reports whether the last reading found our comment.
func (s *Sticky) Exists() bool { return s.ours != nil }

// Write creates or replaces the comment. render is told how many bytes the state leaves for it.
func (s *Sticky) Write(ctx context.Context, state State, render func(room int) string) error {
	hidden := s.marker + "\n" + state.encode() + "\n"
	room := MaxBody - len(hidden)
	comment := &github.IssueComment{Body: new(hidden + fit(render(room), room))}
	c := s.client
	if s.ours != nil {
		if _, _, err := c.api.Issues.EditComment(ctx, c.owner, c.repo, s.ours.GetID(), comment); err != nil {
			return fmt.Errorf("updating the comment: %w", err)
		}
	} else if err := s.create(ctx, comment); err != nil {
		return fmt.Errorf("creating the comment: %w", err)
	}
	return s.removeOlder(ctx)
}

func (s *Sticky) create(ctx context.Context, comment *github.IssueComment) error {
	c := s.client
	adopt := func(created *github.IssueComment) {
		// The new comment's author is our login, which some servers do not tell in any other way.
		s.ours, c.login = &markedComment{created, s.resume}, created.GetUser().GetLogin()
	}
	return c.once(ctx, func(ctx context.Context) error {
		created, _, err := c.api.Issues.CreateComment(ctx, c.owner, c.repo, s.number, comment)
		if err == nil {
			adopt(created)
		}
		return err
	}, func() (bool, error) {
		if err := s.scan(ctx, s.resume); err != nil {
			return false, err
		}
		for _, m := range s.marked {
			sameBody := strings.TrimSpace(m.GetBody()) == strings.TrimSpace(comment.GetBody())
			if s.ours == nil && sameBody && m.GetUser().GetType() == "Bot" {
				adopt(m.IssueComment)
			}
		}
		return s.ours != nil, nil
	})
}

// removeOlder deletes our other comments, which two first runs at the same moment can leave.
func (s *Sticky) removeOlder(ctx context.Context) error {
	c := s.client
	for _, m := range s.marked {
		if m.GetID() != s.ours.GetID() && c.login != "" && strings.EqualFold(m.GetUser().GetLogin(), c.login) {
			if _, err := c.api.Issues.DeleteComment(ctx, c.owner, c.repo, m.GetID()); ignoreGone(err) != nil {
				return fmt.Errorf("deleting an older comment: %w", err)
			}
		}
	}
	return nil
}
