// Package hook serves Claude Code's hooks. It lets the verifier agent stop only
// with the verdict that a replay of its rows bears out, and where the client lets
// it go regardless, gives the parent our verdict in place of the agent's words.
package hook

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/earnedpass/earnedpass/internal/hook/state"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

const (
	// Timeout is how long the settings let a hook run. Claude Code takes one that runs longer for a pass.
	Timeout = 10 * time.Minute
	// deadline leaves time to answer before that.
	deadline = Timeout - time.Minute
)

// Options says where the hook runs.
type Options struct {
	Root       string // from -C, or ""
	ProjectDir string // CLAUDE_PROJECT_DIR, or ""
	Environ    []string
}

// server answers one event.
type server struct {
	Options
	*event
	store state.Store
}

// Serve answers the event on stdin. What it cannot read, it refuses. An event
// that does not concern the verifier is let through without a look at the project.
func Serve(ctx context.Context, opts Options, stdin io.Reader) Answer {
	answer := serve(ctx, opts, stdin)
	answer.Refusal = SeemsMissing.ReplaceAllString(answer.Refusal, "cannot find the file")
	return answer
}

// SeemsMissing matches the words for which Claude Code takes a stop hook's exit 2
// to mean that its script is missing, and lets the agent go. A refusal may quote anything.
var SeemsMissing = regexp.MustCompile(`(?i)no such file( or directory)?|can't open( file)?`)

func serve(ctx context.Context, opts Options, stdin io.Reader) Answer {
	e, err := readEvent(stdin)
	if err != nil {
		return Answer{Refusal: "earnedpass hook: " + err.Error()}
	}
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	s := &server{Options: opts, event: e, store: state.Find(opts.Environ)}

	switch {
	case e.Name == PreToolUse && e.callsVerifier():
		return s.launch()
	case e.Name == SubagentStart && e.inVerifier():
		return s.start(ctx)
	case e.Name == PreToolUse && e.Tool == handbackTool && e.inVerifier():
		return s.handback(ctx)
	// An agent that is not named may be the verifier.
	case e.Name == SubagentStop && (e.inVerifier() || e.AgentType == nil), e.Name == Stop && e.inVerifier():
		return s.stop(ctx)
	case e.Name == PostToolUse && e.callsVerifier():
		return s.returned(ctx)
	case e.Name == PostToolUseFailure && e.callsVerifier():
		return s.crashed()
	case e.Name == UserPromptSubmit && e.inVerifier():
		return s.start(ctx) // under --agent, each prompt begins a run
	case e.Name == UserPromptSubmit:
		return s.notified(ctx)
	case e.Name == Stop:
		return s.parentStop(ctx)
	}
	return Answer{}
}

// root returns the project's folder. A session that has moved into a git worktree works on that copy.
func (s *server) root() (string, error) {
	return workspace.ResolveRoot(cmp.Or(s.Root, worktreeOf(s.Cwd), s.ProjectDir, s.Cwd, "."))
}

// worktreeOf returns the linked worktree that holds dir, if the verifier is set up in it.
func worktreeOf(dir string) string {
	for ; filepath.IsAbs(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if git, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			if _, err := os.Stat(filepath.Join(dir, ".claude", "agents", Agent+".md")); err == nil && !git.IsDir() {
				return dir
			}
			break
		}
	}
	return ""
}

// run returns the record of an agent in this session, or nil. One from another project says nothing of this one.
func (s *server) run(agent string) (latest *state.Run) {
	here, _ := s.root() // a root that cannot be found has no runs
	project, _ := workspace.ResolveRoot(cmp.Or(s.Root, s.ProjectDir, s.Cwd, "."))
	for _, run := range s.store.InSession(s.Session) {
		isOurs := run.Agent == agent && (run.Root == here || run.Root == project)
		if isOurs && (latest == nil || run.Started.After(latest.Started)) {
			latest = run
		}
	}
	return latest
}
