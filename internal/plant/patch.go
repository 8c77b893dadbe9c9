package plant

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// Patch is a unified diff, from git or from diff -u.
type Patch struct {
	Name string
	Data []byte
	// Prefix is the root's path in its repository, which git puts before each name.
	Prefix string
	// Keep reports whether a file must stay as it is, being one of the checks.
	Keep func(name string) bool

	fromGit bool // its names have lost their a/ and b/ already
}

// Defect returns the defect that the patch makes of head.
func (p Patch) Defect(head *snapshot.Snapshot) (*Defect, error) {
	text, err := input.Text(p.Name, p.Data)
	if err != nil {
		text = p.Data // a patch holds its files' bytes, whatever their encoding
	}
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(slices.Clip(text), '\n')
	}
	p.fromGit = bytes.Contains(text, []byte("diff --git "))
	files, _, err := gitdiff.Parse(bytes.NewReader(p.underOldNames(text, head)))
	if err != nil || len(files) == 0 {
		fault := &input.Error{
			File: p.Name, Line: 1, Problem: "this is not a unified diff", Fix: "make one with git diff or diff -u",
		}
		if err != nil {
			_, _ = fmt.Sscanf(err.Error(), "gitdiff: line %d", &fault.Line)
			fault.Problem += " (" + err.Error() + ")"
		}
		return nil, fault
	}
	edits := map[string]*snapshot.Content{}
	for _, file := range files {
		if err := p.apply(file, head.With(edits), edits); err != nil {
			return nil, err
		}
	}
	d, err := known("patch:"+path.Base(p.Name), path.Base(p.Name), head, edits)
	if d == nil && err == nil {
		return nil, p.fault("the patch changes nothing but cases, specs and tests",
			"give one that puts the bug into the code")
	}
	return d, err
}

var fileHeader = regexp.MustCompile(`(?m)^--- ([^\t\n]+).*\n\+\+\+ ([^\t\n]+)(\t.*)?\n@@`)

// underOldNames makes `diff -u tool.sh /tmp/buggy.sh` a patch of tool.sh. The parser would take the second name.
func (p Patch) underOldNames(text []byte, head *snapshot.Snapshot) []byte {
	if p.fromGit {
		return text
	}
	return fileHeader.ReplaceAllFunc(text, func(header []byte) []byte {
		m := fileHeader.FindStringSubmatch(string(header))
		before, after := m[1], m[2]
		againstCopy := after != "/dev/null" && !strings.HasPrefix(before, after)
		if againstCopy && head.Has(p.locate(before, head)) {
			return fmt.Appendf(nil, "--- %s\n+++ %s%s\n@@", before, before, m[3])
		}
		return header
	})
}

func (p Patch) fault(problem, fix string) error {
	return &input.Error{File: p.Name, Problem: problem, Fix: fix}
}

func (p Patch) apply(file *gitdiff.File, files *snapshot.Snapshot, edits map[string]*snapshot.Content) error {
	from, to := p.locate(file.OldName, files), p.locate(file.NewName, files)
	if file.IsNew {
		from = to
	} else if !file.IsRename && !file.IsCopy {
		to = from
	}
	switch {
	case !filepath.IsLocal(from) || !filepath.IsLocal(to):
		return p.fault(fmt.Sprintf("the path %q leaves the tree", to), "use paths from the root")
	case p.Keep(from) || p.Keep(to):
		return nil
	case !file.IsNew && !files.Has(from):
		return p.fault(fmt.Sprintf("the project has no file %q", from), "use paths from the root, or check -C")
	case file.IsBinary:
		return p.fault(fmt.Sprintf("it changes %s as a binary file", from), "plant that revision with --from")
	}
	before, err := readRegular(files, from)
	if err != nil {
		return err
	}
	if len(before) > MaxPatchBytes {
		return input.TooLarge(from, MaxPatchBytes)
	}
	after, missed := applyHunks(string(before), file.TextFragments)
	if missed != nil {
		return p.fault(fmt.Sprintf("the hunk for line %d of %s does not fit that file", missed.OldPosition, from),
			"make the patch lead from the present code to the bug; git diff -R turns a fix around")
	}
	if file.IsDelete || file.IsRename {
		edits[from] = nil
	}
	if !file.IsDelete {
		edits[to] = snapshot.Bytes(patchedMode(file, files, from), []byte(after))
	}
	return nil
}

func patchedMode(file *gitdiff.File, files *snapshot.Snapshot, name string) fs.FileMode {
	if mode, _ := files.Mode(name); file.NewMode&0o100 != 0 || file.NewMode == 0 && mode == snapshot.Executable {
		return snapshot.Executable
	}
	return snapshot.Regular
}

// locate turns a name in a patch into a path from the root.
func (p Patch) locate(name string, files *snapshot.Snapshot) string {
	name = path.Clean(name)
	inRoot := func(name string) string { return strings.TrimPrefix(name, strings.TrimSuffix(p.Prefix, "/")+"/") }
	if !filepath.IsLocal(name) {
		return name
	}
	candidates := []string{inRoot(name), name}
	if top, below, ok := strings.Cut(name, "/"); ok && !p.fromGit {
		candidates = append(candidates, inRoot(below))
		if top == "b" {
			name = below // should it be a new file
		}
	}
	if at := slices.IndexFunc(candidates, files.Has); at >= 0 {
		return candidates[at]
	}
	return inRoot(name)
}

// applyHunks puts each hunk at the nearest place where it fits, since a kept
// patch outlives its line numbers. It returns the first hunk that fits nowhere.
func applyHunks(text string, hunks []*gitdiff.TextFragment) (string, *gitdiff.TextFragment) {
	lines, crlf := slices.Collect(strings.Lines(text)), strings.Contains(text, "\r\n")
	var out strings.Builder
	done := 0
	for _, hunk := range hunks {
		at := nearestFit(lines, done, hunk)
		if at < 0 {
			return "", hunk
		}
		out.WriteString(strings.Join(lines[done:at], ""))
		for _, line := range hunk.Lines {
			switch {
			case line.Op == gitdiff.OpContext:
				out.WriteString(lines[at])
			case line.Op == gitdiff.OpAdd && crlf && !strings.HasSuffix(line.Line, "\r\n"):
				out.WriteString(strings.Replace(line.Line, "\n", "\r\n", 1))
			case line.Op == gitdiff.OpAdd:
				out.WriteString(line.Line)
			}
			if line.Old() {
				at++
			}
		}
		done = at
	}
	return out.String() + strings.Join(lines[done:], ""), nil
}

func nearestFit(lines []string, first int, hunk *gitdiff.TextFragment) int {
	old := slices.DeleteFunc(slices.Clone(hunk.Lines), func(line gitdiff.Line) bool { return !line.Old() })
	stated := int(hunk.OldPosition) - min(1, len(old)) // an insertion names the line before it
	best := -1
	for at := first; at+len(old) <= len(lines); at++ {
		fits := slices.EqualFunc(lines[at:at+len(old)], old, func(have string, want gitdiff.Line) bool {
			return strings.TrimRight(have, "\r\n") == strings.TrimRight(want.Line, "\r\n")
		})
		if fits && (best < 0 || distance(at, stated) < distance(best, stated)) {
			best = at
		}
	}
	return best
}

func distance(a, b int) int { return max(a-b, b-a) }
