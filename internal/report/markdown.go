package report

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/results"
)

// MarkdownOptions sizes a Markdown report and relates it to an earlier one.
type MarkdownOptions struct {
	Limit int // in bytes; 0 is none
	// NewlyFailing and Fixed are the ids whose outcome differs from the run before.
	NewlyFailing, Fixed []string
}

// Markdown renders the report for a pull request's comment or a summary page.
func Markdown(r *results.Results, options MarkdownOptions) string {
	m := &markdown{Results: r, name: namer(r), entries: entries(r)}
	limit := options.Limit
	if limit <= 0 {
		limit = math.MaxInt
	}
	title := "## " + sign(r, m.entries) + " " + prose(headline(r, m.entries)) + "\n\n"
	overview := m.overview() + idList("Newly failing", options.NewlyFailing) + idList("Fixed", options.Fixed)

	acceptances := m.acceptances()
	failures := m.entrySection("failure", func(p problem) bool { return p.effect == blocks })
	warnings := m.entrySection("warning", func(p problem) bool { return p.effect == warns && !p.isFolded() })
	folded := m.entrySection("folded test", problem.isFolded)
	folded.open = foldOpen("Failing tests that are older than the change, disputed or intended")
	folded.close, folded.minor = foldClose, true
	lifted := m.entrySection("accepted finding", func(p problem) bool { return p.effect == accepted })
	lifted.open, lifted.close, lifted.minor = foldOpen("What was accepted"), foldClose, true
	evidence, notes, verifiers, defects, passes := m.evidence(), m.notes(), m.verifiers(), m.defects(), m.passes()

	byImportance := []*section{
		failures, acceptances, warnings, evidence, notes, verifiers, folded, lifted, defects, passes,
	}
	rule := ""
	if failures.size+warnings.size > 0 {
		rule = "---\n\n" // or what follows reads as part of the last entry
	}
	if !fit(byImportance, limit-len(title)-len(overview)-len(rule)) {
		return cut(title+"_The rest is left out for lack of room._\n", limit)
	}
	var rest strings.Builder
	for _, s := range []*section{notes, folded, lifted, evidence, defects, passes, verifiers} {
		rest.WriteString(s.String())
	}
	if rest.Len() == 0 {
		rule = ""
	}
	text := title + acceptances.String() + overview + failures.String() + warnings.String() + rule + rest.String()
	return strings.TrimSuffix(text, "\n")
}

type markdown struct {
	*results.Results
	name    func(*results.Row) string
	entries []entry
}

// overview gives the three facts, or says why there are none.
func (m *markdown) overview() string {
	var b strings.Builder
	for _, f := range overview(m.Results, code) {
		b.WriteString("- **" + capitalised(f.label) + ":** " + f.text + "\n")
	}
	if b.Len() > 0 {
		b.WriteString("\n")
	}
	for _, notice := range m.Notices[:min(len(m.Notices), mostNotices)] {
		b.WriteString("**Note:** " + prose(notice) + "\n\n")
	}
	if m.Skipped != "" {
		b.WriteString("Nothing was verified: " + strings.TrimSuffix(prose(m.Skipped), ".") + ".\n\n")
	}
	if unsettled(m.Results) {
		b.WriteString(decidedOnMerge + "\n\n")
	}
	if m.Fault != nil {
		const faultLines = 10
		b.WriteString(fenced("text", excerpt(readable(m.Fault.Message), faultLines)))
	}
	return b.String()
}

const mostNotices = 10

func shortHash(commit string) string { return commit[:min(len(commit), 7)] }

// revisions names the commits that were compared, or is "".
func (m *markdown) revisions() string {
	var parts []string
	if m.Head != "" && m.Head != m.Base { // otherwise the change is uncommitted, and no commit holds it
		parts = append(parts, "executed at "+code(shortHash(m.Head)))
	}
	if m.Base != "" {
		parts = append(parts, "compared with "+code(shortHash(m.Base)))
	}
	if len(parts) == 0 {
		return ""
	}
	return capitalised(strings.Join(parts, ", ")) + ".\n\n"
}

func idList(label string, ids []string) string {
	if len(ids) == 0 {
		return ""
	}
	return "**" + label + ":** " + codeList(ids) + "\n\n"
}

func codeList(names []string) string { return listFirst(10, names, code) }

// listOf makes a section of entries that have no brief form.
func listOf(noun, open string, entries []string) *section {
	return &section{noun: noun, open: open, close: "\n", size: len(entries), entry: func(i int, _ bool) string {
		return entries[i]
	}}
}

func (m *markdown) acceptances() *section {
	var entries []string
	for _, a := range m.Accepted {
		lifting, idle := lifts(m.Results, a)
		source := "**Accepted by this change** in " + code(a.Path)
		if a.By != "" {
			source = "**Accepted by " + code(a.By) + "** in a review"
		}
		if a.Earlier != "" {
			source += " of an earlier commit, " + code(shortHash(a.Earlier))
		}
		lines := []string{source + ": " + cmp.Or(prose(a.Why), "no reason")}
		if len(lifting) > 0 {
			lines = append(lines, "It retires "+codeList(lifting)+".")
		}
		if len(idle) > 0 {
			lines = append(lines, noSuchFinding+" "+codeList(idle)+".")
		}
		entries = append(entries, strings.Join(lines, "\\\n")+"\n\n")
	}
	s := listOf("acceptance", "", entries)
	s.close = ""
	return s
}

// notes says where a suite did not run just as the project wrote it.
func (m *markdown) notes() *section {
	var entries []string
	for _, s := range m.Suites {
		for _, note := range s.Notes {
			entries = append(entries, "- Suite "+code(s.Name)+": "+prose(note)+"\n")
		}
	}
	for _, note := range m.PlantNotes {
		entries = append(entries, "- "+prose(note)+"\n")
	}
	return listOf("note", "", entries)
}

func (m *markdown) verifiers() *section {
	var entries []string
	for _, v := range m.Verifiers {
		entries = append(entries, "<sub>"+describeVerifier(v, code)+"</sub>\n\n")
	}
	for _, hint := range m.Hints {
		entries = append(entries, "<sub>"+prose(hint)+"</sub>\n\n")
	}
	s := listOf("verifier run", "", entries)
	s.close = ""
	return s
}

// evidence is the table of artifacts and suites, each with what its verdict rests on.
func (m *markdown) evidence() *section {
	parts := byOwner(m.Results)
	var entries []string
	add := func(o owner, verdict results.Verdict, note string) {
		name, text := code(o.name), "no cases"
		if o.suite {
			name, text = "suite "+name, "no tests"
		}
		if part := parts[o]; part != nil {
			text = tally(part.Count())
		}
		entries = append(entries, tableRow(name, prose(string(verdict)), text+note))
	}
	if unsettled(m.Results) {
		return &section{}
	}
	for _, a := range m.Artifacts {
		note := ""
		if len(a.Suites) > 0 {
			note = "; its changed files are covered by suite " + codeList(a.Suites)
		} else if a.Control != "" && a.Verdict == results.Pass {
			note = "; without the artifact, " + code(strings.TrimPrefix(a.Control, a.Name+"/")) + " would have failed"
		}
		add(owner{a.Name, false}, a.Verdict, note)
	}
	for _, s := range m.Suites {
		add(owner{s.Name, true}, s.Verdict, "")
	}
	if part := parts[owner{}]; part != nil && len(m.Artifacts)+len(m.Suites) > 0 {
		entries = append(entries, tableRow("the verifier's tests", "", tally(part.Count())))
	}
	open := foldOpen("What was executed") + m.revisions() + tableHead("Checked", "Verdict", "Evidence")
	s := listOf("artifact", open, entries)
	s.close = "\n" + foldClose
	return s
}

func (m *markdown) defects() *section {
	s := &section{
		noun: "planted defect", size: len(m.Defects), minor: true, close: "\n" + foldClose,
		open: foldOpen(defectTally(m.Defects, m.Untried)) + tableHead("Where", "Defect", "Status", "Caught by"),
	}
	s.entry = func(i int, _ bool) string {
		d := m.Defects[i]
		return tableRow(code(place(d.Path, d.Line)), code(d.Change), prose(string(d.Status)), codeList(d.CaughtBy))
	}
	return s
}

// passes folds away the cases that need no attention. A suite's are only counted.
func (m *markdown) passes() *section {
	var quiet []*results.Row
	passed := 0
	for i := range m.Cases {
		row := &m.Cases[i]
		needsAttention := row.Status == results.Failed || row.Status == results.Flaky
		if row.Source != results.FromSuite && !needsAttention {
			quiet = append(quiet, row)
			if row.Status == results.Passed {
				passed++
			}
		}
	}
	summary := strings.Join(appendCount(appendCount(nil, passed, "passing case"), len(quiet)-passed, "uncounted case"),
		", ")
	s := &section{
		noun: "other case", size: len(quiet), minor: true, close: "\n" + foldClose,
		open: foldOpen(summary) + tableHead("Case", "Status", "Result"),
	}
	s.entry = func(i int, _ bool) string {
		row, result := quiet[i], prose(outcome(quiet[i]))
		if row.Status == results.Passed && result != "" {
			result = code(outcome(row))
		}
		return tableRow(code(m.name(row)), prose(string(row.Status)), result)
	}
	return s
}

// entrySection holds the entries whose first problem belongs in it.
func (m *markdown) entrySection(noun string, belongs func(problem) bool) *section {
	chosen := slices.DeleteFunc(slices.Clone(m.entries), func(e entry) bool { return !belongs(e[0]) })
	return &section{noun: noun, size: len(chosen), entry: func(i int, brief bool) string {
		return m.entry(chosen[i], brief)
	}}
}
