package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/accept"
)

// query sends a GraphQL query. GitHub answers a refusal with 200, and perhaps with a part of the data.
func (c *Client) query(ctx context.Context, query string, variables map[string]any, data any) error {
	body := map[string]any{"query": query}
	if variables != nil {
		body["variables"] = variables
	}
	request, err := c.api.NewRequest(http.MethodPost, c.graphQL, body)
	if err != nil {
		return err
	}
	answer := struct {
		Data   any
		Errors []struct{ Message string }
	}{Data: data}
	if _, err := c.api.Do(ctx, request, &answer); err != nil {
		return err
	}
	if len(answer.Errors) > 0 {
		return errors.New(answer.Errors[0].Message)
	}
	return nil
}

// REST says neither whether a reviewer can push nor who edited a review.
const reviewsQuery = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      author { login }
      headRefOid
      reviews(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes {
          author { __typename login }
          authorCanPushToRepository
          state
          body
          lastEditedAt
          editor { login }
          commit { oid }
        }
      }
    }
  }
}`

// actor is empty for a deleted account.
type actor struct {
	Type  string `json:"__typename"`
	Login string
}

type reviewedPull struct {
	Author     actor
	HeadRefOid string
	Reviews    struct {
		PageInfo struct {
			HasNextPage bool
			EndCursor   string
		}
		Nodes []struct {
			Author, Editor            actor
			AuthorCanPushToRepository bool
			State, Body, LastEditedAt string
			Commit                    struct{ Oid string }
		}
	}
}

// Reviews returns all of a pull request's reviews, oldest first, or none with an error.
func (c *Client) Reviews(ctx context.Context, number int) ([]accept.Review, error) {
	var all []accept.Review
	variables := map[string]any{"owner": c.owner, "name": c.repo, "number": number}
	for {
		var data struct {
			Repository struct{ PullRequest *reviewedPull }
		}
		if err := c.query(ctx, reviewsQuery, variables, &data); err != nil {
			return nil, fmt.Errorf("reading the reviews: %w", err)
		}
		pull := data.Repository.PullRequest
		if pull == nil {
			return nil, fmt.Errorf("reading the reviews: there is no pull request %d", number)
		}
		all = append(all, pull.reviews()...)
		page := pull.Reviews.PageInfo
		if !page.HasNextPage || page.EndCursor == variables["after"] {
			return all, nil
		}
		variables["after"] = page.EndCursor
	}
}

func (p *reviewedPull) reviews() []accept.Review {
	submitted := []string{"APPROVED", "CHANGES_REQUESTED", "COMMENTED", "DISMISSED"}
	var all []accept.Review
	for _, node := range p.Reviews.Nodes {
		isEdited := node.LastEditedAt != "" || node.Editor.Login != ""
		review := accept.Review{
			By: node.Author.Login, Body: node.Body, OfAuthor: strings.EqualFold(node.Author.Login, p.Author.Login),
			IsPerson: node.Author.Type == "User", CanPush: node.AuthorCanPushToRepository,
			Dismissed:       node.State == "DISMISSED",
			Pending:         !slices.Contains(submitted, node.State),
			EditedByAnother: isEdited && !strings.EqualFold(node.Editor.Login, node.Author.Login),
		}
		if node.Commit.Oid != p.HeadRefOid {
			review.Earlier = cmp.Or(node.Commit.Oid, "unknown") // a force push can take the commit away
		}
		all = append(all, review)
	}
	return all
}

const mergedQuery = `query($owner: String!, $name: String!, $head: GitObjectID!, $commits: Int!) {
  repository(owner: $owner, name: $name) {
    object(oid: $head) {
      ... on Commit {
        history(first: $commits) {
          nodes { associatedPullRequests(first: 5) { nodes { number merged mergeCommit { oid } } } }
        }
      }
    }
  }
}`

// MergedBy returns the pull requests that were merged as one of a push's commits, of which head is the newest.
func (c *Client) MergedBy(ctx context.Context, head string, commits []string) ([]int, error) {
	type pull struct {
		Number      int
		Merged      bool
		MergeCommit struct{ Oid string }
	}
	type commit struct{ AssociatedPullRequests struct{ Nodes []pull } }
	var data struct {
		Repository struct {
			Object struct{ History struct{ Nodes []commit } }
		}
	}
	variables := map[string]any{
		"owner": c.owner, "name": c.repo, "head": head, "commits": min(max(len(commits), 1), pageSize),
	}
	if err := c.query(ctx, mergedQuery, variables, &data); err != nil {
		return nil, fmt.Errorf("finding the pull requests that this push merges: %w", err)
	}
	var numbers []int
	for _, commit := range data.Repository.Object.History.Nodes {
		for _, p := range commit.AssociatedPullRequests.Nodes {
			if p.Merged && (p.MergeCommit.Oid == head || slices.Contains(commits, p.MergeCommit.Oid)) {
				numbers = append(numbers, p.Number)
			}
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers), nil
}
