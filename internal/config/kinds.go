package config

import (
	"path"
	"strings"
)

// IsDocumentation reports whether a file, unless a config names it, cannot
// change what the project does. A spec is not documentation.
func IsDocumentation(name string) bool {
	lower := strings.ToLower(name)
	base := path.Base(lower)
	isLicence := (strings.HasPrefix(base, "license") || strings.HasPrefix(base, "licence")) && !IsSource(name)
	return !IsSpec(name) && (path.Ext(base) == ".md" || isLicence || strings.HasPrefix(lower, "docs/") || strings.HasPrefix(lower, ".github/"))
}

// IsSpec reports whether a file makes an artifact where there is no config.
func IsSpec(name string) bool {
	ending, ok := strings.CutPrefix(path.Base(name), "SPEC.")
	return ok && strings.EqualFold(ending, "md")
}

// IsOurs reports whether a file is part of the exam, not of the project.
func IsOurs(name string) bool { return strings.HasPrefix(name, Dir+"/") }

// IsSource reports whether a file's ending is that of a programming language.
func IsSource(name string) bool {
	switch strings.ToLower(strings.TrimPrefix(path.Ext(name), ".")) {
	case "sh", "bash", "zsh", "ksh", "fish", "awk", "sed", "jq", "go", "py", "pyx", "rb", "pl", "pm", "php", "lua", "tcl", "r", "jl",
		"js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "vue", "svelte", "rs", "java", "kt", "kts", "scala", "groovy", "clj",
		"c", "h", "cc", "cpp", "cxx", "hh", "hpp", "m", "mm", "s", "cs", "fs", "swift", "zig", "nim", "dart",
		"hs", "ml", "ex", "exs", "erl", "sql", "ps1":
		return true
	}
	return false
}
