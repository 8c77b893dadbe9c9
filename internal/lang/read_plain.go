package lang

import (
	"slices"
	"strings"
)

// commentSigns returns what starts a comment in a file whose syntax is not known.
func commentSigns(name string) []string {
	switch Ending(name) {
	case "lua", "hs", "sql", "elm", "adb":
		return []string{"--"}
	case "erl":
		return []string{"%"}
	case "clj", "cljs", "cljc", "rkt", "scm", "lisp", "el":
		return []string{";"}
	case "vb":
		return []string{"'"}
	case "f90", "f95":
		return []string{"!"}
	case "ml":
		return nil
	case "groovy", "scala", "m", "mm", "fs", "swift", "zig", "dart", "sol", "gleam", "pas":
		return []string{"//"}
	}
	return []string{"#"}
}

// readPlain takes each line for one token, unless it is blank or a comment.
func (r *reader) readPlain() {
	signs := commentSigns(r.Path)
	opening, closing := "/*", "*/"
	switch Ending(r.Path) {
	case "lua":
		opening, closing = "--[[", "]]"
	case "ml":
		opening, closing = "(*", "*)"
	}
	hasBlocks := !slices.Contains(signs, "#")
	var list []Token
	text, inComment := strings.TrimPrefix(r.Text, byteOrderMark), false
	at := len(r.Text) - len(text)
	for line := range strings.Lines(text) {
		code := strings.TrimSpace(line)
		if inComment || hasBlocks && strings.HasPrefix(code, opening) {
			_, after, closed := strings.Cut(code, closing)
			code, inComment = strings.TrimSpace(after), !closed
		}
		if code != "" && !slices.ContainsFunc(signs, func(sign string) bool { return strings.HasPrefix(code, sign) }) {
			list = append(list, Token{strings.TrimRight(line, " \t\r\n"), at, Literal, true})
		}
		at += len(line)
	}
	r.start(SyntaxPlain, list)
	for i, token := range list {
		role := Statement
		if bare := strings.Trim(token.Text, " \t()[]{};,"); bare == "" || among(bare, "end else fi done esac") {
			role = Inert
		}
		r.add(i, i+1, role, scope{})
	}
}
