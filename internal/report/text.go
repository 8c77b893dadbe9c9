package report

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/earnedpass/earnedpass/internal/results"
)

// TextOptions selects the form of a text report.
type TextOptions struct {
	Color bool
	// Bare gives only a line for each row, any findings, and the tally.
	Bare bool
	// Dir is the root, from where the reader will type a replay line.
	Dir string
}

// Text writes the report for a terminal or a log.
func Text(w io.Writer, r *results.Results, options TextOptions) error {
	t := &terminal{color: options.Color, dir: options.Dir}
	name, all := namer(r), problems(r)
	if !options.Bare {
		t.execution(r)
		t.acceptances(r)
	}
	t.rows(r, name, options.Bare)
	for _, p := range all {
		if options.Bare && p.finding != nil {
			p.row = nil
		}
		if !options.Bare || p.row == nil {
			t.problem(p, name)
		}
	}
	if r.Fault != nil {
		t.gap()
		t.line(t.status("ERROR") + "  " + excerpt(readable(r.Fault.Message), quotedLines))
	}
	if len(r.Cases) > 0 {
		t.line("---")
		t.line(tally(r.Count()))
	}
	if !options.Bare {
		t.conclusion(r)
	}
	return t.flush(w)
}

// terminal gathers lines whose text is already visible.
type terminal struct {
	strings.Builder
	color bool
	dir   string
}

const (
	bold   = "1"
	faint  = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
)

func (t *terminal) paint(colour, text string) string {
	if !t.color || text == "" {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

func (t *terminal) status(word string) string {
	switch word {
	case "PASS", "CAUGHT":
		return t.paint(green, word)
	case "FAIL", "ERROR", "SURVIVED":
		return t.paint(red, word)
	case "SKIP", "SKIPPED", "INVALID":
		return t.paint(faint, word)
	}
	return t.paint(yellow, oneLine(word, nameBytes))
}

func (t *terminal) line(text string) { t.WriteString(strings.TrimRight(text, " ") + "\n") }

// gap leaves one empty line after whatever came before.
func (t *terminal) gap() {
	if t.Len() > 0 && !strings.HasSuffix(t.String(), "\n\n") {
		t.line("")
	}
}

func (t *terminal) flush(w io.Writer) error {
	_, err := io.WriteString(w, defuse(t.String()))
	return err
}

func pad(text string, width int) string {
	return strings.Repeat(" ", max(0, width-utf8.RuneCountInString(text)))
}

func (t *terminal) execution(r *results.Results) {
	if text := describeExecution(r, func(s string) string { return oneLine(s, nameBytes) }); text != "" {
		t.line(text)
		t.gap()
	}
}

func (t *terminal) acceptances(r *results.Results) {
	for _, a := range r.Accepted {
		t.line(t.status("ACCEPTED") + "  " + oneLine(strings.Join(a.IDs, ", "), sentenceBytes))
		t.fact(fact{"why", oneLine(a.Why, sentenceBytes), sentence})
		t.fact(fact{"file", oneLine(a.Path, nameBytes), sentence})
		t.gap()
	}
}

func (t *terminal) rows(r *results.Results, name func(*results.Row) string, bare bool) {
	type line struct{ status, name, outcome string }
	var lines []line
	for i := range r.Cases {
		row := &r.Cases[i]
		status := string(row.Status)
		if row.Status == results.Failed && !row.Blocks() {
			status = "WARN"
		}
		if bare || row.Source != results.FromSuite || row.Status != results.Passed && row.Status != results.NotRun {
			lines = append(lines, line{status, oneLine(name(row), sentenceBytes), oneLine(outcome(row), lineBytes)})
		}
	}
	if !bare {
		parts := byOwner(r)
		for _, s := range r.Suites {
			// A shard that ran none of a suite has nothing to say of it.
			if part := parts[owner{s.Name, true}]; part != nil {
				lines = append(lines, line{
					string(s.Verdict), "suite " + oneLine(s.Name, nameBytes), tally(part.Count()),
				})
			}
		}
	}
	const widestColumn = 60
	var statusWidth, nameWidth int
	for _, l := range lines {
		statusWidth = max(statusWidth, len(l.status))
		if n := utf8.RuneCountInString(l.name); n <= widestColumn {
			nameWidth = max(nameWidth, n)
		}
	}
	for _, l := range lines {
		t.line(t.status(l.status) + pad(l.status, statusWidth) + "  " + l.name + pad(l.name, nameWidth) + "    " +
			l.outcome)
	}
}

func (t *terminal) problem(p problem, name func(*results.Row) string) {
	title := p.id()
	if p.row != nil {
		title = name(p.row)
	}
	t.gap()
	t.line(t.status(p.label()) + "  " + t.paint(bold, oneLine(title, sentenceBytes)) + "  " +
		t.paint(faint, oneLine(place(p.location()), nameBytes)))
	if p.row == nil {
		t.line("  " + oneLine(p.message(), sentenceBytes))
	}
	for _, f := range p.facts(t.dir) {
		if !p.isFolded() || f.form == sentence && f.label != "fix" {
			t.fact(f)
		}
	}
	t.gap()
}

func (t *terminal) fact(f fact) {
	const labelWidth = 9
	label := f.label
	for line := range strings.SplitSeq(f.text, "\n") {
		if f.form == difference {
			line = t.diffLine(line)
		}
		t.line("  " + t.paint(faint, label) + pad(label, labelWidth) + line)
		label = ""
	}
}

func (t *terminal) diffLine(line string) string {
	switch {
	case strings.HasPrefix(line, "-"):
		return t.paint(red, line)
	case strings.HasPrefix(line, "+"):
		return t.paint(green, line)
	}
	return line
}

func (t *terminal) conclusion(r *results.Results) {
	name := func(s string) string { return oneLine(s, nameBytes) }
	for _, a := range r.Artifacts {
		if len(a.Suites) > 0 {
			t.line(fmt.Sprintf("%s has no cases; its changed files are covered by suite %s",
				name(a.Name), name(joinWithAnd(a.Suites))))
		}
	}
	for _, s := range r.Suites {
		for _, note := range s.Notes {
			t.line("Suite " + name(s.Name) + ": " + oneLine(note, sentenceBytes))
		}
	}
	for _, v := range r.Verifiers {
		t.line(describeVerifier(v, name))
	}
	for _, hint := range r.Hints {
		t.line(oneLine(hint, sentenceBytes))
	}
	if len(r.Defects)+r.Untried > 0 {
		t.line(defectTally(r.Defects, r.Untried))
	}
	for _, note := range r.PlantNotes {
		t.line(oneLine(note, sentenceBytes))
	}
	if r.Skipped != "" {
		t.line("Nothing was verified: " + oneLine(r.Skipped, sentenceBytes))
	}
	if r.Verdict == results.Skipped && r.Execution.NothingRan() {
		t.line(noneRan(r) + ".")
	}
	if unsettled(r) {
		t.line("Nothing failed in shard " + r.Shard.String() + ". " + decidedOnMerge)
		return
	}
	t.line("VERDICT: " + t.status(string(r.Verdict)))
}
