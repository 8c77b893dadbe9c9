package testrunner

import (
	"regexp"
	"slices"
)

var (
	// usesNothing matches each language's words for the use of a null value, or of an element that is not there.
	usesNothing = regexp.MustCompile(`\bNoneType\b|index out of range|nil pointer dereference|` +
		`NullPointerException|IndexOutOfBoundsException|undefined method .* for nil\b|\) on null\b|` +
		"Cannot read properties of null|unwrap\\(\\)` on an? `(?:None|Err)`|index out of bounds")
	readsUndefined = regexp.MustCompile(`Cannot read properties of undefined \(reading '([\w$]+)'\)`)
)

// GotNothing reports whether a test crashed on a result that is null or too short.
// Such a test has found a wrong result, though it never came to its assertion.
func (s *Source) GotNothing(t *Test, at Raised) bool {
	words := t.Message + "\n" + firstLines(t.Detail)
	if usesNothing.MatchString(words) {
		return true
	}
	read, lines := readsUndefined.FindStringSubmatch(words), s.Lines(at.File)
	return read != nil && at.Line > 0 && at.Line <= len(lines) && readsAResult(lines[:at.Line], read[1])
}

// readsAResult reports whether the last of some lines of JavaScript reads a property of what a call returned.
// An export that was removed is undefined too, and that is no wrong result.
func readsAResult(lines []string, property string) bool {
	name := regexp.QuoteMeta(property)
	reading := regexp.MustCompile(`(\)|[\w$.]+)(?:\[\d+\])?!?(?:\.` + name + `\b|\[` + name + `\])`)
	return slices.ContainsFunc(reading.FindAllStringSubmatch(lines[len(lines)-1], -1), func(match []string) bool {
		assigned := regexp.MustCompile(`(?:^|\s)` + regexp.QuoteMeta(match[1]) + ` = (?:await )?[\w$.]+\(`)
		return match[1] == ")" || slices.ContainsFunc(lines, func(line string) bool {
			return assigned.MatchString(line) && !containsAny(line, "require(", "import(")
		})
	})
}
