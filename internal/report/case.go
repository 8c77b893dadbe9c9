package report

import (
	"io"

	"github.com/earnedpass/earnedpass/internal/results"
)

// Case writes what came of one proposed case. It gives no verdict, which takes a whole run.
func Case(w io.Writer, r *results.Results, options TextOptions) error {
	t := &terminal{color: options.Color}
	name := func(row *results.Row) string { return row.ID }
	t.rows(r, name, true)
	for _, p := range problems(r) {
		if p.row != nil {
			typed := *p.row
			typed.Replay = "" // its reader has just typed it
			p.row, p.finding = &typed, nil
		}
		t.entry(entry{p}, name, false)
	}
	return t.flush(w)
}
