package verifier

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/verdict"
	"github.com/earnedpass/earnedpass/internal/verifier/provider"
)

// Limits on what a model may ask for. The client cuts off a long answer, and a failing case has to fit in a comment.
const (
	specPageBytes  = 24 << 10
	maxShownBytes  = 400
	maxOutputBytes = 1200
	maxCaseBytes   = 8 << 10
	maxCases       = 100
	maxCaseTimeout = 2 * time.Minute
)

func (m *modelRun) tools() []provider.Tool {
	return []provider.Tool{{
		Name: "read_spec", Description: "Read the artifact's specification. A long one comes in pages.",
		Schema: `{"type": "object", "properties": {"page": {"type": "integer", "description": "From 1."}}}`,
		Call:   m.readSpec,
	}, {
		Name: "describe_artifact", Description: "Learn the artifact's files and how to call it.",
		Schema: `{"type": "object", "properties": {}}`,
		Call:   func(context.Context, []byte) (string, error) { return m.subject.description, nil },
	}, {
		Name:        "run_cases",
		Description: "Execute cases against the artifact, and record each result for good. Send several at once.",
		Schema:      runCasesSchema,
		Call:        m.runCases,
	}, {
		Name:        "withdraw_case",
		Description: "Withdraw a failed case because its command was wrong. It stays in the report, with your reason.",
		Schema: `{"type": "object", "required": ["id", "reason"], ` +
			`"properties": {"id": {"type": "string"}, "reason": {"type": "string"}}}`,
		Call: m.withdrawCase,
	}}
}

func (m *modelRun) readSpec(_ context.Context, arguments []byte) (string, error) {
	var asked struct{ Page int }
	if err := provider.Decode(arguments, &asked); err != nil {
		return "", err
	}
	pages, page := paginate(m.subject.spec), max(asked.Page, 1)
	switch {
	case page > len(pages):
		return "", provider.Refusal(fmt.Sprintf("the last page is %d", len(pages)))
	case len(pages) == 1:
		return pages[0], nil
	}
	return fmt.Sprintf("%s\n[page %d of %d]", pages[page-1], page, len(pages)), nil
}

func paginate(text string) []string {
	var pages []string
	for len(text) > specPageBytes {
		end := strings.LastIndexByte(text[:specPageBytes], '\n') + 1
		if end < specPageBytes/2 {
			for end = specPageBytes; end > specPageBytes-utf8.UTFMax && !utf8.RuneStart(text[end]); {
				end--
			}
		}
		pages, text = append(pages, text[:end]), text[end:]
	}
	return append(pages, text)
}

func (m *modelRun) runCases(ctx context.Context, arguments []byte) (string, error) {
	var sent struct{ Cases []json.RawMessage }
	if err := provider.Decode(arguments, &sent); err != nil {
		return "", err
	}
	if len(sent.Cases) == 0 {
		return "", provider.Refusal("`cases` is empty")
	}
	answers := make([]string, len(sent.Cases))
	var admitted []*cases.Case
	var places []int
	for i, raw := range sent.Cases {
		if c, err := m.admit(raw, len(admitted)); err != nil {
			answers[i] = fmt.Sprintf("%d. NOT RUN: %v", i+1, err)
		} else {
			admitted, places = append(admitted, c), append(places, i)
		}
	}
	proposals, err := m.propose(ctx, admitted)
	if err != nil {
		return "", err
	}
	for i, p := range proposals {
		answers[places[i]] = fmt.Sprintf("%d. %s", places[i]+1, outcome(p))
	}
	return strings.Join(answers, "\n"), nil
}

// admit reads one of the model's cases, behind a number of others in the same call.
func (m *modelRun) admit(raw json.RawMessage, ahead int) (*cases.Case, error) {
	if len(raw) > maxCaseBytes {
		return nil, provider.Refusal("the case is larger than 8 KiB; have its command generate a large input")
	}
	var c cases.Case
	if err := json.Unmarshal(raw, &c); err != nil {
		return nil, err
	}
	switch {
	case len(m.proposed)+ahead >= maxCases:
		return nil, provider.Refusal(fmt.Sprintf("the limit is %d cases", maxCases))
	case c.Deadline() > maxCaseTimeout:
		return nil, provider.Refusal("the longest timeout is " + maxCaseTimeout.String())
	case c.Expect.Transcript != "":
		return nil, provider.Refusal("`transcript` is for a spec's own examples; use `stdout`")
	case slices.ContainsFunc(m.proposed, func(p *verdict.Proposal) bool { return isRewrite(&c, p) }):
		return nil, provider.Refusal(
			"you have seen this command's output, so a new expectation for it would prove nothing")
	}
	return &c, c.Fits(m.subject.files, "", 0)
}

// isRewrite reports whether a case is a failed one with another expectation.
func isRewrite(c *cases.Case, earlier *verdict.Proposal) bool {
	rewritten := *c
	rewritten.Expect = earlier.Row.Case.Expect
	id := earlier.Row.Case.Fingerprint()
	return earlier.Row.Status == results.Failed && rewritten.Fingerprint() == id && c.Fingerprint() != id
}

// outcome shows output only for a failure, where the model needs it to tell its own mistake from the artifact's.
func outcome(p *verdict.Proposal) string {
	row := &p.Row
	head := string(row.Status) + " " + row.ID
	switch row.Status {
	case results.Passed:
		return head
	case results.Vacuous:
		return head + ": it also passes with the artifact deleted, so it does not count"
	case results.Flaky:
		return head + ": it passes only some of the time, so it does not count"
	case results.NotRun:
		return head + ": " + row.Message
	}
	text := fmt.Sprintf("%s: %s\n   exit %d, stdout %q, stderr %q",
		head, clip(row.Message, maxShownBytes), row.Got.Exit,
		bothEnds(row.Got.Stdout, maxOutputBytes), bothEnds(row.Got.Stderr, maxOutputBytes))
	if row.Review.Unquoted {
		text += "\n   Its quote is not in the spec, so it only warns. " +
			"If the spec does demand this, send the same case again with the spec's exact words."
	}
	return text
}

func (m *modelRun) withdrawCase(_ context.Context, arguments []byte) (string, error) {
	var sent struct{ ID, Reason string }
	if err := provider.Decode(arguments, &sent); err != nil {
		return "", err
	}
	p, reason := m.fresh[sent.ID], oneLine(sent.Reason)
	switch {
	case p == nil:
		return "", provider.Refusal(
			"only a case that first failed in this conversation can be withdrawn; give its whole id")
	case reason == "":
		return "", provider.Refusal("say what was wrong with the command")
	}
	p.Row.Review.Withdrawn = reason
	return "Noted. The case stays in the report with your reason, and no longer counts.", nil
}
