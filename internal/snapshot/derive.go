package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
)

// With returns the snapshot with files put in. A nil Content removes that file.
func (s *Snapshot) With(edits map[string]*Content) *Snapshot {
	files := maps.Clone(s.files)
	for name, content := range edits {
		if content == nil {
			delete(files, name)
		} else {
			files[name] = content
		}
	}
	return of(s.root, files)
}

// Taking returns the snapshot with the matching paths exactly as other has them:
// replaced, added or gone. Both must be of the same checkout.
func (s *Snapshot) Taking(other *Snapshot, match func(string) bool) *Snapshot {
	files := maps.Clone(s.files)
	for _, name := range s.Differing(other) {
		if !match(name) {
			continue
		}
		if content, ok := other.files[name]; ok {
			files[name] = content
		} else {
			delete(files, name)
		}
	}
	return of(s.root, files)
}

// Differing returns, in order, the paths that the two snapshots do not share.
// It reads no file: content from two sources counts as different.
func (s *Snapshot) Differing(other *Snapshot) []string {
	var names []string
	for name, content := range s.files {
		if theirs, ok := other.files[name]; !ok || theirs != content {
			names = append(names, name)
		}
	}
	for name := range other.files {
		if !s.Has(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Unequal is Differing without the files whose mode and bytes turn out to be the same.
func (s *Snapshot) Unequal(other *Snapshot) ([]string, error) {
	var names []string
	for _, name := range s.Differing(other) {
		ours, _ := s.Mode(name)
		theirs, _ := other.Mode(name)
		same := ours == theirs
		if same {
			a, errOurs := s.Digests([]string{name})
			b, errTheirs := other.Digests([]string{name})
			if err := errors.Join(errOurs, errTheirs); err != nil {
				return nil, err
			}
			same = a[name] == b[name]
		}
		if !same {
			names = append(names, name)
		}
	}
	return names, nil
}

// Digests returns "sha256:HEX" for each of the named files.
func (s *Snapshot) Digests(names []string) (map[string]string, error) {
	digests := make(map[string]string, len(names))
	for _, name := range names {
		r, _, err := s.Open(name)
		if err != nil {
			return nil, fmt.Errorf("hashing %s: %w", name, err)
		}
		hash := sha256.New()
		_, err = io.Copy(hash, r)
		_ = r.Close()
		if err != nil {
			return nil, fmt.Errorf("hashing %s: %w", name, err)
		}
		digests[name] = "sha256:" + hex.EncodeToString(hash.Sum(nil))
	}
	return digests, nil
}
