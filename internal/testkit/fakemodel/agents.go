package fakemodel

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

// dialect is the API of one more coding agent's model.
type dialect struct {
	path  string // what the path of a request for a reply ends in
	parse func(body []byte) (*Request, error)
	write func(w io.Writer, reply Reply, serial int) // as server-sent events
}

func startDialect(t testing.TB, d dialect) *Server {
	t.Helper()
	s := &Server{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, d.path) {
			http.NotFound(w, r)
			return
		}
		request, err := d.parse(body)
		if err != nil {
			t.Errorf("fakemodel: unreadable request: %v", err)
			writeError(w, http.StatusBadRequest)
			return
		}
		request.Header, request.Body = r.Header, string(body)
		step, serial := s.record(request)
		w.Header().Set("Content-Type", "text/event-stream")
		d.write(w, step(request), serial)
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Claude prepares the pinned Claude Code to answer one prompt in a folder, with a shell.
func (s *Server) Claude(t testing.TB, dir, prompt string) *exec.Cmd {
	t.Helper()
	cmd := patient(t, Client(t), "-p", prompt, "--permission-mode", "dontAsk", "--allowedTools", "Bash")
	cmd.Dir, cmd.Env = dir, s.Env(t)
	return cmd
}

// patient prepares a client whose hooks run a project's suite several times.
func patient(t testing.TB, client string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 4*clientTimeout)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, client, args...)
	cmd.WaitDelay = time.Second
	return cmd
}

// agentCommand prepares a pinned client to run in a folder, with a cleared environment.
// Its home holds one file of settings.
func agentCommand(t testing.TB, dir, settingsFile, settings, client string, args ...string) *exec.Cmd {
	t.Helper()
	home := t.TempDir()
	name := filepath.Join(home, settingsFile)
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := patient(t, testkit.Installed(t, "agents/node_modules/.bin/"+client), args...)
	cmd.Dir, cmd.Env = dir, testkit.Env(t, "HOME="+home)
	return cmd
}
