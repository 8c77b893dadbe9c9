package testrunner

import (
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/lang"
)

var (
	docstring = regexp.MustCompile(`(?s)[rRuU]?(?:""".*?"""|'''.*?''')`)
	// pythonExample matches a prompt, and the lines up to a blank one.
	pythonExample = regexp.MustCompile(`(?m)^[ \t]*>>> .*(?:\n[ \t]*(?:[^\s>"'` + "`" + `]|>[^>]|["'][^"']).*)*`)
	rustFenceOff  = regexp.MustCompile(`ignore|no_run|compile_fail|text`)
)

// DoctestEdit says what a change does to the examples of a base doctest.
// onlyDrops is set where it removes or turns off some of them, and adds or rewrites none.
func DoctestEdit(base, head *Source, t *Test) (dropsAny, onlyDrops bool) {
	var before, after []string
	if lang.Of(t.Path) == lang.Rust {
		old, now := base.Lines(t.Path), head.Lines(t.Path)
		oldDocs, docs, _ := rustDocs(old, t.Line, now)
		before, after = rustExamples(oldDocs.of(old)), rustExamples(docs.of(now))
	} else {
		before, after = pythonExamples(base.pythonDocstring(t)), pythonExamples(head.pythonDocstring(t))
	}
	dropsAny = !isPartOf(before, after)
	return dropsAny, dropsAny && isPartOf(after, before)
}

func isPartOf(part, whole []string) bool {
	return !slices.ContainsFunc(part, func(one string) bool { return !slices.Contains(whole, one) })
}

func pythonExamples(text string) []string {
	var examples []string
	for _, example := range pythonExample.FindAllString(text, -1) {
		if !strings.Contains(example, "+SKIP") {
			examples = append(examples, strings.Join(strings.Fields(example), " "))
		}
	}
	return examples
}

// pythonOwner returns the dotted name of what a doctest documents within its module, or "" for the module.
func pythonOwner(t *Test) string {
	module := strings.Split(strings.TrimSuffix(strings.TrimSuffix(t.Path, ".py"), "/__init__"), "/")
	_, owner, _ := strings.Cut("."+t.Name+".", "."+module[len(module)-1]+".")
	return strings.TrimSuffix(owner, ".")
}

// afterPythonOwner returns the text that follows the name of what a doctest documents.
func (s *Source) afterPythonOwner(t *Test) (text string, found bool) {
	text = s.text(t.Path)
	for name := range strings.FieldsFuncSeq(pythonOwner(t), func(c rune) bool { return c == '.' }) {
		at := regexp.MustCompile(`\b(?:def|class) ` + regexp.QuoteMeta(name) + `\b`).FindStringIndex(text)
		if at == nil {
			return "", false
		}
		text = text[at[1]:]
	}
	return text, s.Has(t.Path)
}

// pythonDocstring returns the literal that holds a doctest, or all of a page.
func (s *Source) pythonDocstring(t *Test) string {
	if lang.Of(t.Path) != lang.Python {
		return s.text(t.Path)
	}
	text, _ := s.afterPythonOwner(t)
	return docstring.FindString(text)
}

// restorePythonDoctest sets the docstring anew at the end of the module. A page of doctests comes back whole.
func (r *Restoration) restorePythonDoctest(t *Test) bool {
	text := r.base.pythonDocstring(t)
	if lang.Of(t.Path) == lang.Python {
		if _, found := r.head.afterPythonOwner(t); !found || text == "" {
			return false
		}
		target := "__doc__"
		if owner := pythonOwner(t); owner != "" {
			target = "getattr(" + owner + ", '__func__', " + owner + ").__doc__"
		}
		text = r.text(t.Path) + "\n" + target + " = " + text + "\n"
	}
	r.texts[t.Path], r.homes[t.Family] = text, t.Path
	return true
}

// span is the lines from one index up to, and without, another.
type span struct{ from, to int }

func (s span) of(lines []string) []string { return lines[s.from:s.to] }

// rustDocs finds the comment that holds a line of old, and the comment of the same item in now, which may be empty.
func rustDocs(old []string, line int, now []string) (oldDocs, docs span, found bool) {
	if line < 1 || line > len(old) {
		return span{}, span{}, false
	}
	sign, at := "///", 0
	if strings.Contains(old[line-1], "//!") {
		sign = "//!"
		at = max(0, slices.IndexFunc(now, func(text string) bool { return strings.HasPrefix(text, sign) }))
	}
	oldDocs = commentAround(old, line-1, sign)
	if sign == "///" {
		rest := old[oldDocs.to:]
		item := slices.IndexFunc(rest, func(text string) bool { return !isRustPreamble(text) })
		if item < 0 {
			return span{}, span{}, false
		}
		heading, _, _ := strings.Cut(rest[item], "(")
		at = slices.IndexFunc(now, func(text string) bool { return strings.HasPrefix(text+"(", heading+"(") })
		for at > 0 && strings.HasPrefix(strings.TrimSpace(now[at-1]), "#[") {
			at--
		}
	}
	if at < 0 {
		return oldDocs, span{}, false
	}
	return oldDocs, commentAround(now, at, sign), oldDocs.to > oldDocs.from
}

func isRustPreamble(line string) bool { return hasAnyPrefix(strings.TrimSpace(line), "//", "#[") }

// commentAround returns the lines that start with a sign, just before an index and from it on.
func commentAround(lines []string, at int, sign string) span {
	s := span{at, at}
	for s.from > 0 && strings.HasPrefix(strings.TrimSpace(lines[s.from-1]), sign) {
		s.from--
	}
	for s.to < len(lines) && strings.HasPrefix(strings.TrimSpace(lines[s.to]), sign) {
		s.to++
	}
	return s
}

// rustExamples returns the lines of code that a comment has run.
func rustExamples(docs []string) []string {
	var code []string
	isOpen, runs := false, false
	for _, line := range docs {
		line = strings.TrimSpace(strings.TrimLeft(line, " \t/!"))
		if strings.HasPrefix(line, "```") {
			isOpen, runs = !isOpen, !isOpen && !rustFenceOff.MatchString(line)
		} else if runs && line != "" && !strings.HasPrefix(line, "//") {
			code = append(code, line)
		}
	}
	return code
}

// restoreRustDoctest gives an item its comment from the base.
func (r *Restoration) restoreRustDoctest(t *Test) bool {
	old, now := r.base.Lines(t.Path), strings.Split(r.text(t.Path), "\n")
	oldDocs, docs, found := rustDocs(old, t.Line, now)
	if !found || !r.head.Has(t.Path) {
		return false
	}
	r.texts[t.Path] = strings.Join(slices.Replace(now, docs.from, docs.to, oldDocs.of(old)...), "\n")
	r.homes[t.Family] = t.Path
	return true
}
