package native

import (
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/earnedpass/earnedpass/internal/change"
	"github.com/earnedpass/earnedpass/internal/codediff"
	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/coverage"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testrunner"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

const maxCodeBytes = 1 << 20

// place is a line of the head.
type place struct {
	path string
	line int
}

// changedFunction is a function of the head that the change adds or edits.
type changedFunction struct {
	*lang.Function
	code   *lang.Code
	target *codediff.File // nil where the change only deletes from the file
	lines  []int          // its changed lines that count; none where the change only deletes from it
	shown  int            // the line on which to annotate it
}

// changedCode is what a test must execute in order to count.
type changedCode struct {
	change    *change.Change
	targets   []*codediff.File
	functions []*changedFunction
	files     []string // of the head
	// unfit names the base's functions that can no longer be called as they were.
	unfit []string
	// hasUnseen is set where part of the change is no line that could run: a deletion, or data.
	hasUnseen bool
	isWhole   bool
}

func readChangedCode(w *workspace.Workspace) *changedCode {
	if !w.Change.HasBase() {
		return readWholeCode(w)
	}
	c := &changedCode{change: w.Change, targets: w.Coverage.Targets}
	for _, name := range w.Change.Matching(w.Plan.MustRun) {
		if !config.IsDocumentation(name) {
			before, after := textOf(w.Change.BaseFiles, name), textOf(w.Change.HeadFiles, name)
			c.compare(lang.Read(name, before), lang.Read(name, after))
		}
	}
	return c
}

// readWholeCode takes all of the project's code for changed.
func readWholeCode(w *workspace.Workspace) *changedCode {
	c := &changedCode{change: w.Change, isWhole: true}
	for _, name := range w.Change.HeadFiles.Select(w.Plan.MustRun) {
		if testrunner.RunsApart(lang.Of(name)) {
			code := lang.Read(name, textOf(w.Change.HeadFiles, name))
			c.addWhole(code)
			c.compare(lang.Read(name, ""), code)
		}
	}
	c.hasUnseen = false
	return c
}

func textOf(files *snapshot.Snapshot, name string) string {
	if files == nil {
		return ""
	}
	text, _ := files.Read(name, maxCodeBytes) // a file that is missing or too large has no function to look at
	return string(text)
}

func (c *changedCode) addWhole(code *lang.Code) {
	whole := &codediff.File{Code: code}
	for line := 1; line <= 1+strings.Count(code.Text, "\n"); line++ {
		if code.Role(line) == lang.Statement {
			whole.Lines = append(whole.Lines, line)
		}
	}
	if len(whole.Lines) > 0 {
		c.targets = append(c.targets, whole)
	}
}

func (c *changedCode) compare(before, after *lang.Code) {
	var target *codediff.File
	if at := slices.IndexFunc(c.targets, func(t *codediff.File) bool { return t.Path == after.Path }); at >= 0 {
		target = c.targets[at]
	}
	if mode, err := c.change.HeadFiles.Mode(after.Path); err == nil && mode.IsRegular() && lang.IsSource(after.Path) {
		c.files = append(c.files, after.Path)
	}
	deletions := deletionsIn(before.Text, after.Text)
	edited, _ := c.change.Lines(after.Path) // what cannot be compared has no changed line
	isNoHeading := func(line int) bool { return after.Text == "" || after.Role(line) != lang.Heading }
	// Neither a deletion nor new parameters are a line that runs, and both change what a function does.
	unseen := slices.Concat(deletions, slices.DeleteFunc(edited, isNoHeading))
	c.hasUnseen = c.hasUnseen || target == nil || len(unseen) > 0
	for _, f := range after.Functions {
		outside := func(line int) bool { return line < f.First || line > f.Last }
		changed := &changedFunction{Function: f, code: after, target: target}
		if target != nil {
			changed.lines = slices.DeleteFunc(slices.Clone(target.Lines), outside)
		}
		if own := slices.Concat(changed.lines, slices.DeleteFunc(slices.Clone(unseen), outside)); len(own) > 0 {
			changed.shown, c.functions = own[0], append(c.functions, changed)
		}
	}
	for _, old := range before.Functions {
		stillFits := slices.ContainsFunc(after.Functions, func(f *lang.Function) bool {
			return f.Name == old.Name && takesSameCalls(parametersOf(before, old), parametersOf(after, f))
		})
		if !stillFits && before.Language != lang.Go { // there, such a call does not compile
			c.unfit = append(c.unfit, calledAs(old))
		}
	}
}

// deletionsIn returns, for each place where lines were only deleted, the line before it.
func deletionsIn(before, after string) (lines []int) {
	line, offset := 0, 0
	for _, edit := range udiff.Lines(before, after) {
		line += strings.Count(before[offset:edit.Start], "\n") + strings.Count(edit.New, "\n")
		offset = edit.End
		if edit.New == "" {
			lines = append(lines, max(line, 1))
		}
	}
	return lines
}

// calledAs returns the word with which a test calls a function.
func calledAs(f *lang.Function) string {
	names := strings.FieldsFunc(f.Name, func(r rune) bool { return strings.ContainsRune(".#:", r) })
	last := len(names) - 1
	if last > 0 && slices.Contains([]string{"__init__", "constructor", "__construct", "initialize"}, names[last]) {
		return names[last-1]
	}
	return strings.Join(names[max(last, 0):], "")
}

// parametersOf returns what stands between a function's first parentheses, split at the outermost commas.
func parametersOf(code *lang.Code, f *lang.Function) (parameters []string) {
	lines := strings.Split(code.Text, "\n")
	if !strings.Contains(lines[f.Line-1], "(") {
		return nil
	}
	_, text, _ := strings.Cut(strings.Join(lines[f.Line-1:f.Last], " "), "(")
	depth, start := 0, 0
	for at, r := range text {
		if strings.ContainsRune("([{", r) {
			depth++
		} else if strings.ContainsRune(")]}", r) {
			depth--
		}
		if depth < 0 || depth == 0 && r == ',' {
			parameters, start = append(parameters, strings.TrimSpace(text[start:at])), at+1
		}
		if depth < 0 {
			break
		}
	}
	return slices.DeleteFunc(parameters, func(p string) bool { return p == "" })
}

var (
	parameterName = regexp.MustCompile(`^[{\[]|[\w$]+|.`)
	isOptional    = regexp.MustCompile(`=[^>]|^\w+\?|^\*|^\.\.\.`)
)

// takesSameCalls reports whether each call that fits the old parameters fits the new ones.
func takesSameCalls(old, now []string) bool {
	for i, parameter := range now {
		isNew := i >= len(old)
		mustBeOptional := isNew || isOptional.MatchString(old[i])
		isRenamed := !isNew && parameterName.FindString(parameter) != parameterName.FindString(old[i])
		if isRenamed || mustBeOptional && !isOptional.MatchString(parameter) {
			return false
		}
	}
	return len(now) >= len(old)
}

// callsUnfit reports whether a test calls a function that the change removed, or whose parameters it changed.
func (c *changedCode) callsUnfit(source string) bool {
	return slices.ContainsFunc(c.unfit, func(name string) bool { return calls(source, name) })
}

func calls(source, name string) bool {
	return regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + `\s*(?:\(|\.new\b)`).MatchString(source)
}

// mocked returns a changed function that a test puts something else in the place of, or "".
func (c *changedCode) mocked(source string) string {
	for _, f := range c.functions {
		if c.isWhole || !strings.Contains(source, calledAs(f.Function)) {
			continue
		}
		name := regexp.QuoteMeta(calledAs(f.Function))
		byLibrary := `\b(?:patch(?:\.object)?|setattr|spyOn|stub|mock\.method|receive)\([^)\n]*["'.:]` + name + `["')]`
		byHand := `\w\.` + name + `\s*=\s*(?:lambda\b|function\b|(?:async )?\([^)]*\)\s*=>|[\w.]*(?:Mock|\.fn)\()`
		if regexp.MustCompile(byLibrary + "|" + byHand).MatchString(source) {
			return f.Name
		}
	}
	return ""
}

var raises = regexp.MustCompile(`(?:^|[:;{)]|\belse|\?\?|\|\|)\s*(?:raise|throw|assert)\b|` +
	`\b(?:panic|Panic\w*|Fatal\w*|exit|Exit|assert\w*)\(|\bnew \w*(?:Error|Exception)\(`)

// wroteRaise reports whether a line is part of a raise, a throw or a panic that the change wrote.
func (c *changedCode) wroteRaise(at place) bool {
	changed, _ := c.change.Lines(at.path) // what cannot be compared has no changed line
	code := lang.Read(at.path, textOf(c.change.HeadFiles, at.path))
	lines := strings.Split(code.Text, "\n")
	if at.line < 1 || at.line > len(lines) {
		return false
	}
	first, last := code.StatementAt(at.line)
	isChanged := slices.ContainsFunc(changed, func(line int) bool { return first <= line && line <= last })
	return isChanged && slices.ContainsFunc(lines[first-1:last], raises.MatchString)
}

func (c *changedCode) isChanged(at place) bool {
	changed, _ := c.change.Lines(at.path)
	return c.change.Changed(at.path) && slices.Contains(changed, at.line)
}

// first returns where to show a test of which nothing more is known.
func (c *changedCode) first(language lang.Language) place {
	for _, f := range c.functions {
		if f.code.Language == language {
			return place{f.code.Path, f.shown}
		}
	}
	for _, target := range c.targets {
		if target.Language == language {
			return place{target.Path, target.Lines[0]}
		}
	}
	if len(c.files) == 0 {
		return place{}
	}
	return place{c.files[0], c.change.FirstLine(c.files[0])}
}

// firstRun returns the first changed line in a function that a test ran, and that loading its file did not.
func (c *changedCode) firstRun(test, loading coverage.Record) (place, bool) {
	for _, f := range c.functions {
		for _, line := range f.lines {
			if test.State(f.target, line) == coverage.Ran && loading.State(f.target, line) != coverage.Ran {
				return place{f.code.Path, line}, true
			}
		}
	}
	return place{}, false
}

// firstCalled is firstRun for lines that loading runs too, as a decorator or a TestMain may.
// Coverage cannot show that they ran again, so the test must call their function by name.
func (c *changedCode) firstCalled(test coverage.Record, source string) (place, bool) {
	for _, f := range c.functions {
		at := slices.IndexFunc(f.lines, func(line int) bool { return test.State(f.target, line) == coverage.Ran })
		if at >= 0 && calls(source, calledAs(f.Function)) {
			return place{f.code.Path, f.lines[at]}, true
		}
	}
	return place{}, false
}

// surelyRun is firstRun for one test of several, where the instrument tells which test entered which function.
// That is enough where a function's first statement is a changed line.
func (c *changedCode) surelyRun(all, loading coverage.Record, title string) (place, bool) {
	for _, f := range c.functions {
		if len(f.lines) == 0 || all[f.code.Path] == nil || loading.State(f.target, f.lines[0]) == coverage.Ran {
			continue
		}
		startsChanged := true
		for line := f.First; line < f.lines[0]; line++ {
			startsChanged = startsChanged && f.code.Role(line) != lang.Statement
		}
		for origin := range all[f.code.Path].Reach[f.Line] {
			if origin.Title == title && startsChanged {
				return place{f.code.Path, f.lines[0]}, true
			}
		}
	}
	return place{}, false
}

// unmeasured returns the changed functions of a language about which a record cannot say whether they ran.
func (c *changedCode) unmeasured(record coverage.Record, language lang.Language) []*changedFunction {
	return slices.DeleteFunc(slices.Clone(c.functions), func(f *changedFunction) bool {
		isUnknown := func(line int) bool { return record.State(f.target, line) == coverage.Unknown }
		return f.code.Language != language || len(f.lines) > 0 && !slices.ContainsFunc(f.lines, isUnknown)
	})
}

// mayDependOn reports whether a test that ran no changed line in a function may depend on the change all the same:
// on a deletion, on data, on what loading a file ran, or on lines that were not measured.
func (c *changedCode) mayDependOn(record coverage.Record) bool {
	return c.hasUnseen || slices.ContainsFunc(c.targets, func(target *codediff.File) bool {
		isOpen := func(line int) bool { return record.State(target, line) != coverage.Missed }
		return slices.ContainsFunc(target.Lines, isOpen)
	})
}

// leavesOpen reports whether a pass may rest on the change, though coverage and traps show no changed function run.
// Where they can speak for each function, it does not: a test also tells the revisions apart by reading their text.
func (c *changedCode) leavesOpen(record coverage.Record, language lang.Language) bool {
	hasNoTrap := func(f *changedFunction) bool {
		_, ok := f.code.Trap(f.shown, 0)
		return !ok
	}
	isInLanguage := func(f *changedFunction) bool { return f.code.Language == language }
	hasFunction := slices.ContainsFunc(c.functions, isInLanguage)
	return c.mayDependOn(record) && (!hasFunction || slices.ContainsFunc(c.unmeasured(record, language), hasNoTrap))
}
