package input

import (
	"bytes"
	"encoding/json"
	"errors"
)

// DecodeJSON reads a file that a program wrote straight into a Go value.
func DecodeJSON(name string, data []byte, into any) error {
	text, err := Text(name, data)
	if err != nil {
		return err
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return &Error{File: name, Problem: "the file is empty"}
	}
	if err := CheckJSONLimits(name, text); err != nil {
		return err
	}
	err = json.Unmarshal(text, into)
	if err == nil {
		return nil
	}
	fault := &Error{File: name, Problem: "cannot be read: " + err.Error()}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		fault.Line = lineAt(text, int(syntax.Offset))
		if int(syntax.Offset) >= len(text) {
			fault.Problem = "the JSON is cut short"
		}
	} else if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		fault.Line, fault.Problem = lineAt(text, int(mistyped.Offset)), "unexpected "+mistyped.Value+" here"
	}
	return fault
}

// A decoded value takes about a hundred times the memory of its text, and an object takes more.
const (
	maxJSONValues  = 50 * MaxCases
	maxJSONObjects = 10 * MaxCases
)

// CheckJSONLimits refuses text that nests too deep or would fill memory. It allocates nothing, and checks no syntax.
func CheckJSONLimits(name string, text []byte) error {
	depth, values, objects, inWord := 0, 0, 0, false
	for at := 0; at < len(text); at++ {
		wasInWord := inWord
		inWord = false
		switch text[at] {
		case '"':
			values++
			for at++; at < len(text) && text[at] != '"'; at++ {
				if text[at] == '\\' {
					at++
				}
			}
		case '{':
			depth, values, objects = depth+1, values+1, objects+1
		case '[':
			depth, values = depth+1, values+1
		case '}', ']':
			depth--
		case ':':
			values-- // that was a key
		case ',', ' ', '\t', '\n':
		default:
			inWord = true
			if !wasInWord {
				values++
			}
		}
		if depth > MaxNesting {
			return tooDeep(name, lineAt(text, at))
		}
		if values > maxJSONValues || objects > maxJSONObjects {
			return &Error{
				File:    name,
				Line:    lineAt(text, at),
				Problem: "more than the limit of 5,000,000 JSON values or 1,000,000 objects",
				Fix:     "split it or make it smaller",
			}
		}
	}
	return nil
}
