package fakemodel

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

// clientTimeout ends a client that a wrong script keeps talking.
const clientTimeout = 2 * time.Minute

// Client returns the path of the pinned Claude Code, or skips the test.
func Client(t testing.TB) string {
	t.Helper()
	return testkit.Installed(t, "node_modules/.bin/claude")
}

// Env returns a cleared environment in which `claude` is the pinned client and
// talks to this server alone. A later entry overrides an earlier one.
func (s *Server) Env(t testing.TB, extra ...string) []string {
	t.Helper()
	bin := t.TempDir()
	if err := os.Symlink(Client(t), filepath.Join(bin, "claude")); err != nil {
		t.Fatal(err)
	}
	env := testkit.Env(t)
	for i, entry := range env {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok {
			env[i] = "PATH=" + bin + ":" + path
		}
	}
	return slices.Concat(env, []string{
		"ANTHROPIC_BASE_URL=" + s.URL, "ANTHROPIC_API_KEY=" + Key,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_MAX_RETRIES=0",
	}, extra)
}

// Command prepares the pinned client to run in a folder, with Env. Give it to testkit.Run.
func (s *Server) Command(t testing.TB, dir string, args ...string) *exec.Cmd {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), clientTimeout)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, Client(t), args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, s.Env(t), time.Second
	return cmd
}
