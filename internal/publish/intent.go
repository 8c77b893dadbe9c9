package publish

import (
	"context"
	"fmt"

	"github.com/google/go-github/v62/github"
)

// CommitMessages returns the messages of a pull request's commits, oldest first, and none of a merge.
func (c *Client) CommitMessages(ctx context.Context, number int) ([]string, error) {
	var messages []string
	err := eachPage(1, func(page github.ListOptions) (*github.Response, error) {
		commits, response, err := c.api.PullRequests.ListCommits(ctx, c.owner, c.repo, number, &page)
		for _, commit := range commits {
			if len(commit.Parents) < 2 {
				messages = append(messages, commit.GetCommit().GetMessage())
			}
		}
		return response, err
	})
	if err != nil {
		return messages, fmt.Errorf("reading the pull request's commits: %w", err)
	}
	return messages, nil
}

// Issue returns an issue's title and text.
func (c *Client) Issue(ctx context.Context, number int) (title, body string, err error) {
	issue, _, err := c.api.Issues.Get(ctx, c.owner, c.repo, number)
	if err != nil {
		return "", "", fmt.Errorf("reading issue #%d: %w", number, err)
	}
	return issue.GetTitle(), issue.GetBody(), nil
}
