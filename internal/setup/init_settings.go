package setup

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/hook"
	"github.com/earnedpass/earnedpass/internal/input"
)

// allowRule lets the verifier execute its cases without asking.
const allowRule = "Bash(earnedpass case:*)"

// wire is one event that our hook must be given.
type wire struct {
	event, matcher string
	without        string // what goes wrong if the hook is not given this event
}

func wiring() []wire {
	return []wire{
		{
			hook.PreToolUse,
			"Agent|Task|SubagentHandback",
			"the verifier can be put in the background or on another model",
		},
		{hook.SubagentStart, hook.Agent, "an artifact that the verifier repairs goes unnoticed"},
		{hook.SubagentStop, hook.Agent, "the verifier can stop without having executed anything"},
		{
			hook.PostToolUse,
			"Agent|Task",
			"a verifier that runs out of turns, or is refused nine times, hands on its own verdict",
		},
		{
			hook.PostToolUseFailure,
			"Agent|Task",
			"the parent is not told that a verifier which crashed has verified nothing",
		},
		{hook.UserPromptSubmit, "", "a verifier in the background hands on its own verdict"},
		{hook.Stop, "", "a session can end on a verdict that was refused"},
	}
}

// command returns the wire's command line. Where every session fires the event, a
// script that has been deleted is passed over, or nobody could send a prompt.
func (w wire) command(script string) string {
	quoted := `"$CLAUDE_PROJECT_DIR"/` + script
	if w.matcher == "" {
		return fmt.Sprintf("[ ! -e %s ] || bash %[1]s || exit 2", quoted)
	}
	return quoted + " || exit 2"
}

var firstIndent = regexp.MustCompile(`(?m)^([ \t]+)"`)

// parser reads a client's settings.
type parser func(name string, data []byte) (*input.Node, error)

// editSettings applies an edit to a client's settings, on top of any earlier edit of this run.
func (in *installer) editSettings(name string, parse parser, edit func(settings) error) error {
	old, err := in.read(name)
	if err != nil {
		return err
	}
	content := old
	if at := slices.IndexFunc(in.Files, func(file FileChange) bool { return file.Name == name }); at >= 0 {
		if in.Files[at].Verb != kept {
			content = in.Files[at].content
		}
		in.Files = slices.Delete(in.Files, at, at+1)
	}
	merged, err := mergeSettings(name, content, parse, edit)
	if err != nil {
		return err
	}
	if bytes.Equal(merged, old) {
		in.keep(name)
		return nil
	}
	return in.update(name, string(merged))
}

// mergeSettings returns the edited settings, which keep their order, values, comments and layout.
func mergeSettings(name string, old []byte, parse parser, edit func(settings) error) ([]byte, error) {
	node, err := parse(name, old)
	if err != nil {
		return nil, err
	}
	if node.Kind == input.Empty {
		node.Kind = input.Map
	}
	before := node.JSON()
	if err := edit(settings{name, node}); err != nil {
		return nil, err
	}
	if node.JSON() == before {
		return old, nil
	}
	merged, err := rewrite(name, old, node)
	if err != nil {
		return nil, fmt.Errorf("writing %s: %w", name, err)
	}
	return bytes.ReplaceAll(merged, []byte("\n"), []byte(lineEnding(old))), nil
}

// rewrite returns the text of edited settings, indented as the old text was.
func rewrite(name string, old []byte, edited *input.Node) ([]byte, error) {
	text, err := input.Text(name, old)
	if err != nil {
		return nil, err
	}
	indent := "  "
	if found := firstIndent.FindSubmatch(text); found != nil {
		indent = string(found[1])
	}
	if len(bytes.TrimSpace(text)) > 0 && !json.Valid(text) {
		return keepingComments(text, edited, indent)
	}
	var out bytes.Buffer
	err = json.Indent(&out, []byte(edited.JSON()+"\n"), "", indent)
	return out.Bytes(), err
}

// addVerifier adds the verifier's hooks and its allow rule.
func (s settings) addVerifier(script string) error {
	allowed, err := s.listAt("permissions", "allow")
	if err != nil {
		return err
	}
	if !slices.Contains(words(allowed), allowRule) {
		allowed.Items = append(allowed.Items, text(allowRule))
	}
	for _, w := range wiring() {
		groups, err := s.listAt("hooks", w.event)
		if err != nil {
			return err
		}
		if wired := groups.JSON(); !strings.Contains(wired, script) && !callsHook(wired) {
			groups.Items = append(groups.Items, w.group(script))
		}
	}
	return nil
}

func (w wire) group(script string) *input.Node {
	seconds := integer(int(hook.Timeout.Seconds()))
	handler := &input.Node{Kind: input.Map, Pairs: []input.Pair{
		{Key: "type", Value: text("command")}, {
			Key:   "command",
			Value: text(w.command(script)),
		}, {Key: "timeout", Value: seconds},
	}}
	group := &input.Node{Kind: input.Map}
	if w.matcher != "" {
		group.Pairs = []input.Pair{{Key: "matcher", Value: text(w.matcher)}}
	}
	group.Pairs = append(group.Pairs, input.Pair{
		Key:   "hooks",
		Value: &input.Node{Kind: input.List, Items: []*input.Node{handler}},
	})
	return group
}

func text(s string) *input.Node { return &input.Node{Kind: input.Scalar, Text: s, Quoted: true} }

// listAt returns the list under a key of an object in the settings, making both if need be.
func (s settings) listAt(object, key string) (*input.Node, error) {
	if s.Kind != input.Map {
		return nil, &input.Error{
			File:    s.file,
			Line:    s.Line,
			Problem: "the settings are not a JSON object",
			Fix:     "put them in { }",
		}
	}
	holder, err := s.child(s.Node, object, input.Map, "an object")
	if err != nil {
		return nil, err
	}
	return s.child(holder, key, input.List, "a list")
}

func (s settings) child(parent *input.Node, key string, kind input.Kind, shape string) (*input.Node, error) {
	node := parent.Get(key)
	if node == nil {
		node = &input.Node{Kind: kind}
		parent.Pairs = append(parent.Pairs, input.Pair{Key: key, Value: node})
	}
	if node.Kind != kind {
		return nil, &input.Error{
			File:    s.file,
			Line:    node.Line,
			Problem: fmt.Sprintf("`%s` is not %s", key, shape),
			Fix:     "make it one, or remove it",
		}
	}
	return node, nil
}
