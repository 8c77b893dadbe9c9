package config

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

// PathSet is a set of paths from the root. The zero value is empty.
type PathSet struct {
	globs []string // as typed, to compare two revisions' settings
	match func(path string) bool
}

// Globs returns the paths that the patterns match. A pattern that matches a
// folder matches all below it, a leading ! excludes, and the last match wins.
func Globs(patterns ...string) PathSet {
	if len(patterns) == 0 {
		return PathSet{}
	}
	type glob struct {
		self, below string
		exclude     bool
	}
	globs := make([]glob, len(patterns))
	for i, pattern := range patterns {
		pattern, exclude := strings.CutPrefix(norm.NFC.String(pattern), "!")
		globs[i] = glob{pattern, pattern + "/*/**", exclude}
	}
	onlyExclusions := !slices.ContainsFunc(globs, func(g glob) bool { return !g.exclude })
	return PathSet{globs: patterns, match: func(path string) bool {
		path = norm.NFC.String(path)
		for _, g := range slices.Backward(globs) {
			// Equality first, so that a name such as [id].js stands for itself.
			if g.self == path || doublestar.MatchUnvalidated(g.self, path) ||
				doublestar.MatchUnvalidated(g.below, path) {
				return !g.exclude
			}
		}
		return onlyExclusions
	}}
}

// Where returns the paths for which match is true.
func Where(match func(path string) bool) PathSet { return PathSet{match: match} }

// Match reports whether the set holds the path.
func (s PathSet) Match(path string) bool { return s.match != nil && s.match(path) }

// IsZero reports whether the set was never given.
func (s PathSet) IsZero() bool { return s.match == nil }

// Patterns returns the globs that were typed, or nil for a detected set.
func (s PathSet) Patterns() []string { return s.globs }

// Union returns the paths that either set holds.
func (s PathSet) Union(other PathSet) PathSet {
	switch {
	case other.IsZero() || s.globs != nil && slices.Equal(s.globs, other.globs):
		return s
	case s.IsZero():
		return other
	}
	return PathSet{
		globs: slices.Concat(s.globs, other.globs),
		match: func(path string) bool { return s.match(path) || other.match(path) },
	}
}
