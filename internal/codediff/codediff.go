// Package codediff finds the lines of a change that a run could execute.
package codediff

import (
	"slices"

	"github.com/earnedpass/earnedpass/internal/change"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// File is a source file of the head, with those of its changed lines that count.
type File struct {
	*lang.Code
	Lines []int // in order, and never empty
}

const maxSourceBytes = 1 << 20

// Find returns, in order, the files for which isCode holds and that have a changed line that counts.
func Find(c *change.Change, isCode func(name string) bool) ([]*File, error) {
	var found []*File
	for _, name := range c.Matching(isCode) {
		mode, err := c.HeadFiles.Mode(name)
		if err != nil || mode != snapshot.Regular && mode != snapshot.Executable {
			continue
		}
		text, err := c.HeadFiles.Read(name, maxSourceBytes)
		if err != nil {
			continue
		}
		code := lang.Read(name, string(text))
		lines, _ := c.Lines(name)
		lines = slices.DeleteFunc(lines, func(line int) bool { return code.Role(line) != lang.Statement })
		if code.Language != lang.None && len(lines) > 0 {
			found = append(found, &File{Code: code, Lines: lines})
		}
	}
	return found, nil
}
