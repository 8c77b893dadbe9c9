package report

import (
	"fmt"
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
	m := &markdown{Results: r, name: namer(r), problems: problems(r)}
	limit := options.Limit
	if limit <= 0 {
		limit = math.MaxInt
	}
	title := "## " + m.icon() + " " + prose(headline(r, m.problems)) + "\n\n"
	head := title + m.lead() + idList("Newly failing", options.NewlyFailing) + idList("Fixed", options.Fixed)

	acceptances, evidence, verifiers := m.acceptances(), m.evidence(), m.verifiers()
	lifted := m.problemSection("accepted finding", func(p problem) bool { return p.effect == accepted })
	lifted.open, lifted.close, lifted.minor = foldOpen("What was accepted"), foldClose, true
	changed := m.problemSection("behaviour change", func(p problem) bool {
		return p.effect == warns && p.changesBehaviour()
	})
	weakened := m.problemSection("weakened test", func(p problem) bool { return p.effect == warns && p.weakensTest() })
	failures := m.problemSection("failure", func(p problem) bool { return p.effect == blocks })
	warnings := m.problemSection("warning", func(p problem) bool {
		return p.effect == warns && !p.changesBehaviour() && !p.weakensTest() && !p.isFolded()
	})
	folded := m.problemSection("folded test", problem.isFolded)
	folded.open = foldOpen(count(folded.size, "failing test") + ": older than the change, disputed or intended")
	folded.close, folded.minor = foldClose, true
	defects, passes, notes := m.defects(), m.passes(), m.notes()

	byImportance := []*section{
		failures, acceptances, weakened, changed, warnings, evidence, notes, verifiers, folded, lifted, defects,
		passes,
	}
	if !fit(byImportance, limit-len(head)) {
		return cut(title+"_The rest is left out for lack of room._\n", limit)
	}
	var b strings.Builder
	b.WriteString(head)
	inReadingOrder := []*section{
		acceptances, lifted, weakened, changed, failures, warnings, folded, evidence, notes, defects, passes,
		verifiers,
	}
	for _, s := range inReadingOrder {
		b.WriteString(s.String())
	}
	return strings.TrimSuffix(b.String(), "\n")
}

type markdown struct {
	*results.Results
	name     func(*results.Row) string
	problems []problem
}

func icon(word string) string {
	switch word {
	case "PASS":
		return "✅"
	case "FAIL":
		return "❌"
	case "UNVERIFIED":
		return "❓"
	case "ERROR":
		return "⛔"
	case "WARN":
		return "⚠️"
	}
	return "⚪"
}

func (m *markdown) icon() string {
	if unsettled(m.Results) {
		return icon("")
	}
	return icon(string(m.Verdict))
}

// lead says what was executed, or why nothing was.
func (m *markdown) lead() string {
	text := "No case was executed"
	if ran := executed(m.Results); ran != "" {
		text = "Executed " + ran
	}
	const shortHash = 7
	if m.Head != "" && m.Head != m.Base { // otherwise the change is uncommitted, and no commit holds it
		text += " at " + code(m.Head[:min(len(m.Head), shortHash)])
	}
	if m.Base != "" {
		text += ", compared with " + code(m.Base[:min(len(m.Base), shortHash)])
	}
	if m.Skipped != "" {
		text += ": " + strings.TrimSuffix(prose(m.Skipped), ".")
	}
	text += "."
	if unsettled(m.Results) {
		text += " " + decidedOnMerge
	}
	text += "\n\n"
	if ran := describeExecution(m.Results, code); ran != "" {
		text = ran + "\n\n" + text
	}
	if m.Fault != nil {
		const faultLines = 10
		text += fenced("text", excerpt(readable(m.Fault.Message), faultLines))
	}
	return text
}

func idList(label string, ids []string) string {
	if len(ids) == 0 {
		return ""
	}
	return "**" + label + ":** " + codeList(ids) + "\n\n"
}

func codeList(names []string) string {
	const listed = 10
	var parts []string
	for _, name := range names[:min(len(names), listed)] {
		parts = append(parts, code(name))
	}
	if len(names) > listed {
		parts = append(parts, fmt.Sprintf("%d more", len(names)-listed))
	}
	return joinWithAnd(parts)
}

// listOf makes a section of entries that have no brief form.
func listOf(noun, open string, entries []string) *section {
	return &section{noun: noun, open: open, close: "\n", size: len(entries), entry: func(i int, _ bool) string {
		return entries[i]
	}}
}

func (m *markdown) acceptances() *section {
	var entries []string
	for _, a := range m.Accepted {
		entries = append(entries, fmt.Sprintf("- %s retires %s: %s\n", code(a.Path), codeList(a.IDs), prose(a.Why)))
	}
	return listOf("acceptance", "### Accepted by this change\n\n", entries)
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
		entries = append(entries, tableRow(name, icon(string(verdict))+" "+prose(string(verdict)), text+note))
	}
	// With a single artifact that did not pass, the table would only repeat the headline.
	if unsettled(m.Results) || len(m.Artifacts)+len(m.Suites) == 1 && m.Verdict != results.Pass {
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
	open := tableHead("Checked", "Verdict", "Evidence")
	if len(m.problems) > 0 {
		open = "---\n\n" + open // or it reads as part of the last problem
	}
	return listOf("artifact", open, entries)
}

func (m *markdown) defects() *section {
	if len(m.Defects) == 0 && m.Untried > 0 {
		return listOf("note", "", []string{
			"No defect was planted: the checks did not pass again within `plant.budget`.\n",
		})
	}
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

func (m *markdown) problemSection(noun string, belongs func(problem) bool) *section {
	chosen := slices.DeleteFunc(slices.Clone(m.problems), func(p problem) bool { return !belongs(p) })
	return &section{noun: noun, size: len(chosen), entry: func(i int, brief bool) string {
		return m.problem(chosen[i], brief)
	}}
}
