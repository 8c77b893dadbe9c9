package plant

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// MaxPatchBytes is the limit on a patch, and on each file that it edits.
const MaxPatchBytes = 8 << 20

// readRegular returns a file's first bytes, one more than any limit here, or nil for a link or no file.
func readRegular(files *snapshot.Snapshot, name string) ([]byte, error) {
	if !files.Has(name) {
		return nil, nil
	}
	r, mode, err := files.Open(name)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	defer r.Close()
	if mode == snapshot.Link {
		return nil, nil
	}
	return io.ReadAll(io.LimitReader(r, MaxPatchBytes+1))
}

// FromRevision returns the defect that puts the named files back as they were in old.
// It returns nil if they are the same there.
func FromRevision(revision string, head, old *snapshot.Snapshot, names []string) (*Defect, error) {
	edits := map[string]*snapshot.Content{}
	for _, name := range names {
		edits[name] = nil
		if !old.Has(name) {
			continue
		}
		r, mode, err := old.Open(name)
		if err != nil {
			return nil, fmt.Errorf("reading %s at %s: %w", name, revision, err)
		}
		data, err := io.ReadAll(r)
		_ = r.Close()
		if err != nil {
			return nil, fmt.Errorf("reading %s at %s: %w", name, revision, err)
		}
		edits[name] = snapshot.Bytes(mode, data)
	}
	return known("from:"+revision, "as at "+revision, head, edits)
}

// known makes a defect of edits, located at the first line that they change. It returns nil if there is none.
func known(id, change string, head *snapshot.Snapshot, edits map[string]*snapshot.Content) (*Defect, error) {
	d, planted := &Defect{ID: id, Change: change, known: edits}, head.With(edits)
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		before, err := readRegular(head, name)
		if err != nil {
			return nil, err
		}
		after, err := readRegular(planted, name)
		if err != nil {
			return nil, err
		}
		modeBefore, _ := head.Mode(name) // 0 for no file
		modeAfter, _ := planted.Mode(name)
		if bytes.Equal(before, after) && modeBefore == modeAfter {
			continue
		}
		if d.Path == "" {
			same := 0
			for same < min(len(before)-1, len(after)) && before[same] == after[same] {
				same++
			}
			d.Path, d.Line = name, 1+bytes.Count(before[:same], []byte("\n"))
		}
		if bytes.IndexByte(before, 0) < 0 && bytes.IndexByte(after, 0) < 0 {
			d.knownDiff += unified(name, string(before), string(after))
		}
	}
	if d.Path == "" {
		return nil, nil
	}
	return d, nil
}
