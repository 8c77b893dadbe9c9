package testreport

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/input"
)

var (
	errNotJest   = errors.New("it is not jest's JSON")
	runnersFrame = regexp.MustCompile(
		`\n\s+at .*(node_modules/(jest-|@jest/|@?vitest/)|node:internal/|<anonymous>\)).*`)
)

type jestAssertion struct {
	AncestorTitles  []string
	Title, Status   string
	Failing         bool     // test.failing, whose pass means that it failed
	FailureMessages []string // vitest keeps those of earlier attempts
	Invocations     int      // jest's count of attempts
	RetryReasons    []any    // texts, or errors as objects
	Location        struct{ Line int }
}

type jestReader struct {
	decoder *json.Decoder
	report  Report
	runs    map[string][][]Test // the tests of each file, once for each project that ran it
}

func readJest(r *bufio.Reader) (*Report, error) {
	// On stdout, npm's banner and a test's own lines come first.
	for start, _ := r.Peek(1); string(start) != "{"; start, _ = r.Peek(1) {
		if _, err := r.ReadSlice('\n'); err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, errNotJest
		}
	}
	j := jestReader{decoder: json.NewDecoder(r), runs: map[string][][]Test{}}
	hasResults, success, interrupted := false, true, false
	err := j.object(func(key string) error {
		switch key {
		case "testResults":
			hasResults = true
			return j.list(j.readFile)
		case "success":
			return j.decoder.Decode(&success)
		case "wasInterrupted":
			return j.decoder.Decode(&interrupted)
		}
		return j.skip()
	})
	j.mergeProjects()
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("it is cut off")
	case errors.Is(err, errTooMany), errors.Is(err, errNotJest):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("%w: %w", errNotJest, err)
	case !hasResults:
		return nil, fmt.Errorf("%w: it has no testResults", errNotJest)
	case interrupted:
		j.report.Incomplete = "the run was interrupted"
	case !success && len(j.report.Tests) > 0 && len(j.report.Faults) == 0 && j.report.Count(Failed) == 0:
		j.report.Faults = append(j.report.Faults, Fault{Message: "the runner reports a failure outside any test"})
	}
	return &j.report, nil
}

func (j *jestReader) readFile() error {
	var name, status, message string
	first, anyFailed := len(j.report.Tests), false
	err := j.object(func(key string) error {
		switch key {
		case "name":
			return j.decoder.Decode(&name)
		case "status":
			return j.decoder.Decode(&status)
		case "message":
			return j.decoder.Decode(&message)
		case "assertionResults":
			return j.list(j.readTest)
		}
		return j.skip()
	})
	for i := first; i < len(j.report.Tests); i++ {
		t := &j.report.Tests[i]
		t.Group, t.File = name, name
		anyFailed = anyFailed || t.Status == Failed
	}
	j.runs[name] = append(j.runs[name], slices.Clone(j.report.Tests[first:]))
	if status == "failed" && !anyFailed {
		detail := Excerpt(message)
		cause := strings.TrimPrefix(strings.TrimSpace(detail), "● Test suite failed to run")
		j.report.Faults = append(j.report.Faults,
			Fault{Group: name, Message: FirstLine(cmp.Or(cause, "failed outside any test")), Detail: detail})
	}
	return err
}

func (j *jestReader) readTest() error {
	if len(j.report.Tests) >= input.MaxCases {
		return errTooMany
	}
	var a jestAssertion
	if err := j.decoder.Decode(&a); err != nil {
		return err
	}
	// Early versions of vitest start with an empty title for the file.
	t := Test{
		Name:   strings.TrimPrefix(strings.Join(append(a.AncestorTitles, a.Title), Separator), Separator),
		Line:   a.Location.Line,
		Status: Skipped,
	}
	// Those versions also give the line at which a test failed, and not the one that declares it.
	if len(a.AncestorTitles) > 0 && a.AncestorTitles[0] == "" {
		t.Line = 0
	}
	switch {
	case a.Status == "failed":
		t.Status, t.Detail = Failed, a.failure()
		t.Message = cmp.Or(FirstLine(t.Detail), "failed")
		t.Assertion = isAssertion(t.Message)
	case a.Failing:
		t.Message = "an expected failure"
	case a.Status == "passed":
		t.Status, t.Detail = Passed, a.failure()
		t.Retried = a.Invocations > 1 || t.Detail != ""
		if t.Retried {
			t.Message = cmp.Or(FirstLine(t.Detail), unexplainedRetry)
		}
	}
	j.report.Tests = append(j.report.Tests, t)
	return nil
}

// failure returns the runner's words about the last attempt that failed, or "".
func (a *jestAssertion) failure() string {
	text := strings.Join(a.FailureMessages, "\n")
	if text == "" && len(a.RetryReasons) > 0 {
		text, _ = a.RetryReasons[len(a.RetryReasons)-1].(string)
	}
	if text == "" {
		return ""
	}
	return Excerpt(runnersFrame.ReplaceAllString(text, ""))
}

// mergeProjects leaves one result for each test of a file that several projects ran.
// The report names no project, and lists them in the order in which they happened to end.
func (j *jestReader) mergeProjects() {
	isRepeated := func(t Test) bool { return len(j.runs[t.File]) > 1 }
	var merged []Test
	for _, file := range slices.Sorted(maps.Keys(j.runs)) {
		if runs := j.runs[file]; len(runs) > 1 {
			merged = append(merged, mergeRuns(runs)...)
		}
	}
	j.report.Tests = append(slices.DeleteFunc(j.report.Tests, isRepeated), merged...)
}

func mergeRuns(runs [][]Test) []Test {
	type place struct {
		line int
		name string
		nth  int // among those of that line and name
	}
	worst := map[place]Test{}
	for _, run := range runs {
		seen := map[place]int{}
		for _, t := range run {
			at := place{line: t.Line, name: t.Name}
			seen[at]++
			at.nth = seen[at]
			known, ok := worst[at]
			if !ok || cmp.Or(cmp.Compare(weight(t), weight(known)), cmp.Compare(t.Detail, known.Detail)) > 0 {
				worst[at] = t
			}
		}
	}
	var tests []Test
	for _, at := range slices.SortedFunc(maps.Keys(worst), func(a, b place) int {
		return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.name, b.name), cmp.Compare(a.nth, b.nth))
	}) {
		tests = append(tests, worst[at])
	}
	return tests
}

// weight orders the results of one test: the heaviest stands for all.
func weight(t Test) int {
	switch {
	case t.Status == Failed:
		return 3
	case t.Retried:
		return 2
	case t.Status == Passed:
		return 1
	}
	return 0
}

// object calls visit with each key of the next value. visit must read that key's value.
func (j *jestReader) object(visit func(key string) error) error {
	return j.within('{', func() error {
		token, err := j.decoder.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		return visit(key)
	})
}

func (j *jestReader) list(visit func() error) error { return j.within('[', visit) }

func (j *jestReader) within(opening json.Delim, visit func() error) error {
	token, err := j.decoder.Token()
	if err != nil {
		return err
	}
	if token != opening {
		return errNotJest
	}
	for j.decoder.More() {
		if err := visit(); err != nil {
			return err
		}
	}
	_, err = j.decoder.Token()
	return err
}

func (j *jestReader) skip() error { return j.decoder.Decode(new(json.RawMessage)) }
