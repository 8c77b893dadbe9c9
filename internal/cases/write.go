package cases

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// YAML writes the case as a frozen case file that reads back exactly. It fails
// only for text that is not UTF-8, which YAML cannot hold.
func (c *Case) YAML() (string, error) {
	var w yamlWriter
	w.optional("", "why", c.Why)
	w.optional("", "quote", c.Quote)
	w.text("", "run", c.Run)
	w.optional("", "dir", c.Dir)
	w.texts("", "env", c.Env)
	w.optional("", "stdin", c.Stdin)
	if c.Timeout != 0 {
		w.text("", "timeout", time.Duration(c.Timeout).String())
	}
	w.texts("", "files", c.Files)
	w.WriteString("expect:\n")
	e := &c.Expect
	for _, s := range e.streams(&Got{}) {
		if s.exact != nil {
			w.text(yamlIndent, s.name, *s.exact)
		}
		w.list(yamlIndent, s.name+"_contains", s.contains)
		w.list(yamlIndent, s.name+"_matches", s.matches)
		w.optional(yamlIndent, s.name+"_json", s.json)
	}
	w.texts(yamlIndent, "files", e.Files)
	w.optional(yamlIndent, "transcript", e.Transcript)
	if len(e.Exit.Codes) > 1 {
		fmt.Fprintf(&w, "%sexit: [%s]\n", yamlIndent, strings.ReplaceAll(e.Exit.String(), " or ", ", "))
	} else if !e.Exit.IsZero() {
		w.text(yamlIndent, "exit", e.Exit.String())
	}
	if w.binary {
		return "", errors.New("the case holds bytes that are not UTF-8 text")
	}
	return w.String(), nil
}

const yamlIndent = "  "

type yamlWriter struct {
	strings.Builder
	binary bool
}

func (w *yamlWriter) text(indent, key, value string) {
	const longestSimpleKey = 1000 // YAML looks no further for the colon
	w.binary = w.binary || !utf8.ValidString(key) || !utf8.ValidString(value)
	key = inlineScalar(key)
	if len(key) > longestSimpleKey {
		key = "? " + key + "\n" + indent
	}
	fmt.Fprintf(w, "%s%s: %s\n", indent, key, scalar(value, indent+yamlIndent))
}

func (w *yamlWriter) optional(indent, key, value string) {
	if value != "" {
		w.text(indent, key, value)
	}
}

func (w *yamlWriter) texts(indent, key string, values map[string]string) {
	if len(values) > 0 {
		fmt.Fprintf(w, "%s%s:\n", indent, key)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		w.text(indent+yamlIndent, name, values[name])
	}
}

func (w *yamlWriter) list(indent, key string, values []string) {
	if len(values) == 1 {
		w.text(indent, key, values[0])
	} else if len(values) > 1 {
		fmt.Fprintf(w, "%s%s:\n", indent, key)
		for _, value := range values {
			w.binary = w.binary || !utf8.ValidString(value)
			fmt.Fprintf(w, "%s%s- %s\n", indent, yamlIndent, inlineScalar(value))
		}
	}
}

var (
	needsQuotes = regexp.MustCompile(`^$|^[ ?:,\[\]{}#&*!|>'"%@` + "`" + `]|^-( |$)|^<<$|: | #|[ :]$`)
	// A block would lose these, or an editor that trims lines would.
	fragileBlock = regexp.MustCompile(`^\s|[ \t]\n|[ \t]$|\n\n$`)
)

// scalar writes several lines as a block where that keeps every byte.
func scalar(value, indent string) string {
	hidden := func(r rune) bool { return r != '\n' && r != '\t' && !strconv.IsPrint(r) }
	if !strings.Contains(value, "\n") || fragileBlock.MatchString(value) || strings.ContainsFunc(value, hidden) {
		return inlineScalar(value)
	}
	var block strings.Builder
	block.WriteString("|")
	body, ended := strings.CutSuffix(value, "\n")
	if !ended {
		block.WriteString("-")
	}
	for line := range strings.SplitSeq(body, "\n") {
		block.WriteString("\n")
		if line != "" {
			block.WriteString(indent + line)
		}
	}
	return block.String()
}

func inlineScalar(value string) string {
	switch {
	case strings.ContainsFunc(value, func(r rune) bool { return !strconv.IsPrint(r) }):
		return strconv.Quote(value) // YAML has every escape that Go writes for valid UTF-8
	case needsQuotes.MatchString(value):
		return "'" + strings.ReplaceAll(value, "'", "''") + "'"
	}
	return value
}
