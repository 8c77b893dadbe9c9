package coverage

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/lang"
)

var (
	holdsFunction = regexp.MustCompile(`=>|\bfunction\b`)
	// definesFunction matches a line that only gives a function a name.
	definesFunction = regexp.MustCompile(`^\s*(\w+\s+)*[\w$#.'"]+\s*(:[^=]*)?[=:]\s*(async\s*)?` +
		`(function\b|(<.*>)?\([^()]*\)\s*(:[^=]*)?=>|[\w$]+\s*=>)`)
)

// v8Function holds the counts of a function. The first range is all of it, and the others are blocks inside it.
type v8Function struct {
	Ranges          []v8Range
	IsBlockCoverage bool
}

type v8Range struct{ StartOffset, EndOffset, Count int }

// scriptLayout says where in a script each line of a target is.
type scriptLayout struct {
	target *codediff.File
	points []point // by offset
	// starts holds the offsets at which a line starts. It ran if one of them did.
	starts map[int]bool
	// definitions holds the lines that have run only if the function on them was called.
	definitions map[int]bool
}

func newScriptLayout(target *codediff.File, original [][]uint16, points []point) *scriptLayout {
	l := &scriptLayout{target: target, starts: map[int]bool{}, definitions: map[int]bool{}}
	lineStarts := []int{len(target.Text) - len(strings.TrimPrefix(target.Text, "\uFEFF"))}
	for i := range len(target.Text) {
		if target.Text[i] == '\n' {
			lineStarts = append(lineStarts, i+1)
		}
	}
	byLine := map[int][]point{}
	for _, p := range points {
		byLine[p.line] = append(byLine[p.line], p)
	}
	braces, hasCode := map[*lang.Function][]point{}, map[*lang.Function]bool{}
	for line, all := range byLine {
		text, function, role := original[line-1], target.FunctionAt(line), target.Role(line)
		// Loading a file passes over what stands around a function's body.
		from, to := 0, len(text)
		if function != nil && function.BodyEnd > 0 {
			start := lineStarts[line-1]
			column := func(at int) int { return len(utf16Lines(target.Text[start:max(at, start)])[0]) }
			if function.BodyStart > start {
				from = column(min(function.BodyStart, start+3*len(text)+1))
			}
			if function.BodyEnd < start+len(decodeUTF16(text))+1 {
				to = column(function.BodyEnd)
			}
		}
		var code []point
		for _, p := range all {
			switch c := text[p.column]; {
			case function != nil && p.isCopied && (p.column == from-1 && c == '{' || p.column == to && c == '}'):
				braces[function] = append(braces[function], point{offset: p.offset, line: function.Last})
			case role != lang.Inert && from <= p.column && p.column < to && !isOneOf(c, " \t\r})];,"):
				code = append(code, p)
			}
		}
		l.addLine(text, code, function == nil)
		hasCode[function] = hasCode[function] || len(code) > 0 && role != lang.Heading
	}
	for function, points := range braces {
		if !hasCode[function] { // an empty function runs too
			l.addLine(nil, points, false)
		}
	}
	slices.SortFunc(l.points, func(a, b point) int { return a.offset - b.offset })
	return l
}

// addLine takes the points of one line.
func (l *scriptLayout) addLine(text []uint16, points []point, isTopLevel bool) {
	if slices.ContainsFunc(points, func(p point) bool { return p.isCopied }) {
		points = slices.DeleteFunc(points, func(p point) bool { return !p.isCopied })
	}
	if len(points) == 0 {
		return
	}
	first := slices.MinFunc(points, func(a, b point) int { return a.column - b.column })
	for _, p := range points {
		if p.column == first.column {
			l.starts[p.offset] = true
		}
	}
	l.points = append(l.points, points...)
	words := decodeUTF16(text)
	l.definitions[first.line] = holdsFunction.MatchString(words) && (isTopLevel || definesFunction.MatchString(words))
}

// linesRun returns the target's lines, and whether each ran. isExact is false where V8 counted only a function's calls.
func (l *scriptLayout) linesRun(functions []v8Function) (lines map[int]bool, isExact bool) {
	var ranges []v8Range
	defined, wasCalled := map[int]point{}, map[int]bool{}
	isExact = true
	for _, f := range functions {
		if len(f.Ranges) == 0 || len(l.within(f.Ranges[0])) == 0 {
			continue
		}
		whole := f.Ranges[0]
		if p := l.within(whole)[0]; l.definitions[p.line] && !l.starts[p.offset] {
			if first, ok := defined[p.line]; !ok || p.column < first.column {
				defined[p.line], wasCalled[p.line] = p, whole.Count > 0
			}
		}
		if whole.Count > 0 && !f.IsBlockCoverage {
			isExact, whole.Count = false, 0
		}
		ranges = append(append(ranges, whole), f.Ranges[1:]...)
	}
	// An inner range overrides those around it.
	slices.SortStableFunc(ranges, func(a, b v8Range) int {
		return cmp.Compare(b.EndOffset-b.StartOffset, a.EndOffset-a.StartOffset)
	})
	ran := map[int]bool{}
	for _, r := range ranges {
		for _, p := range l.within(r) {
			if l.starts[p.offset] {
				ran[p.offset] = r.Count > 0
			}
		}
	}
	lines = map[int]bool{}
	for _, p := range l.points {
		lines[p.line] = lines[p.line] || ran[p.offset]
	}
	maps.Copy(lines, wasCalled)
	return lines, isExact
}

// within returns the points that a range holds.
func (l *scriptLayout) within(r v8Range) []point {
	index := func(offset int) int {
		i, _ := slices.BinarySearchFunc(l.points, offset, func(p point, offset int) int { return p.offset - offset })
		return i
	}
	return l.points[index(r.StartOffset):index(max(r.StartOffset, r.EndOffset))]
}
