package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
)

// present records that a key is there, without keeping its value.
type present bool

func (p *present) UnmarshalJSON([]byte) error {
	*p = true
	return nil
}

type rowShape struct {
	ID       present `json:"test_id"`
	Case     present `json:"case"`
	Test     present `json:"test"`
	Expected present `json:"expected"`
}

func (s rowShape) isForeign() bool { return !bool(s.ID || s.Case || s.Test || s.Expected) }

// looksLikeResults reports whether a file is empty, ours, or in a shape that gate reads.
func looksLikeResults(text []byte) bool {
	decoder := json.NewDecoder(bytes.NewReader(text))
	for {
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return errors.Is(err, io.EOF)
		}
		if !isRows(value) && !isRecord(value) {
			return false
		}
	}
}

func isRows(value json.RawMessage) bool {
	var rows []rowShape
	return json.Unmarshal(value, &rows) == nil && !slices.ContainsFunc(rows, rowShape.isForeign)
}

func isRecord(value json.RawMessage) bool {
	var keys map[string]json.RawMessage
	if json.Unmarshal(value, &keys) != nil {
		return false
	}
	var verdict Verdict
	_ = json.Unmarshal(keys["verdict"], &verdict) // anything but a string is no verdict
	return len(keys) == 0 || slices.Contains([]Verdict{Pass, Skipped, Fail, Unverified, Error}, verdict) ||
		keys["test_id"] != nil || keys["case"] != nil || keys["expected"] != nil ||
		isRows(keys["cases"]) || isRows(keys["results"]) || isRows(keys["tests"])
}
