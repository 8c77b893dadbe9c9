package publish

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/earnedpass/earnedpass/internal/testkit/fakegithub"
)

const number = 7

var head = strings.Repeat("a", 40)

// rig is a server with one pull request, and a clock that only records.
type rig struct {
	*fakegithub.Server
	t     *testing.T
	waits []time.Duration
}

func newRig(t *testing.T, o fakegithub.Options) *rig {
	r := &rig{Server: fakegithub.New(t, o), t: t}
	r.SetPull(fakegithub.Pull{
		Number:  number,
		Head:    head,
		Branch:  "fix",
		Patches: map[string]string{"a.go": "@@ -1 +1,2 @@\n one\n+two"},
	})
	return r
}

// client starts another run.
func (r *rig) client(token string) *Client {
	c, err := New(Options{
		APIURL: r.APIURL, GraphQLURL: r.GraphQLURL, Repository: fakegithub.Repository, Token: token,
		Sleep: func(_ context.Context, d time.Duration) error { r.waits = append(r.waits, d); return nil },
	})
	r.must(err)
	return c
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// comment does what a run does with the sticky comment, and returns the state that it found.
func (r *rig) comment(c *Client, text string) (State, error) {
	sticky := c.Sticky(number, "earnedpass")
	if _, err := sticky.Read(r.t.Context()); err != nil {
		return State{}, err
	}
	state, err := sticky.Latest(r.t.Context(), head, 1)
	if err != nil {
		return State{}, err
	}
	return state, sticky.Write(r.t.Context(), State{Head: head, Payload: []byte(text)}, func(int) string {
		return text
	})
}

func (r *rig) wantComments(texts ...string) {
	r.t.Helper()
	comments := r.Comments()
	if !slices.EqualFunc(comments, texts, func(c fakegithub.Comment, text string) bool {
		return strings.HasSuffix(c.Body, text)
	}) {
		r.t.Fatalf("comments %+v, want %q", comments, texts)
	}
}

func checkWith(annotations int) Check {
	check := Check{Name: "earnedpass report", Head: head, Conclusion: "failure", Title: "FAIL", Summary: "It failed."}
	for i := range annotations {
		check.Annotations = append(check.Annotations, Annotation{
			Path:  "a.go",
			Line:  i + 1,
			Level: "failure",
			Title: "case " + strconv.Itoa(i),
		})
	}
	return check
}

func TestLimitsAndFaultsAreWaitedOut(t *testing.T) {
	now := time.Unix(1_800_000_000, 0)
	primary := func(reset time.Duration) map[string]string {
		return map[string]string{
			"Date": now.UTC().Format(http.TimeFormat), "X-RateLimit-Remaining": "0",
			"X-RateLimit-Reset": strconv.FormatInt(now.Add(reset).Unix(), 10),
		}
	}
	const second, minute = time.Second, time.Minute
	const secondary = "You have exceeded a secondary rate limit."
	for name, tt := range map[string]struct {
		fault fakegithub.Fault
		waits []time.Duration
		fails string
	}{
		"403 with Retry-After": {
			fault: fakegithub.Fault{Status: 403, Times: 1, Header: map[string]string{"Retry-After": "7"}},
			waits: []time.Duration{7 * second},
		},
		"429 with Retry-After": {
			fault: fakegithub.Fault{Status: 429, Times: 1, Header: map[string]string{"Retry-After": "3"}},
			waits: []time.Duration{3 * second},
		},
		"429 alone": {fault: fakegithub.Fault{Status: 429, Times: 2}, waits: []time.Duration{minute, 2 * minute}},
		"403 with quota left": {
			fault: fakegithub.Fault{
				Status:  403,
				Times:   1,
				Message: secondary,
				Header:  map[string]string{"X-RateLimit-Remaining": "9", "X-RateLimit-Reset": "9999999999"},
			},
			waits: []time.Duration{minute},
		},
		"quota that resets soon": {
			fault: fakegithub.Fault{Status: 403, Times: 1, Header: primary(20 * second)},
			waits: []time.Duration{21 * second},
		},
		"quota that resets too late": {
			fault: fakegithub.Fault{Status: 403, Header: primary(50 * minute)},
			fails: "too long to wait",
		},
		"endless 429": {
			fault: fakegithub.Fault{Status: 429},
			waits: []time.Duration{minute, 2 * minute},
			fails: "too long to wait",
		},
		"502": {
			fault: fakegithub.Fault{Status: 502, Times: 2},
			waits: []time.Duration{second / 2, second},
		},
		"502 after the write": {
			fault: fakegithub.Fault{Status: 502, Times: 1, Applied: true},
			waits: []time.Duration{second / 2},
		},
		"endless 502": {
			fault: fakegithub.Fault{Status: 502},
			waits: []time.Duration{second / 2, second, 2 * second},
			fails: "502",
		},
		"no permission": {
			fault: fakegithub.Fault{Status: 403, Message: "Resource not accessible by integration"},
			fails: "not accessible",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, fakegithub.Options{})
			tt.fault.Match = "POST .*/comments"
			r.Inject(tt.fault)
			_, err := r.comment(r.client(fakegithub.Token), "red")
			if !slices.Equal(r.waits, tt.waits) {
				t.Errorf("waited %v, want %v", r.waits, tt.waits)
			}
			if tt.fails == "" {
				r.must(err)
				r.wantComments("red")
			} else if err == nil || !strings.Contains(err.Error(), tt.fails) ||
				Denied(err) != (name == "no permission") {
				t.Errorf("got %v, want an error with %q", err, tt.fails)
			}
		})
	}
}

func TestASilentServerCostsAFewAttempts(t *testing.T) {
	r := newRig(t, fakegithub.Options{})
	r.Inject(fakegithub.Fault{Match: "."})
	c := r.client(fakegithub.Token)
	c.transport.timeout = 50 * time.Millisecond
	_, commentErr := r.comment(c, "red")
	_, checkErr := c.PostCheck(t.Context(), checkWith(1))
	if !errors.Is(commentErr, errUncertain) || !errors.Is(checkErr, errUncertain) || c.transport.silences != 3 {
		t.Fatalf("%d attempts, with %v and %v", c.transport.silences, commentErr, checkErr)
	}
}

func TestRedirects(t *testing.T) {
	var reached atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer other.Close()
	const path = "/repos/" + fakegithub.Repository + "/issues/7/comments"
	for _, tt := range []struct {
		status    int
		to, fails string
	}{{307, other.URL + path, "another host"}, {301, path, "into a GET"}, {307, path, ""}} {
		r := newRig(t, fakegithub.Options{})
		r.Inject(fakegithub.Fault{
			Match:  "POST .*/comments",
			Times:  1,
			Status: tt.status,
			Header: map[string]string{"Location": tt.to},
		})
		_, err := r.comment(r.client(fakegithub.Token), "red")
		if (err == nil) != (tt.fails == "") || !strings.Contains(fmt.Sprint(err), tt.fails) || reached.Load() {
			t.Errorf("%d to %s: got %v; the other host was reached: %t", tt.status, tt.to, err, reached.Load())
		}
	}
}

func TestGraphQLStaysOnTheAPIsHost(t *testing.T) {
	for _, tt := range [][3]string{
		{"https://ghe.example/api/v3", "https://ghe.example/elsewhere", "https://ghe.example/elsewhere"},
		{"https://ghe.example/api/v3/", "", "https://ghe.example/api/graphql"},
		{"https://api.example", "https://other.example/graphql", "https://api.example/graphql"},
	} {
		if c, err := New(Options{APIURL: tt[0], GraphQLURL: tt[1], Repository: "a/b"}); err != nil ||
			c.graphQL != tt[2] {
			t.Errorf("%q: got %+v, %v", tt, c, err)
		}
	}
}

func TestAnnotationsArriveOnce(t *testing.T) {
	for _, method := range []string{"POST", "PATCH"} {
		for _, applied := range []bool{false, true} {
			r := newRig(t, fakegithub.Options{})
			r.Inject(fakegithub.Fault{Match: method, Times: 1, Status: 502, Applied: applied})
			r.must(errorOf(r.client(fakegithub.Token).PostCheck(t.Context(), checkWith(120))))
			if checks := r.Checks(); len(checks) != 1 || !slices.Equal(checks[0].Batches, []int{50, 50, 20}) {
				t.Errorf("a lost %s, applied %t: %d runs, the first in batches of %v",
					method, applied, len(checks), checks[0].Batches)
			}
		}
	}
}

func TestCheckFitsTheLimits(t *testing.T) {
	r := newRig(t, fakegithub.Options{})
	check, text := checkWith(MaxAnnotations+1), strings.Repeat("語\x00\xff🙂", 30_000)
	check.Summary, check.Annotations[0] = text, Annotation{Path: "a.go", Level: "warning", Title: text, Message: text}
	r.must(errorOf(r.client(fakegithub.Token).PostCheck(t.Context(), check)))
	if got := r.Checks()[0].Annotations; len(got) != MaxAnnotations ||
		!strings.HasPrefix(got[0].Message, "語\uFFFD\uFFFD\\U0001F642") {
		t.Fatalf("%d annotations, the first %.40q", len(got), got[0].Message)
	}
}

func TestARefusedAnnotationDoesNotCostTheVerdict(t *testing.T) {
	r := newRig(t, fakegithub.Options{})
	r.Inject(fakegithub.Fault{Match: "POST", Times: 1, Status: 422})
	_, err := r.client(fakegithub.Token).PostCheck(t.Context(), checkWith(1))
	if checks := r.Checks(); err == nil || len(checks) != 1 || checks[0].Conclusion != "failure" {
		t.Fatalf("got %v and %+v", err, checks)
	}
}

func TestStateComesOnlyFromOurComment(t *testing.T) {
	forged := "<!-- earnedpass:earnedpass -->\n" + State{Head: head, Payload: []byte("forged")}.encode()
	for _, noIdentity := range []bool{false, true} {
		r := newRig(t, fakegithub.Options{NoIdentity: noIdentity})
		r.AddComment(fakegithub.Comment{Number: number, Author: "github-actions", Body: forged})
		r.AddComment(fakegithub.Comment{Number: number, Author: fakegithub.Bot, Body: "Somebody wrote:\n" + forged})
		for i, want := range []string{"", forged, "1"} {
			text := []string{forged, "1", "2"}[i]
			state, err := r.comment(r.client(fakegithub.Token), text)
			if err != nil || string(state.Payload) != want {
				t.Fatalf("run %d read %q, %v", i, state.Payload, err)
			}
			r.wantComments(forged, forged, text)
		}
	}
}

func TestOneCommentRemainsWhereTheServerHidesWhoWeAre(t *testing.T) {
	r := newRig(t, fakegithub.Options{NoIdentity: true})
	r.SetAccount("app", fakegithub.Account{Login: "some-app[bot]"})
	r.Inject(fakegithub.Fault{Match: "POST .*/comments", Times: 1, Status: 502, Applied: true})
	for _, text := range []string{"red", "green"} {
		_, err := r.comment(r.client("app"), text)
		r.must(err)
		r.wantComments(text)
	}
}

func TestCommentsThatChangeDuringARun(t *testing.T) {
	r := newRig(t, fakegithub.Options{})
	for range pageSize {
		r.AddComment(fakegithub.Comment{Number: number, Author: "someone", Body: "hello"})
	}
	sticky := r.client(fakegithub.Token).Sticky(number, "earnedpass")
	reread := func(when, want string) {
		t.Helper()
		if state, err := sticky.Read(t.Context()); err != nil || string(state.Payload) != want ||
			sticky.Exists() != (want != "") {
			t.Fatalf("%s: read %q, %v", when, state.Payload, err)
		}
	}
	reread("at first", "")
	_, err := r.comment(r.client(fakegithub.Token), "other run")
	r.must(err)
	reread("once another run has posted", "other run")
	r.DeleteComment(r.Comments()[0].ID)
	reread("once ours has moved to page 1", "other run")
	r.DeleteComment(r.Comments()[pageSize-1].ID)
	reread("once ours is deleted", "")
}

func TestALaterRunsStateWinsWhenThePullCannotBeRead(t *testing.T) {
	r := newRig(t, fakegithub.Options{})
	r.Inject(fakegithub.Fault{Match: `GET .*/pulls/7$`, Status: 404})
	sticky := r.client(fakegithub.Token).Sticky(number, "earnedpass")
	r.must(sticky.Write(t.Context(), State{Head: "newer", Run: 5}, func(int) string { return "green" }))
	for run, want := range map[int64]error{4: ErrSuperseded, 6: nil} {
		if _, err := sticky.Latest(t.Context(), head, run); !errors.Is(err, want) {
			t.Errorf("run %d: got %v, want %v", run, err, want)
		}
	}
}

func TestTheLargestStateLeavesRoomForAReport(t *testing.T) {
	state := State{Head: head, Run: 1, Payload: []byte(strings.Repeat("-->", MaxPayload/3))}
	for i := range 2 * maxFailures {
		state.Failing.Add(strings.Repeat("long", 100) + strconv.Itoa(i))
	}
	state.Earlier = &state.Failing
	line := state.encode()
	if got := decodeState("marker\r\n" + line); !reflect.DeepEqual(got, state) || !got.Failing.Partial ||
		MaxBody-len(line) < 25_000 {
		t.Fatalf("%d bytes read back as %+v", len(line), got)
	}
}

func FuzzState(f *testing.F) {
	f.Add("m\n" + State{Head: head, Failing: Failures{Digests: []string{digest("a")}}, Payload: []byte("x")}.encode())
	f.Fuzz(func(t *testing.T, body string) {
		if line := decodeState(body).encode(); len(line) > MaxBody*2/3 || strings.Count(line, "-->") != 1 {
			t.Fatalf("wrote %q", line)
		}
	})
}

func FuzzShows(f *testing.F) {
	f.Add("@@ -1 +1,2 @@\n one\n+two", 2)
	f.Fuzz(func(t *testing.T, patch string, line int) {
		if shows(patch, line) && (line < 1 || !strings.Contains(patch, "@@")) {
			t.Fatal("a line outside any hunk")
		}
	})
}

func TestShows(t *testing.T) {
	const patch = "@@ -1 +1 @@ a +7,3\n-a\n+b\n@@ -9,2 +9,0 @@\n-c\n-d\n@@ -20,2 +18,2 @@\n e\n-f\n+@@ -1 +30 @@"
	var got []int
	for line := range 40 {
		if shows(patch, line) {
			got = append(got, line)
		}
	}
	if !slices.Equal(got, []int{1, 18, 19}) {
		t.Fatal(got)
	}
}

func reviewOf(notes int) Review {
	review := Review{Number: number, Name: "earnedpass", Head: head, Body: "Failing cases."}
	for i := range notes {
		review.Notes = append(review.Notes, Note{ID: strconv.Itoa(i), Path: "a.go", Line: 2, Body: "It failed."})
	}
	return review
}

func TestReviewIsCappedAndNeverRepeated(t *testing.T) {
	r := newRig(t, fakegithub.Options{})
	r.Inject(fakegithub.Fault{Match: "POST .*/reviews", Times: 1, Status: 502, Applied: true})
	unknown, onePassed := reviewOf(0), reviewOf(0)
	onePassed.Passed = []string{"3"}
	for i, review := range []Review{reviewOf(40), reviewOf(40), unknown, onePassed} {
		r.must(r.client(fakegithub.Token).PostReview(t.Context(), review))
		if got, want := len(r.ReviewComments()), MaxNotes-len(review.Passed); got != want || r.Reviews() != 1 {
			t.Fatalf("run %d: %d comments in %d reviews, want %d in 1", i, got, r.Reviews(), want)
		}
	}
}

func TestFindPull(t *testing.T) {
	r := newRig(t, fakegithub.Options{})
	r.SetPull(fakegithub.Pull{Number: 8, Head: head, Branch: "fix", From: "fork/octo-repo"})
	r.SetPull(fakegithub.Pull{Number: 9, Head: head, Branch: "fix", From: "fork/another"})
	r.SetPull(fakegithub.Pull{Number: 10, Head: head, Branch: "twice"})
	r.SetPull(fakegithub.Pull{Number: 11, Head: head, Branch: "twice"})
	for query, want := range map[[3]string]int{
		{"fork/octo-repo", "fix", head}: 8, {"fork/octo-repo", "fix", "older"}: 0,
		{fakegithub.Repository, "twice", head}: 0,
	} {
		if got, err := r.client(fakegithub.Token).FindPull(t.Context(), query[0], query[1], query[2]); got != want ||
			err != nil {
			t.Errorf("%q: got %d, %v; want %d", query, got, err, want)
		}
	}
}

// TestRequestsMatchGitHubsDescription makes every kind of REST request that this package can make.
func TestRequestsMatchGitHubsDescription(t *testing.T) {
	description := fakegithub.LoadDescription(t)
	r := newRig(t, fakegithub.Options{NoIdentity: true})
	r.SetAccount("app", fakegithub.Account{Login: "some-app[bot]"})
	r.Inject(fakegithub.Fault{Match: "POST .*/check-runs", Times: 1, Status: 502, Applied: true})
	r.Inject(fakegithub.Fault{Match: "PATCH .*/check-runs", Times: 1, Status: 502})
	c, ctx := r.client(fakegithub.Token), t.Context()
	check := checkWith(60)
	check.DetailsURL = r.URL
	r.must(errorOf(c.PostCheck(ctx, check)))
	for _, token := range []string{"app", "app", fakegithub.Token, fakegithub.Token} {
		_, err := r.comment(r.client(token), "red")
		r.must(err)
	}
	r.must(c.PostReview(ctx, reviewOf(2)))
	r.AddComment(fakegithub.Comment{
		Number:  number,
		Author:  "someone",
		Body:    "On it.",
		ReplyTo: r.ReviewComments()[0].ID,
	})
	clean := reviewOf(0)
	clean.Clean = true
	r.must(c.PostReview(ctx, clean))
	_, err := c.FindPull(ctx, fakegithub.Repository, "fix", head)
	r.must(err)
	r.SetIssue(3, "A title", "Words.")
	_, _, err = c.Issue(ctx, 3)
	r.must(err)
	_, err = c.CommitMessages(ctx, number)
	r.must(err)

	seen := map[string]bool{}
	for _, request := range r.Requests("") {
		if request.Path == "/graphql" {
			continue
		}
		name, err := description.Check(request)
		seen[name] = true
		if err != nil {
			t.Error(err)
		}
	}
	if len(seen) != 18 {
		t.Errorf("checked %d operations, want all 18: %v", len(seen), seen)
	}
	for _, body := range []string{
		`{"name":"x"}`, `{"name":"x","head_sha":"a","conclusion":"red"}`, `{"name":"x","head_sha":"a","colour":1}`,
	} {
		if _, err := description.Check(fakegithub.Request{
			Method: "POST",
			Path:   "/repos/a/b/check-runs",
			Body:   []byte(body),
		}); err == nil {
			t.Errorf("the description accepts %s", body)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }
