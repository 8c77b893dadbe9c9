package setup

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/earnedpass/earnedpass/internal/hook"
	"github.com/earnedpass/earnedpass/internal/hook/state"
)

const fireTimeout = 30 * time.Second

// ourCommand matches the command lines that doctor will run: one of our scripts, or the program itself.
var ourCommand = regexp.MustCompile(`^(earnedpass hook|(bash )?"?\$\{?CLAUDE_PROJECT_DIR\}?"?/[\w./-]+"?) \|\| exit 2$`)

// checkOurs audits a set-up that uses `earnedpass hook`.
func (d *doctor) checkOurs(ctx context.Context, handlers []*handler, agents []*agent) {
	ours := slices.DeleteFunc(slices.Clone(handlers), func(h *handler) bool { return !h.isOurs() })
	if len(ours) == 0 {
		return
	}
	const again = "Run earnedpass init --claude."
	if !slices.ContainsFunc(agents, func(a *agent) bool { return a.name == hook.Agent }) {
		d.fault("hook-unmatched", ours[0].place,
			fmt.Sprintf("The project has no agent named %q, the only one that this hook guards.", hook.Agent), again)
	}
	if _, err := state.Find(d.environ).Key(); err != nil {
		d.fault("hook-missing", ours[0].place, "The hook has nowhere to keep its records: "+err.Error()+".",
			"Give it a home folder that it can write.")
	}
	for _, w := range wiring() {
		name, _, _ := strings.Cut(w.matcher, "|")
		serves := func(h *handler) bool { return h.event == w.event && (name == "" || h.selects(name)) }
		if !slices.ContainsFunc(ours, serves) {
			d.fault("hook-missing", place{ours[0].file, 1}, fmt.Sprintf("earnedpass is not hooked to %s, so %s.",
				w.event, w.without), again+" It leaves alone an entry that is there, so remove a wrong one first.")
		}
	}
	for _, h := range ours {
		d.checkOurEntry(h)
		if h.event == hook.SubagentStop {
			d.fire(ctx, h)
		}
	}
}

func (d *doctor) checkOurEntry(h *handler) {
	if !endsInBlock.MatchString(h.command()) {
		d.fault("exit-1", h.place, "If this command cannot start, its status is not 2, and Claude Code goes ahead.",
			"End it in `|| exit 2`.")
	}
	if at(h.node, "async").Text == "true" {
		d.fault("cannot-block", h.place, "An `async` hook is not waited for, so it cannot block.", "Remove `async`.")
	}
	timeout := at(h.node, "timeout")
	if seconds, err := strconv.ParseFloat(timeout.Text, 64); err == nil && seconds < hook.Timeout.Seconds() {
		d.fault("cannot-block", place{h.file, timeout.Line},
			"Claude Code takes a hook that times out for a pass, and a replay may take longer than this.",
			fmt.Sprintf("Set `timeout` to %.0f. The hook itself refuses before that.", hook.Timeout.Seconds()))
	}
}

// fire checks that the hook refuses a verifier that claims a pass with no results. It
// runs our own script in an empty project, so that an audit never starts a repository's code.
func (d *doctor) fire(ctx context.Context, h *handler) {
	if d.findProgram("earnedpass") == "" {
		d.fault("hook-missing", h.place, "earnedpass is not on PATH, so the hook refuses every verifier.",
			"Install it where Claude Code's shell finds it.")
		return
	}
	pristine := readShell("", templateText("require-results.sh"), nil).text
	edited := slices.IndexFunc(h.scripts[1:], func(s *script) bool { return s.text != pristine })
	if edited >= 0 || !ourCommand.MatchString(h.command()) {
		where := h.place
		if edited >= 0 {
			where = place{h.scripts[edited+1].file, 1}
		}
		d.fault("hook-not-fired", where,
			"This is not what init writes, so it was not run, and nothing shows that it blocks.",
			"Remove it, and run earnedpass init --claude. Put commands of your own in another hook.")
		return
	}
	status, output, err := d.fireOnce(ctx)
	if err != nil || status != 2 || !strings.Contains(output, "Nothing was executed") {
		if err != nil {
			output = err.Error()
		}
		d.fault("hook-not-fired", h.place,
			fmt.Sprintf("Fired with no results, the hook did not refuse for that reason: exit %d, %q.", status, output),
			"Check that the earnedpass on PATH is this release.")
		return
	}
	d.checked("fired the hook with no results: it blocked, with exit 2")
}

func (d *doctor) fireOnce(ctx context.Context) (status int, output string, err error) {
	dir, err := os.MkdirTemp("", "earnedpass-doctor-")
	if err != nil {
		return 0, "", err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "SPEC.md"), []byte("# Anything\n"), 0o644); err != nil {
		return 0, "", err
	}
	event, _ := json.Marshal(map[string]string{ // text always encodes
		"hook_event_name": hook.SubagentStop, "session_id": "doctor", "cwd": dir,
		"agent_id": "doctor", "agent_type": hook.Agent, "last_assistant_message": "VERDICT: PASS",
	})
	ctx, cancel := context.WithTimeout(ctx, fireTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-c", templateText("require-results.sh"))
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = dir, strings.NewReader(string(event)), time.Second
	cmd.Env = append(slices.Clone(d.environ), "CLAUDE_PROJECT_DIR="+dir)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		return 0, "", err
	}
	return cmd.ProcessState.ExitCode(), strings.TrimSpace(string(out)), nil
}
