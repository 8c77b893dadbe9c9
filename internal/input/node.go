package input

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Kind is the shape of a Node.
type Kind int

// The shapes of a Node.
const (
	Empty Kind = iota // nothing was typed
	Scalar
	List
	Map
)

// Node is a value in a YAML or JSON document. A scalar keeps the text that was
// typed, so 007, 1.50, null and no stay what they are.
type Node struct {
	Kind   Kind
	Line   int
	Text   string
	Quoted bool // a string for certain, even where it looks like a number
	Items  []*Node
	Pairs  []Pair
}

// Pair is one entry of a map, in the document's order.
type Pair struct {
	Key   string
	Line  int
	Value *Node
}

// Get returns the value under key, or nil.
func (n *Node) Get(key string) *Node {
	for _, p := range n.Pairs {
		if p.Key == key {
			return p.Value
		}
	}
	return nil
}

// JSON writes the node as JSON. Unquoted numbers, true, false and null keep their type.
func (n *Node) JSON() string {
	var parts []string
	switch n.Kind {
	case List:
		for _, item := range n.Items {
			parts = append(parts, item.JSON())
		}
		return "[" + strings.Join(parts, ",") + "]"
	case Map:
		for _, p := range n.Pairs {
			parts = append(parts, jsonString(p.Key)+":"+p.Value.JSON())
		}
		return "{" + strings.Join(parts, ",") + "}"
	case Scalar:
		if !n.Quoted && json.Valid([]byte(n.Text)) {
			return n.Text
		}
		return jsonString(n.Text)
	default:
		return "null"
	}
}

func jsonString(s string) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // a string always encodes
	return strings.TrimSuffix(b.String(), "\n")
}

// Parse reads a document: JSON where the name ends so, otherwise YAML.
func Parse(name string, data []byte) (*Node, error) {
	if strings.HasSuffix(strings.ToLower(name), ".json") {
		return ParseJSON(name, data)
	}
	return ParseYAML(name, data)
}

func tooDeep(name string, line int) *Error {
	return &Error{
		File:    name,
		Line:    line,
		Problem: fmt.Sprintf("nested deeper than the limit of %d", MaxNesting),
		Fix:     "flatten it",
	}
}

// repeatedKey refuses a map that gives a key twice, since one value would be lost.
func repeatedKey(name string, pairs []Pair) error {
	seen := make(map[string]int, len(pairs))
	for _, p := range pairs {
		if first, ok := seen[p.Key]; ok {
			return &Error{
				File:    name,
				Line:    p.Line,
				Problem: fmt.Sprintf("%q is already given on line %d", p.Key, first),
				Fix:     "keep one of the two",
			}
		}
		seen[p.Key] = p.Line
	}
	return nil
}
