package publish

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/accept"
	"github.com/earnedpass/earnedpass/internal/testkit"
	"github.com/earnedpass/earnedpass/internal/testkit/fakegithub"
)

func TestWhoseReviewCounts(t *testing.T) {
	type review = fakegithub.Review
	r := newRig(t, fakegithub.Options{})
	for want, edit := range map[string]func(*review){
		"counts":                  func(*review) {},
		"counts, approving":       func(v *review) { v.State = "APPROVED" },
		"counts, edited by them":  func(v *review) { v.Edited, v.Editor = true, v.Author },
		"counts, at an older one": func(v *review) { v.Commit = "older" },
		"":                        func(v *review) { v.State = "PENDING" },
		"was dismissed":           func(v *review) { v.State = "DISMISSED" },
		"cannot push":             func(v *review) { v.CanPush = false },
		"their own change":        func(v *review) { v.Author = strings.ToUpper(fakegithub.Author) },
		"only a person":           func(v *review) { v.Author = fakegithub.Bot },
		"a deleted account":       func(v *review) { v.Author = "" },
		"someone else has edited": func(v *review) { v.Edited, v.Editor = true, fakegithub.Author },
		"edited the review":       func(v *review) { v.Edited = true },
	} {
		// It is on the second page.
		written := append(slices.Repeat([]review{{Number: number, Author: "someone", Body: "Hello."}}, 100), review{
			Number: number, Author: "maintainer", CanPush: true, Body: "/earnedpass accept a/b It is meant.",
		})
		edit(&written[100])
		r.SetReviews(written...)
		reviews, err := r.client(fakegithub.Token).Reviews(t.Context(), number)
		r.must(err)
		accepted, notices := accept.InReviews(reviews)
		switch counts := strings.HasPrefix(want, "counts"); {
		case counts != (len(accepted) == 1), (want == "" || counts) != (len(notices) == 0):
			t.Errorf("%q: got %+v and %q", want, accepted, notices)
		case counts && accepted[0].Earlier != written[100].Commit:
			t.Errorf("%q: got %+v", want, accepted)
		case !counts && !strings.Contains(strings.Join(notices, ""), want):
			t.Errorf("%q: got %q", want, notices)
		}
	}
	if _, err := r.client(fakegithub.Token).Reviews(t.Context(), number+1); err == nil {
		t.Error("GraphQL's errors were taken for no reviews")
	}
}

// validateQueries reads requests, and prints what is wrong with each one's query or variables.
const validateQueries = `
const {buildClientSchema, getVariableValues, parse, validate} = require('graphql')
const read = (file) => JSON.parse(require('fs').readFileSync(file, 'utf8'))
const published = read('node_modules/@octokit/graphql-schema/schema.json')
const schema = buildClientSchema(published.data ?? published, {assumeValid: true})
console.log(JSON.stringify(read(0).map(({query, variables}) => {
  const document = parse(query)
  const given = getVariableValues(schema, document.definitions[0].variableDefinitions, variables ?? {})
  return [...validate(schema, document), ...(given.errors ?? [])].join(' ')
})))`

func TestQueriesMatchGitHubsSchema(t *testing.T) {
	testkit.Program(t, "node")
	tools := testkit.Installed(t, "graphql")
	r := newRig(t, fakegithub.Options{})
	r.SetReviews(slices.Repeat([]fakegithub.Review{{Number: number}}, 101)...)
	c, ctx := r.client(fakegithub.Token), t.Context()
	r.must(errorOf(c.Reviews(ctx, number)))
	r.must(errorOf(c.MergedBy(ctx, head, nil)))
	r.must(errorOf(c.askLogin(ctx)))
	var requests []json.RawMessage
	for _, request := range r.Requests("POST /graphql") {
		requests = append(requests, request.Body)
	}
	const sent = 4
	requests = append(requests, bytes.Replace(requests[0], []byte("lastEditedAt"), []byte("editedAt"), 1),
		bytes.Replace(requests[0], []byte(`"owner":`), []byte(`"user":`), 1))
	data, err := json.Marshal(requests)
	r.must(err)
	cmd := exec.CommandContext(ctx, "node", "-e", validateQueries)
	cmd.Dir, cmd.Stdin, cmd.Stderr = tools, bytes.NewReader(data), t.Output()
	data, err = cmd.Output()
	r.must(err)
	var faults []string
	r.must(json.Unmarshal(data, &faults))
	if len(faults) != sent+2 || strings.Join(faults[:sent], "") != "" || slices.Contains(faults[sent:], "") {
		t.Errorf("only the two spoiled requests must be refused: %q", faults)
	}
}
