package config

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// Read returns a revision's config file, or the defaults where it has none.
// Detect completes it.
func Read(files *snapshot.Snapshot) (*Config, error) {
	found := slices.DeleteFunc(slices.Clone(files.Below(Dir)), func(name string) bool { return !IsFile(name) })
	switch len(found) {
	case 0:
		return Default(), nil
	case 1:
	default:
		return nil, &input.Error{
			File:    found[1],
			Problem: "a second config beside " + found[0],
			Fix:     "keep one of the two",
		}
	}
	data, err := files.Read(found[0], input.MaxConfigBytes)
	if err != nil {
		return nil, err
	}
	return Parse(found[0], data)
}

// IsFile reports whether a path is that of the config.
func IsFile(name string) bool {
	base, ok := strings.CutPrefix(name, Dir+"/")
	return ok && (strings.EqualFold(base, "config.yml") || strings.EqualFold(base, "config.yaml"))
}

// Parse reads a config file's content.
func Parse(name string, data []byte) (*Config, error) {
	node, err := input.ParseYAML(name, data)
	if err != nil {
		return nil, err
	}
	c := Default()
	c.Path = name
	f := configForm{&input.Form{File: name}}
	// First, because a later version's keys would otherwise be reported as typing mistakes.
	if v := node.Get("version"); v != nil && v.Text != "1" {
		f.Fail(v.Line, fmt.Sprintf("version %q is not one that this release reads", v.Text),
			"write `version: 1`, or upgrade earnedpass")
	}
	f.Fields(node, input.Fields{
		"version":   func(*input.Node) {},
		"artifacts": func(n *input.Node) { c.Artifacts = f.artifacts(n) },
		"suites":    func(n *input.Node) { c.Suites = f.suites(n) },
		"verifier":  func(n *input.Node) { f.verifier(n, &c.Verifier) },
		"plant":     func(n *input.Node) { f.plant(n, &c.Plant) },
		"rules":     func(n *input.Node) { c.Rules = f.rules(n) },
		"accept":    func(n *input.Node) { c.OnlyReviews = f.onlyReviews(n) },
		"pass_env":  func(n *input.Node) { c.PassEnv = f.Texts(n) },
		"jobs":      func(n *input.Node) { c.Jobs = f.Int(n, 1, MaxJobs) },
		"ignore":    func(n *input.Node) { c.Ignore = f.globs(n) },
		"share":     func(n *input.Node) { c.Share = f.folders(n) },
	})
	if err := f.Err(); err != nil {
		return nil, err
	}
	return c, nil
}

type configForm struct{ *input.Form }

func (f configForm) onlyReviews(n *input.Node) bool {
	choices, typed := []string{"any", "review"}, f.Text(n)
	if !slices.Contains(choices, strings.ToLower(typed)) {
		f.Fail(n.Line, fmt.Sprintf("`accept` cannot be %q", typed), input.Suggest(typed, choices))
	}
	return strings.EqualFold(typed, "review")
}

func (f configForm) artifacts(list *input.Node) []*Artifact {
	var all []*Artifact
	names := map[string]int{}
	for _, node := range f.Items(list) {
		a := &Artifact{Line: node.Line}
		f.Fields(node, input.Fields{
			"name":  func(n *input.Node) { a.Name = f.name(n, names) },
			"paths": func(n *input.Node) { a.Paths = f.globs(n) },
			"watch": func(n *input.Node) { a.Watch = f.globs(n) },
			"spec":  func(n *input.Node) { a.Spec = f.path(n) },
			"build": func(n *input.Node) { a.Build = f.Text(n) },
			"run":   func(n *input.Node) { a.Run = f.Text(n) },
		})
		f.require(node, "artifact", "name", "paths")
		all = append(all, a)
	}
	return all
}

func (f configForm) suites(list *input.Node) []*Suite {
	var all []*Suite
	names := map[string]int{}
	for _, node := range f.Items(list) {
		s := &Suite{Line: node.Line, Timeout: DefaultSuiteTimeout}
		f.Fields(node, input.Fields{
			"name":     func(n *input.Node) { s.Name = f.name(n, names) },
			"run":      func(n *input.Node) { s.Run = f.Text(n) },
			"dir":      func(n *input.Node) { s.Dir = f.path(n) },
			"format":   func(n *input.Node) { s.Format = f.format(n) },
			"report":   func(n *input.Node) { s.Report = f.path(n) },
			"coverage": func(n *input.Node) { s.Coverage = f.path(n) },
			"timeout":  func(n *input.Node) { s.Timeout = f.Duration(n) },
			"paths":    func(n *input.Node) { s.Paths = f.globs(n) },
			"tests":    func(n *input.Node) { s.Tests = f.globs(n) },
			"harness":  func(n *input.Node) { s.Harness = f.globs(n) },
		})
		f.require(node, "suite", "name", "run", "format")
		if s.Report != "" && (s.Format == None || s.Format == Auto) {
			f.Fail(node.Get("report").Line, fmt.Sprintf("`report` has no meaning with `format: %s`", s.Format),
				"remove `report:`, or name the format of that file")
		}
		if s.Paths.IsZero() {
			s.Paths = allButDocumentation()
		}
		all = append(all, s)
	}
	return all
}

func (f configForm) format(n *input.Node) Format {
	return Format(f.Choice(n, "format",
		string(JUnit), string(GoJSON), string(JestJSON), string(TAP), string(TRX), string(Auto), string(None)))
}

func (f configForm) verifier(node *input.Node, v *Verifier) {
	v.Configured = true
	const mostTokens = 1_000_000_000
	f.Fields(node, input.Fields{
		"provider": func(n *input.Node) {
			v.Provider = Provider(f.Choice(n, "provider", string(Claude), string(OpenAI)))
			if v.Provider == OpenAI {
				f.require(node, "verifier", "model")
			}
		},
		"budget_tokens":    func(n *input.Node) { v.BudgetTokens = f.Int(n, 1, mostTokens) },
		"max_reply_tokens": func(n *input.Node) { v.MaxReplyTokens = f.Int(n, 1, mostTokens) },
		"model": func(n *input.Node) {
			v.Model = f.Text(n)
			f.require(node, "verifier", "model")
		},
		"max_turns": func(n *input.Node) { v.MaxTurns = f.Int(n, 1, 1000) },
		"command":   func(n *input.Node) { v.Command = f.Text(n) },
		"budget_usd": func(n *input.Node) {
			const ceiling = 10_000
			budget, err := strconv.ParseFloat(strings.TrimPrefix(f.Text(n), "$"), 64)
			if inRange := budget > 0 && budget <= ceiling; err != nil || !inRange {
				f.Fail(n.Line, fmt.Sprintf("%q is not a budget", n.Text),
					"write dollars with a decimal point, such as 0.50")
			}
			v.BudgetUSD = budget
		},
	})
}

func (f configForm) plant(node *input.Node, p *Plant) {
	if word := strings.ToLower(node.Text); word == "off" || word == "false" {
		p.MaxDefects = 0
		return
	}
	f.Fields(node, input.Fields{
		"max_defects": func(n *input.Node) { p.MaxDefects = f.Int(n, 0, 10_000) },
		"budget":      func(n *input.Node) { p.Budget, p.BudgetIsSet = f.Duration(n), true },
	})
}

func (f configForm) rules(node *input.Node) rules.Set {
	set := rules.Set{}
	fields := input.Fields{}
	for _, kind := range rules.Adjustable() {
		fields[string(kind)] = func(n *input.Node) {
			set[kind] = rules.Level(f.Choice(n, "level", string(rules.Block), string(rules.Warn), string(rules.Off)))
		}
	}
	f.Fields(node, fields)
	return set
}

func (f configForm) require(node *input.Node, what string, keys ...string) {
	for _, key := range keys {
		if n := node.Get(key); n == nil || strings.TrimSpace(n.Text) == "" && len(n.Items) == 0 {
			f.Fail(node.Line, fmt.Sprintf("this %s has no `%s`", what, key), fmt.Sprintf("add `%s:` with a value", key))
		}
	}
}

// name reads a name, which also serves as a folder and as the start of an id.
func (f configForm) name(n *input.Node, taken map[string]int) string {
	name := strings.TrimSpace(f.Text(n))
	if line, ok := taken[name]; ok {
		f.Fail(n.Line, fmt.Sprintf("the name %q is already used on line %d", name, line), "give each its own name")
	}
	taken[name] = n.Line
	leavesFolder := name != path.Clean(name) || name == "." || path.IsAbs(name) || strings.HasPrefix(name, "..")
	isUnprintable := strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsPrint(r) })
	if name != "" && (leavesFolder || isUnprintable) {
		f.Fail(n.Line, fmt.Sprintf("%q cannot be a name", name), "use letters, digits, - and _")
	}
	return name
}

func (f configForm) path(n *input.Node) string {
	if f.Text(n) == "" {
		return ""
	}
	if cleaned := f.Path(n.Line, withSlashes(n.Text)); cleaned != "." {
		return cleaned
	}
	return ""
}

func (f configForm) folders(list *input.Node) []string {
	folders := []string{}
	for _, n := range f.Items(list) {
		folder := f.path(n)
		folders = append(folders, folder)
		if folder == "" {
			f.Fail(n.Line, "this entry names no folder or file below the root", "name one, such as node_modules")
		}
	}
	return folders
}

func (f configForm) globs(list *input.Node) PathSet {
	patterns := f.Texts(list)
	for i, n := range f.Items(list) {
		glob, exclude := strings.CutPrefix(strings.TrimSpace(patterns[i]), "!")
		glob = f.Path(n.Line, withSlashes(glob))
		if glob == "." {
			glob = "**"
		}
		if !doublestar.ValidatePattern(glob) {
			f.Fail(n.Line, fmt.Sprintf("%q is not a valid glob", n.Text), `close each [ and {, or escape it with \`)
		}
		patterns[i] = glob
		if exclude {
			patterns[i] = "!" + glob
		}
	}
	return Globs(patterns...)
}

// withSlashes reads a path that was typed on Windows. A backslash before a bracket escapes it.
func withSlashes(typed string) string {
	return strings.NewReplacer(`\[`, `\[`, `\]`, `\]`, `\{`, `\{`, `\}`, `\}`, `\`, "/").Replace(typed)
}
