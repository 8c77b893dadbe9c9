package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/rules"
)

// NotExecuted returns the finding for a file that has missed lines.
func NotExecuted(file *results.ExecutedFile) results.Finding {
	var never, partly []string
	for _, function := range file.Functions {
		if function.Holds(file.Missed) && function.Holds(file.Ran) {
			partly = append(partly, "part of "+function.Name)
		} else if function.Holds(file.Missed) {
			never = append(never, function.Name)
		}
	}
	message := fmt.Sprintf("Nothing ran %s of %s", describeLines(file.Missed), file.Path)
	if names := slices.Concat(never, partly); len(names) > 0 {
		message += ": " + firstOf(names)
	}
	f := results.NewFinding(rules.NotExecuted, file.Path, message+".")
	f.Path, f.Line = file.Path, file.Missed[0]
	f.Fix = "Add a test that runs this code. If none should, list the file under `ignore` in the config."
	return f
}

// NotCheckedSubject returns the subject of the finding that no check notices a gutted function.
func NotCheckedSubject(file, function string) string { return file + ":" + function }

// describeLines reads "the changed lines 3-5, 9".
func describeLines(lines []int) string {
	if len(lines) == 1 {
		return "the changed line " + strconv.Itoa(lines[0])
	}
	var ranges []string
	for from, to := 0, 1; from < len(lines); from, to = to, to+1 {
		for to < len(lines) && lines[to] == lines[to-1]+1 {
			to++
		}
		text := strconv.Itoa(lines[from])
		if to-from > 1 {
			text += "-" + strconv.Itoa(lines[to-1])
		}
		ranges = append(ranges, text)
	}
	return "the changed lines " + firstOf(ranges)
}

func firstOf(words []string) string {
	const listed = 10
	if len(words) > listed {
		return fmt.Sprintf("%s and %d more", strings.Join(words[:listed], ", "), len(words)-listed)
	}
	return strings.Join(words, ", ")
}

// mergeExecution joins what two shards ran. A line ran if it did in either, and is missed if it is in both.
func mergeExecution(a, b *results.Execution) *results.Execution {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	merged := &results.Execution{}
	for _, file := range slices.Concat(a.Files, b.Files) {
		none := &results.ExecutedFile{Path: file.Path}
		if merged.File(file.Path) == nil {
			both := mergeFile(cmp.Or(a.File(file.Path), none), cmp.Or(b.File(file.Path), none))
			merged.Files = append(merged.Files, both)
		}
	}
	slices.SortFunc(merged.Files, func(a, b results.ExecutedFile) int { return cmp.Compare(a.Path, b.Path) })
	merged.Tally()
	return merged
}

// mergeFile drops a line that one side does not list: its instrument found that the line is not executable.
func mergeFile(a, b *results.ExecutedFile) results.ExecutedFile {
	f := results.ExecutedFile{
		Path: a.Path, ByFunction: a.ByFunction || b.ByFunction, Functions: slices.Clone(a.Functions),
	}
	f.Ran = slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Ran, b.Ran))))
	has := func(lines []int, line int) bool {
		_, found := slices.BinarySearch(lines, line)
		return found
	}
	for _, line := range slices.Sorted(slices.Values(slices.Concat(a.Missed, a.Unmeasured))) {
		if has(a.Missed, line) && has(b.Missed, line) {
			f.Missed = append(f.Missed, line)
		} else if has(b.Missed, line) || has(b.Unmeasured, line) {
			f.Unmeasured = append(f.Unmeasured, line)
		}
	}
	for _, function := range b.Functions {
		isSame := func(own results.ChangedFunction) bool { return own.First == function.First }
		at := slices.IndexFunc(f.Functions, isSame)
		if at >= 0 && f.Functions[at].Gutted != results.Caught {
			f.Functions[at].Gutted = cmp.Or(function.Gutted, f.Functions[at].Gutted)
		}
	}
	return f
}

// restateExecution makes the shards' findings say what holds for all of them together.
func restateExecution(r *results.Results) {
	if r.Execution == nil {
		return
	}
	noticed := map[string]bool{}
	for _, file := range r.Execution.Files {
		for _, function := range file.Functions {
			noticed[NotCheckedSubject(file.Path, function.Name)] = function.Gutted == results.Caught
		}
	}
	r.Findings = slices.DeleteFunc(r.Findings, func(f results.Finding) bool {
		file := r.Execution.File(f.Subject())
		ranElsewhere := f.Kind == rules.NotExecuted && (file == nil || len(file.Missed) == 0)
		neverRuns := f.Kind == rules.DefectSurvived && r.Execution.Missed(f.Path, f.Line)
		return ranElsewhere || neverRuns || f.Kind == rules.NotChecked && noticed[f.Subject()]
	})
	r.Defects = slices.DeleteFunc(r.Defects, func(d results.Defect) bool { return r.Execution.Missed(d.Path, d.Line) })
	for i := range r.Findings {
		if f := &r.Findings[i]; f.Kind == rules.NotExecuted {
			whole := NotExecuted(r.Execution.File(f.Subject()))
			f.Message, f.Line = whole.Message, whole.Line
		}
	}
}

// oneSurvivorForEachFunction keeps the first warning of a surviving defect in each function.
// One that blocks stays, so that accepting another does not lift it.
func oneSurvivorForEachFunction(r *results.Results) {
	warns := func(f results.Finding) bool { return f.Kind == rules.DefectSurvived && !f.Blocks && !f.Accepted }
	first := map[*results.ChangedFunction]int{}
	for _, f := range r.Findings {
		if !warns(f) {
			continue
		}
		if function := r.Execution.FunctionAt(f.Path, f.Line); function != nil {
			first[function] = min(cmp.Or(first[function], f.Line), f.Line)
		}
	}
	r.Findings = slices.DeleteFunc(r.Findings, func(f results.Finding) bool {
		if !warns(f) {
			return false
		}
		function := r.Execution.FunctionAt(f.Path, f.Line)
		return function != nil && first[function] != f.Line
	})
}
