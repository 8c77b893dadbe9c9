package coverage

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/sandbox"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// Meters measures many commands in the trees of one pool, and sets the instruments up once for each tree.
// It is safe for concurrent use.
type Meters struct {
	files   *snapshot.Snapshot
	targets []*codediff.File
	byTree  sync.Map // *sandbox.Tree to *Meter
}

// NewMeters returns the meters of trees that hold files. It returns nil if no target's language has an instrument.
func NewMeters(files *snapshot.Snapshot, targets []*codediff.File) *Meters {
	all := instruments()
	if !slices.ContainsFunc(targets, func(target *codediff.File) bool { return all[target.Language] != nil }) {
		return nil
	}
	return &Meters{files: files, targets: targets}
}

// Start is the package's Start, for a tree that has just been reset. The next reset removes the meter's folder.
func (s *Meters) Start(tree *sandbox.Tree) (*Meter, error) {
	kept, found := s.byTree.Load(tree)
	if !found {
		m, err := Start(tree, s.files, s.targets)
		if err == nil {
			s.byTree.Store(tree, m)
		}
		return m, err
	}
	m, _ := kept.(*Meter)
	if m == nil {
		return nil, nil
	}
	if err := errors.Join(os.Mkdir(m.dir, 0o700), sandbox.Fill(m.dir, m.written)); err != nil {
		return nil, fmt.Errorf("preparing to measure coverage: %w", err)
	}
	return m, nil
}

// AddRan adds the lines that ran in another command. It takes none of that command's claims about other lines.
func (r Record) AddRan(other Record) {
	for name, from := range other {
		for line, ran := range from.Lines {
			if ran {
				f := r.Of(name)
				f.Loaded, f.Lines[line] = true, true
			}
		}
		for line, origins := range from.Reach {
			f := r.Of(name)
			if f.Reach[line] == nil {
				f.Reach[line] = map[Origin]bool{}
			}
			maps.Copy(f.Reach[line], origins)
		}
	}
}
