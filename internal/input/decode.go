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
	if at := firstTooDeep(text); at >= 0 {
		return tooDeep(name, lineAt(text, at))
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

// firstTooDeep returns the offset at which JSON nests past the limit, or -1.
func firstTooDeep(text []byte) int {
	depth, inString := 0, false
	for at := 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			at++
		case inString:
		case c == '[' || c == '{':
			if depth++; depth > MaxNesting {
				return at
			}
		case c == ']' || c == '}':
			depth--
		}
	}
	return -1
}
