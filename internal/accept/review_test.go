package accept

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/shell"
)

func byMaintainer(body string) Review {
	return Review{By: "maintainer", Body: body, IsPerson: true, CanPush: true}
}

func bodies() map[string]string {
	const line, read = "/earnedpass accept test-silenced:go/TestA It's meant.", `["test-silenced:go/TestA"] It's meant.`
	return map[string]string{
		line:                                read,
		"Fine.\r\n  " + line + "\r\nBye.":   read,
		"> A question\n\n" + line + "\n---": read,
		line + "\n" + line:                  read + read,

		"> " + line: "", "> They wrote\n" + line: "", "```\n" + line + "\n```": "", "~~~\n" + line: "",
		"    " + line: "", "<!--\n" + line + "\n-->": "", "See <!--\n" + line + "\n-->": "", "`" + line + "`": "",
		"Type `\n" + line + "\n`": "", "Do not write " + line: "", "- " + line: "", "/earnedpass accepted a b": "",

		"/earnedpass accept a/1 a/2, 003-c Counts lines.":          `["a/1" "a/2" "003-c"] Counts lines.`,
		"/earnedpass accept uncovered:a uncovered:b t/b.py is old": `["uncovered:a" "uncovered:b"] t/b.py is old`,
		"/earnedpass accept uncovered:a Note: see uncovered:b":     `["uncovered:a"] Note: see uncovered:b`,
		"/earnedpass accept `uncovered:a b` 'uncovered:c d' ok":    `["uncovered:a b" "uncovered:c d"] ok`,
		"/earnedpass accept uncovered:f(x)[$1] ok":                 `["uncovered:f(x)[$1]"] ok`,
		`/earnedpass accept one two --why "Both are old."`:         `["one" "two"] Both are old.`,

		"/earnedpass accept": "refused", "/earnedpass accept uncovered:a uncovered:b": "refused",
		"/earnedpass accept uncovered:a REASON": "refused",
	}
}

func TestWhatAReviewSays(t *testing.T) {
	for body, want := range bodies() {
		accepted, notices := InReviews([]Review{byMaintainer(body)})
		parts := []string{strings.Repeat("refused", len(notices))}
		for _, a := range accepted {
			parts = append(parts, fmt.Sprintf("%q %s", a.IDs, a.Why))
		}
		if got := strings.Join(parts, ""); got != want {
			t.Errorf("%q: got %s, want %s", body, got, want)
		}
	}
}

func TestAnIDSurvivesTheReportsQuoting(t *testing.T) {
	for _, subject := range []string{"a > b", "it's", `"it's" $HOME`, "a\tb\n", "*a* _b_ <c>", "`a`", `a\b`, "語"} {
		ids := []string{"uncovered:" + subject, "test-silenced:" + subject}
		body := Command + " " + shell.Quote(ids[0]) + " " + shell.Quote(ids[1]) + " It's meant."
		accepted, _ := InReviews([]Review{byMaintainer(body)})
		if len(accepted) != 1 || !slices.Equal(accepted[0].IDs, ids) {
			t.Errorf("%q: got %+v", body, accepted)
		}
	}
}

func FuzzReview(f *testing.F) {
	for body := range bodies() {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		accepted, _ := InReviews([]Review{byMaintainer(body)})
		for _, a := range accepted {
			if len(a.IDs) == 0 || slices.Contains(a.IDs, "") || a.Why == "" {
				t.Errorf("got %+v", a)
			}
		}
	})
}
