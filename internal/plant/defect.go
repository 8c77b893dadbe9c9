// Package plant puts defects into private trees, to see which checks notice.
package plant

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/plant/mutate"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// Defect is one bug to plant: generated, or known from a patch or a revision.
type Defect struct {
	ID     string
	Path   string
	Line   int
	Change string

	// A generated defect shares its file's text with the others in that file.
	source string
	edit   mutate.Edit
	guts   bool // it replaces all that a function does

	// texts replace whole files, for a run that looks for something other than a catch.
	texts map[string]string

	// A known defect may add, edit and remove any number of files.
	known     map[string]*snapshot.Content
	knownDiff string
}

const maxSourceBytes = 1 << 20

// Generate returns the defects of one file, in order. A link, a generated file
// and one past 1 MiB have none.
func Generate(files *snapshot.Snapshot, name string) ([]*Defect, error) {
	data, err := readRegular(files, name)
	if err != nil || len(data) > maxSourceBytes || lang.IsGenerated(name, string(data)) {
		return nil, err
	}
	source := string(data)
	var defects []*Defect
	for _, edit := range mutate.Edits(name, source) {
		lineStart := strings.LastIndexByte(source[:edit.Start], '\n') + 1
		sum := sha256.Sum256(fmt.Appendf(nil, "%d %d %s", edit.Start-lineStart, edit.End-edit.Start, edit.New))
		defects = append(defects, &Defect{
			ID: fmt.Sprintf("%s:%d:%x", name, edit.Line, sum[:3]), Path: name, Line: edit.Line, Change: edit.Change,
			source: source, edit: edit,
		})
	}
	return defects, nil
}

// Paths returns the files that the defect changes.
func (d *Defect) Paths() []string {
	switch {
	case d.known != nil:
		return slices.Sorted(maps.Keys(d.known))
	case d.texts != nil:
		return slices.Sorted(maps.Keys(d.texts))
	}
	return []string{d.Path}
}

// overlay returns the files that plant the defect.
func (d *Defect) overlay() map[string]string {
	if d.texts != nil {
		return d.texts
	}
	return together([]*Defect{d})
}

// together returns the files that plant generated defects which do not overlap. The lines that they replace stay,
// as a comment at the end, so that a test which only searches the source for them does not count as a catch.
func together(defects []*Defect) map[string]string {
	files, edits, replaced := map[string]string{}, map[string][]mutate.Edit{}, map[string][]string{}
	for _, d := range defects {
		start := strings.LastIndexByte(d.source[:d.edit.Start], '\n') + 1
		rest, _, _ := strings.Cut(d.source[d.edit.End:], "\n")
		files[d.Path], edits[d.Path] = d.source, append(edits[d.Path], d.edit)
		replaced[d.Path] = append(replaced[d.Path], d.source[start:d.edit.End]+rest)
	}
	for name, source := range files {
		files[name], _ = lang.OfText(name, source).Commented(
			mutate.Apply(source, edits[name]), strings.Join(replaced[name], "\n"))
	}
	return files
}

// Into returns the files with the defect in them.
func (d *Defect) Into(files *snapshot.Snapshot) (*snapshot.Snapshot, error) {
	if d.known != nil {
		return files.With(d.known), nil
	}
	mode, err := files.Mode(d.Path)
	return files.With(map[string]*snapshot.Content{d.Path: snapshot.Bytes(mode, []byte(d.edit.Apply(d.source)))}), err
}

// Record returns the defect as results hold it, with no status yet.
func (d *Defect) Record() results.Defect {
	diff := d.knownDiff
	if d.known == nil {
		diff = unified(d.Path, d.source, d.edit.Apply(d.source))
	}
	return results.Defect{ID: d.ID, Path: d.Path, Line: d.Line, Change: d.Change, Diff: diff, CaughtBy: []string{}}
}

// unified is a diff that git apply and plant --patch both take.
func unified(name, before, after string) string {
	const context = 1
	diff, _ := udiff.ToUnified("a/"+name, "b/"+name, before, udiff.Lines(before, after), context) // these edits fit
	return diff
}

// Sample returns at most n defects, spread over as many lines as it can, the
// first choices first. The same code always gives the same sample.
func Sample(defects []*Defect, n int) []*Defect {
	type place struct {
		path string
		line int
	}
	rank, turn, taken := map[*Defect]string{}, map[*Defect]int{}, map[place]int{}
	for _, d := range defects {
		sum := sha256.Sum256([]byte(d.ID))
		rank[d] = string(sum[:8])
	}
	drawn := slices.SortedFunc(slices.Values(defects), func(a, b *Defect) int { return cmp.Compare(rank[a], rank[b]) })
	for _, d := range drawn {
		turn[d] = taken[place{d.Path, d.Line}]
		taken[place{d.Path, d.Line}]++
	}
	slices.SortStableFunc(drawn, func(a, b *Defect) int { return cmp.Compare(turn[a], turn[b]) })
	return drawn[:min(n, len(drawn))]
}

// compileError returns a compiler's complaint about the defect's files, or "". A case that
// compiles as it runs, as with go run, fails then without having tested anything.
func (d *Defect) compileError(output string) string {
	for _, complaint := range lang.CompileErrors(output) {
		for _, name := range d.Paths() {
			if path.Base(complaint.File) == path.Base(name) {
				return "it does not compile: " + complaint.Message
			}
		}
	}
	return ""
}
