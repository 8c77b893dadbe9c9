package cases

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
)

var envName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// ParseFrozen reads a frozen case file, which must say why it exists.
func ParseFrozen(name string, data []byte) (*Case, error) {
	node, err := input.Parse(name, data)
	if err != nil {
		return nil, err
	}
	c, err := FromNode(name, node)
	if err == nil && strings.TrimSpace(c.Why) == "" {
		return nil, &input.Error{
			File:    name,
			Line:    node.Line,
			Problem: "the case has no `why`",
			Fix:     "add `why:` with the bug that it guards against",
		}
	}
	return c, err
}

// UnmarshalJSON reads a case with the checks that a case file gets.
func (c *Case) UnmarshalJSON(data []byte) error {
	node, err := input.ParseJSON("case", data)
	if err != nil {
		return err
	}
	parsed, err := FromNode("case", node)
	if err != nil {
		return err
	}
	*c = *parsed
	return nil
}

// FromNode reads a case out of a document. file is for errors.
func FromNode(file string, node *input.Node) (*Case, error) {
	var c Case
	f := caseForm{&input.Form{File: file}}
	f.Fields(node, input.Fields{
		"why":     func(n *input.Node) { c.Why = strings.TrimSpace(f.Text(n)) },
		"quote":   func(n *input.Node) { c.Quote = strings.TrimSpace(f.Text(n)) },
		"run":     func(n *input.Node) { c.Run = f.argument(n) },
		"stdin":   func(n *input.Node) { c.Stdin = f.Text(n) },
		"dir":     func(n *input.Node) { c.Dir = f.dir(n) },
		"env":     func(n *input.Node) { c.Env = f.env(n) },
		"timeout": func(n *input.Node) { c.Timeout = Duration(f.Duration(n)) },
		"files":   func(n *input.Node) { c.Files = f.files(n) },
		"expect":  func(n *input.Node) { c.Expect = f.expect(n) },
	})
	switch expect := node.Get("expect"); {
	case strings.TrimSpace(c.Run) == "":
		f.Fail(node.Line, "the case has no `run`", "add `run:` with the command")
	case expect == nil:
		f.Fail(node.Line, "the case has no `expect`", "add `expect:` with `stdout`, `exit` or another check")
	case !c.Expect.canFail():
		f.Fail(expect.Line, "the case expects nothing, so it cannot fail",
			"add `stdout`, an `exit` other than `any`, or another check")
	case c.Expect.Transcript != "":
		f.checkTranscript(&c, expect)
	}
	if err := f.Err(); err != nil {
		return nil, err
	}
	return &c, nil
}

func (e *Expect) canFail() bool {
	return !e.Exit.IsZero() && !e.Exit.Any || len(e.Files) > 0 || e.Transcript != "" ||
		slices.ContainsFunc(e.streams(&Got{}), stream.isChecked)
}

type caseForm struct{ *input.Form }

func (f caseForm) checkTranscript(c *Case, expect *input.Node) {
	example, err := FromTranscript(c.Expect.Transcript)
	switch {
	case len(expect.Pairs) > 1:
		f.Fail(expect.Line, "`transcript` holds the whole expectation", "remove the other keys of `expect`")
	case err != nil:
		f.Fail(expect.Line, "in `transcript`: "+err.Error(), "")
	case example.Run != Normalize(c.Run):
		f.Fail(expect.Line, "`run` differs from the commands in `transcript`", "make them the same")
	}
}

// argument reads text that is handed to a process, where a NUL cannot go.
func (f caseForm) argument(n *input.Node) string {
	if strings.ContainsRune(n.Text, 0) {
		f.Fail(n.Line, "a NUL character cannot be passed to a command", "put it in `stdin` or `files`")
	}
	return f.Text(n)
}

func (f caseForm) dir(n *input.Node) string {
	if f.Text(n) == "" {
		return ""
	}
	if dir := f.Path(n.Line, n.Text); dir != "." {
		return dir
	}
	return ""
}

func (f caseForm) env(n *input.Node) map[string]string {
	env := map[string]string{}
	for _, p := range f.Pairs(n) {
		if !envName.MatchString(p.Key) {
			f.Fail(p.Line, fmt.Sprintf("%q is not a variable's name", p.Key), "use letters, digits and _")
		}
		env[p.Key] = f.argument(p.Value)
	}
	return env
}

func (f caseForm) files(n *input.Node) map[string]string {
	files := map[string]string{}
	for _, p := range f.Pairs(n) {
		name := f.Path(p.Line, p.Key)
		if _, repeated := files[name]; repeated || name == "." {
			f.Fail(p.Line, fmt.Sprintf("%q does not name a file of its own", p.Key), "give each file one name")
		}
		files[name] = f.Text(p.Value)
	}
	return files
}

func (f caseForm) expect(node *input.Node) Expect {
	var e Expect
	f.Fields(node, input.Fields{
		"exit":            func(n *input.Node) { e.Exit = f.exit(n) },
		"stdout":          func(n *input.Node) { e.Stdout = new(f.Text(n)) },
		"stdout_contains": func(n *input.Node) { e.StdoutContains = f.Texts(n) },
		"stdout_matches":  func(n *input.Node) { e.StdoutMatches = f.patterns(n) },
		"stdout_json":     func(n *input.Node) { e.StdoutJSON = f.json(n) },
		"stderr":          func(n *input.Node) { e.Stderr = new(f.Text(n)) },
		"stderr_contains": func(n *input.Node) { e.StderrContains = f.Texts(n) },
		"stderr_matches":  func(n *input.Node) { e.StderrMatches = f.patterns(n) },
		"stderr_json":     func(n *input.Node) { e.StderrJSON = f.json(n) },
		"files":           func(n *input.Node) { e.Files = f.files(n) },
		"transcript":      func(n *input.Node) { e.Transcript = f.argument(n) },
	})
	return e
}

func (f caseForm) exit(n *input.Node) Exit {
	switch strings.ToLower(n.Text) {
	case "any":
		return Exit{Any: true}
	case "nonzero", "non-zero":
		return Exit{Nonzero: true}
	}
	var e Exit
	for _, item := range f.Items(n) {
		var number input.Form
		e.Codes = append(e.Codes, number.Int(item, 0, 255))
		if number.Err() != nil {
			f.Fail(item.Line, fmt.Sprintf("%q is not an exit status", item.Text),
				"use a number from 0 to 255, a list of them, `nonzero` or `any`")
		}
	}
	slices.Sort(e.Codes)
	return e
}

func (f caseForm) patterns(n *input.Node) []string {
	patterns := f.Texts(n)
	for _, pattern := range patterns {
		if _, err := regexp.Compile(pattern); err != nil {
			f.Fail(n.Line, err.Error(), "use Go's regular expression syntax (RE2)")
		}
	}
	return patterns
}

// json takes JSON text, or the same value written as YAML.
func (f caseForm) json(n *input.Node) string {
	if n.Kind == input.Scalar && json.Valid([]byte(n.Text)) {
		return strings.TrimSpace(n.Text)
	}
	if n.Kind == input.Empty || strings.IndexAny(strings.TrimSpace(n.Text), "{[") == 0 {
		f.Fail(n.Line, "this is not valid JSON", "check the quotes and commas, or write the value as YAML")
	}
	return n.JSON()
}
