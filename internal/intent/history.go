package intent

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// MaxCommits is how many of a change's commit messages are read, from the newest.
const MaxCommits = 30

// OfCommits returns commit messages as passages. It does not name the commits, so that a rebase changes nothing.
func OfCommits(messages []string) []Passage {
	var passages []Passage
	for _, message := range messages {
		if p := Written("a commit message", message); !slices.Contains(passages, p) {
			passages = append(passages, p)
		}
	}
	return passages
}

// closing is GitHub's way to close an issue: a keyword, and #N, OWNER/NAME#N or the issue's address.
var closing = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+` +
	`(?:([\w.-]+/[\w.-]+)?#|https?://[^/\s]+/([\w.-]+/[\w.-]+)/issues/)(\d{1,9})\b`)

// ClosedIssues returns the first few issues of a repository (OWNER/NAME) that the passages say that they close.
// Another repository's are left out: its text may be private, and a quote ends up in a comment.
func ClosedIssues(repository string, passages []Passage) []int {
	const most = 5
	var numbers []int
	for _, p := range passages {
		for _, match := range closing.FindAllStringSubmatch(p.Text, -1) {
			number, _ := strconv.Atoi(match[3])
			named := match[1] + match[2]
			isOurs := named == "" || strings.EqualFold(named, repository)
			if isOurs && number > 0 && !slices.Contains(numbers, number) && len(numbers) < most {
				numbers = append(numbers, number)
			}
		}
	}
	return numbers
}
