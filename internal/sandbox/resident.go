package sandbox

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"sync"
	"time"

	"github.com/earnedpass/earnedpass/internal/sandbox/mirror"
	"github.com/earnedpass/earnedpass/internal/sandbox/supervisor"
)

const inboxDir = scratchDir + "/inbox"

// Resident is a command that stays in its tree and does one piece of work after another.
// It takes no turn, so the caller must run nothing else while it works. It is not safe for concurrent use.
type Resident struct {
	tree   *Tree
	cancel context.CancelFunc
	news   chan struct{} // it has printed something, or been measured
	ended  chan struct{}

	mu     sync.Mutex
	usage  supervisor.Usage
	output tail

	result supervisor.Result // once it has ended
	err    error
}

// Start starts a resident, which needs a MemoryLimit. The tree runs no other command until it is stopped.
func (t *Tree) Start(ctx context.Context, c Command) (*Resident, error) {
	t.used = true
	job, err := t.prepare(c)
	if err == nil {
		err = t.supervise()
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	r := &Resident{tree: t, cancel: cancel, news: make(chan struct{}, 1), ended: make(chan struct{})}
	count := t.box.counter()
	go func() {
		defer close(r.ended)
		defer context.AfterFunc(t.closing, cancel)()
		r.result, r.err = t.parent.Run(ctx, job, &r.output, &r.output, func(usage supervisor.Usage) {
			count(usage)
			r.mu.Lock()
			r.usage = usage
			r.mu.Unlock()
			select {
			case r.news <- struct{}{}:
			default:
			}
		})
	}()
	return r, nil
}

// Inbox returns the folder in which the resident finds its next work. It can write there too.
func (r *Resident) Inbox() string { return filepath.Join(r.tree.folder, inboxDir) }

// Reset makes the tree, HOME, TMPDIR and the inbox pristine, and then writes files in the tree and the inbox.
// The resident is alive meanwhile, so no link is followed.
func (r *Resident) Reset(inTree, inInbox map[string]string) error {
	t := r.tree
	err := errors.Join(
		t.mirror.Show(t.layout.image, treeDir, homeDir, tmpDir), mirror.RemoveAll(t.mirror.Root(), inboxDir))
	for name, content := range inInbox {
		err = errors.Join(err, t.write(t.mirror.Root(), path.Join(inboxDir, name), content))
	}
	if err != nil {
		return fmt.Errorf("filling a private tree: %w", err)
	}
	return t.edit(nil, inTree)
}

// Await waits for a piece of work, within the time limits of c. It asks isDone whenever the resident prints.
// A resident that passes a limit is stopped.
func (r *Resident) Await(c Command, isDone func() bool) (Outcome, error) {
	out, before := Outcome{Started: time.Now()}, r.used()
	overdue := time.NewTimer(c.Timeout)
	defer overdue.Stop()
	for done := false; !done && !out.TimedOut; {
		select {
		case <-r.ended:
			out.Exit, out.OutOfMemory = r.result.Exit, r.result.OutOfMemory
			return out, r.err
		case <-overdue.C:
			out.TimedOut = true
		case <-r.news:
			done = isDone()
			out.CPU = r.used().CPU - before.CPU
			out.TimedOut = !done && c.CPULimit > 0 && out.CPU > c.CPULimit
		}
	}
	if out.TimedOut {
		r.Stop()
	}
	return out, nil
}

// LeftBehind reports whether a stray process, or a file that Reset cannot remove, would meet its next work.
func (r *Resident) LeftBehind() bool { return r.used().LeftBehind }

func (r *Resident) used() supervisor.Usage {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.usage
}

// HasEnded reports whether the resident can do no more work.
func (r *Resident) HasEnded() bool {
	select {
	case <-r.ended:
		return true
	default:
		return false
	}
}

// Stop ends the resident and all that it started, and returns the end of what they printed.
func (r *Resident) Stop() string {
	r.cancel()
	<-r.ended
	r.tree.stop() // and its private /tmp with it
	return r.output.String()
}
