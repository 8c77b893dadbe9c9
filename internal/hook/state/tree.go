package state

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// Tree is a project's files at one moment, by path.
type Tree map[string]File

// File is what is remembered of one file.
type File struct {
	Digest string `json:"digest"` // of its mode and its content
	Stamp  string `json:"stamp"`  // spares reading a file that nothing has touched
}

// Stamp returns text that changes whenever the file is written, or "" if there is none.
// It rests on the inode's change time, which no command can set back.
func Stamp(path string) string {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return ""
	}
	return fmt.Sprintf("%x.%x.%x", stat.Ino, stat.Size, stat.Ctim.Nano())
}

// IsByproduct reports whether a file is one that tools leave behind merely for being run.
func IsByproduct(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part == "__pycache__" || part == ".pytest_cache" || part == ".DS_Store" {
			return true
		}
	}
	// The client's own state, such as a permission that the user has just granted.
	return name == ".claude/settings.local.json" || strings.HasPrefix(name, ".claude/worktrees/")
}

// Scan records the named files. It reads only those that differ by their stamp from earlier, which may be nil.
func Scan(root string, names []string, earlier Tree) (Tree, error) {
	tree, files := make(Tree, len(names)), snapshot.New(root, names)
	for _, name := range names {
		stamp := Stamp(filepath.Join(root, name))
		if stamp == "" {
			continue
		}
		if known := earlier[name]; known.Stamp == stamp {
			tree[name] = known
			continue
		}
		mode, err := files.Mode(name)
		if err != nil {
			return nil, err
		}
		digests, err := files.Digests([]string{name})
		if err != nil {
			return nil, err
		}
		tree[name] = File{Digest: fmt.Sprintf("%o %s", mode, digests[name]), Stamp: stamp}
	}
	return tree, nil
}

// Since returns, in order, the files that were edited or deleted since earlier, and those that were added.
func (t Tree) Since(earlier Tree) (changed, added []string) {
	for name, was := range earlier {
		if t[name].Digest != was.Digest {
			changed = append(changed, name)
		}
	}
	for name := range t {
		if _, known := earlier[name]; !known {
			added = append(added, name)
		}
	}
	slices.Sort(changed)
	slices.Sort(added)
	return changed, added
}
