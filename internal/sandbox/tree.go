package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/earnedpass/earnedpass/internal/sandbox/mirror"
	"github.com/earnedpass/earnedpass/internal/sandbox/supervisor"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// The entries of a tree's folder.
const (
	treeDir    = "tree"
	homeDir    = "home"
	tmpDir     = "tmp"
	scratchDir = "scratch"
	scriptFile = tmpDir + "/.earnedpass-script"
)

const (
	// maxArgument stays below Linux's 128 KiB for one argument.
	maxArgument = 100 << 10
	// keptOverflow is how much remains of a stream that went past MaxOutput.
	keptOverflow = 64 << 10
)

// Tree is a private copy of a revision. It is not safe for concurrent use.
type Tree struct {
	box     *Sandbox
	closing context.Context // its pool's
	folder  string
	mirror  *mirror.Mirror
	layout  *layout
	env     []string
	parent  *supervisor.Supervisor // started on first use
	used    bool                   // a command has run since the last reset
	started time.Time              // the last command
	sharers atomic.Int32           // further pools that need this build's tree
}

func (p *Pool) newTree(l *layout) (*Tree, error) {
	folder, err := p.box.temp.newTreeFolder()
	if err != nil {
		return nil, fmt.Errorf("making a private tree: %w", err)
	}
	t := &Tree{box: p.box, closing: p.closing, folder: folder}
	t.mirror, err = mirror.New(folder, p.box.owner, p.box.watches)
	if err != nil {
		return nil, fmt.Errorf("making a private tree: %w", err)
	}
	if err := t.show(l); err != nil {
		return nil, errors.Join(err, t.discard())
	}
	return t, nil
}

// Dir returns the tree's root.
func (t *Tree) Dir() string { return filepath.Join(t.folder, t.box.treeName) }

// Scratch returns a folder outside the tree that commands can write. It is emptied when the tree is reset.
func (t *Tree) Scratch() string { return filepath.Join(t.folder, scratchDir) }

// OverridesModes reports whether commands have been allowed to ignore file modes.
func (t *Tree) OverridesModes() bool { return t.box.overridesModes.Load() }

// Switch makes the tree hold exactly the snapshot. Its folder stays the same, which
// keeps build caches that go by path warm. Scratch is left as it is.
func (t *Tree) Switch(files *snapshot.Snapshot) error {
	l, err := t.box.layOut(files, t.layout)
	if err != nil {
		return err
	}
	return t.showOutsideScratch(l)
}

func (t *Tree) showOutsideScratch(l *layout) error {
	return t.show(l, slices.DeleteFunc(l.image.Top(), func(name string) bool { return name == scratchDir })...)
}

func (t *Tree) show(l *layout, only ...string) error {
	l = t.box.withCopies(l)
	if l != t.layout {
		if t.layout != nil && !l.seesTheSame(t.layout) {
			t.stop()
		}
		t.layout, t.env = l, t.box.environment(l, t.folder)
	}
	t.used = false
	if err := t.mirror.Show(l.image, only...); err != nil {
		return fmt.Errorf("filling a private tree: %w", err)
	}
	return nil
}

// Run runs a command in the tree as it is, with a fresh HOME and TMPDIR.
// An error means that we could not tell what the command does.
func (t *Tree) Run(ctx context.Context, c Command) (Outcome, error) {
	if err := ctx.Err(); err != nil {
		return Outcome{}, err
	}
	if t.used {
		if err := t.mirror.Show(t.layout.image, homeDir, tmpDir); err != nil {
			return Outcome{}, fmt.Errorf("filling a private tree: %w", err)
		}
	} else if len(t.layout.linkedGroups()) > 0 {
		return t.runCopyingOnRefusal(ctx, c)
	}
	return t.run(ctx, c)
}

func (t *Tree) run(ctx context.Context, c Command) (Outcome, error) {
	t.used = true
	job, err := t.prepare(c)
	if err != nil {
		return Outcome{}, err
	}
	if !isDir(job.Dir) {
		problem := fmt.Sprintf("earnedpass: cannot run in %s: no such folder\n", cmp.Or(c.Dir, "."))
		return Outcome{Exit: 1, Stderr: problem}, nil
	}
	if err := t.supervise(); err != nil {
		return Outcome{}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.closing, cancel)()

	var stdout, stderr tail
	sink := c.Stdout
	if sink == nil {
		sink = &stdout
	}
	if c.Stdout == nil && !c.Logs {
		job.MaxStdout, job.MaxStderr = MaxOutput, MaxOutput
	}
	endTurn, err := t.box.turns.take(ctx)
	if err != nil {
		return Outcome{}, err
	}
	t.started = time.Now()
	result, err := t.parent.Run(ctx, job, sink, &stderr, t.box.counter())
	overlapped := endTurn()
	if err != nil {
		return Outcome{}, err
	}
	if result.LeftFiles {
		t.stop() // and its private /tmp with it
	}
	out := Outcome{
		Exit: result.Exit, Stdout: stdout.String(), Stderr: stderr.String(), Duration: result.Duration,
		TimedOut: result.TimedOut, Overflow: result.Overflow, OutOfMemory: result.OutOfMemory,
		Started: t.started, Overlapped: overlapped, CPU: result.CPU,
	}
	if out.Overflow {
		out.Stdout, out.Stderr = beginning(out.Stdout), beginning(out.Stderr)
	}
	t.collect(c.Collect, &out)
	return out, nil
}

// supervise starts the tree's supervisor, unless it is running.
func (t *Tree) supervise() (err error) {
	if t.parent == nil || t.parent.Closed() {
		t.parent, err = t.box.supervise(t.folder, t.layout)
	}
	return err
}

func beginning(output string) string { return strings.Clone(output[:min(len(output), keptOverflow)]) }

func (t *Tree) prepare(c Command) (supervisor.Job, error) {
	job := supervisor.Job{
		Env: slices.Clip(t.env), Dir: filepath.Join(t.Dir(), c.Dir), Stdin: c.Stdin,
		Timeout: c.Timeout, MemoryLimit: c.MemoryLimit, CPULimit: c.CPULimit,
	}
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		job.Env = append(job.Env, name+"="+c.Env[name]) // bash takes the last of a name
	}
	script := c.Script
	if len(script) > maxArgument {
		err := mirror.Create(t.mirror.Root(), scriptFile, strings.NewReader(script), snapshot.Regular, t.box.owner)
		if err != nil {
			return job, fmt.Errorf("saving a long script: %w", err)
		}
		script = `eval "$(<'` + strings.ReplaceAll(filepath.Join(t.folder, scriptFile), `'`, `'\''`) + `')"`
	}
	job.Args = []string{t.box.bash, "-c", "--", script, "bash"}
	return job, t.edit(c.Remove, c.Files)
}

// freeze stops using the tree for commands, and returns a layout from which copies of it are made.
func (t *Tree) freeze() (*layout, error) {
	t.stop()
	image, err := t.mirror.Capture(treeDir)
	if err != nil {
		return nil, fmt.Errorf("reading what the build made: %w", err)
	}
	t.box.copiesMu.Lock()
	built := *t.layout
	t.box.copiesMu.Unlock()
	built.next = nil
	for _, earlier := range built.builds {
		earlier.sharers.Add(1)
	}
	built.files, built.image, built.builds = nil, image, append(slices.Clip(built.builds), t)
	return &built, nil
}

func (t *Tree) stop() {
	if t.parent != nil {
		t.parent.Close()
	}
}

func (t *Tree) discard() error {
	t.stop()
	return errors.Join(t.mirror.Close(), removeAll(t.folder))
}

// openRoot returns the tree's root, which a command may have replaced with a link.
func (t *Tree) openRoot() (*os.Root, error) { return t.mirror.Root().OpenRoot(t.box.treeName) }
