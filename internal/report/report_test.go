package report

import (
	"encoding/xml"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
)

func TestGolden(t *testing.T) {
	for name, r := range samples() {
		golden(t, name+".txt", text(t, r, TextOptions{}))
		golden(t, name+".md", Markdown(r, MarkdownOptions{}))
	}
	golden(t, "busy.xml", junit(t, busyRun()))
}

func TestBareText(t *testing.T) {
	const want = `FAIL  001-occurrences-not-lines    got 2, want 4
PASS  002-absent-pattern           0
PASS  003-single-occurrence        1
---
2 passed, 1 failed
`
	r := countRun(results.Fail, "2")
	if got := text(t, r, TextOptions{Bare: true}); got != want {
		t.Errorf("got:\n%s", got)
	}
	if got := text(t, r, TextOptions{Bare: true, Color: true}); got == want ||
		colourCode.ReplaceAllString(got, "") != want {
		t.Errorf("colour must be added, and nothing else: %q", got)
	}
	twin := r.Cases[1]
	twin.ID, twin.Artifact = "sum/002-absent-pattern", "sum"
	r.Cases = append(r.Cases, twin)
	got := text(t, r, TextOptions{Bare: true})
	for _, name := range []string{"  001-occ", "  count/002-absent", "  sum/002-absent"} {
		if !strings.Contains(got, name) {
			t.Errorf("no %q in:\n%s", name, got)
		}
	}
}

func TestHeadline(t *testing.T) {
	for name, want := range map[string]string{
		"pass":       "PASS: 3 passed, 0 failed",
		"fail":       "FAIL: 2 passed, 1 failed",
		"skipped":    "SKIPPED: nothing to verify",
		"unverified": "UNVERIFIED: not enough evidence",
		"error":      "ERROR: the run stopped before a verdict",
		"shard":      "Shard 2/3: 3 passed, 0 failed",
		"busy":       "FAIL: 4 passed, 2 failed, 1 blocking finding, 3 warnings, 1 acceptance",
	} {
		if got := Headline(samples()[name]); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestChangesSinceTheLastRun(t *testing.T) {
	got := Markdown(countRun(results.Fail, "2"), MarkdownOptions{
		NewlyFailing: []string{"a"},
		Fixed:        []string{"b", "c"},
	})
	if !strings.Contains(got, "**Newly failing:** `a`\n\n**Fixed:** `b` and `c`\n") {
		t.Errorf("got:\n%s", got)
	}
}

func TestJUnitFailsExactlyWhenTheVerdictDoes(t *testing.T) {
	all := samples()
	all["verdict alone"] = countRun(results.Unverified, "4")
	for name, r := range all {
		var parsed junitReport
		if err := xml.Unmarshal([]byte(junit(t, r)), &parsed); err != nil {
			t.Fatal(err)
		}
		if (parsed.Failures > 0) != (r.ExitCode() != 0) || parsed.Failures != strings.Count(junit(t, r), "<failure") {
			t.Errorf("%s: %d failures with exit %d", name, parsed.Failures, r.ExitCode())
		}
	}
}

func TestAnnotations(t *testing.T) {
	var got []string
	for _, a := range Annotations(busyRun()) {
		got = append(got, fmt.Sprintf("%s %s %s:%d", a.Level, a.ID, a.Path, a.Line))
	}
	const want = `failure count/v-3fa2 tools/my count/count.sh:2
failure unit/test_total tools/my count/tests/test_count.py:9
failure tool-missing:jq :0
warning behaviour-changed:unit/test_format :0
warning count/v-77b0 tools/my count/count.sh:2
warning uncovered:lib/util.py tools/my count/lib/util.py:1`
	if strings.Join(got, "\n") != want {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
	if a := Annotations(samples()["error"]); len(a) != 1 || a[0].Line != 3 ||
		!strings.Contains(a[0].Message, "did you mean") {
		t.Errorf("the fault gave %+v", a)
	}
	r := countRun(results.Fail, strings.Repeat(strings.Repeat("x", 300)+"\n", 50))
	r.Cases[1] = r.Cases[0]
	if a := Annotations(r); a[0].ID == a[1].ID || !strings.HasSuffix(a[0].Message, r.Cases[0].Replay) {
		t.Errorf("ids must differ, and a long message must keep its replay line: %+v", a)
	}
}

func TestAnnotationPaths(t *testing.T) {
	for _, c := range []struct{ dir, path, want string }{
		{"", "./a.sh", "a.sh"}, {"sub", "./a.sh", "sub/a.sh"}, {"sub/", "../lib/a.sh", "lib/a.sh"},
		{"", "../a.sh", ""}, {"sub", "../../a.sh", ""}, {"sub", "/usr/lib/a.py", ""}, {"sub", "", ""},
		{"sub", "..", ""},
	} {
		r := countRun(results.Fail, "2")
		r.Dir, r.Cases[0].Path = c.dir, c.path
		if a := Annotations(r)[0]; a.Path != c.want || (a.Line == 0) != (c.want == "") {
			t.Errorf("%q in %q: got %s:%d, want %q", c.path, c.dir, a.Path, a.Line, c.want)
		}
	}
}

func TestDiffShowsWhatIsEasyToMiss(t *testing.T) {
	long := strings.Repeat("x", 5000)
	for _, c := range []struct{ want, got, shown string }{
		{"4", "4 \t", "+4·→"}, {"4", "\x1b[1m4\x1b[0m", `+\x1b[1m4\x1b[0m`}, {"a", "a\x00\xff🙂", `+a\x00\xff🙂`},
		{long + "left", long + "right", "xxxright"}, {
			strings.Repeat("a\n", 500) + "b", strings.Repeat("a\n", 500) + "c", "+c",
		},
	} {
		r := &results.Results{Verdict: results.Fail, Cases: []results.Row{judged("1", "true", c.want, c.got)}}
		if got := Markdown(r, MarkdownOptions{}); !strings.Contains(got, c.shown+"\n```") {
			t.Errorf("no %q in:\n%s", c.shown, got)
		}
	}
}

func manyFailures(n int, printed string) *results.Results {
	r := busyRun()
	for i := range n {
		bad := judged(fmt.Sprint("bad-", i), "true", "4", printed)
		if i%2 == 1 { // the others have one cause
			bad.Artifact = fmt.Sprint("own-", i)
		}
		r.Cases = append(r.Cases, bad, judged(fmt.Sprint("good-", i), "true", "4", "4"))
		r.Findings = append(r.Findings, finding(rules.BehaviourChanged, fmt.Sprint(i), "changed", ""))
	}
	return r
}

func TestMarkdownFitsGitHubsLimits(t *testing.T) {
	page := strings.Repeat(strings.Repeat("€", 100)+"\n", 25)
	for _, r := range []*results.Results{
		manyFailures(1, strings.Repeat("€", 700_000)),
		manyFailures(12, page),
		manyFailures(300, page),
		manyFailures(12_000, "2"),
	} {
		for _, limit := range []int{65535, 1 << 20} {
			got := Markdown(r, MarkdownOptions{Limit: limit})
			whole := got == Markdown(r, MarkdownOptions{}) && len(r.Cases[10].Actual) < 10_000
			if len(got) > limit || !utf8.ValidString(got) || !whole && !strings.Contains(got, "left out") {
				t.Errorf("%d rows in %d bytes: got %d, ending %q", len(r.Cases), limit, len(got), got[len(got)-300:])
			}
			for _, want := range []string{"bad-0\n```", "Scripts want the bare number", "4 matches"} {
				if !strings.Contains(got, want) {
					t.Errorf("%d rows in %d bytes: %q was crowded out", len(r.Cases), limit, want)
				}
			}
		}
	}
}

func TestMarkdownAccountsForEveryFailureAtAnyLimit(t *testing.T) {
	r, leftOut := manyFailures(8, "€€€"), regexp.MustCompile(`room: (\d+) failures? left out`)
	for limit := 1; limit < 9000; limit += 7 {
		got := Markdown(r, MarkdownOptions{Limit: limit})
		if len(got) > limit || !utf8.ValidString(got) ||
			strings.Count(got, "<details>") != strings.Count(got, "</details>") {
			t.Fatalf("limit %d: got %d bytes:\n%s", limit, len(got), got)
		}
		named, missing := strings.Count(got, "### ❌")+strings.Count(got, "### ❓"), 0
		if m := leftOut.FindStringSubmatch(got); m != nil {
			_, _ = fmt.Sscan(m[1], &missing)
		}
		if limit > 1500 && named+missing != 8 {
			t.Fatalf("limit %d: %d named and %d left out, of 8:\n%s", limit, named, missing, got)
		}
	}
}

type lockedBuffer struct {
	sync.Mutex
	text string
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	b.text += string(p)
	return len(p), nil
}

func TestProgress(t *testing.T) {
	for duration, want := range map[time.Duration]string{
		900 * time.Millisecond:  "",
		1100 * time.Millisecond: eraseLine + "cases 3/9 (1s)" + eraseLine,
	} {
		synctest.Test(t, func(t *testing.T) {
			var screen lockedBuffer
			p := NewProgress(&screen)
			for range 4 {
				go p.Update("cases", 3, 9)
			}
			time.Sleep(duration)
			p.Close()
			p.Close()
			time.Sleep(time.Minute)
			if screen.text != want {
				t.Errorf("after %v: got %q, want %q", duration, screen.text, want)
			}
		})
	}
}

func TestSuiteNotesAreNoWarning(t *testing.T) {
	r := countRun(results.Pass, "4")
	before := Headline(r)
	r.Suites = []results.Suite{{Name: "npm", Verdict: results.Pass, Notes: []string{"Left out `eslint .` <b>"}}}
	if got := text(t, r, TextOptions{}); !strings.Contains(got, "\nSuite npm: Left out `eslint .` <b>\n") {
		t.Errorf("no note in:\n%s", got)
	}
	got := Markdown(r, MarkdownOptions{})
	if !strings.Contains(got, "\n\n- Suite `npm`: Left out `eslint .` &#60;b\\>\n") || Headline(r) != before {
		t.Errorf("no plain note in:\n%s", got)
	}
}
