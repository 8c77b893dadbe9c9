package cases

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// Exit is the set of exit statuses that a case allows. The zero value allows 0.
type Exit struct {
	Any     bool
	Nonzero bool
	Codes   []int
}

// IsZero reports whether the case says nothing about its status.
func (e Exit) IsZero() bool { return !e.Any && !e.Nonzero && len(e.Codes) == 0 }

// Allows reports whether a command may end with this status.
func (e Exit) Allows(code int) bool {
	if e.IsZero() {
		return code == 0
	}
	return e.Any || e.Nonzero && code != 0 || slices.Contains(e.Codes, code)
}

func (e Exit) String() string {
	switch {
	case e.Any:
		return "any"
	case e.Nonzero:
		return "nonzero"
	case e.IsZero():
		return "0"
	}
	codes := make([]string, len(e.Codes))
	for i, code := range e.Codes {
		codes[i] = strconv.Itoa(code)
	}
	return strings.Join(codes, " or ")
}

// MarshalJSON writes the form that a case file has.
func (e Exit) MarshalJSON() ([]byte, error) {
	switch {
	case e.Any || e.Nonzero:
		return json.Marshal(e.String())
	case len(e.Codes) > 1:
		return json.Marshal(e.Codes)
	}
	return []byte(e.String()), nil
}
