package change

import (
	"context"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// LineMap turns line numbers at HEAD into those of another commit. A pull request
// is verified as merged into its base, but its annotations go on its own head.
type LineMap struct {
	repo   *Repo
	commit string
	differ map[string]bool
	hunks  map[string][]hunk
}

// hunk replaces the removed lines from start on with the added ones.
type hunk struct{ start, removed, added int }

// LineMap returns the map to a commit, which must be readable.
func (r *Repo) LineMap(ctx context.Context, commit string) (*LineMap, error) {
	out, err := r.git(ctx, "diff-tree", "-r", "-z", "--name-only", "--relative", "--diff-filter=M", "HEAD", commit,
		"--")
	if err != nil {
		return nil, err
	}
	m := &LineMap{repo: r, commit: commit, differ: map[string]bool{}, hunks: map[string][]hunk{}}
	for name := range strings.FieldsFuncSeq(string(out), isNUL) {
		m.differ[name] = true
	}
	return m, nil
}

// Line maps a line of a file that is named from the root. A line that the other
// commit lacks becomes the nearest that it has.
func (m *LineMap) Line(ctx context.Context, name string, line int) int {
	if !m.differ[name] || line < 1 {
		return line
	}
	if _, known := m.hunks[name]; !known {
		m.hunks[name] = nil
		from, fromErr := m.repo.readBlob(ctx, "HEAD:./"+name)
		to, toErr := m.repo.readBlob(ctx, m.commit+":./"+name)
		if fromErr == nil && toErr == nil && max(len(from), len(to)) <= maxDiffBytes {
			m.hunks[name] = hunksBetween(string(from), string(to))
		}
	}
	return follow(m.hunks[name], line)
}

func hunksBetween(from, to string) []hunk {
	var hunks []hunk
	line, offset := 1, 0
	for _, edit := range udiff.Lines(from, to) {
		line += strings.Count(from[offset:edit.Start], "\n")
		hunks = append(hunks, hunk{line, countLines(from[edit.Start:edit.End]), countLines(edit.New)})
		offset = edit.Start
	}
	return hunks
}

func countLines(text string) (n int) {
	for range strings.Lines(text) {
		n++
	}
	return n
}

func follow(hunks []hunk, line int) int {
	shift := 0
	for _, h := range hunks {
		if line < h.start {
			break
		}
		if line < h.start+h.removed {
			return max(h.start+shift+min(line-h.start, h.added-1), 1)
		}
		shift += h.added - h.removed
	}
	return line + shift
}
