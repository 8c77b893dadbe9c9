package input

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// ParseCommentedJSON reads a file that holds one JSON value, and may hold comments. A trailing comma is an error.
func ParseCommentedJSON(name string, data []byte) (*Node, error) {
	node, err := ParseJSON(name, data)
	if err == nil {
		return node, nil
	}
	text, err := Text(name, data)
	if err == nil {
		err = CheckJSONLimits(name, text)
	}
	if err != nil {
		return nil, err
	}
	// A comment on the last line must end in a line break.
	value, err := hujson.Parse(slices.Concat(text, []byte("\n")))
	if err != nil {
		problem := "invalid JSON: " + strings.TrimPrefix(err.Error(), "hujson: ")
		return nil, &Error{File: name, Problem: problem, Fix: "check the quotes and commas"}
	}
	for v := range value.All() {
		if last := lastChild(v); last != nil && last.AfterExtra != nil {
			return nil, &Error{
				File: name, Line: lineAt(text, last.EndOffset),
				Problem: "a comma follows the last entry", Fix: "remove it",
			}
		}
	}
	value.Standardize()
	return ParseJSON(name, value.Pack())
}

func lastChild(v *hujson.Value) *hujson.Value {
	if object, ok := v.Value.(*hujson.Object); ok && len(object.Members) > 0 {
		return &object.Members[len(object.Members)-1].Value
	}
	if array, ok := v.Value.(*hujson.Array); ok && len(array.Elements) > 0 {
		return &array.Elements[len(array.Elements)-1]
	}
	return nil
}
