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
	// quotedSource matches the lines of a failure that show the test's own text.
	quotedSource = regexp.MustCompile(`(?m)^[ \t>].*`)
)

// GotNothing reports whether a test crashed on a result that is null or too short.
// Such a test has found a wrong result, though it never came to its assertion.
func (s *Source) GotNothing(t *Test, at Raised) bool {
	words := t.Message + "\n" + quotedSource.ReplaceAllString(firstLines(t.Detail), "")
	if usesNothing.MatchString(words) {
		return true
	}
	read, lines := readsUndefined.FindStringSubmatch(words), s.Lines(at.File)
	return read != nil && at.Line > 0 && at.Line <= len(lines) && readsAResult(lines[:at.Line], read[1])
}

// readsAResult reports whether the last of some lines of JavaScript reads a property only of what calls returned.
// An export that was removed is undefined too, and that is no wrong result.
func readsAResult(lines []string, property string) bool {
	name := regexp.QuoteMeta(property)
	reading := regexp.MustCompile(`(\)|[\w$.]+)(?:\[\d+\])?!?(?:\.` + name + `\b|\[` + name + `\])`)
	reads := reading.FindAllStringSubmatch(lines[len(lines)-1], -1)
	for _, read := range reads {
		assigned := regexp.MustCompile(`(?:^|\s)` + regexp.QuoteMeta(read[1]) + ` = (?:await )?[\w$.]+\(`)
		isAssigned := func(line string) bool {
			return assigned.MatchString(line) && !containsAny(line, "require(", "import(")
		}
		if read[1] != ")" && !slices.ContainsFunc(lines, isAssigned) {
			return false
		}
	}
	return len(reads) > 0
}
