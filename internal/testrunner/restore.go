package testrunner

import (
	"path"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// Restoration is the head's files, with the base's versions of some tests put back.
type Restoration struct {
	base, head *Source
	texts      map[string]string   // the edited files
	homes      map[string]string   // the file that each whole test was put in, by family
	helpers    map[string][]string // the files that were added for each whole test's sake
}

// NewRestoration starts with the head's files as they are.
func NewRestoration(base, head *Source) *Restoration {
	return &Restoration{
		base: base, head: head,
		texts: make(map[string]string), homes: make(map[string]string), helpers: make(map[string][]string),
	}
}

// Add puts a base test back, and reports whether its runner found a way.
func (r *Restoration) Add(t *Test) bool {
	restorer, ok := t.runner.(Restorer)
	return r.homes[t.Family] != "" || ok && restorer.Restore(r, t)
}

// AddFile puts back a whole file of the base.
func (r *Restoration) AddFile(name string) { r.texts[name] = r.base.text(name) }

// blamer is a Restorer whose restored tests build as one, though they are in no package.
type blamer interface {
	// blames reports whether a fault lies in a restored test.
	blames(r *Restoration, t *Test, cause Fault) bool
}

// IsBystander reports whether a fault that kept a restored test from running lies in another one.
func (r *Restoration) IsBystander(t *Test, cause Fault) bool {
	if b, ok := t.runner.(blamer); ok {
		return !b.blames(r, t, cause)
	}
	isBlamed := func(file string) bool { return strings.Contains(cause.Detail, path.Base(file)) }
	return t.Folder != "" && !isBlamed(r.homes[t.Family]) && !slices.ContainsFunc(r.helpers[t.Family], isBlamed)
}

// Files returns the head's files with the tests in them.
func (r *Restoration) Files() *snapshot.Snapshot {
	edits := make(map[string]*snapshot.Content)
	for name, text := range r.texts {
		mode, err := r.base.Mode(name)
		if err != nil || !mode.IsRegular() { // a file that only we make
			mode = snapshot.Regular
		}
		edits[name] = snapshot.Bytes(mode, []byte(text))
	}
	return r.head.With(edits)
}

// text returns a file as it is so far.
func (r *Restoration) text(file string) string {
	if text, ok := r.texts[file]; ok {
		return text
	}
	return strings.Join(r.head.Lines(file), "\n")
}
