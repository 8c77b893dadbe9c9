package sandbox

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/earnedpass/earnedpass/internal/snapshot"
)

var errClosed = errors.New("the pool of trees is closed")

// Pool lends trees that all start with the same files. It makes one tree for each
// concurrent user, and none before the first. It is safe for concurrent use.
type Pool struct {
	box    *Sandbox
	files  *snapshot.Snapshot // nil in a built pool
	layout func() (*layout, error)

	closing context.Context
	cancel  context.CancelFunc
	users   sync.WaitGroup

	mu   sync.Mutex
	idle []*Tree
}

// Pool returns a pool of trees that hold the snapshot.
func (s *Sandbox) Pool(files *snapshot.Snapshot) *Pool {
	return s.newPool(files, sync.OnceValues(func() (*layout, error) { return s.layOut(files, nil) }))
}

func (s *Sandbox) newPool(files *snapshot.Snapshot, layout func() (*layout, error)) *Pool {
	p := &Pool{box: s, files: files, layout: layout}
	p.closing, p.cancel = context.WithCancel(context.Background())
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pools[p] = true
	if s.first == nil {
		s.first = files
	}
	return p
}

// Run runs a command in a pristine tree.
func (p *Pool) Run(ctx context.Context, c Command) (out Outcome, err error) {
	err = p.With(ctx, func(t *Tree) error {
		out, err = t.Run(ctx, c)
		return err
	})
	return out, err
}

// With lends one pristine tree until use returns.
func (p *Pool) With(ctx context.Context, use func(*Tree) error) error {
	t, err := p.take(ctx, &p.box.spare)
	if err != nil {
		return err
	}
	defer p.giveBack(t)
	return use(t)
}

// Build returns a pool whose trees start from the command's result, or nil if the command failed.
// The build's own tree stays, read-only, for the sake of absolute paths in what it made.
func (p *Pool) Build(ctx context.Context, c Command) (*Pool, Outcome, error) {
	c.Logs = true
	return p.BuildWith(ctx, func(t *Tree) (Outcome, error) { return t.Run(ctx, c) })
}

// BuildWith is Build for a caller that runs the command itself, in the tree that it is lent.
func (p *Pool) BuildWith(ctx context.Context, run func(*Tree) (Outcome, error)) (*Pool, Outcome, error) {
	t, err := p.take(ctx, &p.box.spareForBuilds)
	if err != nil {
		return nil, Outcome{}, err
	}
	out, err := run(t)
	if err != nil || !out.succeeded() {
		p.giveBack(t)
		return nil, out, err
	}
	defer p.users.Done()
	built, err := t.freeze()
	if err != nil {
		return nil, out, errors.Join(err, t.discard())
	}
	pool := p.box.newPool(nil, func() (*layout, error) { return built, nil })
	return pool, out, nil
}

// Close ends the pool's commands and frees its trees. Pools built from it keep working.
func (p *Pool) Close() error {
	p.mu.Lock()
	first := p.closing.Err() == nil
	p.cancel()
	p.mu.Unlock()
	if !first {
		return nil
	}
	p.users.Wait()
	p.box.mu.Lock()
	delete(p.box.pools, p)
	p.box.mu.Unlock()
	trees := p.idle
	p.idle = nil
	if p.files != nil {
		return closeAll(trees, (*Tree).discard)
	}
	built, _ := p.layout()
	unused := slices.DeleteFunc(slices.Clone(built.builds), func(t *Tree) bool { return t.sharers.Add(-1) >= 0 })
	return errors.Join(closeAll(trees, p.box.spare.keep), closeAll(unused, p.box.spareForBuilds.keep))
}

// take resets a tree only now, so that the last command in it costs no reset.
func (p *Pool) take(ctx context.Context, spare *spareTrees) (*Tree, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	p.mu.Lock()
	if p.closing.Err() != nil {
		p.mu.Unlock()
		return nil, errClosed
	}
	p.users.Add(1)
	var t *Tree
	if last := len(p.idle) - 1; last >= 0 {
		t, p.idle = p.idle[last], p.idle[:last]
	}
	p.mu.Unlock()
	if t == nil {
		t = spare.take(p.closing)
	}

	layout, err := p.layout()
	if err == nil && t != nil {
		if t.show(layout) == nil {
			return t, nil
		}
		_ = t.discard() // whatever a command did to it, a new tree is pristine
	}
	if err == nil {
		t, err = p.newTree(layout)
	}
	if err != nil {
		p.users.Done()
		return nil, err
	}
	return t, nil
}

func (p *Pool) giveBack(t *Tree) {
	p.mu.Lock()
	p.idle = append(p.idle, t)
	p.mu.Unlock()
	p.users.Done()
}
