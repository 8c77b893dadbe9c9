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
	const no = "refused"
	return map[string]string{
		line:                                read,
		"Fine.\r\n  " + line + "\r\nBye.":   read,
		"> A question\n\n" + line + "\n---": read,
		line + "\n" + line:                  read + read,

		strings.ReplaceAll(line, " ", "\u00a0"): read,
		"<blockquote>a</blockquote>\n\n" + line: read,
		"`" + line + "`\n\n" + line:             read,

		"> " + line: "", "  > > " + line: "", "/earnedpass accepted a b": "", "Run `earnedpass accept a/1`.": "",

		"> They wrote\n" + line: no, "```\n" + line + "\n```": no, "~~~\n" + line: no, "    " + line: no,
		"<!--\n" + line + "\n-->": no, "See <!--\n" + line + "\n-->": no, "`" + line + "`": no,
		"Type `\n" + line + "\n`": no, "Do not write " + line: no, "- " + line: no, "**" + line + "**": no,
		"<blockquote>\n\n" + line + "\n\n</blockquote>": no, "They wrote <BLOCKQUOTE>\n" + line: no,
		line[1:]: no, "@" + line[1:]: no, "/earnedpass accept: a/1 Meant.": no,

		"/earnedpass accept uncovered:a,uncovered:b: ok":        `["uncovered:a" "uncovered:b"] ok`,
		"/earnedpass accept uncovered:a; uncovered:b. ok":       `["uncovered:a" "uncovered:b"] ok`,
		"/earnedpass accept uncovered:a, and `uncovered:b`: ok": `["uncovered:a" "uncovered:b"] ok`,
		"/earnedpass accept uncovered:a and that is all":        `["uncovered:a"] and that is all`,
		"/earnedpass accept uncovered:a — .env is gone":         `["uncovered:a"] .env is gone`,
		"/earnedpass accept uncovered:f[1,2] 'uncovered:b.' ok": `["uncovered:f[1,2]" "uncovered:b."] ok`,
		"/earnedpass accept “uncovered:a b” --why “It's ok.”":   `["uncovered:a b"] It's ok.`,

		"/earnedpass accept a/1 a/2, 003-c Counts lines.":          `["a/1" "a/2" "003-c"] Counts lines.`,
		"/earnedpass accept uncovered:a uncovered:b t/b.py is old": `["uncovered:a" "uncovered:b"] t/b.py is old`,
		"/earnedpass accept uncovered:a Note: see uncovered:b":     `["uncovered:a"] Note: see uncovered:b`,
		"/earnedpass accept `uncovered:a b` 'uncovered:c d' ok":    `["uncovered:a b" "uncovered:c d"] ok`,
		"/earnedpass accept uncovered:f(x)[$1] ok":                 `["uncovered:f(x)[$1]"] ok`,
		`/earnedpass accept one two --why "Both are old."`:         `["one" "two"] Both are old.`,

		"/earnedpass accept": no, "/earnedpass accept uncovered:a uncovered:b": no,
		"/earnedpass accept uncovered:a REASON": no, "/earnedpass accept uncovered:a <REASON>": no,
		"/earnedpass accept uncovered:a \\\n  --why ok": no, "/earnedpass accept uncovered:a -": no,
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

func TestOnlySomeoneWhoStillHasToAcceptIsToldOfAMisplacedLine(t *testing.T) {
	const line = "/earnedpass accept uncovered:a Meant."
	outsider := Review{By: "outsider", Body: "`" + line + "`", IsPerson: true}
	_, notices := InReviews([]Review{outsider, byMaintainer("`" + line + "`"), byMaintainer(line)})
	if len(notices) > 0 {
		t.Errorf("got %q", notices)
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
