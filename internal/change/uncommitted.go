package change

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// The bounds on what is copied of uncommitted work.
const (
	maxCopiedFile  = 4 << 20
	maxCopiedTotal = 32 << 20
)

// Uncommitted is a copy of the work that a checkout held on top of its commit.
type Uncommitted struct {
	Files map[string]*CopiedFile `json:"files,omitempty"` // nil for one that was deleted
	// Uncopied names the files that were skipped or too large. They count as never changing.
	Uncopied []string `json:"uncopied,omitempty"`
}

// CopiedFile is one file of Uncommitted.
type CopiedFile struct {
	Mode fs.FileMode `json:"mode"`
	Data []byte      `json:"data"`
}

// Copy returns the changed files as they are now, except those that skip names.
func (c *Change) Copy(skip func(name string) bool) (*Uncommitted, error) {
	u := &Uncommitted{Files: map[string]*CopiedFile{}}
	// Tracked files come first, so that untracked clutter cannot use up their room.
	names := slices.DeleteFunc(slices.Clone(c.Files), func(name string) bool { return !c.BaseFiles.Has(name) })
	names = append(names, c.Matching(func(name string) bool { return !c.BaseFiles.Has(name) })...)
	room := maxCopiedTotal
	for _, name := range names {
		if skip(name) {
			u.Uncopied = append(u.Uncopied, name)
			continue
		}
		if !c.HeadFiles.Has(name) {
			u.Files[name] = nil
			continue
		}
		limit := min(room, maxCopiedFile)
		file, err := copyFile(c.HeadFiles, name, limit+1)
		if err != nil {
			return nil, fmt.Errorf("copying %s: %w", name, err)
		}
		if len(file.Data) > limit {
			u.Uncopied = append(u.Uncopied, name)
			continue
		}
		u.Files[name], room = file, room-len(file.Data)
	}
	return u, nil
}

// copyFile reads a file's own bytes, up to a limit. A link's are its target.
func copyFile(files *snapshot.Snapshot, name string, limit int) (*CopiedFile, error) {
	r, mode, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)))
	return &CopiedFile{mode, data}, err
}

// StartFrom makes earlier uncommitted work part of the base. u may be nil.
func (c *Change) StartFrom(u *Uncommitted) {
	if u == nil || !c.HasBase() {
		return
	}
	edits, isSame := map[string]*snapshot.Content{}, map[string]bool{}
	for _, name := range u.Uncopied {
		isSame[name] = true
	}
	for name, was := range u.Files {
		if was == nil {
			edits[name], isSame[name] = nil, !c.HeadFiles.Has(name)
			continue
		}
		now, err := copyFile(c.HeadFiles, name, len(was.Data)+1)
		edits[name] = snapshot.Bytes(was.Mode, was.Data)
		isSame[name] = err == nil && now.Mode == was.Mode && bytes.Equal(now.Data, was.Data)
	}
	c.BaseFiles = c.BaseFiles.With(edits).Taking(c.HeadFiles, func(name string) bool { return isSame[name] })
	names := slices.Sorted(slices.Values(slices.AppendSeq(c.Files, maps.Keys(edits))))
	c.Files = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return isSame[name] })
	c.followLinks()
}

// Followed returns the commit to which checkouts and fast-forwards took HEAD from start, before anything
// was committed. It follows them only to commits that are older than since, which are someone else's work.
func (r *Repo) Followed(ctx context.Context, start string, since time.Time) string {
	out, _ := r.git(ctx, "log", "--walk-reflogs", "--no-show-signature", "--max-count=200",
		"--format=%H %ct %gs", "HEAD")
	moves := strings.Split(string(out), "\n") // the newest first
	at := slices.IndexFunc(moves, func(move string) bool { return strings.HasPrefix(move, start+" ") })
	for _, move := range slices.Backward(moves[:max(at, 0)]) {
		commit, rest, _ := strings.Cut(move, " ")
		seconds, how, _ := strings.Cut(rest, " ")
		committed, _ := strconv.ParseInt(seconds, 10, 64)
		onlyMoves := strings.HasPrefix(how, "checkout:") || strings.HasSuffix(how, ": Fast-forward")
		if committed >= since.Unix() || !onlyMoves {
			break
		}
		start = commit
	}
	return start
}
