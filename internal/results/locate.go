package results

import (
	"path"
	"path/filepath"
)

// Relocate makes each absolute location inside the repository a path from root, as all others are.
func (r *Results) Relocate(root string) {
	relocate := func(name *string) {
		below, err := filepath.Rel(root, *name)
		inRepository := err == nil && filepath.IsLocal(path.Join(r.Dir, below))
		if filepath.IsAbs(*name) && inRepository {
			*name = below
		}
	}
	for i := range r.Cases {
		relocate(&r.Cases[i].Path)
	}
	for i := range r.Findings {
		relocate(&r.Findings[i].Path)
	}
	if r.Fault != nil {
		relocate(&r.Fault.Path)
	}
}
