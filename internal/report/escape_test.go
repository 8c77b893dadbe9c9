package report

import (
	"bytes"
	"encoding/xml"
	"html"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	htmlrenderer "github.com/yuin/goldmark/renderer/html"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/results"
)

var awkward = []string{
	"`", "``", "\n```\n", "\n~~~\n", strings.Repeat("`", 300), "|", `\|`, `\`, "</details>", "<!-- earnedpass -->",
	"<img src=x>", "![a](b.png)", "[a](b)",
	"@name", "#12", "a@example.com", "https://example.com", "www.example.com", ":tada:", "$x$", "*",
	"**", "_", "~~", "&amp;", "# ", "- ", "1. ", "> ", "---", "===", "[^1]", "[x] ",
	"::error::", "\n  ::error::x", "\n\u00a0::stop-commands::x", "##[error]", "\x00", "\xff", "\x1b[31m",
	"\x1b]0;x\a", "\r", "\u0085", "\u2028", "\u202e", "\uffff", "🙂", " ", "    ", "\t", "\n", "\n\n", "a", "]]>",
}

// filledWith puts one text into every string that a change can choose.
func filledWith(s string) *results.Results {
	c := &cases.Case{Why: s, Quote: s, Run: s, Dir: s, Stdin: s, Expect: cases.Expect{Stdout: &s}}
	row := results.Row{
		ID: s, Artifact: s, Source: results.FromVerifier, Status: results.Failed, Message: s, Detail: s,
		Actual: s, Path: s, Replay: s,
		Case: c, Got: &cases.Got{Stderr: s}, Mismatches: []cases.Mismatch{{What: "files/" + s, Want: s, Got: "x" + s}},
	}
	passed, vacuous := row, row
	passed.Status, vacuous.Status = results.Passed, results.Vacuous
	return &results.Results{
		Verdict: results.Fail, Base: s, Head: s, Dir: s, Skipped: s, Fault: &results.Fault{Message: s, Path: s},
		Artifacts: []results.Artifact{
			{Name: s, Control: s, Verdict: results.Verdict(s)}, {Name: s, Suites: []string{s}},
		},
		Suites: []results.Suite{{Name: s}}, Cases: []results.Row{row, passed, vacuous},
		Findings:  []results.Finding{{ID: "kind:" + s, Message: s, Fix: s, Detail: s, Path: s}},
		Accepted:  []results.Acceptance{{Path: s, IDs: []string{s, s}, Why: s}, {By: s, IDs: []string{s}, Earlier: s}},
		Notices:   []string{s},
		Verifiers: []results.VerifierRun{{Artifact: s, Model: s, Command: s, Ending: s}},
		Defects:   []results.Defect{{Path: s, Change: s, Status: results.DefectStatus(s), CaughtBy: []string{s}}},
	}
}

func toHTML(t testing.TB, markdown string) string {
	t.Helper()
	var out bytes.Buffer
	gitHub := goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote),
		goldmark.WithRendererOptions(htmlrenderer.WithUnsafe()))
	if err := gitHub.Convert([]byte(markdown), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

var (
	tag        = regexp.MustCompile(`<[^>]*>`)
	inCode     = regexp.MustCompile(`(?s)<code[^>]*>.*?</code>`)
	liveText   = regexp.MustCompile(`@|\$|#\d|://|:\w+:`)
	logCommand = regexp.MustCompile(`(?m)^[\s\p{Z}]*::|##\[`)
)

// structure lists a page's tags, but for those that come and go with the text's length.
// They are sorted, since the text also decides what is folded.
func structure(page string) []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(tag.FindAllString(page, -1))), func(tag string) bool {
		return strings.Contains(tag, "code") || strings.Contains(tag, "pre>") || strings.HasSuffix(tag, "p>") ||
			tag == "<br>"
	})
}

func checkStaysText(t testing.TB, s string) {
	t.Helper()
	line := toHTML(t, prose(s))
	shown, want := html.UnescapeString(tag.ReplaceAllString(line, "")), oneLine(s, sentenceBytes)
	if bare := strings.NewReplacer("`", ""); len(structure(line)) > 0 ||
		strings.TrimSpace(bare.Replace(shown)) != strings.TrimSpace(bare.Replace(want)) {
		t.Fatalf("%q became %q", s, line)
	}
	if strings.TrimSpace(colourCode.ReplaceAllString(s, "")) == "" || len(s) > 600 || inRepository(s, s) == "" {
		// these rightly leave parts out
		s = "a" + strings.ReplaceAll(strings.ReplaceAll(cut(strings.ToValidUTF8(s, ""), 600), "\x00", ""), "..", "")
	}
	r := filledWith(s)
	r.Cases[0].Source = results.FromFrozen
	markdown := Markdown(r, MarkdownOptions{Fixed: []string{s}})
	page, harmless := toHTML(t, markdown), filledWith("a")
	harmless.Cases[0].Source = results.FromFrozen
	if !slices.Equal(structure(page), structure(toHTML(t, Markdown(harmless, MarkdownOptions{Fixed: []string{"a"}})))) {
		t.Fatalf("%q changed the page's structure:\n%s", s, page)
	}
	outsideCode := html.UnescapeString(tag.ReplaceAllString(inCode.ReplaceAllString(page, " "), " "))
	if live := liveText.FindString(outsideCode); live != "" {
		t.Fatalf("%q left %q outside code:\n%s", s, live, page)
	}
}

func checkSafeToPrint(t testing.TB, s string) {
	t.Helper()
	r := filledWith(s)
	printed := []string{text(t, r, TextOptions{}), text(t, r, TextOptions{Bare: true}), Headline(r), Plain(s)}
	for _, a := range Annotations(r) {
		printed = append(printed, a.Title, a.Message)
	}
	if found := logCommand.FindString(strings.Join(printed, "\n")); found != "" {
		t.Fatalf("%q left the command %q", s, found)
	}
	all := strings.Join(printed, "") + Markdown(r, MarkdownOptions{}) + junit(t, r)
	if !utf8.ValidString(all) || strings.ContainsFunc(all, func(r rune) bool {
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	}) {
		t.Fatalf("%q left a control character or broken UTF-8", s)
	}
	if err := xml.Unmarshal([]byte(junit(t, r)), new(junitReport)); err != nil {
		t.Fatalf("%q broke the XML: %v", s, err)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 600 {
		var s strings.Builder
		for range 1 + random.IntN(5) {
			s.WriteString(awkward[random.IntN(len(awkward))])
		}
		checkStaysText(t, s.String())
		checkSafeToPrint(t, s.String())
	}
}

func FuzzUsersTextStaysText(f *testing.F) {
	for _, s := range awkward {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		checkStaysText(t, s)
		checkSafeToPrint(t, s)
	})
}

func TestPastedCaseIsExact(t *testing.T) {
	block := regexp.MustCompile(`(?s)<code class="language-yaml">(.*?)</code>`)
	for _, s := range awkward {
		row := judged("v-1", "cat", "a"+s+"b\n", "other")
		row.Source = results.FromVerifier
		page := toHTML(t, Markdown(&results.Results{Cases: []results.Row{row}}, MarkdownOptions{}))
		m := block.FindStringSubmatch(page)
		if m == nil {
			if utf8.ValidString(s) && len(s) < 200 || !strings.Contains(page, "earnedpass freeze count/v-1") {
				t.Errorf("%q: no file and no other way to keep the case:\n%s", s, page)
			}
			continue
		}
		if c, err := cases.ParseFrozen("pasted.yml", []byte(html.UnescapeString(m[1]))); err != nil ||
			c.Fingerprint() != row.Case.Fingerprint() {
			t.Errorf("%q: pasted as %s: %v", s, m[1], err)
		}
	}
}
