package execution

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/coverage"
	"github.com/earnedpass/earnedpass/internal/lang"
)

// maxRuns bounds how often the checks run again. Lines that are still open then stay not measured.
const maxRuns = 8

// trap is one edit that makes a run fail, with the lines that a run cannot reach without passing it.
type trap struct {
	id    int
	file  *codediff.File
	edit  lang.Edit
	lines []*line
	// wholeFile is set where the language allows no finer trap. A failure then shows only that the file is loaded.
	wholeFile bool
}

// decideByBreaking sets traps before the lines. Checks that still pass never ran them.
// It tries all traps at once, since most runs show by their output which ones they met.
func decideByBreaking(ctx context.Context, checks Checks, lines []*line) error {
	var finer, whole []*trap
	for _, t := range trapsFor(lines) {
		if t.wholeFile {
			whole = append(whole, t)
		} else {
			finer = append(finer, t)
		}
	}
	groups := [][]*trap{finer, whole}
	for runs := 0; runs < maxRuns && len(groups) > 0; {
		group := groups[0]
		groups = groups[1:]
		if len(group) == 0 {
			continue
		}
		runs++
		outcome, err := checks.RunEdited(ctx, editedFiles(group), unsureChecks(group))
		if err != nil {
			return err
		}
		groups = append(groups, learn(group, outcome)...)
		isUnexplained := len(group) == 1 && outcome.Failed && group[0].lines[0].state == coverage.Unknown
		if isUnexplained && !group[0].wholeFile {
			if err := decideByComment(ctx, checks, group[0]); err != nil {
				return err
			}
		}
	}
	return nil
}

// learn records what a run showed of a group of traps, and returns the groups that need another run.
func learn(group []*trap, outcome Outcome) [][]*trap {
	var open []*trap
	for _, t := range group {
		switch {
		case outcome.Passed:
			t.decide(coverage.Missed)
		case !t.wholeFile && strings.Contains(outcome.Output, lang.TrapMark(t.id)):
			t.decide(coverage.Ran)
		default:
			open = append(open, t)
		}
	}
	switch {
	case len(open) < len(group):
		return [][]*trap{open}
	case len(open) > 1:
		return [][]*trap{open[:len(open)/2], open[len(open)/2:]}
	}
	return nil
}

// decideByComment takes a trap that failed a check, though its mark was not printed.
// The check ran it, unless it reads the file as text and so fails on a new comment too.
func decideByComment(ctx context.Context, checks Checks, t *trap) error {
	text, ok := t.file.Language.Commented(t.file.Text, "A comment.")
	if !ok {
		return nil
	}
	outcome, err := checks.RunEdited(ctx, map[string]string{t.file.Path: text}, unsureChecks([]*trap{t}))
	if outcome.Passed {
		t.decide(coverage.Ran)
	}
	return err
}

func (t *trap) decide(state coverage.State) {
	for _, l := range t.lines {
		l.state, l.byFunction = state, l.file.FunctionAt(l.number) != nil
	}
}

// trapsFor returns the traps for lines that are in order.
func trapsFor(lines []*line) []*trap {
	type place struct {
		file  *codediff.File
		start int
	}
	var traps []*trap
	byPlace := map[place]*trap{}
	for _, l := range lines {
		edit, ok := l.file.Trap(l.number, len(traps))
		at := place{l.file, edit.Start}
		if !ok {
			at.start, edit = -1, lang.Edit{End: len(l.file.Text), New: lang.Failing(l.file.Path, l.file.Text)}
		}
		if byPlace[at] == nil {
			byPlace[at] = &trap{id: len(traps), file: l.file, edit: edit, wholeFile: !ok}
			traps = append(traps, byPlace[at])
		}
		byPlace[at].lines = append(byPlace[at].lines, l)
	}
	return traps
}

func editedFiles(group []*trap) map[string]string {
	edits := map[*codediff.File][]lang.Edit{}
	for _, t := range group {
		edits[t.file] = append(edits[t.file], t.edit)
	}
	files := map[string]string{}
	for file, own := range edits {
		slices.SortFunc(own, func(a, b lang.Edit) int { return cmp.Compare(a.Start, b.Start) })
		files[file.Path] = file.Apply(own...)
	}
	return files
}

func unsureChecks(group []*trap) []string {
	ids := map[string]bool{}
	for _, t := range group {
		for _, l := range t.lines {
			for _, id := range l.unsure {
				ids[id] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(ids))
}
