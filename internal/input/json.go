package input

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// ParseJSON reads a file that holds one JSON value.
func ParseJSON(name string, data []byte) (*Node, error) {
	values, err := ParseJSONLines(name, data)
	switch {
	case err != nil:
		return nil, err
	case len(values) == 0:
		return &Node{Line: 1}, nil
	case len(values) > 1:
		return nil, &Error{
			File:    name,
			Line:    values[1].Line,
			Problem: "a second JSON value starts here",
			Fix:     "keep one value in a file",
		}
	}
	return values[0], nil
}

// ParseJSONLines reads a file that holds any number of JSON values.
func ParseJSONLines(name string, data []byte) ([]*Node, error) {
	text, err := Text(name, data)
	if err == nil {
		err = CheckJSONLimits(name, text)
	}
	if err != nil {
		return nil, err
	}
	p := jsonParser{name: name, text: text, decoder: json.NewDecoder(bytes.NewReader(text)), line: 1}
	p.decoder.UseNumber()
	var values []*Node
	for len(bytes.TrimLeft(text[p.offset:], " \t\n")) > 0 {
		value, err := p.value()
		if err != nil {
			return nil, err
		}
		values = append(values, value)
		if len(values) > MaxCases {
			return nil, TooManyCases(name)
		}
	}
	return values, nil
}

type jsonParser struct {
	name         string
	text         []byte
	decoder      *json.Decoder
	offset, line int
}

func (p *jsonParser) token() (json.Token, error) {
	token, err := p.decoder.Token()
	end := int(p.decoder.InputOffset())
	p.line += bytes.Count(p.text[p.offset:end], []byte("\n"))
	p.offset = end
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, &Error{
			File:    p.name,
			Line:    p.line,
			Problem: "the JSON is cut short",
			Fix:     "write the whole file again",
		}
	case err != nil:
		return nil, &Error{
			File:    p.name,
			Line:    p.line,
			Problem: "invalid JSON: " + err.Error(),
			Fix:     "check the quotes and commas; JSON has no comments",
		}
	}
	return token, nil
}

func (p *jsonParser) value() (*Node, error) {
	token, err := p.token()
	if err != nil {
		return nil, err
	}
	switch t := token.(type) {
	case json.Delim:
		return p.container(t)
	case string:
		return &Node{Kind: Scalar, Line: p.line, Text: t, Quoted: true}, nil
	case nil:
		return &Node{Kind: Scalar, Line: p.line, Text: "null"}, nil
	default:
		return &Node{Kind: Scalar, Line: p.line, Text: fmt.Sprint(t)}, nil
	}
}

func (p *jsonParser) container(open json.Delim) (*Node, error) {
	n := &Node{Kind: List, Line: p.line}
	if open == '{' {
		n.Kind = Map
	}
	for p.decoder.More() {
		item, err := p.value()
		if err != nil {
			return nil, err
		}
		if n.Kind == List {
			n.Items = append(n.Items, item)
			continue
		}
		value, err := p.value()
		if err != nil {
			return nil, err
		}
		n.Pairs = append(n.Pairs, Pair{Key: item.Text, Line: item.Line, Value: value})
	}
	if _, err := p.token(); err != nil {
		return nil, err
	}
	return n, repeatedKey(p.name, n.Pairs)
}
