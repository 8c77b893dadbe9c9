package setup

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/earnedpass/earnedpass/internal/input"
)

// keepingComments returns a text with comments, plus the entries that an edit has appended to its node.
func keepingComments(text []byte, edited *input.Node, indent string) ([]byte, error) {
	value, err := hujson.Parse(slices.Concat(bytes.TrimSuffix(text, []byte("\n")), []byte("\n")))
	if err != nil {
		return nil, err
	}
	err = layout{indent: indent}.extend(&value, edited)
	return value.Pack(), err
}

// layout places the entries of an object or a list.
type layout struct {
	margin string // before its closing bracket
	indent string
}

// extend appends the entries that node has and value lacks, at any depth.
func (l layout) extend(value *hujson.Value, node *input.Node) error {
	inner := layout{l.margin + l.indent, l.indent}
	switch v := value.Value.(type) {
	case *hujson.Object:
		for i, pair := range node.Pairs {
			var err error
			if i < len(v.Members) {
				err = inner.extend(&v.Members[i].Value, pair.Value)
			} else {
				name := hujson.Value{BeforeExtra: l.newLine(&v.AfterExtra), Value: hujson.String(pair.Key)}
				v.Members = append(v.Members, hujson.ObjectMember{Name: name})
				v.Members[i].Value, err = inner.format(hujson.Extra(" "), pair.Value)
			}
			if err != nil {
				return err
			}
		}
	case *hujson.Array:
		// No edit reaches into a list's entries.
		for _, item := range node.Items[len(v.Elements):] {
			element, err := inner.format(l.newLine(&v.AfterExtra), item)
			if err != nil {
				return err
			}
			v.Elements = append(v.Elements, element)
		}
	}
	return nil
}

// newLine returns what goes before a new last entry. It takes over the comments before the closing bracket.
func (l layout) newLine(closing *hujson.Extra) hujson.Extra {
	comments := string(bytes.TrimRight(*closing, " \t\n"))
	*closing = hujson.Extra("\n" + l.margin)
	return hujson.Extra(comments + "\n" + l.margin + l.indent)
}

func (l layout) format(before hujson.Extra, node *input.Node) (hujson.Value, error) {
	var out bytes.Buffer
	if err := json.Indent(&out, []byte(node.JSON()), l.margin, l.indent); err != nil {
		return hujson.Value{}, err
	}
	value, err := hujson.Parse(out.Bytes())
	value.BeforeExtra = before
	return value, err
}
