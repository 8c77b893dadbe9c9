package input

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxAliasBytes bounds what aliases may expand to, so that a small file cannot fill memory.
const maxAliasBytes = 16 << 20

var yamlErrorLine = regexp.MustCompile(`^line (\d+): `)

// ParseYAML reads a file that holds one YAML document.
func ParseYAML(name string, data []byte) (*Node, error) {
	text, err := Text(name, data)
	if err != nil {
		return nil, err
	}
	root := &Node{Line: 1}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, yamlSyntaxError(name, text, err)
		}
		converter := yamlConverter{name: name}
		node, err := converter.convert(document.Content[0], 0, false)
		switch {
		case err != nil:
			return nil, err
		case node.Kind == Empty:
		case root.Kind != Empty:
			return nil, &Error{
				File:    name,
				Line:    document.Line,
				Problem: "a second YAML document starts here",
				Fix:     "keep one document in a file",
			}
		default:
			root = node
		}
	}
}

type yamlConverter struct {
	name       string
	aliasBytes int
}

func (c *yamlConverter) convert(y *yaml.Node, depth int, inAlias bool) (*Node, error) {
	if depth > MaxNesting {
		return nil, tooDeep(c.name, y.Line)
	}
	if inAlias {
		const nodeBytes = 100
		c.aliasBytes += nodeBytes + len(y.Value)
		if c.aliasBytes > maxAliasBytes {
			return nil, &Error{
				File:    c.name,
				Line:    y.Line,
				Problem: "aliases expand past the limit of 16 MiB",
				Fix:     "write the values out",
			}
		}
	}
	// YAML reads `!vendor/**` and `! grep x` as tags, and would drop the "!".
	if y.Style&yaml.TaggedStyle != 0 && y.Tag != "!!str" {
		return nil, &Error{
			File:    c.name,
			Line:    y.Line,
			Problem: "a value that starts with ! is a YAML tag",
			Fix:     "put the value in quotes",
		}
	}
	switch y.Kind {
	case yaml.AliasNode:
		return c.convert(y.Alias, depth+1, true)
	case yaml.SequenceNode:
		n := &Node{Kind: List, Line: y.Line}
		for _, child := range y.Content {
			item, err := c.convert(child, depth+1, inAlias)
			if err != nil {
				return nil, err
			}
			n.Items = append(n.Items, item)
		}
		return n, nil
	case yaml.MappingNode:
		return c.convertMap(y, depth, inAlias)
	default:
		if y.Value == "" && y.Style == 0 {
			return &Node{Line: y.Line}, nil
		}
		return &Node{Kind: Scalar, Line: y.Line, Text: y.Value, Quoted: y.Style != 0}, nil
	}
}

func (c *yamlConverter) convertMap(y *yaml.Node, depth int, inAlias bool) (*Node, error) {
	n := &Node{Kind: Map, Line: y.Line}
	var merged []Pair
	for pair := range slices.Chunk(y.Content, 2) {
		key := pair[0]
		if key.Kind != yaml.ScalarNode {
			return nil, &Error{
				File:    c.name,
				Line:    key.Line,
				Problem: "a key must be plain text",
				Fix:     "put a value that starts with { or [ in quotes",
			}
		}
		value, err := c.convert(pair[1], depth+1, inAlias)
		if err != nil {
			return nil, err
		}
		if key.Tag != "!!merge" {
			n.Pairs = append(n.Pairs, Pair{Key: key.Value, Line: key.Line, Value: value})
			continue
		}
		merged = append(merged, value.Pairs...)
		for _, item := range value.Items {
			merged = append(merged, item.Pairs...)
		}
	}
	if err := repeatedKey(c.name, n.Pairs); err != nil {
		return nil, err
	}
	given := map[string]bool{}
	n.Pairs = slices.DeleteFunc(append(n.Pairs, merged...), func(p Pair) bool {
		overridden := given[p.Key]
		given[p.Key] = true
		return overridden
	})
	return n, nil
}

func yamlSyntaxError(name string, text []byte, err error) *Error {
	problem := strings.TrimPrefix(err.Error(), "yaml: ")
	line := 1
	if m := yamlErrorLine.FindStringSubmatch(problem); m != nil {
		line, _ = strconv.Atoi(m[1])
		problem = problem[len(m[0]):]
	}
	if strings.Contains(problem, "max depth") {
		return tooDeep(name, line)
	}
	// The parser names a line near the fault, and never the invisible or pasted character behind it.
	for i, l := range strings.Split(string(text), "\n") {
		if i+1 < line-1 || i+1 > line+2 {
			continue
		}
		switch indent := l[:len(l)-len(strings.TrimLeft(l, " \t"))]; {
		case strings.Contains(indent, "\t"):
			return &Error{
				File:    name,
				Line:    i + 1,
				Problem: "indented with a tab, which YAML forbids",
				Fix:     "indent with spaces",
			}
		case strings.Contains(l, ":\u00a0") || strings.HasPrefix(l[len(indent):], "\u00a0"):
			return &Error{
				File:    name,
				Line:    i + 1,
				Problem: "a no-break space stands where YAML needs a space",
				Fix:     "type the spaces on this line again",
			}
		case strings.HasPrefix(l, "```"):
			return &Error{
				File:    name,
				Line:    i + 1,
				Problem: "a Markdown fence was pasted with the YAML",
				Fix:     "remove the lines of backticks",
			}
		}
	}
	return &Error{
		File: name, Line: line, Problem: "invalid YAML: " + problem,
		Fix: `check the indentation from here on, and quote a value that holds ": " ` +
			`or starts with one of * & ! { [ " '`,
	}
}
