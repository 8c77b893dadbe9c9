package setup

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/earnedpass/earnedpass/internal/hook"
	"github.com/earnedpass/earnedpass/internal/input"
)

// agent is a subagent's file.
type agent struct {
	settings // its front matter
	name     string
	body     string
	bodyLine int
}

var (
	verifierName = regexp.MustCompile(`(?i)verif|grader|judge`)
	frontMatter  = regexp.MustCompile(`(?s)^---[ \t]*(\n.*?)\n---[ \t]*(?:\n|$)`)
	description  = regexp.MustCompile(`(?m)^description:.*$`)
	// A criterion names what the work is held against, or is one of a list.
	standard = regexp.MustCompile(`(?i)\bspec(s|ification)?\b|requirement|criteri|rubric|contract|acceptance|edge.case`)
	listItem = regexp.MustCompile(`(?m)^\s*([-*]|\d+[.)])\s`)
	family   = regexp.MustCompile(`haiku|sonnet|opus`)
)

func (a *agent) isVerifier() bool { return verifierName.MatchString(a.name) }

func (d *doctor) readAgents() []*agent {
	var agents []*agent
	_ = fs.WalkDir(os.DirFS(d.root), agentsDir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && path.Ext(name) == ".md" {
			if a, err := parseAgent(name, d.text(name)); err == nil {
				agents = append(agents, a)
			} else if verifierName.MatchString(path.Base(name)) {
				d.unreadable(name, err)
			}
		}
		return nil // no folder, no agents
	})
	return agents
}

func parseAgent(file, text string) (*agent, error) {
	match := frontMatter.FindStringSubmatch(text)
	if match == nil {
		return nil, &input.Error{
			File:    file,
			Line:    1,
			Problem: "there is no front matter",
			Fix:     "start the file with `name` and `description` between two lines of ---",
		}
	}
	node, err := input.ParseYAML(file, []byte(match[1]))
	if err != nil {
		// Claude Code takes a description that is not valid YAML, such as one with a colon.
		node, err = input.ParseYAML(file, []byte(description.ReplaceAllString(match[1], "")))
		if err != nil {
			return nil, err
		}
	}
	name := at(node, "name").Text
	if name == "" {
		return nil, &input.Error{File: file, Line: 1, Problem: "the agent has no `name`", Fix: "add one"}
	}
	return &agent{settings{file, node}, name, text[len(match[0]):], strings.Count(match[0], "\n") + 1}, nil
}

// agentHandlers returns the hooks in an agent's front matter, where Stop means that agent's SubagentStop.
func (d *doctor) agentHandlers(a *agent) []*handler {
	handlers := d.readHandlers(a.settings)
	for _, h := range handlers {
		if h.event == hook.Stop || h.event == hook.SubagentStop {
			h.event, h.matcher = hook.SubagentStop, &input.Node{Text: a.name, Line: h.line}
		}
	}
	return handlers
}

func (a *agent) mayUse(tool string) bool {
	names := func(key string) []string { return strings.Fields(strings.Join(words(at(a.Node, key)), " ")) }
	tools := names("tools")
	allowed := a.Get("tools") == nil || slices.Contains(tools, tool) || slices.Contains(tools, "*")
	return allowed && !slices.Contains(names("disallowedTools"), tool)
}

func (d *doctor) checkVerifier(a *agent, all []settings, handlers []*handler) {
	d.checked("%s: the verifier %q", a.file, a.name)
	here := func(key string) place { return place{a.file, lineOf(a.Node, key)} }
	gates := slices.DeleteFunc(slices.Clone(handlers), func(h *handler) bool {
		return h.event != hook.SubagentStop || !h.selects(a.name)
	})
	if len(gates) == 0 {
		d.fault("hook-missing", here("name"),
			fmt.Sprintf("No SubagentStop hook matches %q, so it can stop without having executed anything.", a.name),
			"Run earnedpass init --claude.")
	}

	switch {
	case a.mayUse("Edit") || a.mayUse("MultiEdit") && a.Get("tools") != nil:
		d.fault("verifier-edits", here("tools"),
			"The verifier may use Edit, so it can repair what it judges and report a pass.",
			"Add `disallowedTools: Edit, Write`.")
	case a.mayUse("Write") && !slices.ContainsFunc(gates, (*handler).isOurs):
		d.warn("verifier-edits", here("tools"),
			"The verifier cannot use Edit, but Write and Bash can repair the artifact just as well.",
			"Run earnedpass init --claude: its hook compares the files before and after.")
	}
	if turns, err := strconv.Atoi(at(a.Node, "maxTurns").Text); err != nil || turns < 1 {
		d.fault("verifier-turns", here("maxTurns"),
			"The verifier has no turn limit, so one that is refused can go on for ever.", "Add `maxTurns: 12`.")
	}
	hasNoCriteria := !standard.MatchString(a.body) && len(listItem.FindAllString(a.body, -1)) < 3
	if hasNoCriteria {
		d.fault("verifier-criteria", place{a.file, a.bodyLine}, "The verifier has no criteria: "+
			"its file names no spec, requirement or list of checks, so it will approve what it is handed.",
			"Tell it to derive its own cases from the spec, edge cases included, and to ignore claims.")
	}

	fromEnv := func(name string) string {
		_, value := setting(all, "env", name)
		return cmp.Or(value.Text, d.getenv(name))
	}
	_, configured := setting(all, "model")
	main := modelFamily(cmp.Or(fromEnv("ANTHROPIC_MODEL"), configured.Text, "default"))
	own := modelFamily(cmp.Or(at(a.Node, "model").Text, fromEnv("CLAUDE_CODE_SUBAGENT_MODEL"), "inherit"))
	if own == "inherit" || own == main {
		other := "haiku"
		if main == other {
			other = "sonnet"
		}
		d.fault("verifier-model", here("model"),
			fmt.Sprintf("The verifier shares the main model (%s), and with it the author's blind spots.", main),
			fmt.Sprintf("Set `model: %s`.", other))
	}
}

func modelFamily(model string) string {
	model = strings.ToLower(model)
	if model == "default" {
		return "opus"
	}
	return cmp.Or(family.FindString(model), model)
}
