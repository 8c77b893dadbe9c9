package config

import (
	"path"
	"strings"

	"github.com/earnedpass/earnedpass/internal/lang"
)

// IsDocumentation reports whether a file, unless a config names it, cannot
// change what the project does. A spec is not documentation.
func IsDocumentation(name string) bool {
	lower := strings.ToLower(name)
	base := path.Base(lower)
	isLicence := (strings.HasPrefix(base, "license") || strings.HasPrefix(base, "licence")) && !lang.IsSource(name)
	inItsFolder := strings.HasPrefix(lower, "docs/") || strings.HasPrefix(lower, ".github/")
	return !IsSpec(name) && (path.Ext(base) == ".md" || isLicence || inItsFolder)
}

// IsSpec reports whether a file makes an artifact where there is no config.
func IsSpec(name string) bool {
	ending, ok := strings.CutPrefix(path.Base(name), "SPEC.")
	return ok && strings.EqualFold(ending, "md")
}

// IsOurs reports whether a file is one of earnedpass's own, such as the config or a frozen case.
func IsOurs(name string) bool { return strings.HasPrefix(name, Dir+"/") }

func allButDocumentation() PathSet {
	return Where(func(name string) bool { return !IsDocumentation(name) })
}
