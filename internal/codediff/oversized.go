package codediff

import (
	"fmt"
	"io"

	"github.com/earnedpass/earnedpass/internal/change"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// Oversized returns the changed lines of each hand-written source file that is too large for Find.
// Such a file is not parsed, so every line that the change adds or edits is among them.
func Oversized(c *change.Change, isCode func(name string) bool) (map[string][]int, error) {
	found, isGenerated := map[string][]int{}, generatedByChange(c)
	for _, name := range c.Matching(isCode) {
		if !mayBeSource(c.HeadFiles, name) {
			continue
		}
		text := startOf(c.HeadFiles, name)
		if len(text) <= maxSourceBytes || lang.OfText(name, text) == lang.None || isGenerated(name, text) {
			continue
		}
		lines, err := c.Lines(name)
		if isTooLarge(err) { // even to compare, so its first line stands for the rest
			lines = []int{1}
		} else if err != nil {
			return nil, fmt.Errorf("finding the changed code: %w", err)
		}
		found[name] = lines
	}
	return found, nil
}

// startOf returns a file's text, up to one byte more than is parsed. It is "" for a file that cannot be read.
func startOf(files *snapshot.Snapshot, name string) string {
	r, _, err := files.Open(name)
	if err != nil {
		return ""
	}
	defer r.Close()
	data, _ := io.ReadAll(io.LimitReader(r, maxSourceBytes+1))
	return string(data)
}
