package report

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/results"
)

const (
	// unfoldedMembers is how many of an entry's problems show before its fold.
	unfoldedMembers = 3
	// An entry that outgrew these could not be shown at all.
	foldBytes       = 12 << 10
	acceptLineBytes = 16 << 10
)

// entry renders what a reader needs to judge an entry, and folds what is needed only to act on it.
func (m *markdown) entry(e entry, brief bool) string {
	lead := e[0]
	text := "### " + icon(lead.label()) + " " + prose(e.title())
	if suspects := e.suspects(); len(suspects) == 1 {
		text += " · suspect: " + code(suspects[0].Function)
	}
	text += "\n\n"
	if len(e) == 1 {
		text += m.alone(lead)
	} else {
		text += m.several(e)
	}
	if brief {
		return text
	}
	var shown, folded []fact
	for _, f := range lead.facts(m.Dir) {
		if lead.isTelling(f) && (len(e) == 1 || f.label == "finding" || f.form == output) {
			shown = append(shown, f)
		} else {
			folded = append(folded, f)
		}
	}
	text += markdownFacts(shown)
	details := markdownFacts(folded) + m.frozenFile(lead.row)
	if len(e) > 1 && details != "" {
		details = "For " + code(lead.name(m.name)) + ":\n\n" + details
	}
	details = m.otherMembers(e) + details + m.otherDetails(e)
	if suspects := e.describeSuspects(m.Dir, code); suspects != "" {
		details = "**Suspects:** " + suspects + "\n\n" + details
	}
	fix := markdownFix(e)
	if lead.effect == blocks || details == "" && !strings.Contains(fix, "```") {
		text += fix
	} else {
		details += fix
	}
	if details == "" {
		return text
	}
	summary := "Details"
	if more := len(e) - unfoldedMembers; more > 0 {
		summary = fmt.Sprintf("%d more, and details", more)
	}
	return text + foldOpen(summary) + details + foldClose
}

// saysWhy matches a failure's words that need no more of its output.
var saysWhy = regexp.MustCompile(`(?i)(?:\b(?:got|want|expected|assert|left|panic)|[!=]=|error|exception).*[^:]$`)

// isTelling reports whether a fact is needed to judge the problem.
func (p problem) isTelling(f fact) bool {
	_, failure := p.words()
	switch f.form {
	case output:
		return f.label == "output" && p.effect == blocks && !saysWhy.MatchString(failure)
	case difference:
		const oneValueEach = 3 // line ends, with the two of the diff's heading
		return p.row == nil || strings.Count(f.text, "\n") > oneValueEach || strings.Contains(failure, "…")
	case listing:
		return false
	}
	return f.label != "replay" && f.label != "also"
}

// where is the problem's name and place.
func (m *markdown) where(p problem) string {
	text := codeSpan(cut(p.name(m.name), nameBytes))
	if name, line := p.location(); inRepository(m.Dir, name) != "" {
		text += " · " + prose(place(inRepository(m.Dir, name), line))
	}
	return text
}

func (m *markdown) alone(p problem) string {
	ours, failure := p.words()
	switch {
	case ours == "":
		return m.where(p) + "\\\n" + strongCode(failure) + "\n\n"
	case failure == "":
		return prose(ours) + "\\\n<sub>" + m.where(p) + "</sub>\n\n"
	}
	return prose(ours) + " " + strongCode(failure) + "\\\n<sub>" + m.where(p) + "</sub>\n\n"
}

func strongCode(s string) string { return "<b>" + codeSpan(s) + "</b>" }

func (m *markdown) several(e entry) string {
	text := ""
	if ours, failure := e[0].words(); ours != "" && failure != "" {
		text = prose(ours) + "\n\n" // it says for one of them what holds for all
	}
	for _, p := range e[:min(len(e), unfoldedMembers)] {
		text += m.member(p)
	}
	return text + "\n"
}

// member is a problem as one item of a list.
func (m *markdown) member(p problem) string {
	ours, failure := p.words()
	if failure == "" {
		return "- " + prose(ours) + "\\\n  <sub>" + m.where(p) + "</sub>\n"
	}
	return "- " + strongCode(failure) + "\\\n  <sub>" + m.where(p) + "</sub>\n"
}

// otherMembers names the problems that only the fold has room for.
func (m *markdown) otherMembers(e entry) string {
	var b strings.Builder
	named := min(len(e), unfoldedMembers)
	for ; named < min(len(e), mostMembers) && b.Len() < foldBytes/2; named++ {
		b.WriteString(m.member(e[named]))
	}
	if named < len(e) {
		fmt.Fprintf(&b, "- %d more left out. The results file has them all.\n", len(e)-named)
	}
	if b.Len() == 0 {
		return ""
	}
	return b.String() + "\n"
}

// otherDetails explains the problems after the first. For a suite's test, the line that names it has to do.
func (m *markdown) otherDetails(e entry) string {
	text := ""
	for i, p := range e[1:min(len(e), mostMembers)] {
		isSuiteTest := p.cause().Tests > 0 || p.row != nil && p.row.Source == results.FromSuite
		facts := slices.DeleteFunc(p.facts(m.Dir), func(f fact) bool { return isSuiteTest || f.label == "finding" })
		if len(facts) == 0 {
			continue
		}
		details := "For " + code(p.name(m.name)) + ":\n\n" + markdownFacts(facts) + m.frozenFile(p.row)
		if len(text)+len(details) > foldBytes {
			return text + fmt.Sprintf("The details of %d more are left out.\n\n", len(e)-1-i)
		}
		text += details
	}
	return text
}

// markdownFix sets the line that accepts an entry as a block, which has a button that copies it.
func markdownFix(e entry) string {
	advice, line := e.fix()
	switch {
	case line == "" && advice == "":
		return ""
	case line == "":
		return "**Fix:** " + prose(advice) + "\n\n"
	case len(line) > acceptLineBytes:
		return "**Fix:** " + prose(advice) + " see the log, since the line is left out for its length.\n\n"
	}
	return "**Fix:** " + cmp.Or(prose(advice), "Run:") + "\n\n" + fenced("sh", line)
}

// markdownFacts sets short facts as lines of one paragraph, and the others as blocks.
func markdownFacts(facts []fact) string {
	var b strings.Builder
	var lines []string
	endParagraph := func() {
		if len(lines) > 0 {
			b.WriteString(strings.Join(lines, "\\\n") + "\n\n")
		}
		lines = nil
	}
	for i, f := range facts {
		label, language := "**"+capitalised(f.label)+":**", "sh"
		switch {
		case f.label == beforeLabel:
			continue
		case f.label == afterLabel && i > 0:
			endParagraph()
			b.WriteString(tableHead("Before", "After") + tableRow(prose(facts[i-1].text), prose(f.text)) + "\n")
			continue
		case f.form == sentence:
			lines = append(lines, label+" "+prose(f.text))
			continue
		// The replay line is always a block, which has a button that copies it.
		case f.form == command && f.label != "replay" && fitsInline(f.text):
			lines = append(lines, label+" "+codeSpan(f.text))
			continue
		case f.form == difference:
			language = "diff"
		case f.form == output, f.form == listing:
			lines, language = append(lines, label), "text"
		default:
			lines = append(lines, label)
		}
		endParagraph()
		b.WriteString(fenced(language, f.text))
	}
	endParagraph()
	return b.String()
}

func fitsInline(text string) bool {
	const inlineBytes = 100
	return len(text) <= inlineBytes && !strings.ContainsAny(text, "\n\t`")
}

// frozenFile offers a verifier's failing case as a file to paste. For any other row it is "".
func (m *markdown) frozenFile(row *results.Row) string {
	if row == nil || row.Source != results.FromVerifier || row.Status != results.Failed || row.Case == nil {
		return ""
	}
	c := *row.Case
	if strings.TrimSpace(c.Why) == "" {
		c.Why = "A verifier found this failure: " + oneLine(outcome(row), lineBytes)
	}
	const largestFile = 8000
	file, err := c.YAML()
	file = strings.TrimSuffix(file, "\n")
	block := fenced("yaml", visible(file))
	// Only an exact copy is worth pasting.
	if err != nil || len(file) > largestFile || !strings.Contains(block, file) {
		return "The case's file is left out. To keep it, run " + code("earnedpass freeze "+row.ID+" --why TEXT") +
			".\n\n"
	}
	name := path.Join(m.Dir, ".earnedpass/cases", row.Artifact, path.Base(row.ID)+".yml")
	return "**Keep it as a frozen case:** save this as " + code(name) +
		", and it runs on every change with no model.\n\n" + block
}
