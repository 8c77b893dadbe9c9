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
	for _, f := range p.facts(m.Dir) {
		b.WriteString(markdownFact(f))
	}
	if p.row != nil && p.row.Source == results.FromVerifier && p.row.Status == results.Failed && p.row.Case != nil {
		b.WriteString(m.frozenFile(p.row))
	}
	return b.String()
}

func markdownFact(f fact) string {
	label := "**" + strings.ToUpper(f.label[:1]) + f.label[1:] + ":**"
	const inlineBytes = 100
	switch {
	case f.form == sentence:
		return label + " " + prose(f.text) + "\n\n"
	case f.form == difference:
		return fenced("diff", f.text)
	case f.form == output:
		return label + "\n\n" + fenced("text", f.text)
	case f.label != "replay" && len(f.text) <= inlineBytes && !strings.ContainsAny(f.text, "\n\t`"):
		return label + " " + codeSpan(f.text) + "\n\n"
	}
	return label + "\n\n" + fenced("sh", f.text) // a block has a button that copies it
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
		return "The case's file is left out. To keep it, run " + code("earnedpass freeze "+row.ID+" --why TEXT") + ".\n\n"
	}
	name := path.Join(m.Dir, ".earnedpass/cases", row.Artifact, path.Base(row.ID)+".yml")
	return foldOpen("Keep it as a frozen case") + "Save this as " + code(name) + ", and it runs on every change with no model.\n\n" + block + foldClose
}
