package sandbox

import (
	"context"
	"sync"
)

// spareTrees keeps a few trees of builds that are done with. The next build then rewrites
// only the files that differ, instead of copying the whole project.
type spareTrees struct {
	mu    sync.Mutex
	limit int
	trees []*Tree
}

// keep takes over a tree, and removes it if there are enough.
func (s *spareTrees) keep(t *Tree) error {
	t.stop()
	s.mu.Lock()
	hasRoom := len(s.trees) < s.limit
	if hasRoom {
		s.trees = append(s.trees, t)
	}
	s.mu.Unlock()
	if !hasRoom {
		return t.discard()
	}
	return nil
}

// take returns a tree for the pool that closing belongs to, or nil. The caller must reset it.
func (s *spareTrees) take(closing context.Context) *Tree {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.trees) == 0 {
		return nil
	}
	t := s.trees[0]
	s.trees, t.closing = s.trees[1:], closing
	t.sharers.Store(0)
	return t
}

func (s *spareTrees) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	trees := s.trees
	s.trees, s.limit = nil, 0
	return closeAll(trees, (*Tree).discard)
}
