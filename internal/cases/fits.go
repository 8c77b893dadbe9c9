package cases

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// maxNameBytes is the longest name that Linux and macOS give a file.
const maxNameBytes = 255

// Fits returns why the case's files cannot be written into a tree, or nil. file and line are for the error.
func (c *Case) Fits(tree *snapshot.Snapshot, file string, line int) error {
	for _, name := range slices.Sorted(maps.Keys(c.Files)) {
		if problem := c.obstacle(tree, name); problem != "" {
			return &input.Error{
				File:    file,
				Line:    line,
				Problem: fmt.Sprintf("the file %s cannot be written: %s", Brief(name), problem),
				Fix:     "give it another path in `files`",
			}
		}
	}
	return nil
}

func (c *Case) obstacle(tree *snapshot.Snapshot, name string) string {
	if slices.ContainsFunc(strings.Split(name, "/"), func(step string) bool { return len(step) > maxNameBytes }) {
		return "its name is too long"
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		_, own := c.Files[dir]
		switch resolved, inside := tree.Resolve(dir); {
		case !inside:
			return "a link on its path leaves the tree"
		case own || tree.Has(resolved):
			return dir + " is a file, not a folder"
		}
	}
	return ""
}
