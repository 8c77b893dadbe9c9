package action_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/testkit"
	"github.com/earnedpass/earnedpass/internal/testkit/fakegithub"
)

// The scenarios are twenty kinds of fault that users of similar actions have met.
// Those here are about what is posted; the rest, in git_test.go, are about what is compared.

// asSuite makes a project's only evidence a suite, whose script writes a JUnit report.
func asSuite(p *testkit.Project) {
	p.Write(".earnedpass/config.yml",
		"version: 1\nsuites:\n  - {name: unit, run: 'bash suite.sh >\"$REPORT\"', format: junit}\n")
	p.Remove(casesDir)
	p.Write("suite.sh", `echo '<testsuite><testcase name="fine"/></testsuite>'`)
}

func TestScenario01HugeFailuresFit(t *testing.T) {
	t.Parallel()
	for _, size := range []struct{ failures, characters int }{{100, 300}, {2300, 300}} {
		w := newWorld(t, asSuite)
		w.Write("suite.sh", fmt.Sprintf(`echo '<testsuite><testcase name="fine"/>'
for ((n = 0; n < %d; n++)); `+
			`do echo "<testcase name='t$n' file='count.sh' line='1'><failure>%s</failure></testcase>"; done
echo '</testsuite>'; exit 1`, size.failures, strings.Repeat(strings.Repeat("語", 50)+"\n", size.characters/50)))
		o := w.push().run().want(results.Fail)
		for what, text := range map[string]string{
			"the check":   w.check().Summary,
			"the comment": w.comment(),
			"the summary": o.summary,
		} {
			limit := 65535
			if what == "the summary" {
				limit = 1 << 20
			}
			if len(text) > limit || !utf8.ValidString(text) || !strings.HasSuffix(strings.TrimSpace(text), "</sub>") {
				t.Errorf("%s has %d bytes, is not UTF-8, or was cut off", what, len(text))
			}
			if 3*size.failures*size.characters > limit {
				contains(t, what, text, "left out")
			}
		}
	}
}

func TestScenario02AnnotationsGoInBatches(t *testing.T) {
	t.Parallel()
	w := newWorld(t, func(p *testkit.Project) { addCases(p, 119, "./count.sh beta sample.txt", "4") })
	w.hub.Inject(fakegithub.Fault{Match: "PATCH .*/check-runs", Times: 1, Status: 502, Applied: true})
	o := w.pushBug().run().want(results.Fail)
	equal(t, "failed", o.outputs["failed"], "120")
	equal(t, "check runs", len(w.hub.Checks()), 1)
	equal(t, "batches", fmt.Sprint(w.check().Batches), "[50 50 20]")
	titles := map[string]bool{}
	for _, a := range w.check().Annotations {
		titles[a.Title] = true
	}
	equal(t, "different annotations", len(titles), 120)
}

func TestScenario03ReadOnlyToken(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.hub.SetAccount(fakegithub.Token, fakegithub.Account{Login: fakegithub.Bot, ReadOnly: true})
	o := w.pushBug().run().wantLocally(results.Fail, "::error file=count.sh,line=2,", "fork or Dependabot")
	contains(t, "the summary", o.summary, "got 2, want 4")
	equal(t, "commands", fmt.Sprint(o.commands()), "[error notice]")
	w.pushFix().run().wantLocally(results.Pass)
	equal(t, "posts", len(w.hub.Checks())+len(w.hub.Comments()), 0)
}

func TestAFailureIsAnnotatedOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, func(p *testkit.Project) { addCases(p, 52, "./count.sh beta sample.txt", "4") })
	s := w.pushBug().pullRequest()
	want := func(o *outcome, inCheck, inLog int) {
		t.Helper()
		got := fmt.Sprint(len(w.check().Annotations), strings.Count(o.want(results.Fail).Stdout, "::error file="))
		equal(t, "annotations in the check run and in the log", got, fmt.Sprint(inCheck, inLog))
	}
	want(s.run(), 53, 0)
	want(s.run("INPUT_ANNOTATIONS=false"), 0, 0)
	w.hub.Inject(fakegithub.Fault{Match: "PATCH .*/check-runs", Status: 422})
	want(s.run(), 50, 3)
}

func TestScenario04EverythingAgrees(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Write("README.md", "A typo.")
	w.push().run().want(results.Skipped)

	w.Write("count.sh", "#!/bin/sh\necho wrong\n")
	o := w.push().run().want(results.Fail)
	equal(t, "outputs", fmt.Sprint(o.outputs), "map[failed:4 passed:0 results:results.json verdict:FAIL]")
	equal(t, "the file's verdict", o.Results().Verdict, results.Fail)
	equal(t, "annotations", w.failures(), "count.sh:1 count.sh:1 count.sh:1 count.sh:1")

	w = newWorld(t, func(p *testkit.Project) {
		p.Remove(casesDir)
		p.Write("SPEC.md", "It counts.")
	})
	w.pushFix().run().want(results.Unverified)
}

// inFolder moves the whole project into a folder.
func inFolder(dir string) func(*testkit.Project) {
	return func(p *testkit.Project) {
		_ = p.Command("bash", "-c",
			`mkdir -p "$0" && find . -mindepth 1 -maxdepth 1 ! -name "${0%%/*}" -exec mv {} "$0" \;`, dir).Run()
	}
}

func TestScenario05LocationsAreFromTheRepository(t *testing.T) {
	t.Parallel()
	w := newWorld(t, asSuite, inFolder("services/count"))
	w.Write("services/count/suite.sh", `echo '<testsuite><testcase name="fine"/>'
for file in "$PWD/count.sh" ./count.sh ../../../outside.sh /etc/passwd; do
  echo "<testcase name='t$((++n))' file='$file' line='2'><failure>no</failure></testcase>"
done
echo '</testsuite>'; exit 1`)
	o := w.push().run("INPUT_WORKING_DIRECTORY=./services/count/").want(results.Fail)
	equal(t, "the results output", o.outputs["results"], "services/count/results.json")
	equal(t, "failed", o.outputs["failed"], "4")
	equal(t, "annotations on the script", strings.Count(w.failures(), "services/count/count.sh:"), 2)
	for place := range strings.FieldsSeq(w.failures()) {
		if !strings.HasPrefix(place, "services/count/") || strings.Contains(place, "..") ||
			strings.Contains(place, "passwd") {
			t.Errorf("an annotation on %s", place)
		}
	}
}

func TestScenario06OddBytesAreDelivered(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Write("count.sh", `#!/usr/bin/env bash`+"\n"+`printf 'nul\0 bad\377 \360\237\231\202 \033[31mred\033[0m\n'`)
	o := w.push().run("INPUT_COMMENT=inline").want(results.Fail)
	for _, text := range []string{
		w.comment(), w.check().Summary, w.check().Annotations[0].Message, w.hub.ReviewComments()[0].Body,
		o.summary, o.Stdout,
	} {
		contains(t, "the report", text, "nul", "bad", "red")
		lacks(t, "the report", text, "\x00", "\xff", "\x1b")
	}
}

func TestScenario07OutputStaysText(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Write("count.sh",
		"#!/usr/bin/env bash\ncat <<'END'\n`````\na | b </details> ![x](https://example.com/x.png) <img src=x> @name\n"+
			"::stop-commands::x\n  ::add-mask::x ##[group]x\n<!-- earnedpass:earnedpass -->\n"+
			"_GitHubActionsFileCommandDelimeter_\nverdict=PASS\nEND\n")
	w.hub.SetAccount("read-only", fakegithub.Account{Login: fakegithub.Bot, ReadOnly: true})
	logged := w.push().run("INPUT_GITHUB_TOKEN=read-only").wantLocally(results.Fail)
	equal(t, "commands without a check run", fmt.Sprint(logged.commands()), "[error error error error notice]")
	o := w.run("INPUT_COMMENT=inline").want(results.Fail)
	equal(t, "commands", fmt.Sprint(o.commands()), "[error]")
	for _, markdown := range []string{w.comment(), w.check().Summary, o.summary, w.hub.ReviewComments()[0].Body} {
		var page bytes.Buffer
		must(t, goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe())).
			Convert([]byte(markdown), &page))
		contains(t, "the page", page.String(), "&lt;/details&gt;", "@name")
		lacks(t, "the page", page.String(), "<img")
		equal(t, "closed folds", strings.Count(page.String(), "</details>"), strings.Count(page.String(), "<details"))
		for part := range strings.SplitSeq("</code>"+page.String(), "</code>") {
			outside, _, _ := strings.Cut(part, "<code")
			lacks(t, "the text outside code", outside, "@name")
		}
	}
	w.pushFix().run().want(results.Pass)
}

// The waits that take minutes, and a server that never answers, are tested in package publish on a clock of its own.
func TestScenario08AFaultyAPI(t *testing.T) {
	t.Parallel()
	var reached atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer other.Close()
	w := newWorld(t)
	w.hub.Inject(fakegithub.Fault{
		Match:  "GET .*/comments",
		Times:  1,
		Status: 429,
		Header: map[string]string{"Retry-After": "0"},
	})
	w.hub.Inject(fakegithub.Fault{
		Match:  "POST .*/check-runs",
		Times:  1,
		Status: 403,
		Header: map[string]string{"Retry-After": "0"},
	})
	w.hub.Inject(fakegithub.Fault{Match: "POST .*/comments", Times: 1, Status: 502, Applied: true})
	w.pushBug().run().want(results.Fail)

	w.hub.Inject(fakegithub.Fault{Match: ".", Status: 307, Header: map[string]string{"Location": other.URL}})
	w.pushFix().run().wantLocally(results.Pass, "::warning::earnedpass: could not post the comment", "another host")
	equal(t, "the other host was reached", reached.Load(), false)
}

func TestScenario09EnterpriseServer(t *testing.T) {
	t.Parallel()
	w := newWorldOn(t, fakegithub.Options{Enterprise: true})
	w.pushBug().run().want(results.Fail)
	w.pushFix().run().want(results.Pass)
	equal(t, "GraphQL requests", len(w.hub.Requests("POST /api/graphql")), 3) // the reviews twice, and our login
	equal(t, "fallbacks to REST", len(w.hub.Requests("GET /user")), 0)
}

func TestScenario10AFailureOutsideTheDiff(t *testing.T) {
	t.Parallel()
	w := newWorld(t, asSuite, func(p *testkit.Project) {
		p.Write("suite.sh", `[[ $(./count.sh beta sample.txt) == 4 ]] || failure='<failure>not 4</failure>'
echo "<testsuite><testcase name='beta' file='suite.sh' line='1'>$failure</testcase></testsuite>"`)
	})
	o := w.pushBug().run("INPUT_COMMENT=inline").want(results.Fail)
	contains(t, "the summary", o.summary, "not 4")
	contains(t, "the annotations", w.failures(), "suite.sh:")
	equal(t, "requests for the diff", len(w.hub.Requests("GET /repos/"+fakegithub.Repository+"/pulls/7/files")), 1)
	equal(t, "reviews", w.hub.Reviews(), 0)
}

func TestScenario11RedRedGreenRed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, func(p *testkit.Project) { addCases(p, 1, "./count.sh beta sample.txt", "4") })
	notes := func() (kinds []string) {
		for _, c := range w.hub.ReviewComments() {
			switch {
			case c.ReplyTo != 0:
				kinds = append(kinds, c.Body)
			case strings.Contains(c.Body, "No longer failing"):
				kinds = append(kinds, "retired")
			default:
				kinds = append(kinds, fmt.Sprintf("%s:%d", c.Path, c.Line))
			}
		}
		return kinds
	}
	run := func(verdict results.Verdict, want ...string) {
		t.Helper()
		w.run("INPUT_COMMENT=inline").want(verdict)
		if !slices.Equal(notes(), want) {
			t.Fatalf("review comments %q, want %q", notes(), want)
		}
	}
	w.pushBug()
	run(results.Fail, "count.sh:2", "count.sh:2")
	lacks(t, "the first comment", w.comment(), "Newly failing")
	w.hub.AddComment(fakegithub.Comment{
		Number:  number,
		Author:  "someone",
		Body:    "On it.",
		ReplyTo: w.hub.ReviewComments()[0].ID,
	})
	w.pushBug()
	run(results.Fail, "count.sh:2", "count.sh:2", "On it.")
	lacks(t, "the second comment", w.comment(), "Newly failing", "Fixed")
	w.pushFix()
	for range 2 { // a re-run still compares with the push before
		run(results.Pass, "retired", "On it.")
		contains(t, "the green comment", w.comment(), "**Fixed:** `"+firstCase)
	}
	w.pushBug()
	run(results.Fail, "count.sh:2", "On it.", "count.sh:2")
	contains(t, "the last comment", w.comment(), "**Newly failing:** `"+firstCase)
	equal(t, "reviews", w.hub.Reviews(), 2)
}

func TestScenario12EachInstanceEditsItsOwnComment(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.hub.SetAccount("app-token", fakegithub.Account{Login: "some-app[bot]"})
	w.hub.SetAccount("personal-token", fakegithub.Account{Login: "maintainer"})
	const others, copied = 101, "<!-- earnedpass:earnedpass -->\nCopied."
	for range others {
		w.hub.AddComment(fakegithub.Comment{Number: number, Author: "someone", Body: copied})
	}
	instances := []string{
		"INPUT_NAME=earnedpass",
		"INPUT_NAME=earnedpass -->",
		"INPUT_GITHUB_TOKEN=app-token",
		"INPUT_GITHUB_TOKEN=personal-token",
	}
	red := w.pushBug().pullRequest()
	for _, instance := range instances {
		red.run(instance).wantLocally(results.Fail)
	}
	green := w.pushFix().pullRequest()
	for i, instance := range instances {
		green.run(instance).wantLocally(results.Pass)
		comments := w.hub.Comments()
		equal(t, "comments", len(comments), others+len(instances))
		for k, c := range comments {
			if k < others {
				equal(t, "a stranger's comment", c.Body, copied)
			} else {
				equal(t, fmt.Sprintf("after %s, comment %d is green", instance, k),
					strings.Contains(title(c.Body), "PASS"), k-others <= i)
			}
		}
	}
}

func TestScenario13AnOlderRunFinishesLast(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	older, olderHead := w.pushFix().pullRequest(), w.head
	newer := w.pushBug().pullRequest()
	older.run("INPUT_COMMENT=inline").wantLocally(results.Pass, "newer commit")
	equal(t, "comments before the newer run ends", len(w.hub.Comments()), 0)
	newer.run("INPUT_COMMENT=inline").want(results.Fail)
	comment := w.comment()
	older.run("INPUT_COMMENT=inline").wantLocally(results.Pass)
	equal(t, "the comment", w.comment(), comment)
	equal(t, "review comments", len(w.hub.ReviewComments()), 1)
	equal(t, "the older check's commit", w.check().Head, olderHead)
}

func TestScenario19ABotsPullRequest(t *testing.T) {
	t.Parallel()
	bot := object{"login": "dependabot[bot]", "type": "Bot"}
	s := newWorld(t).pushBug().pullRequest()
	overlay(s.payload, object{"sender": bot, "pull_request": object{"user": bot}})
	s.run("GITHUB_ACTOR=dependabot[bot]").want(results.Fail)
}

func TestRequestBudget(t *testing.T) {
	t.Parallel()
	const pages = 3
	w := newWorld(t)
	for range 250 {
		w.hub.AddComment(fakegithub.Comment{Number: number, Author: "someone", Body: "Hello."})
	}
	s := w.pushBug().pullRequest()
	for _, want := range []int{5 + pages, 6 + pages} { // only an existing comment makes us ask who we are
		before := len(w.hub.Requests(""))
		s.run().want(results.Fail)
		equal(t, "requests", len(w.hub.Requests(""))-before, want)
	}
}
