package action

import (
	"context"
	"fmt"
	"slices"

	"github.com/earnedpass/earnedpass/internal/intent"
)

// statements returns what GitHub knows of the change's purpose. What cannot be read is left out, with a notice.
func (j *job) statements(ctx context.Context) []intent.Passage {
	e := &j.event
	passages := []intent.Passage{
		intent.Written("the pull request's title", e.title), intent.Written("the pull request's description", e.body),
	}
	messages := slices.Clone(e.messages) // the checkout is usually too shallow to have them
	if j.github != nil && e.kind == pullRequest {
		var err error
		messages, err = j.github.CommitMessages(ctx, e.number)
		if err != nil {
			j.runner.notice("The verifier goes without the commit messages: " + err.Error())
		}
	}
	slices.Reverse(messages)
	commits := intent.OfCommits(messages[:min(len(messages), intent.MaxCommits)])
	for _, number := range intent.ClosedIssues(j.runner.Getenv("GITHUB_REPOSITORY"), slices.Concat(passages, commits)) {
		if j.github == nil {
			break
		}
		title, body, err := j.github.Issue(ctx, number)
		if err != nil {
			j.runner.notice("The verifier goes without an issue, for which the job may need `issues: read`: " +
				err.Error())
			continue
		}
		passages = append(passages, intent.Older(fmt.Sprintf("issue #%d", number), title+"\n\n"+body))
	}
	return append(passages, commits...)
}
