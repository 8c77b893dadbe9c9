package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

// maxColumns is the most checks that the table gives a column each.
const maxColumns = 24

// Planting writes the table of defects against checks, and what follows from it.
func Planting(w io.Writer, p *results.Planting, options TextOptions) error {
	t := &terminal{color: options.Color}
	for _, note := range p.Notes {
		t.line(oneLine(note, sentenceBytes))
	}
	if len(p.Defects)+len(p.Notes) == 0 {
		t.line("No defect was planted: the changed lines hold no code that one can be generated for.")
	}
	if len(p.Defects) == 0 {
		return t.flush(w)
	}
	t.gap()
	ids := make([]string, len(p.Checks))
	for i, c := range p.Checks {
		ids[i] = c.ID
	}
	short, names := shortener(ids), map[string]string{}
	for _, c := range p.Checks {
		names[c.ID] = oneLine(short(c.ID, c.Artifact), nameBytes)
	}
	t.defectTable(p, names)
	t.checkTable(p, names)
	defects := make([]results.Defect, len(p.Defects))
	for i, d := range p.Defects {
		defects[i] = d.Defect
		if d.Status == results.Survived || d.Note != "" {
			t.trial(d)
		}
	}
	t.gap()
	t.line("---")
	for _, v := range p.Verifiers {
		t.line(describeVerifier(v, plainName))
	}
	t.line(defectTally(defects, 0))
	if verdict.OfPlanting(p) == results.Unverified {
		t.line("A time-out or an invalid defect is no catch, so this shows nothing about the checks.")
	}
	return t.flush(w)
}

// table writes rows with their columns aligned. A first cell may be a status.
func (t *terminal) table(rows [][]string) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			padding := pad(cell, widths[i]) + "  "
			if i == 0 && cell != strings.ToLower(cell) {
				cell = t.status(cell)
			}
			line.WriteString(cell + padding)
		}
		t.line(line.String())
	}
}

func (t *terminal) defectTable(p *results.Planting, names map[string]string) {
	const changeBytes = 44
	head, columns := []string{"", "where", "defect"}, p.Checks
	if len(columns) > maxColumns {
		columns = nil
	}
	for i := range columns {
		head = append(head, strconv.Itoa(i+1))
	}
	marks := map[results.DefectStatus]string{results.Caught: "x", results.Survived: ".", results.TimedOut: "t"}
	rows := [][]string{append(head, "caught by")}
	for _, d := range p.Defects {
		row := []string{string(d.Status), oneLine(place(d.Path, d.Line), nameBytes), oneLine(d.Change, changeBytes)}
		for _, c := range columns {
			row = append(row, marks[d.Outcomes[c.ID]])
		}
		rows = append(rows, append(row, catchers(d, names)))
	}
	t.table(rows)
	if len(columns) > 0 {
		t.line(t.paint(faint, "(x caught it, . passed with it, t ran past a limit)"))
	}
}

func catchers(d results.TestedDefect, names map[string]string) string {
	if len(d.CaughtBy) == 0 {
		return ""
	}
	first, known := names[d.CaughtBy[0]]
	if !known {
		first = oneLine(d.CaughtBy[0], nameBytes)
	}
	switch {
	case len(d.CaughtBy) > 1:
		return fmt.Sprintf("%s and %d more", first, len(d.CaughtBy)-1)
	case known && d.SoleCatcher() != "":
		return first + " alone"
	}
	return first
}

func (t *terminal) checkTable(p *results.Planting, names map[string]string) {
	var rows [][]string
	for i, c := range p.Checks {
		text := fmt.Sprintf("catches %d of %d", c.Caught, c.Tried)
		switch {
		case c.Tried == 0:
			text = "ran against no valid defect"
		case c.Caught == 0:
			text = "catches nothing"
		case c.Alone > 0 && len(p.Checks) > 1:
			text += fmt.Sprintf(", and alone catches %d", c.Alone)
		}
		rows = append(rows, []string{strconv.Itoa(i + 1), names[c.ID], text})
	}
	t.gap()
	t.table(rows)
}

func (t *terminal) trial(d results.TestedDefect) {
	t.gap()
	t.line(t.status(string(d.Status)) + "  " + t.paint(bold, oneLine(place(d.Path, d.Line), nameBytes)) + "  " +
		oneLine(d.Change, nameBytes))
	if d.Note != "" {
		t.line("  " + oneLine(d.Note, sentenceBytes))
	}
	if d.Status == results.Survived || d.Status == results.Caught {
		for line := range strings.SplitSeq(excerpt(readable(d.Diff), quotedLines), "\n") {
			t.line("  " + t.diffLine(line))
		}
	}
}
