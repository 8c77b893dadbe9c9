package coverage

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/go-sourcemap/sourcemap"

	"github.com/earnedpass/earnedpass/internal/codediff"
)

// moduleWrapper is what vitest, jest or Node puts before a module's first line. Source maps leave it out.
var moduleWrapper = regexp.MustCompile(`^('use strict';async \([^)]*\)=>\{\{|` +
	`\(\{"Object\.<anonymous>":function\([^)]*\)\{|\(function \(exports, require, module[^)]*\) \{ )`)

// savedScript is the text that V8 compiled, and its source map if it has one.
type savedScript struct {
	Text string
	Map  json.RawMessage
}

// point is a place in a script, with the place in a source file that it was made from.
// Offsets and columns count UTF-16 units, as V8 and source maps do.
type point struct {
	offset, line, column int
	// isCopied is set where both places hold the same character. Other points may be of code that a compiler added.
	isCopied bool
}

// utf16Lines returns a text's lines, as Node reads them.
func utf16Lines(text string) [][]uint16 {
	var lines [][]uint16
	for line := range strings.SplitSeq(strings.TrimPrefix(text, "\uFEFF"), "\n") {
		lines = append(lines, utf16.Encode([]rune(line)))
	}
	return lines
}

// layOut finds a target's lines in the script, or returns nil if it cannot. source is the target's name in the map.
// A map that does not quote its source is believed only if isFresh, since it may be of an earlier version.
func (s savedScript) layOut(target *codediff.File, source string, isFresh bool) *scriptLayout {
	wrapper := len(moduleWrapper.FindString(s.Text))
	if strings.HasPrefix(s.Text, "\uFEFF") {
		wrapper = 1
	}
	script := utf16Lines(moduleWrapper.ReplaceAllString(s.Text, ""))
	original := utf16Lines(target.Text)
	points := samePoints(script, original, wrapper)
	if points == nil && s.Map != nil {
		consumer, err := sourcemap.Parse("", s.Map)
		if err != nil {
			return nil
		}
		quoted := consumer.SourceContent(source)
		if quoted == "" && !isFresh || quoted != "" && !isSameText(utf16Lines(quoted), original) {
			return nil
		}
		points = mappedPoints(script, original, wrapper, consumer, source)
	}
	if len(points) == 0 {
		return nil
	}
	return newScriptLayout(target, original, points)
}

// isSameText allows for a tool that drops carriage returns or blanks a #! line.
func isSameText(a, b [][]uint16) bool {
	skip := 0
	if isShebang(b[0]) {
		skip = 1
	}
	return slices.EqualFunc(a[skip:], b[skip:], func(x, y []uint16) bool {
		return strings.TrimSuffix(decodeUTF16(x), "\r") == strings.TrimSuffix(decodeUTF16(y), "\r")
	})
}

func decodeUTF16(text []uint16) string { return string(utf16.Decode(text)) }

func isShebang(line []uint16) bool { return len(line) > 1 && line[0] == '#' && line[1] == '!' }

func isOneOf(c uint16, set string) bool { return strings.ContainsRune(set, rune(c)) }

func isBlank(c uint16) bool { return isOneOf(c, " \t\r") }

// startsToken reports whether a column can be the start of a token.
func startsToken(line []uint16, column int) bool {
	isWord := func(c uint16) bool { return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }
	return !isBlank(line[column]) && (column == 0 || !isWord(line[column]) || !isWord(line[column-1]))
}

// samePoints returns the points of a script that is the source itself, or nil for any other.
// Node may have put blanks, and a semicolon or bracket, in the place of types.
func samePoints(script, original [][]uint16, offset int) []point {
	if len(script) < len(original) {
		return nil
	}
	var points []point
	for i, line := range original {
		if i == 0 && isShebang(line) {
			line = nil
		}
		if len(script[i]) < len(line) {
			return nil
		}
		for column, c := range line {
			switch compiled := script[i][column]; {
			case compiled != c && !isOneOf(compiled, " ;()\u00a0\u2002\ufeff"):
				return nil
			case compiled == c && startsToken(line, column):
				points = append(points, point{offset + column, i + 1, column, true})
			}
		}
		offset += len(script[i]) + 1
	}
	return points
}

// mappedPoints returns the places at which a source map turns to a new place in the source.
func mappedPoints(script, original [][]uint16, offset int, m *sourcemap.Consumer, source string) (points []point) {
	defer func() {
		if recover() != nil { // the library does not check that a map's numbers are in range
			points = nil
		}
	}()
	type place struct {
		source       string
		line, column int
	}
	var last place
	for i, text := range script {
		isSettled := true // the last place has a point that is copied, or is not of this line
		// The end of the line is looked up too, so that the next line does not inherit what is mapped there.
		for column := range len(text) + 1 {
			if column < len(text) && !startsToken(text, column) {
				continue
			}
			name, _, line, from, ok := m.Source(i+1, column)
			isNew := last != place{name, line, from}
			if !ok || !isNew && isSettled {
				continue
			}
			last, isSettled = place{name, line, from}, true
			if column == len(text) || name != source || line < 1 || line > len(original) {
				continue
			}
			// A map that knows only lines points at the indentation.
			from = max(from, slices.IndexFunc(original[line-1], func(c uint16) bool { return !isBlank(c) }), 0)
			isSettled = from >= len(original[line-1]) || original[line-1][from] == text[column]
			if from < len(original[line-1]) && (isNew || isSettled) {
				points = append(points, point{offset + column, line, from, isSettled})
			}
		}
		offset += len(text) + 1
	}
	return points
}
