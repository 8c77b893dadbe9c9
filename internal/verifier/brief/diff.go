package brief

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/intent"
	"github.com/earnedpass/earnedpass/internal/lang"
)

const (
	diffBytes    = 48 << 10
	hunkBytes    = 16 << 10
	contextLines = 8
	maxDiffFiles = 200
)

// hunk is a part of the diff.
type hunk struct {
	path, text string
	rank       int // lower is shown sooner
}

// Diff returns the change, riskiest part first, as far as it fits. It names the files of which it leaves a part out.
func (b *Brief) Diff() string {
	var hunks []hunk
	names := b.w.Change.Matching(func(name string) bool {
		isReadable := b.Head.files.Has(name) || b.Blind.files.Has(name)
		return isReadable && !intent.IsDocument(name) && !config.IsOurs(name) && !lang.IsVendored(name)
	})
	first := b.files()
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(first, name) })
	names = slices.Concat(first, names)
	for _, name := range names[:min(len(names), maxDiffFiles)] {
		hunks = append(hunks, b.hunksOf(name)...)
	}
	slices.SortStableFunc(hunks, func(x, y hunk) int { return x.rank - y.rank })

	var text strings.Builder
	leftOut := slices.Clone(names[min(len(names), maxDiffFiles):])
	for _, h := range hunks {
		fits := text.Len()+min(len(h.text), hunkBytes) <= diffBytes
		if fits {
			fmt.Fprintf(&text, "--- a/%s\n+++ b/%[1]s\n%s\n", h.path, clip(h.text, hunkBytes))
		}
		if (!fits || len(h.text) > hunkBytes) && !slices.Contains(leftOut, h.path) {
			leftOut = append(leftOut, h.path)
		}
	}
	if len(leftOut) > 0 {
		fmt.Fprintf(&text, "\nNot shown in full: %s\n", clip(strings.Join(leftOut, ", "), 2000))
	}
	return Section("diff", "", text.String())
}

// DiffAbout returns the whole change if it is small, and otherwise the change to one file.
func (b *Brief) DiffAbout(name string) string {
	if whole := b.Diff(); len(whole) <= hunkBytes {
		return whole
	}
	return Section("diff", fmt.Sprintf("path=%q", name), clip(b.unified(name), hunkBytes))
}

func (b *Brief) unified(name string) string {
	before, after := intent.TextOf(b.w.Change.BaseFiles, name), intent.TextOf(b.Head.files, name)
	text, _ := udiff.ToUnified("a/"+name, "b/"+name, before, udiff.Lines(before, after), contextLines) // the edits fit
	return text
}

func (b *Brief) hunksOf(name string) (hunks []hunk) {
	// After the functions come other code, then the tests, which may have been edited to fit, and then the rest.
	rank := len(b.functions) + 2
	if b.w.Plan.MustRun(name) && lang.IsSource(name) {
		rank = len(b.functions)
	} else if lang.IsSource(name) {
		rank = len(b.functions) + 1
	}
	for _, text := range strings.Split(b.unified(name), "\n@@ ")[1:] {
		h := hunk{path: name, text: "@@ " + strings.TrimSuffix(text, "\n"), rank: rank}
		_, span, _ := strings.Cut(text, " +")
		start, count := 0, 1
		_, _ = fmt.Sscanf(span, "%d,%d", &start, &count) // a hunk of one line has no count
		isInside := func(f *Function) bool { return f.Code.Path == name && f.First < start+count && start <= f.Last }
		if at := slices.IndexFunc(b.functions, isInside); at >= 0 {
			h.rank = at
		}
		hunks = append(hunks, h)
	}
	return hunks
}
