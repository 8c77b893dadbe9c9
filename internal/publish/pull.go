package publish

import (
	"context"
	"fmt"
	"strings"

	"github.com/google/go-github/v62/github"
)

// FindPull returns the open pull request from a branch of a repository (OWNER/NAME)
// whose head is the commit. It returns 0 unless there is exactly one.
func (c *Client) FindPull(ctx context.Context, repository, branch, head string) (int, error) {
	owner, _, _ := strings.Cut(repository, "/")
	pulls, _, err := c.api.PullRequests.List(ctx, c.owner, c.repo, &github.PullRequestListOptions{
		State: "open", Head: owner + ":" + branch, ListOptions: github.ListOptions{PerPage: pageSize},
	})
	if err != nil {
		return 0, fmt.Errorf("finding the pull request: %w", err)
	}
	var numbers []int
	for _, pull := range pulls {
		h := pull.GetHead()
		sameRepository := strings.EqualFold(h.GetRepo().GetFullName(), repository)
		if sameRepository && h.GetSHA() == head && h.GetRef() == branch {
			numbers = append(numbers, pull.GetNumber())
		}
	}
	if len(numbers) != 1 {
		return 0, nil
	}
	return numbers[0], nil
}

// diffs returns the patch of each of the paths that the pull request changes.
// It is empty for a binary or very large file, and missing past GitHub's 3000th.
func (c *Client) diffs(ctx context.Context, number int, paths map[string]bool) (map[string]string, error) {
	patches := map[string]string{}
	err := eachPage(1, func(page github.ListOptions) (*github.Response, error) {
		files, response, err := c.api.PullRequests.ListFiles(ctx, c.owner, c.repo, number, &page)
		for _, file := range files {
			if paths[file.GetFilename()] {
				patches[file.GetFilename()] = file.GetPatch()
			}
		}
		if len(patches) == len(paths) {
			return nil, err
		}
		return response, err
	})
	return patches, err
}

// shows reports whether a hunk of the patch holds a line of the new file.
func shows(patch string, line int) bool {
	for text := range strings.Lines(patch) {
		if !strings.HasPrefix(text, "@@ -") {
			continue
		}
		_, span, _ := strings.Cut(text, " +")
		start, count := 0, 1
		_, _ = fmt.Sscanf(span, "%d,%d", &start, &count) // a hunk of one line has no count
		if start > 0 && line >= start && line-start < count {
			return true
		}
	}
	return false
}
