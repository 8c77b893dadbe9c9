package report

import (
	"path"
	"strings"

	"github.com/earnedpass/earnedpass/internal/results"
)

func (m *markdown) problem(p problem, brief bool) string {
	title, message := p.id(), prose(p.message())
	if p.row != nil {
		title, message = m.name(p.row), codeSpan(oneLine(p.message(), lineBytes))
	}
	var b strings.Builder
	b.WriteString("### " + icon(p.label()) + " " + code(title) + "\n\n" + message)
	if name, line := p.location(); inRepository(m.Dir, name) != "" {
		b.WriteString(" · " + code(place(inRepository(m.Dir, name), line)))
	}
	b.WriteString("\n\n")
	if brief {
		return b.String()
	}
	b.WriteString(markdownFacts(p.facts(m.Dir)))
	failedVerifierCase := p.row != nil && p.row.Source == results.FromVerifier && p.row.Status == results.Failed
	if failedVerifierCase && p.row.Case != nil {
		b.WriteString(m.frozenFile(p.row))
	}
	return b.String()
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
		label, language := "**"+strings.ToUpper(f.label[:1])+f.label[1:]+":**", "sh"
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

// frozenFile offers a verifier's failing case as a file to paste.
func (m *markdown) frozenFile(row *results.Row) string {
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
	return foldOpen("Keep it as a frozen case") + "Save this as " + code(name) +
		", and it runs on every change with no model.\n\n" + block + foldClose
}
