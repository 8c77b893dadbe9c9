package report

import (
	"cmp"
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

// Text writes the report for a terminal or a log, in the order of the Markdown report.
func Text(w io.Writer, r *results.Results, options TextOptions) error {
	t := &terminal{color: options.Color, dir: options.Dir}
	name := namer(r)
	if options.Bare {
		t.rows(r, name, true)
		for _, p := range problems(r) {
			if p.finding != nil {
				p.row = nil
				t.entry(entry{p}, name, true)
			}
		}
	} else {
		all := entries(r)
		t.overview(r, all)
		for _, e := range all {
			t.entry(e, name, true)
		}
		t.rows(r, name, false)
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

func plainName(s string) string { return oneLine(s, nameBytes) }

// overview writes the verdict, the acceptances and the three facts.
func (t *terminal) overview(r *results.Results, all []entry) {
	facts := overview(r, plainName)
	if len(facts) > 0 {
		word, tally, _ := strings.Cut(plainName(headline(r, all)), ":")
		if r.Verdict == results.Pass && needsLook(r, all) {
			t.line(t.paint(yellow, word) + ":" + tally)
		} else {
			t.line(t.status(word) + ":" + tally)
		}
	}
	t.acceptances(r)
	for _, f := range facts {
		t.fact(f)
	}
	for _, notice := range r.Notices {
		t.fact(fact{"note", oneLine(notice, sentenceBytes), sentence})
	}
	t.gap()
}

func (t *terminal) acceptances(r *results.Results) {
	for _, a := range r.Accepted {
		t.gap()
		lifting, idle := lifts(r, a)
		t.line(t.status("ACCEPTED") + "  " + oneLine(cmp.Or(strings.Join(lifting, ", "), "nothing"), sentenceBytes))
		t.fact(fact{"why", oneLine(a.Why, sentenceBytes), sentence})
		switch {
		case a.By == "":
			t.fact(fact{"file", plainName(a.Path), sentence})
		case a.Earlier == "":
			t.fact(fact{"by", plainName(a.By + ", in a review"), sentence})
		default:
			by := a.By + ", in a review of an earlier commit, " + shortHash(a.Earlier)
			t.fact(fact{"by", plainName(by), sentence})
		}
		if len(idle) > 0 {
			t.fact(fact{"unknown", oneLine(noSuchFinding+" "+strings.Join(idle, ", "), sentenceBytes), sentence})
		}
		t.gap()
	}
}

func (t *terminal) rows(r *results.Results, name func(*results.Row) string, bare bool) {
	type line struct{ status, name, outcome string }
	var lines []line
	// A long list of passes would push what needs a look off the screen.
	const mostPasses = 20
	hidesPasses := !bare && r.ExitCode() != 0 && r.Count().Passed > mostPasses
	for i := range r.Cases {
		row := &r.Cases[i]
		status := string(row.Status)
		if row.Status == results.Failed && !row.Blocks() {
			status = "WARN"
		}
		isListed := row.Source != results.FromSuite && (row.Status != results.Passed || !hidesPasses)
		if bare || isListed || row.Status == results.Vacuous {
			lines = append(lines, line{status, oneLine(name(row), sentenceBytes), oneLine(outcome(row), sentenceBytes)})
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

// entry explains the first problem, and gives each other one a line.
// Without withMessage it leaves out a row's own words, which the reader has just seen.
func (t *terminal) entry(e entry, name func(*results.Row) string, withMessage bool) {
	lead := e[0]
	title := lead.name(name)
	if len(e) > 1 {
		title += fmt.Sprintf(" and %d more", len(e)-1)
	}
	t.gap()
	where := plainName(place(lead.location()))
	t.line(t.status(lead.label()) + "  " + t.paint(bold, title) + "  " + t.paint(faint, where))
	if withMessage || lead.row == nil {
		t.line("  " + lead.sentence())
	}
	if suspects := e.describeSuspects("", plainName); suspects != "" {
		t.fact(fact{"suspect", suspects, sentence})
	}
	for _, f := range lead.facts(t.dir) {
		if !lead.isFolded() || f.form == sentence {
			t.fact(f)
		}
	}
	var others []string
	for _, p := range e[1:min(len(e), mostMembers)] {
		ours, failure := p.words()
		others = append(others, p.name(name)+"  "+cmp.Or(failure, ours))
	}
	if len(e) > mostMembers {
		others = append(others, fmt.Sprintf("and %d more, which the results file names", len(e)-mostMembers))
	}
	if len(others) > 0 {
		t.fact(fact{"others", strings.Join(others, "\n"), sentence})
	}
	for _, f := range e.fixFact() {
		if !lead.isFolded() {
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
	name := plainName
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
	if len(r.Defects)+r.Untried > 0 && r.Shard != nil { // a whole run has it among its first facts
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
