package provider

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/earnedpass/earnedpass/internal/input"
)

// The release of Claude Code that the tests run and the Action installs.
const (
	ClientPackage = "@anthropic-ai/claude-code"
	ClientVersion = "2.1.358"
)

// Claude starts Claude Code. It is safe for concurrent use.
type Claude struct {
	path     string
	environ  []string
	mask     *strings.Replacer
	checkout string
	dirs     []string // those of PATH that are outside the checkout
	// newFolder makes one that the change's code cannot write, or that code could choose what gets the key.
	newFolder func() (string, error)
	// down is why no call can work: there is no client, or the API has already refused us.
	down atomic.Pointer[Failure]
}

// FindClaude looks for the client on environ's PATH, but never in the checkout,
// whose files must not be handed the key. Without one, every call is a *Failure.
func FindClaude(environ []string, checkout string, newFolder func() (string, error)) *Claude {
	c := &Claude{newFolder: newFolder, checkout: checkout, environ: claudeEnviron(environ), mask: keyMask(environ)}
	c.dirs = slices.DeleteFunc(filepath.SplitList(input.Getenv(environ, "PATH")), func(dir string) bool {
		return !isOutside(dir, checkout)
	})
	c.path = c.find("claude")
	if c.IsMissing() {
		c.down.Store(&Failure{
			Cause: "there is a key, but no `claude` on PATH outside the checkout",
			Fix: "install it with `npm install -g " + ClientPackage + "@" + ClientVersion + "`, or unset " +
				ClaudeAccess(environ),
		})
	}
	return c
}

// IsMissing reports whether no client was found.
func (c *Claude) IsMissing() bool { return c.path == "" }

// find returns the first program of that name outside the checkout, or "".
func (c *Claude) find(name string) string {
	for _, dir := range c.dirs {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && isOutside(path, c.checkout) {
			return path
		}
	}
	return ""
}

func (c *Claude) pathVariable() string {
	return "PATH=" + strings.Join(c.dirs, string(filepath.ListSeparator))
}

// isOutside reports whether a path exists, and neither lies in the folder nor leads there.
func isOutside(path, folder string) bool {
	target, err := filepath.EvalSymlinks(path)
	inside, statErr := os.Stat(folder)
	if errors.Join(err, statErr) != nil || !filepath.IsAbs(path) {
		return false
	}
	for _, at := range []string{filepath.Clean(path), target} {
		for ; at != filepath.Dir(at); at = filepath.Dir(at) {
			if info, err := os.Stat(at); err == nil && os.SameFile(info, inside) {
				return false
			}
		}
	}
	return true
}

// command prepares the client for a conversation, in the empty folder home.
func (c *Claude) command(ctx context.Context, home string, task *Task) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.path,
		"--print", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json",
		// Not --bare or --safe-mode: both still apply the `env` of settings that they find.
		"--setting-sources", "", "--restricted", "--disable-slash-commands", "--no-session-persistence",
		// A server of the type "sdk" is spoken to over the client's own standard streams.
		"--strict-mcp-config", "--mcp-config",
		`{"mcpServers":{"`+serverName+`":{"type":"sdk","name":"`+serverName+`"}}}`,
		"--tools", "", "--allowedTools", strings.Join(task.toolNames(), ","), "--permission-mode", "dontAsk",
		"--system-prompt", task.System, "--model="+task.Model,
		"--max-turns", strconv.Itoa(task.Turns),
		"--max-budget-usd", strconv.FormatFloat(task.USD, 'f', -1, 64),
	)
	cmd.Dir, cmd.WaitDelay = home, time.Second
	cmd.Env = append(slices.Clone(c.environ), c.pathVariable(),
		"HOME="+home, "TMPDIR="+home, "CLAUDE_CONFIG_DIR="+filepath.Join(home, "config"),
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"CLAUDE_CODE_DISABLE_ATTACHMENTS=1",                 // or @path in a prompt inlines that file
		"CLAUDE_CODE_MAX_RETRIES="+strconv.Itoa(maxRetries), // the default spends three minutes on a wrong key
		"API_TIMEOUT_MS=180000",
		"ENABLE_TOOL_SEARCH=false", // a search for our few tools would cost a turn
	)
	return cmd
}
