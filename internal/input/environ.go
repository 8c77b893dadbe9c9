package input

import (
	"slices"
	"strings"
)

// Getenv returns a variable's value in a list of NAME=VALUE, where a later entry overrides an earlier one.
func Getenv(environ []string, name string) string {
	for _, entry := range slices.Backward(environ) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
