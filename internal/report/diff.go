package report

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/results"
)

// wantedAgainstGot is a diff of each expectation that a row missed.
func wantedAgainstGot(row *results.Row) string {
	missed := row.Mismatches
	if len(missed) == 0 && row.Source != results.FromSuite && row.Expected != row.Actual {
		missed = []cases.Mismatch{{What: "output", Want: row.Expected, Got: row.Actual}}
	}
	var b strings.Builder
	for _, m := range missed {
		what := strings.NewReplacer("transcript", "output", "exit", "exit status").Replace(m.What)
		if name, ok := strings.CutPrefix(m.What, "files/"); ok {
			what = oneLine(name, nameBytes)
		}
		if m.What != "timeout" && m.What != "overflow" {
			b.WriteString("--- wanted " + what + "\n+++ got\n" + diffLines(m.Want, m.Got))
		}
	}
	return b.String()
}

func diffLines(want, got string) string {
	want, got = asLines(want), asLines(got)
	const context = 3
	diff, err := udiff.ToUnifiedDiff("", "", want, udiff.Lines(want, got), context)
	if err != nil {
		return ""
	}
	var b strings.Builder
	for _, hunk := range diff.Hunks {
		if hunk.FromLine > 1 {
			b.WriteString(" …\n")
		}
		skip := commonStart(hunk.Lines)
		for _, line := range hunk.Lines {
			text := strings.TrimSuffix(line.Content, "\n")
			if line.Kind == udiff.Equal {
				b.WriteString(" " + text + "\n")
				continue
			}
			if skip != "" && strings.HasPrefix(text, skip) {
				text = "…" + strings.ToValidUTF8(text[len(skip):], "")
			}
			sign := "+"
			if line.Kind == udiff.Delete {
				sign = "-"
			}
			b.WriteString(sign + showFinalSpace(text) + "\n")
		}
	}
	return b.String()
}

func asLines(text string) string {
	if text == "" {
		return ""
	}
	return text + "\n"
}

// commonStart returns the start that a hunk's first removed and added lines
// share, where it is so long that cutting the lines would hide their difference.
func commonStart(lines []udiff.Line) string {
	first := map[udiff.OpKind]string{}
	for _, line := range lines {
		if first[line.Kind] == "" {
			first[line.Kind] = line.Content
		}
	}
	removed, added := first[udiff.Delete], first[udiff.Insert]
	same := 0
	for same < min(len(removed), len(added)) && removed[same] == added[same] {
		same++
	}
	const lead = 40
	if same < lineBytes/2 {
		return ""
	}
	return removed[:same-lead]
}

// showFinalSpace marks blanks at a line's end, which may be all that differs.
func showFinalSpace(line string) string {
	body := strings.TrimRight(line, " \t")
	if body == line {
		return line
	}
	return body + strings.NewReplacer(" ", "·", "\t", "→").Replace(line[len(body):])
}
