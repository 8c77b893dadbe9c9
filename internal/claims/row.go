package claims

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/input"
)

const rowFix = "write a row for each case, with `case`, or with `expected` and either `run` or the " +
	"parameters of the artifact's `run` template"

// Row is one claimed case.
type Row struct {
	ID   string // its `test_id`, `id` or `name`; else its place in the file, from 1
	Line int
	Node *input.Node // all that it says

	file string
}

func newRow(file, place string, node *input.Node) *Row {
	r := &Row{Line: node.Line, Node: node, file: file}
	r.ID = cmp.Or(r.Text("test_id"), r.Text("id"), r.Text("name"), place)
	return r
}

// field returns the first of the keys that the row gives a value.
func (r *Row) field(keys ...string) *input.Node {
	for _, key := range keys {
		if n := r.Node.Get(key); n != nil && !isNull(n) {
			return n
		}
	}
	return nil
}

// Text returns the row's text under a key, such as "seal", or "".
func (r *Row) Text(key string) string {
	if n := r.field(key); n != nil {
		return n.Text
	}
	return ""
}

func (r *Row) fullCase() *input.Node {
	if n := r.field("case"); n != nil && n.Kind == input.Map {
		return n
	}
	return nil
}

// HasCommand reports whether the row brings a command of its own, rather than
// parameters for the one in the config.
func (r *Row) HasCommand() bool { return r.fullCase() != nil || r.field("run", "command") != nil }

// IsRecord reports whether the row is one of our own that proposes no case for
// the head: a suite's test, or the base's version of a case. Every run gathers those itself.
// So is a verifier's test that did not run.
func (r *Row) IsRecord() bool {
	neverRan := r.HasTest() && r.Text("source") == "verifier" && r.says("skip")
	return r.Text("source") == "suite" && !r.HasCommand() || r.Text("from_base") == "true" || neverRan
}

func (r *Row) fault(problem, fix string) *input.Error {
	return &input.Error{
		File:    r.file,
		Line:    r.Line,
		Problem: fmt.Sprintf("row %s %s", cases.Brief(r.ID), problem),
		Fix:     fix,
	}
}

// Artifact returns the one that the row is about, which it names by name or by one of its files.
func (r *Row) Artifact(all []*config.Artifact) (*config.Artifact, error) {
	named := r.Text("artifact")
	var names []string
	var holders []*config.Artifact
	for _, a := range all {
		if a.Name == named || named == "" && len(all) == 1 {
			return a, nil
		}
		names = append(names, a.Name)
		if named != "" && a.Paths.Match(strings.TrimPrefix(named, "./")) {
			holders = append(holders, a)
		}
	}
	switch {
	case len(holders) == 1:
		return holders[0], nil
	case len(all) == 0:
		return nil, r.fault("has no artifact to be about", "add a SPEC.md, or list one under `artifacts` in the config")
	case named == "":
		return nil, r.fault("does not say which artifact it is about",
			"add `artifact` with one of: "+strings.Join(names, ", "))
	}
	return nil, r.fault(fmt.Sprintf("names the unknown artifact %q", named), input.Suggest(named, names))
}

// Case returns the case that the row proposes for its artifact. The short forms
// are judged on output alone.
func (r *Row) Case(artifact *config.Artifact) (*cases.Case, error) {
	if full := r.fullCase(); full != nil {
		return cases.FromNode(r.file, full)
	}
	expect := r.expect()
	if expect == nil {
		return nil, r.fault("has no `case` and no `expected`, so it cannot be replayed", rowFix)
	}
	run, parameters, err := r.command(artifact)
	if err != nil {
		return nil, err
	}
	node := r.object("run", run)
	node.Pairs = append(node.Pairs, input.Pair{Key: "expect", Line: r.Line, Value: expect})
	for _, key := range []string{"why", "quote", "stdin", "files", "env", "dir", "timeout"} {
		if value := r.field(key); value != nil && !slices.Contains(parameters, key) {
			node.Pairs = append(node.Pairs, input.Pair{Key: key, Line: value.Line, Value: value})
		}
	}
	return cases.FromNode(r.file, node)
}

// Restated returns the row's case with `expected` as its output, where the two
// differ, so that the replay is held to both. Otherwise it returns nil.
func (r *Row) Restated(c *cases.Case) *cases.Case {
	expected := r.field("expected")
	// In a row that did not pass, `expected` may be any check that was missed.
	didNotPass := r.ClaimsFailure() || r.says("flaky", "skip")
	expectsText := expected != nil && expected.Kind == input.Scalar
	if didNotPass || !expectsText || c.Expect.Stdout == nil {
		return nil
	}
	stated, whole := cases.Normalize(expected.Text), cases.Normalize(*c.Expect.Stdout)
	if stated == whole || stated == cases.Normalize(cases.Clip(whole)) {
		return nil
	}
	restated := *c
	restated.Expect = cases.Expect{Stdout: &stated, Exit: cases.Exit{Any: true}}
	return &restated
}

func (r *Row) expect() *input.Node {
	expected := r.Node.Get("expected")
	if expected == nil {
		return r.field("expect")
	}
	check := "stdout"
	if expected.Kind != input.Scalar {
		check = "stdout_json"
	}
	expect := r.object(check, expected)
	expect.Pairs = append(expect.Pairs, input.Pair{Key: "exit", Line: r.Line, Value: r.scalar("any")})
	return expect
}

// command returns the row's command, and the keys that it took as parameters.
func (r *Row) command(artifact *config.Artifact) (run *input.Node, parameters []string, err error) {
	run = r.field("run", "command")
	if run != nil {
		if run.Kind != input.List {
			return run, nil, nil
		}
		words, err := quoteValue(run)
		if err != nil {
			return nil, nil, r.fault("has a command that "+err.Error(), "")
		}
		return r.scalar(words), nil, nil
	}
	if artifact.Run == "" {
		return nil, nil, r.fault("has no `run`, so it cannot be replayed",
			fmt.Sprintf("add `run` to the row, or give the artifact %q a `run` template in the config", artifact.Name))
	}
	filled, err := fill(artifact.Run, func(name string) (string, error) {
		parameters = append(parameters, name)
		return r.parameter(name)
	})
	if err != nil {
		return nil, nil, r.fault("does not fit the `run` template: "+err.Error(),
			"change the row, or the template "+cases.Brief(artifact.Run))
	}
	return r.scalar(filled), parameters, nil
}

func (r *Row) parameter(name string) (string, error) {
	value := r.Node.Get(name)
	if value == nil {
		return "", fmt.Errorf("it lacks the parameter %q", name)
	}
	words, err := quoteValue(value)
	if err != nil {
		return "", fmt.Errorf("its parameter %q %w", name, err)
	}
	return words, nil
}

func (r *Row) scalar(text string) *input.Node {
	return &input.Node{Kind: input.Scalar, Line: r.Line, Text: text, Quoted: true}
}

func (r *Row) object(key string, value *input.Node) *input.Node {
	return &input.Node{Kind: input.Map, Line: r.Line, Pairs: []input.Pair{{Key: key, Line: r.Line, Value: value}}}
}
