package change

import (
	"context"
	"strconv"
	"strings"
)

// Messages returns the messages of up to limit commits since base, newest first, and none of a merge.
// In a shallow clone it returns those that the clone has.
func (r *Repo) Messages(ctx context.Context, base string, limit int) []string {
	// git's own walk would fail at a base that was fetched without its history.
	commits := []string{"HEAD"}
	out, err := r.git(ctx, "rev-list", "--no-merges", "--max-count="+strconv.Itoa(limit), "HEAD", "^"+base, "--")
	if err == nil {
		commits = strings.Fields(string(out))
	}
	var messages []string
	for _, commit := range commits {
		out, err := r.git(ctx, "cat-file", "commit", commit)
		header, message, _ := strings.Cut(string(out), "\n\n")
		// Where a shallow clone ends, git takes a merge for a commit with no parent.
		if err == nil && strings.Count(header, "\nparent ") < 2 {
			messages = append(messages, strings.ToValidUTF8(message, "?"))
		}
	}
	return messages
}
