package input

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Form reads typed values out of one file's nodes. It keeps the first fault, so
// that a caller can read every field and check once.
type Form struct {
	File string
	err  *Error
}

// Err returns the first fault, or nil.
func (f *Form) Err() error {
	if f.err == nil {
		return nil
	}
	return f.err
}

// Fail records a fault at a line, unless there is an earlier one.
func (f *Form) Fail(line int, problem, fix string) {
	if f.err == nil {
		f.err = &Error{File: f.File, Line: line, Problem: problem, Fix: fix}
	}
}

// Fields maps each key that a map may hold to the reader of its value.
type Fields map[string]func(*Node)

// Fields reads a map with a fixed set of keys.
func (f *Form) Fields(n *Node, fields Fields) {
	for _, p := range f.Pairs(n) {
		read, ok := fields[p.Key]
		if !ok {
			f.Fail(p.Line, fmt.Sprintf("unknown key %q", p.Key), Suggest(p.Key, slices.Sorted(maps.Keys(fields))))
			return
		}
		read(p.Value)
	}
}

// Pairs reads a map with any keys.
func (f *Form) Pairs(n *Node) []Pair {
	if n.Kind != Map && n.Kind != Empty {
		f.Fail(n.Line, "expected keys and values here", "write each on its own line as `key: value`")
	}
	return n.Pairs
}

// Items reads a list. A single value stands for a list of one.
func (f *Form) Items(n *Node) []*Node {
	if n.Kind == Scalar || n.Kind == Map {
		return []*Node{n}
	}
	return n.Items
}

// Text reads a scalar as it was typed.
func (f *Form) Text(n *Node) string {
	if n.Kind == List || n.Kind == Map {
		f.Fail(n.Line, "expected text here, not a list or a map", "put the value in quotes, or in a `|` block")
	}
	return n.Text
}

// Texts reads a list of scalars.
func (f *Form) Texts(n *Node) []string {
	var texts []string
	for _, item := range f.Items(n) {
		texts = append(texts, f.Text(item))
		if item.Text == "" {
			f.Fail(item.Line, "this entry is empty", "fill it in or remove it")
		}
	}
	return texts
}

// Choice reads one of a few words, in any letter case.
func (f *Form) Choice(n *Node, what string, choices ...string) string {
	word := strings.ToLower(strings.TrimSpace(f.Text(n)))
	if !slices.Contains(choices, word) {
		f.Fail(n.Line, fmt.Sprintf("unknown %s %q", what, n.Text), Suggest(word, choices))
	}
	return word
}

// Int reads a whole number from low to high.
func (f *Form) Int(n *Node, low, high int) int {
	value, err := strconv.Atoi(strings.TrimSpace(f.Text(n)))
	if err != nil || value < low || value > high {
		f.Fail(n.Line, fmt.Sprintf("%q is not allowed here", n.Text),
			fmt.Sprintf("use a whole number from %d to %d", low, high))
	}
	return value
}

// Duration reads a positive time such as 2s or 1m30s.
func (f *Form) Duration(n *Node) time.Duration {
	value, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(f.Text(n), " ", "")))
	if err != nil || value <= 0 {
		f.Fail(n.Line, fmt.Sprintf("%q is not a length of time", n.Text),
			"give it with a unit, such as 500ms, 2s or 5m")
	}
	return value
}

// Path cleans a path that was typed on a line, and that must stay below the root.
func (f *Form) Path(line int, typed string) string {
	if !filepath.IsLocal(typed) || strings.ContainsRune(typed, 0) {
		f.Fail(line, fmt.Sprintf("the path %q leaves the tree", typed), "use a relative path without ..")
	}
	return path.Clean(typed)
}
