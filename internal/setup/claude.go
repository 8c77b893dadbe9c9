package setup

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
)

const localSettingsFile = ".claude/settings.local.json"

// settings is one of a client's settings files, or an agent's front matter.
type settings struct {
	file string
	*input.Node
}

// checkClaude audits the project's hooks and verifiers, and reports whether it has a hook.
func (d *doctor) checkClaude(ctx context.Context) bool {
	var all []settings // in order of precedence
	var handlers []*handler
	for _, name := range []string{localSettingsFile, settingsFile} {
		data, err := d.read(name)
		var node *input.Node
		if err == nil {
			node, err = input.ParseJSON(name, data)
		}
		if err != nil {
			d.unreadable(name, err)
			continue
		}
		all, handlers = append(all, settings{name, node}), append(handlers, d.readHandlers(settings{name, node})...)
	}
	agents := d.readAgents()
	for _, a := range agents {
		handlers = append(handlers, d.agentHandlers(a)...)
	}
	d.checkTrust(ctx, all, agents)

	userFile := filepath.Join(d.claudeHome(), "settings.json")
	if node, err := input.ParseJSON(userFile, []byte(d.text(userFile))); err == nil {
		all = append(all, settings{userFile, node})
	}
	if s, value := setting(all, "disableAllHooks"); value.Text == "true" && len(handlers) > 0 {
		d.fault("hooks-disabled", place{s.file, value.Line}, "`disableAllHooks` turns every gate off.", "Remove it.")
	}
	for _, h := range handlers {
		d.checkHandler(h, agents)
	}
	d.checkUnusedScripts(handlers)
	d.checkOurs(ctx, handlers, agents)
	for _, a := range agents {
		if a.isVerifier() {
			d.checkVerifier(a, all, handlers)
		}
	}
	if len(handlers) > 0 {
		d.checked("%s of Claude Code", count(len(handlers), "hook"))
	}
	return len(handlers) > 0
}

// setting returns the value that wins, and the file that gives it.
func setting(all []settings, keys ...string) (settings, *input.Node) {
	for _, s := range all {
		if value := at(s.Node, keys...); value.Kind != input.Empty {
			return s, value
		}
	}
	return settings{}, &input.Node{}
}

func (p *project) claudeHome() string {
	return cmp.Or(p.getenv("CLAUDE_CONFIG_DIR"), filepath.Join(p.getenv("HOME"), ".claude"))
}

// trusted reports whether the user has accepted Claude Code's trust dialog for the project.
func (p *project) trusted() bool {
	name := filepath.Join(cmp.Or(p.getenv("CLAUDE_CONFIG_DIR"), p.getenv("HOME")), ".claude.json")
	var state struct {
		Projects map[string]struct {
			Trusted bool `json:"hasTrustDialogAccepted"`
		} `json:"projects"`
	}
	data, err := input.ReadFile(name, name, input.MaxResultsBytes)
	if err != nil || json.Unmarshal(data, &state) != nil {
		return false
	}
	return state.Projects[p.root].Trusted || state.Projects[p.path(p.top)].Trusted
}

// checkTrust finds what Claude Code drops, with at most a line on stderr, until the workspace is trusted.
func (d *doctor) checkTrust(ctx context.Context, all []settings, agents []*agent) {
	if d.trusted() {
		return
	}
	const fix = "Start claude in this folder once, and accept the trust dialog."
	for _, s := range all {
		allowed := at(s.Node, "permissions", "allow")
		if len(allowed.Items) > 0 && (s.file != localSettingsFile || d.tracks(ctx, s.file)) {
			d.fault("untrusted", place{s.file, allowed.Line},
				fmt.Sprintf("This workspace has not been trusted, so Claude Code drops %s of `permissions.allow`. "+
					"A verifier may then be unable to run anything.", count(len(allowed.Items), "rule")),
				fix+" Or pass the rules with --allowedTools.")
		}
	}
	for _, a := range agents {
		if a.Get("hooks") != nil {
			d.fault("untrusted", place{a.file, lineOf(a.Node, "hooks")},
				"This workspace has not been trusted, so Claude Code silently drops an agent's own hooks.",
				fix+" Or move them to "+settingsFile+".")
		}
	}
}

func (p *project) tracks(ctx context.Context, name string) bool {
	if p.repo == nil {
		return false
	}
	tracked, _ := p.repo.Tracks(ctx, name) // checkPlan reports a git that fails
	return tracked
}

// checkUnusedScripts finds a gate that was written and never wired up.
func (d *doctor) checkUnusedScripts(handlers []*handler) {
	for _, name := range d.filesIn(hooksDir) {
		stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
		used := slices.ContainsFunc(handlers, func(h *handler) bool {
			return slices.ContainsFunc(h.scripts, func(s *script) bool {
				return s.file == name || strings.Contains(s.text, stem)
			})
		})
		s := readScript(name, d.text(name), nil)
		isGate := path.Ext(name) != ".md" && (len(s.exitTwo) > 0 || callsHook(s.text))
		if isGate && !used {
			d.warn("hook-unmatched", place{name, 1}, "No hook in this project's settings runs this script.",
				"Add it under `hooks` in "+settingsFile+", or delete it.")
		}
	}
}
