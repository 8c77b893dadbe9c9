// Package shell writes and reads the words of bash commands.
package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Quote returns text as one word of a bash command.
func Quote(text string) string {
	quoted, _ := syntax.Quote(strings.ReplaceAll(text, "\x00", ""), syntax.LangBash) // only a NUL cannot be quoted
	return quoted
}
