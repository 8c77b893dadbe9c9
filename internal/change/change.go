package change

import (
	"bytes"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// maxDiffBytes is the largest file whose changed lines are worked out.
const maxDiffBytes = 8 << 20

// Change is the working tree, and how it differs from a base if there is one.
type Change struct {
	Base, Head string // commits; Base is "" where everything is verified
	// Files are the paths that were added, edited or deleted, in order. A rename is two of them.
	Files     []string
	HeadFiles *snapshot.Snapshot
	BaseFiles *snapshot.Snapshot // nil without a base
	// Missing are the files whose true content, in either revision, could not be had.
	Missing []Missing

	untracked, links []string
	linksTo          map[string][]string // by the file or folder that they lead to
}

// Missing is a file or a submodule that a snapshot holds only as git stores it, or not at all.
type Missing struct {
	Path, Cause string
	Unlisted    bool // not at all, so nothing that follows from the list of files is sure
}

// HasBase reports whether there is a revision to compare with.
func (c *Change) HasBase() bool { return c.BaseFiles != nil }

// Changed reports whether the change adds, edits or deletes the file.
func (c *Change) Changed(name string) bool {
	_, found := slices.BinarySearch(c.Files, name)
	return found
}

// Matching returns the changed files that match.
func (c *Change) Matching(match func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(c.Files), func(name string) bool { return !match(name) })
}

// Omit takes files out of both revisions, as if they never existed.
func (c *Change) Omit(names ...string) {
	gone := map[string]*snapshot.Content{}
	for _, name := range names {
		if c.HeadFiles.Has(name) || c.Changed(name) {
			gone[name] = nil
		}
	}
	if len(gone) == 0 {
		return
	}
	c.Files = slices.DeleteFunc(c.Files, func(name string) bool { _, ok := gone[name]; return ok })
	c.HeadFiles = c.HeadFiles.With(gone)
	if c.HasBase() {
		c.BaseFiles = c.BaseFiles.With(gone)
	}
}

// Untracked returns the files that git neither tracks nor ignores. The caller must not change the slice.
func (c *Change) Untracked() []string { return c.untracked }

// OmitUntracked omits the matching files that git does not track.
func (c *Change) OmitUntracked(match func(string) bool) {
	c.Omit(slices.DeleteFunc(slices.Clone(c.untracked), func(name string) bool { return !match(name) })...)
}

// FirstLine returns the first line of the head's file that differs from the
// base's, or 0 if the head has no such file.
func (c *Change) FirstLine(name string) int {
	if !c.HeadFiles.Has(name) {
		return 0
	}
	before, after, err := c.versions(name)
	if err != nil || bytes.Equal(before, after) {
		return 1
	}
	same := 0
	for same < min(len(before), len(after)-1) && before[same] == after[same] {
		same++
	}
	return 1 + bytes.Count(after[:same], []byte("\n"))
}

// Lines returns the lines of the head's file that the change adds or edits, in order.
func (c *Change) Lines(name string) ([]int, error) {
	before, after, err := c.versions(name)
	if err != nil {
		return nil, err
	}
	var lines []int
	line, offset := 1, 0
	for _, edit := range udiff.Lines(string(before), string(after)) {
		line += bytes.Count(before[offset:edit.Start], []byte("\n"))
		for range strings.Lines(edit.New) {
			lines = append(lines, line)
			line++
		}
		offset = edit.End
	}
	return lines, nil
}

// versions returns a file's text in both revisions, with the line ends that git may have converted made alike.
func (c *Change) versions(name string) (before, after []byte, err error) {
	after, err = c.HeadFiles.Read(name, maxDiffBytes)
	if err == nil && c.HasBase() && c.BaseFiles.Has(name) {
		before, err = c.BaseFiles.Read(name, maxDiffBytes)
	}
	crlf, lf := []byte("\r\n"), []byte("\n")
	return bytes.ReplaceAll(before, crlf, lf), bytes.ReplaceAll(after, crlf, lf), err
}
