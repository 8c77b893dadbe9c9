package setup

import (
	"path"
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
		if err := in.editSettings(name, func(s settings) error { return s.addGate(c, dir) }); err != nil {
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
