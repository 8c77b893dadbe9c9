package setup

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/hook"
	"github.com/earnedpass/earnedpass/internal/input"
)

// handler is one hook in the settings.
type handler struct {
	place
	event   string
	matcher *input.Node
	node    *input.Node
	scripts []*script // its command line, and then the files that it runs
}

// blockingEvents are those on which exit 2 stops something.
func blockingEvents() []string {
	return []string{
		"PreToolUse", "PermissionRequest", "UserPromptSubmit", "UserPromptExpansion", "Stop", "SubagentStop",
		"PostToolBatch",
		"TeammateIdle", "TaskCreated", "TaskCompleted", "ConfigChange", "PreCompact", "Elicitation",
		"ElicitationResult", "WorktreeCreate", "PreModelSwitch", "PreSkillShellCommand",
	}
}

// passiveEvents go ahead whatever their hooks answer.
func passiveEvents() []string {
	return []string{
		"PostToolUse", "PostToolUseFailure", "PermissionDenied", "SubagentStart", "SessionStart", "SessionEnd",
		"Setup", "Notification", "Interrupt", "PostModelSwitch", "DirectoryAdded", "MessageDisplay",
		"StopFailure", "PostCompact", "InstructionsLoaded", "CwdChanged", "FileChanged", "WorktreeRemove",
	}
}

var (
	plainMatcher = regexp.MustCompile(`^[\w|, -]+$`)
	unquotedRoot = regexp.MustCompile(`^[^"]*\$\{?CLAUDE_PROJECT_DIR`)
	crlfShebang  = regexp.MustCompile(`^#!.*\r\n`)
)

func (d *doctor) readHandlers(s settings) []*handler {
	var handlers []*handler
	mistyped := func(node *input.Node, what string) {
		d.fault("unreadable", place{s.file, node.Line},
			"One value of the wrong type can silently turn off every hook in this file.", "Make this "+what+".")
	}
	if hooks := s.Get("hooks"); hooks != nil && hooks.Kind != input.Map {
		mistyped(hooks, "an object, with a list for each event")
	}
	for _, event := range at(s.Node, "hooks").Pairs {
		if known := slices.Concat(blockingEvents(), passiveEvents()); !slices.Contains(known, event.Key) {
			d.unknownEvent(place{s.file, event.Line}, event.Key, known)
		}
		if event.Value.Kind != input.List {
			mistyped(event.Value, "a list")
		}
		for _, group := range event.Value.Items {
			if at(group, "hooks").Kind != input.List {
				mistyped(at(group, "hooks"), "an object with a list under `hooks`")
			}
			if matcher := at(group, "matcher"); matcher.Kind > input.Scalar {
				mistyped(matcher, "one string, with | between names")
			}
			for _, node := range at(group, "hooks").Items {
				if timeout := at(node, "timeout"); timeout.Quoted {
					mistyped(timeout, "a number of seconds, without quotes")
				}
				if node.Get("type") == nil {
					mistyped(node, "an object with `\"type\": \"command\"`")
				}
				handlers = append(handlers, &handler{
					place:   place{s.file, lineOf(node, "command")},
					event:   event.Key,
					matcher: at(group, "matcher"),
					node:    node,
				})
			}
		}
	}
	return handlers
}

// unknownEvent is a fault for a typo, and a warning for what a later release may have added.
func (d *doctor) unknownEvent(where place, event string, known []string) {
	for _, name := range known {
		similar := strings.HasPrefix(input.Suggest(event, []string{strings.ToLower(name)}), "did")
		lengthGap := max(len(name)-len(event), len(event)-len(name))
		if similar && lengthGap <= 1 {
			d.fault("hook-unmatched", where, fmt.Sprintf("There is no event %q, so its hooks never run.", event),
				fmt.Sprintf("Did you mean %q?", name))
			return
		}
	}
	d.warn("hook-unmatched", where, fmt.Sprintf("%q is not an event that this release knows.", event),
		"Check its spelling.")
}

// selects reports whether the handler's matcher takes a tool's or an agent's name.
func (h *handler) selects(name string) bool {
	switch matcher := h.matcher.Text; {
	case matcher == "" || matcher == "*":
		return true
	case plainMatcher.MatchString(matcher):
		names := strings.FieldsFunc(matcher, func(r rune) bool { return strings.ContainsRune("|, ", r) })
		return slices.Contains(names, name)
	default:
		matched, err := regexp.MatchString(matcher, name)
		return matched || err != nil && strings.Contains(matcher, "(?") // a look-around, which only JavaScript has
	}
}

// command returns the handler as a line of shell, also where it gives a program and its `args`.
func (h *handler) command() string {
	command, args := at(h.node, "command").Text, h.node.Get("args")
	if args == nil {
		return command
	}
	return `"` + strings.Join(append([]string{command}, words(args)...), `" "`) + `"`
}

func (h *handler) any(is func(*script) bool) bool { return slices.ContainsFunc(h.scripts, is) }

func (h *handler) isOurs() bool { return h.any(func(s *script) bool { return callsHook(s.text) }) }

// where returns the place of the first of the lines that pick finds in a script.
func (h *handler) where(pick func(*script) []int) (place, bool) {
	for i, s := range slices.Backward(h.scripts) {
		if lines := pick(s); len(lines) > 0 && i > 0 {
			return place{s.file, lines[0]}, true
		} else if len(lines) > 0 {
			return h.place, true
		}
	}
	return place{}, false
}

func (d *doctor) checkHandler(h *handler, agents []*agent) {
	d.checkMatcher(h, agents)
	if h.command() == "" {
		return // a prompt or a URL, which cannot be read from here
	}
	d.loadScripts(h)
	if !h.isOurs() {
		d.checkStatus(h)
	}
}

func (d *doctor) checkMatcher(h *handler, agents []*agent) {
	where, matcher := place{h.file, h.matcher.Line}, h.matcher.Text
	switch h.event {
	case hook.SubagentStart, hook.SubagentStop:
		names := []string{"general-purpose", "Explore", "Plan"}
		for _, a := range agents {
			names = append(names, a.name)
		}
		for _, file := range d.filesIn(filepath.Join(d.claudeHome(), "agents"), ".md") {
			if a, err := parseAgent(file, d.text(file)); err == nil {
				names = append(names, a.name)
			}
		}
		// A plugin's agents have a colon in their names, and are not read.
		if !slices.ContainsFunc(names, h.selects) && !strings.Contains(matcher, ":") {
			d.fault("hook-unmatched", where, fmt.Sprintf("The matcher %q selects no agent, so this hook never runs.",
				matcher), "Write an agent's whole name: "+strings.Join(names, ", ")+".")
		}
	case hook.PreToolUse, hook.PostToolUse:
		for _, tool := range []string{"Bash", "Edit", "Write", "Read", "Agent"} {
			lower := strings.ToLower(matcher)
			meansTool := lower == strings.ToLower(tool) || strings.HasPrefix(matcher, tool+"(")
			if meansTool && !h.selects(tool) {
				d.fault("hook-unmatched", where, fmt.Sprintf("The matcher %q selects no tool, so this hook never runs.",
					matcher), fmt.Sprintf("Write %q.", tool))
			}
		}
	}
}

// loadScripts reads the command line and the files that it runs, and finds those that cannot start.
func (d *doctor) loadScripts(h *handler) {
	vars := []string{"CLAUDE_PROJECT_DIR=" + d.root, "HOME=" + d.getenv("HOME")}
	line := readShell(h.file, h.command(), vars)
	h.scripts = []*script{line}
	const passes = "Claude Code takes a hook that cannot start for a pass."
	dir := d.root // "" once it cannot be known
	for _, c := range line.calls {
		if c.words[0] == "cd" {
			dir = fromFolder(dir, c.words[len(c.words)-1])
			continue
		}
		name, interpreted := c.target()
		if !interpreted && !strings.Contains(name, "/") {
			if name != "" && !isBuiltin(name) && d.findProgram(name) == "" {
				d.fault("hook-missing", h.place, fmt.Sprintf("%s is not on PATH. %s", name, passes),
					"Install it, or correct the command.")
			}
			continue
		}
		name = fromFolder(dir, name)
		if name == "" {
			continue
		}
		if below, err := filepath.Rel(d.root, name); err == nil && filepath.IsLocal(below) {
			name = filepath.ToSlash(below)
		}
		info, err := os.Stat(d.path(name))
		if err != nil || info.IsDir() {
			d.fault("hook-missing", h.place, fmt.Sprintf("The script %s is missing. %s", name, passes),
				"Put it there, or correct the path.")
			continue
		}
		if !interpreted && info.Mode()&0o111 == 0 {
			d.fault("hook-not-executable", place{name, 1}, "The script is not executable. "+passes,
				"Run chmod +x "+name)
		}
		if raw, _ := d.read(name); !interpreted && crlfShebang.Match(raw) {
			d.fault("hook-not-executable", place{name, 1},
				"Its first line ends in CRLF, so it names no interpreter. "+passes, "Save it with LF line ends.")
		}
		h.scripts = append(h.scripts, readScript(name, d.text(name), vars))
	}
	if strings.ContainsAny(d.root, " \t") && unquotedRoot.MatchString(h.command()) {
		d.fault("hook-missing", h.place, "The project's path has a space, which splits this command. "+passes,
			`Write "$CLAUDE_PROJECT_DIR" in double quotes.`)
	}
}

// fromFolder returns the path that a name has from a folder, or "" if the name is relative and the folder is unknown.
func fromFolder(dir, name string) string {
	switch {
	case filepath.IsAbs(name):
		return name
	case dir == "" || name == "":
		return ""
	}
	return filepath.Join(dir, name)
}

func isBuiltin(name string) bool {
	const builtins = "command exec eval source . " +
		"type hash trap wait kill return shift unset umask ulimit break continue"
	return slices.Contains(strings.Fields(builtins), name)
}
