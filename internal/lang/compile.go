package lang

import (
	"regexp"
	"strings"
)

// compileError matches how each toolchain refuses a file. The one group that matches names the file.
var compileError = regexp.MustCompile(`(?m)` + strings.Join([]string{
	`([^\s/]+\.go):\d+:\d+: .*`,
	`([^\s/:]+):\d+(?::\d+)?: (?:fatal )?error: .*`,                            // C, Java
	`^error(?:\[E\d+\])?: .*\n\s*--> (\S+?):\d+`,                               // Rust
	`([^\s/]+?)(?:\(\d+,\d+\):|:\d+:\d+ -) error TS\d+: .*`,                    // tsc
	`File "([^"]+)", line \d+\n(?:.*\n){0,3}.*(?:Syntax|Indentation|Tab)Error`, // Python
	`([^\s/]+):\d+\n.*\n.*\^.*\n+SyntaxError`,                                  // Node
	`([^\s/]+): (?:line )?\d+: (?:[sS]yntax error(?: near|:)|unexpected EOF).*`,
}, "|"))

// CompileError is a compiler's or an interpreter's complaint about a file.
type CompileError struct {
	File    string // as the tool words it; often only the last part of the path
	Message string // on one line
}

// CompileErrors returns the complaints in a command's output.
func CompileErrors(output string) []CompileError {
	var found []CompileError
	for _, match := range compileError.FindAllStringSubmatch(output, -1) {
		found = append(found, CompileError{
			File:    strings.Join(match[1:], ""),
			Message: strings.Join(strings.Fields(match[0]), " "),
		})
	}
	return found
}
