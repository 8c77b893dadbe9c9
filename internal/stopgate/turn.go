package stopgate

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/earnedpass/earnedpass/internal/change"
	"github.com/earnedpass/earnedpass/internal/hook/state"
	"github.com/earnedpass/earnedpass/internal/results"
)

// The names of a session's records.
const (
	turnRecord        = "turn"
	uncommittedRecord = "uncommitted" // apart, since it can be large and only a run needs it
	runRecord         = "run"
	replyRecord       = "reply"
)

// turn is an agent's work from a prompt to the stop that is let through.
type turn struct {
	Began  time.Time `json:"began"`
	Commit string    `json:"commit,omitempty"` // "" outside git, and before the first commit
	Tree   string    `json:"tree,omitempty"`   // the digest of the files at the start; "" if that was not seen

	Refusals int    `json:"refusals,omitempty"`
	Said     string `json:"said,omitempty"` // all that the agent had said by the last refusal
	// EndedOn is the digest of the files with which the agent was let go.
	EndedOn string `json:"ended_on,omitempty"`
	// Told is the last notice, which is not given twice.
	Told string `json:"told,omitempty"`
}

// start records the files as the agent finds them.
func (g *gate) start(ctx context.Context) error {
	// A turn that was refused or interrupted goes on, or else its edits would never be judged.
	// Some clients send a refusal, a notice or the end of a background task as a prompt.
	isOpen := !g.turn.Began.IsZero() && g.turn.EndedOn == ""
	isOurs := g.turn.Told != "" && strings.Contains(g.Prompt, g.turn.Told)
	if isOpen || isOurs || !g.turn.Began.IsZero() && strings.Contains(g.Prompt, "<task-notification>") {
		return nil
	}
	state.Find(g.Environ).ForgetOldSessions()
	tree, err := g.digest(ctx)
	if err != nil {
		return err
	}
	g.turn = turn{Began: g.called, Commit: g.head(ctx), Tree: tree}
	var uncommitted *change.Uncommitted
	if g.turn.Commit != "" {
		c, err := g.repo.Compare(ctx, g.turn.Commit)
		if err != nil {
			return err
		}
		uncommitted, err = c.Copy(g.isByproduct)
		if err != nil {
			return err
		}
	}
	if err := g.records.Save(uncommittedRecord, uncommitted); err != nil {
		return err
	}
	return g.records.Save(turnRecord, g.turn)
}

func (g *gate) head(ctx context.Context) string {
	if g.repo == nil {
		return ""
	}
	return g.repo.Head(ctx)
}

// digest returns text that changes when the project's files do.
func (g *gate) digest(ctx context.Context) (string, error) {
	if g.repo != nil {
		return g.repo.Digest(ctx, g.isByproduct)
	}
	folder, err := change.Folder(g.Root)
	if err != nil {
		return "", err
	}
	return g.stamps(folder.HeadFiles.Select(func(name string) bool { return !g.isByproduct(name) })), nil
}

// isByproduct reports whether a file is one that running the tests, the client or this program leaves behind.
func (g *gate) isByproduct(name string) bool {
	return name == results.DefaultFile || state.IsByproduct(name) || strings.HasPrefix(name, g.store+"/")
}

// installed returns text that changes when packages are installed in the project, which git ignores.
func (g *gate) installed() string {
	var names []string
	for _, pattern := range []string{"node_modules", "*/node_modules", "vendor", "*venv/lib/*/site-packages"} {
		found, _ := fs.Glob(os.DirFS(g.Root), pattern) // the patterns are valid
		names = append(names, found...)
	}
	return g.stamps(names)
}

func (g *gate) stamps(names []string) string {
	sum := sha256.New()
	for _, name := range names {
		fmt.Fprintln(sum, name, state.Stamp(filepath.Join(g.Root, name)))
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
