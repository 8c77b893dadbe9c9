package sandbox

import (
	"context"
	"math"
	"sync"

	"golang.org/x/sync/semaphore"
)

type aloneKey struct{}

// Alone returns a context in which each command waits until no other runs, and keeps the others waiting.
// Commands share the machine's ports and services, so only such a run shows that a failure is its own.
func Alone(ctx context.Context) context.Context { return context.WithValue(ctx, aloneKey{}, true) }

// turns decides when a command may start.
type turns struct {
	all   int64
	slots *semaphore.Weighted

	mu               sync.Mutex
	running, started int
}

func newTurns(jobs int) *turns {
	all := int64(jobs)
	if jobs <= 0 {
		all = math.MaxInt32
	}
	return &turns{all: all, slots: semaphore.NewWeighted(all)}
}

// take waits for a turn. The function that ends it reports whether another command ran meanwhile.
func (t *turns) take(ctx context.Context) (end func() (overlapped bool), err error) {
	slots := int64(1)
	if ctx.Value(aloneKey{}) != nil {
		slots = t.all
	}
	if err := t.slots.Acquire(ctx, slots); err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.running++
	t.started++
	joined, number := t.running > 1, t.started
	return func() bool {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.running--
		t.slots.Release(slots)
		return joined || t.started != number
	}, nil
}
