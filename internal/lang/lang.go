// Package lang says which language a file is in, whether it is a test,
// which functions and tests it holds, and what each of its lines is to a run.
package lang

import (
	"path"
	"regexp"
	"strings"
)

// Language is a programming language, together with the dialects that share its tools.
type Language string

// The languages that earnedpass knows more of than their file endings.
const (
	None       Language = "" // not source code
	Other      Language = "other"
	C          Language = "c" // and C++
	CSharp     Language = "c#"
	Go         Language = "go"
	Java       Language = "java"       // and Kotlin, Groovy and Scala
	JavaScript Language = "javascript" // and TypeScript
	PHP        Language = "php"
	Python     Language = "python"
	Ruby       Language = "ruby"
	Rust       Language = "rust"
	Shell      Language = "shell"
)

// Of returns the language that a file's ending stands for.
func Of(name string) Language {
	switch Ending(name) {
	case "c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx", "cu":
		return C
	case "cs":
		return CSharp
	case "go":
		return Go
	case "java", "kt", "kts", "groovy", "scala":
		return Java
	case "js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "vue", "svelte":
		return JavaScript
	case "php":
		return PHP
	case "py", "pyi", "pyx":
		return Python
	case "rb":
		return Ruby
	case "rs":
		return Rust
	case "sh", "bash", "dash", "ksh":
		return Shell
	case "zsh", "fish", "awk", "sed", "jq", "pl", "pm", "lua", "tcl", "r", "jl", "clj", "m", "mm", "s", "fs",
		"swift", "zig", "nim", "dart", "hs", "ml", "ex", "exs", "erl", "sql", "ps1",
		"vb", "f90", "f95", "elm", "adb", "cr", "sol", "gleam", "pas", "cljs", "cljc", "rkt", "scm", "lisp", "el":
		return Other
	}
	return None
}

// Ending returns a file's ending in lower case, without the dot.
func Ending(name string) string { return strings.ToLower(strings.TrimPrefix(path.Ext(name), ".")) }

// IsSource reports whether a file's ending is that of a programming language.
func IsSource(name string) bool { return Of(name) != None }

var interpreter = regexp.MustCompile(`^#!.*[/ ](sh|bash|dash|ksh|python|node)[\d.]*(\s|$)`)

// OfText is like Of, but a file with no ending goes by its #! line.
func OfText(name, text string) Language {
	const longestShebang = 200
	match := interpreter.FindStringSubmatch(text[:min(len(text), longestShebang)])
	switch {
	case match == nil || Ending(name) != "":
		return Of(name)
	case match[1] == "python":
		return Python
	case match[1] == "node":
		return JavaScript
	}
	return Shell
}
