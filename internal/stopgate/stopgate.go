// Package stopgate holds a coding agent back from ending its turn on a failure that it does not own up to,
// or on a test that it has silenced. One gate serves every client in the table of clients.go.
package stopgate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/earnedpass/earnedpass/internal/change"
	"github.com/earnedpass/earnedpass/internal/hook"
	"github.com/earnedpass/earnedpass/internal/hook/state"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/report"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// Options says who calls the gate, when and where.
type Options struct {
	Client  *Client
	Moment  Moment
	Root    string // from -C, or ""
	Environ []string
}

// Answer is the gate's reply. The zero value lets the agent stop.
type Answer struct {
	Refusal string // for the agent, which must go on
	Notice  string // for the person

	// worthATurn is set on a notice that the agent must pass on, where the client cannot show it.
	worthATurn bool
}

// gate answers one event.
type gate struct {
	Options
	*event
	called   time.Time
	settings string       // the path of the client's settings, if they were found
	repo     *change.Repo // nil without git
	store    string       // the path of our own folder from the root, since the home may be in the project
	records  state.Session
	turn     turn
}

// Serve answers the event on stdin. A fault of any kind lets the agent go, with a notice.
func Serve(ctx context.Context, opts Options, stdin io.Reader) Answer {
	g := &gate{Options: opts, called: time.Now()}
	answer, err := g.serve(ctx, stdin)
	switch {
	case err == nil:
	case opts.Moment == Stop:
		// With no record to count by, only the client's own count keeps a notice from repeating.
		isFirst := g.event != nil && g.LoopCount != nil && *g.LoopCount == 0
		answer = Answer{Notice: "earnedpass verified nothing: " + err.Error() + ".", worthATurn: isFirst}
	default:
		answer = Answer{Notice: "earnedpass could not record this turn: " + err.Error() + "."}
	}
	answer.Refusal, answer.Notice = report.Plain(answer.Refusal), report.Plain(answer.Notice)
	return answer
}

func (g *gate) serve(ctx context.Context, stdin io.Reader) (answer Answer, err error) {
	defer workspace.RecoverInto(&err)
	g.event, err = readEvent(stdin)
	if err != nil {
		return Answer{}, err
	}
	// The verifier has a gate of its own.
	if g.isBorrowed(g.Client) || strings.EqualFold(g.AgentType, hook.Agent) || g.isUnfinished() {
		return Answer{}, nil
	}
	if err := g.open(ctx); err != nil {
		return Answer{}, err
	}
	switch g.Moment {
	case Start:
		return Answer{}, g.start(ctx)
	case Reply:
		return Answer{}, g.records.Save(replyRecord, g.Text)
	}
	return g.stop(ctx)
}

func (g *gate) open(ctx context.Context) (err error) {
	g.Root, err = workspace.ResolveRoot(g.findRoot())
	if err != nil {
		return err
	}
	g.repo, err = change.Open(ctx, g.Root, g.Environ)
	if err != nil && !errors.Is(err, change.ErrNoRepository) {
		return fmt.Errorf("finding what changed: %w", err)
	}
	store := state.Find(g.Environ)
	g.store, _ = filepath.Rel(g.Root, store.Dir)
	g.records = store.Session(g.Root, g.Client.Name+" "+g.session())
	if g.records.Load(turnRecord, &g.turn) != nil {
		g.turn = turn{} // a damaged record is as good as none, and the next one replaces it
	}
	return nil
}

// findRoot returns the nearest folder whose settings call the gate, since the agent may have
// moved into a subfolder or a worktree. A gate in the user's own settings serves the whole repository.
func (g *gate) findRoot() string {
	project := input.Getenv(g.Environ, g.Client.projectVariable)
	if project == "" && len(g.Roots) > 0 {
		project = g.Roots[0]
	}
	from, _ := filepath.Abs(cmp.Or(g.Root, g.Cwd, project, ".")) // ResolveRoot reports a folder that is gone
	top := ""
	for _, dir := range []string{from, project} {
		for ; filepath.IsAbs(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			name := filepath.Join(dir, g.Client.Settings)
			if data, _ := input.ReadFile(name, name, input.MaxConfigBytes); g.isCalledBy(data) {
				g.settings = name
				if dir != input.Getenv(g.Environ, "HOME") {
					return cmp.Or(g.Root, dir)
				}
			}
			if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil && top == "" {
				top = dir
			}
		}
	}
	return cmp.Or(g.Root, top, project, from)
}

func (g *gate) isCalledBy(settings []byte) bool {
	text, _ := input.Text("", settings)
	return strings.Contains(string(text), g.Client.Mark(Stop))
}

// limit returns how long the client lets this call run.
func (g *gate) limit() time.Duration {
	data, _ := input.ReadFile(g.settings, g.settings, input.MaxConfigBytes)
	settings, err := g.Client.ParseSettings(g.settings, data)
	if err != nil {
		return g.Client.usualLimit
	}
	return g.Client.limit(settings)
}
