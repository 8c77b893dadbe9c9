package lang

import (
	"path"
	"regexp"
	"strings"
)

var (
	cmakeToken   = regexp.MustCompile(`^(?s:#?\[=*\[|#[^\n]*|"(?:[^"\\]|\\.)*"?|(?:[^\s()#"\\]|\\.)+|.)`)
	cmakeBracket = regexp.MustCompile(`^#?\[(=*)\[$`)
)

// CMakeCommand is one call in a CMake file.
type CMakeCommand struct {
	Name string   // in lower case
	Args []string // without their quotes
	Line int
}

func (c CMakeCommand) String() string { return c.Name + "(" + strings.Join(c.Args, " ") + ")" }

// IsCMake reports whether a file is in CMake's language.
func IsCMake(name string) bool { return path.Base(name) == "CMakeLists.txt" || Ending(name) == "cmake" }

// ParseCMake returns a file's commands, without its comments and layout.
func ParseCMake(text string) []CMakeCommand {
	var commands []CMakeCommand
	var current CMakeCommand
	for line, depth := 1, 0; text != ""; {
		token := cmakeToken.FindString(text)
		if match := cmakeBracket.FindStringSubmatch(token); match != nil {
			_, rest, _ := strings.Cut(text, "]"+match[1]+"]")
			token = text[:len(text)-len(rest)]
		}
		switch {
		case token[0] == '#' || strings.TrimSpace(token) == "":
		case token == "(":
			depth++
		case token == ")" && depth == 1:
			commands, depth = append(commands, current), 0
		case token == ")":
			depth = max(depth-1, 0)
		case depth == 0:
			current = CMakeCommand{Name: strings.ToLower(token), Line: line}
		default:
			current.Args = append(current.Args, strings.Trim(token, `"`))
		}
		line, text = line+strings.Count(token, "\n"), text[len(token):]
	}
	return commands
}
