package setup

import (
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/stopgate"
)

// addGates installs the stop gate for each client.
func (in *installer) addGates(clients []*stopgate.Client) error {
	for _, c := range clients {
		name, dir := c.Settings, ""
		if c.AtTop {
			name, dir = path.Join(in.top, name), in.prefix
		}
		edit := func(s settings) error { return s.addGate(c, dir) }
		if err := in.editSettings(name, c.ParseSettings, edit); err != nil {
			return err
		}
		if c.Trust != "" {
			in.step("%s", c.Trust)
		}
	}
	if len(clients) > 0 && in.findProgram("earnedpass") == "" {
		in.step("Put earnedpass on PATH. Until then the stop gate verifies nothing, and says so at each stop.")
	}
	return nil
}

// warnOfDisabledHooks names each setting with which a client runs none of the hooks that init adds.
func (in *installer) warnOfDisabledHooks(clients []*stopgate.Client, hasVerifier bool) {
	asked := map[string]bool{"claude": hasVerifier}
	for _, c := range clients {
		asked[c.Name] = true
	}
	for _, c := range stopgate.Clients() {
		var files []string // in order of precedence
		key, off := "disableAllHooks", "true"
		switch {
		case !asked[c.Name]:
			continue
		case c.Name == "claude":
			files = []string{localSettingsFile, c.Settings, filepath.Join(in.claudeHome(), "settings.json")}
		case c.Name == "gemini":
			files = []string{c.Settings, filepath.Join(in.getenv("HOME"), c.Settings)}
			key, off = "hooksConfig.enabled", "false"
		default:
			continue
		}
		var all []settings
		for _, name := range files {
			if node, err := c.ParseSettings(name, []byte(in.text(name))); err == nil {
				all = append(all, settings{name, node})
			}
		}
		if s, value := setting(all, strings.Split(key, ".")...); value.Text == off {
			in.step("Remove `%s` from %s. Until then %s runs no hook, and nothing is verified.", key, s.file, c.Title)
		}
	}
}

// addGate adds the hooks that are not there yet. One that the user has edited stays as it is.
func (s settings) addGate(c *stopgate.Client, dir string) error {
	if c.Flat && s.Kind == input.Map && s.Get("version") == nil {
		s.Pairs = append(s.Pairs, input.Pair{Key: "version", Value: integer(1)})
	}
	for _, h := range c.Hooks {
		entries, err := s.listAt("hooks", h.Event)
		if err != nil {
			return err
		}
		if strings.Contains(entries.JSON(), c.Mark(h.Moment)) {
			continue
		}
		entry := &input.Node{Kind: input.Map, Pairs: []input.Pair{
			{Key: "type", Value: text("command")}, {Key: c.CommandKey, Value: text(c.Command(h.Moment, dir))},
		}}
		if dir != "" {
			entry.Pairs = append(entry.Pairs, input.Pair{Key: "cwd", Value: text(".")})
		}
		if h.Moment == stopgate.Stop {
			limit := integer(int(stopgate.Limit / c.TimeoutUnit))
			entry.Pairs = append(entry.Pairs, input.Pair{Key: c.TimeoutKey, Value: limit})
		}
		if !c.Flat {
			handlers := &input.Node{Kind: input.List, Items: []*input.Node{entry}}
			entry = &input.Node{Kind: input.Map, Pairs: []input.Pair{{Key: "hooks", Value: handlers}}}
		}
		entries.Items = append(entries.Items, entry)
	}
	return nil
}

func integer(n int) *input.Node { return &input.Node{Kind: input.Scalar, Text: strconv.Itoa(n)} }
