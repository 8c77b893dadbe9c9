package suite

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/coverage"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testrunner"
)

const (
	// maxMeasuredFiles bounds the code that is read and measured to see what some tests reach.
	maxMeasuredFiles = 500

	// The bounds on a run of code that we have broken, which may loop or grow without end.
	slowdown      = 5
	slowdownGrace = time.Minute
	brokenMemory  = 8 << 30
)

// function is a function of the product, or all of a script that has none.
type function struct {
	*lang.Function
	code    *lang.Code
	isWhole bool
}

func (f function) text() string { return strings.Join(f.lines(), "\n") }

func (f function) lines() []string {
	lines := strings.Split(f.code.Text, "\n")
	return lines[min(f.First-1, len(lines)):min(f.Last, len(lines))]
}

// guts returns the ways to take away what a function does. Where there is none, a trap stands in.
func (f function) guts() []lang.Edit {
	if f.isWhole {
		return []lang.Edit{{End: len(f.code.Text), New: "#!/bin/sh\n", Change: "an empty script"}}
	}
	if guts := f.code.Guts(f.Function); len(guts) > 0 {
		return guts
	}
	return f.trap()
}

// trap returns the edit that makes a call fail, if there is one.
func (f function) trap() []lang.Edit {
	if f.isWhole {
		return []lang.Edit{{End: len(f.code.Text), New: "#!/bin/sh\necho " + lang.TrapMark(1) + " >&2; exit 1\n"}}
	}
	if edit, ok := f.code.Trap(f.Line, 1); ok {
		return []lang.Edit{edit}
	}
	return nil
}

// productCode reads those of the named files that are the suite's code.
func (c *comparison) productCode(src *testrunner.Source, names []string) []*lang.Code {
	var found []*lang.Code
	for _, name := range names {
		mode, err := src.Mode(name)
		isProgram := err == nil && (mode == snapshot.Executable || mode.IsRegular() && lang.IsSource(name))
		if isProgram && c.suite.Paths.Match(name) && src.IsCode(name) && !c.holdsTests[name] {
			found = append(found, src.Code(name))
		}
	}
	return where(found, func(code *lang.Code) bool { return code.Language != lang.None })
}

// allProductCode returns the head's code, or as much of it as may be measured.
func (c *comparison) allProductCode() []*lang.Code {
	isCheck := among(slices.Concat(c.changed.tests, c.changed.harness))
	names := c.head.Select(func(name string) bool {
		return c.suite.Paths.Match(name) && !isCheck(name) && lang.IsSource(name) && c.head.IsCode(name)
	})
	return c.productCode(c.head.Source, names[:min(len(names), maxMeasuredFiles)])
}

func functionsIn(src *testrunner.Source, files ...*lang.Code) []function {
	var found []function
	for _, code := range files {
		for _, f := range code.Functions {
			if !src.IsInlineTest(code.Path, f.Line) {
				found = append(found, function{Function: f, code: code})
			}
		}
		if len(code.Functions) == 0 && code.Language == lang.Shell {
			whole := &lang.Function{Name: code.Path, Line: 1, First: 1, Last: strings.Count(code.Text, "\n") + 1}
			found = append(found, function{Function: whole, code: code, isWhole: true})
		}
	}
	return found
}

// codeEdits is what a change does to the product's functions.
type codeEdits struct {
	changed []function // of the head: edited or added
	deleted []function // of the base: with nothing like them on the head
	// onlyFunctions is set where nothing else changed that could break a test, such as a constant or a data file.
	onlyFunctions bool
	growth        int // in lines
}

func (c *comparison) codeEdits() *codeEdits {
	if c.edits != nil {
		return c.edits
	}
	c.edits = &codeEdits{onlyFunctions: true}
	var before, after []function
	for _, name := range where(c.changed.code, c.affects) {
		old, now := c.productCode(c.baseSource, []string{name}), c.productCode(c.head.Source, []string{name})
		before = append(before, functionsIn(c.baseSource, old...)...)
		after = append(after, functionsIn(c.head.Source, now...)...)
		isSameOutside := len(old) == 1 && len(now) == 1 &&
			outsideFunctions(c.baseSource, old[0]) == outsideFunctions(c.head.Source, now[0])
		c.edits.onlyFunctions = c.edits.onlyFunctions && isSameOutside
		c.edits.growth += len(c.head.Lines(name)) - len(c.baseSource.Lines(name))
	}
	isAsBefore, isKept := make(map[string]bool), make(map[string]bool)
	for _, f := range before {
		isAsBefore[f.code.Path+"\n"+f.text()] = true
	}
	var added []pairs
	for _, f := range after {
		isKept[f.Name] = true
		if !isAsBefore[f.code.Path+"\n"+f.text()] {
			c.edits.changed, added = append(c.edits.changed, f), append(added, tokenPairs(f.lines(), f.Name))
		}
	}
	const minLikenessOfRenamed = 0.5
	c.edits.deleted = where(before, func(f function) bool {
		if isKept[f.Name] || f.isWhole && c.head.Has(f.code.Path) { // a script may gain its first function
			return false
		}
		old := tokenPairs(f.lines(), f.Name)
		return !slices.ContainsFunc(added, func(now pairs) bool { return old.likeness(now) >= minLikenessOfRenamed })
	})
	return c.edits
}

func (c *comparison) isChangedCode(name string) bool { return slices.Contains(c.changed.code, name) }

// outsideFunctions returns the lines of a file that run when it loads.
func outsideFunctions(src *testrunner.Source, code *lang.Code) string {
	if len(code.Functions) == 0 && code.Language == lang.Shell {
		return ""
	}
	var outside []string
	for i, line := range strings.Split(code.Text, "\n") {
		if code.FunctionAt(i+1) == nil && code.Role(i+1) != lang.Inert && !src.IsInlineTest(code.Path, i+1) {
			outside = append(outside, line)
		}
	}
	return strings.Join(outside, "\n")
}

// withEdits returns the files with one edit in each function: the nth of its own, or else its last.
// The functions of a file must be in order. more reports whether any has a later edit.
func withEdits(
	files *testrunner.Source, functions []function, editsOf func(function) []lang.Edit, nth int,
) (edited *snapshot.Snapshot, more bool) {
	byFile := make(map[string][]lang.Edit)
	for _, f := range functions {
		// Another revision's inline tests may have moved the function.
		own := functionsIn(files, files.Code(f.code.Path))
		at := slices.IndexFunc(own, func(now function) bool { return now.Name == f.Name && now.Line == f.Line })
		if at < 0 {
			at = slices.IndexFunc(own, func(now function) bool { return now.Name == f.Name })
		}
		if at < 0 {
			continue
		}
		if edits := editsOf(own[at]); len(edits) > 0 {
			byFile[f.code.Path] = append(byFile[f.code.Path], edits[min(nth, len(edits)-1)])
			more = more || nth+1 < len(edits)
		}
	}
	contents := make(map[string]*snapshot.Content)
	for name, edits := range byFile {
		slices.SortFunc(edits, func(a, b lang.Edit) int { return a.Start - b.Start })
		mode, _ := files.Mode(name) // it has been read
		contents[name] = snapshot.Bytes(mode, []byte(files.Code(name).Apply(slices.Compact(edits)...)))
	}
	return files.With(contents), more
}

// runBroken is runOnly, within bounds, for code that we have broken. With no tests, all run.
func (c *comparison) runBroken(ctx context.Context, files *snapshot.Snapshot, known *run, tests []*test) (*run, error) {
	usual := c.limits
	defer func() { c.limits = usual }()
	c.limits.Timeout = min(usual.Timeout, slowdown*c.head.outcome.Duration+slowdownGrace)
	c.limits.MemoryLimit = brokenMemory
	return c.runOnly(ctx, files, known, tests)
}

// targetsIn asks for every statement of some files to be measured.
func targetsIn(files []*lang.Code) []*codediff.File {
	var targets []*codediff.File
	for _, code := range files {
		target := &codediff.File{Code: code}
		for line := range strings.Count(code.Text, "\n") + 1 {
			if code.Role(line+1) == lang.Statement {
				target.Lines = append(target.Lines, line+1)
			}
		}
		if len(target.Lines) > 0 {
			targets = append(targets, target)
		}
	}
	return targets
}

// ranIn reports whether a record shows that a function ran.
func (f function) ranIn(record coverage.Record) bool {
	file := record[f.code.Path]
	return file != nil && (len(file.Reach[f.Line]) > 0 || f.isWhole && file.Loaded)
}
