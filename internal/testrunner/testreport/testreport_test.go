package testreport_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/testkit"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

func TestCountsOfOtherRunnersReports(t *testing.T) {
	dir := testkit.Shared(t, "reports")
	table, err := os.ReadFile(filepath.Join(dir, "expected.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		fields := strings.Split(line, "\t")
		name, want, note := fields[0], strings.Join(fields[2:5], " "), fields[5]
		if name == "captain/phpunit.xml" {
			want = "4 5 5" // the table counts its risky test as a failure, and we as a skip
		}
		t.Run(name, func(t *testing.T) {
			data, err := os.ReadFile(filepath.Join(dir, name))
			if err != nil {
				t.Fatal(err)
			}
			format := config.JUnit
			if filepath.Ext(name) == ".jsonl" {
				format = config.GoJSON
			}
			r, err := testreport.Read(format, bytes.NewReader(data))
			if refuse := strings.HasPrefix(note, "refuse"); refuse != (err != nil) {
				t.Fatalf("error %v, though the note is %q", err, note)
			} else if refuse {
				return
			}
			if got := fmt.Sprint(r.Count(testreport.Passed), r.Count(testreport.Failed),
				r.Count(testreport.Skipped)); got != want {
				t.Errorf("passed, failed, skipped: %s, want %s", got, want)
			}
			if strings.Contains(note, " FAILED") != (len(r.Faults) > 0) {
				t.Errorf("faults %v, though the note is %q", r.Faults, note)
			}
		})
	}
}

// describe words a report in one line for each thing in it.
func describe(r *testreport.Report) string {
	var lines []string
	for _, t := range r.Tests {
		status := [...]string{"", "pass", "crash", "skip"}[t.Status]
		switch {
		case t.StandIn:
			status += " file"
		case t.Retried:
			status += " retried"
		case t.Inherited:
			status = "inherit"
		case t.Status == testreport.Failed && t.Assertion:
			status = "assert"
		}
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s %s: %s", status, t.Name, t.Message), ": "))
	}
	for _, f := range r.Faults {
		lines = append(lines, "fault "+f.Message)
	}
	if r.Incomplete != "" {
		lines = append(lines, r.Incomplete)
	}
	return strings.Join(lines, "\n")
}

func goEvents(events ...string) string {
	var b strings.Builder
	for _, event := range events {
		fields := append(strings.SplitN(event, " ", 3), "", "")
		fmt.Fprintf(&b, `{"Action":%q,"Package":"m","Test":%q,"Output":%q}`+"\n", fields[0], fields[1], fields[2]+"\n")
	}
	return b.String()
}

const nodeTAP = `TAP version 13
# Subtest: sums \# 1
    # Subtest: adds
    not ok 1 - adds
      ---
      duration_ms: 1
      failureType: 'testCodeFailure'
      error: |-
        Expected equal:
        ok 7 - no test
        ...
      name: 'AssertionError'
      ...
    # Subtest: empty
    ok 2 - empty
      ---
      duration_ms: 1
      type: 'suite'
      ...
    1..2
not ok 1 - sums \# 1
  ---
  duration_ms: 1
  type: 'suite'
  failureType: 'subtestsFailed'
  ...
not ok 2 - later # TODO
# Error: Cannot find module './x'
# Subtest: b.test.js
not ok 3 - b.test.js
  ---
  duration_ms: 1
  error: 'test failed'
  ...
ok 4 - c.test.js
  ---
  duration_ms: 1
  ...
1..4
`

type example struct {
	name   string
	format config.Format
	text   string
	want   string // the report, or "error: " and part of the error
}

func examples() []example {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(
		`<?xml version="1.0" encoding="UTF-16"?><testsuite><testcase name="é"/></testsuite>`)
	jest := func(tests, rest string) string {
		return `{"success":true,"testResults":[{"assertionResults":[` + tests + `],"name":"a.test.js"` + rest + `}]}`
	}
	return []example{
		{"UTF-16", config.JUnit, wide, "pass é"},
		{
			"colours",
			config.JUnit,
			"<testsuite><testcase name='a'><failure>\x1b[31mgot 2\x1b[0m</failure></testcase></testsuite>",
			"assert a: got 2",
		},
		{
			"an exception",
			config.JUnit,
			`<testsuite><testcase name="a">` +
				`<failure type="java.lang.NullPointerException" message="x"/></testcase></testsuite>`,
			"crash a: x",
		},
		{
			"node's todo",
			config.JUnit,
			`<testsuites><testcase name="a"><skipped type="todo"/><failure/></testcase></testsuites>`,
			"skip a: failed",
		},
		{
			"node's empty describe",
			config.JUnit,
			`<testsuites><testcase name="a" classname="test"/><!-- pass 0 --></testsuites>`,
			"skip a",
		},
		{
			"a second root",
			config.JUnit,
			`<testsuite/><testsuite><testcase name="a"><error/></testcase></testsuite>`,
			"crash a: failed",
		},
		{"cut off", config.JUnit, `<testsuite><testcase name="a"/>`, "error: cut off"},
		{
			"an entity",
			config.JUnit,
			`<!DOCTYPE a [<!ENTITY b SYSTEM "file:///etc/passwd">]><testsuite>&b;</testsuite>`,
			"error: not XML",
		},
		{"deep", config.JUnit, strings.Repeat("<testsuite>", 200), "error: nested deeper"},
		{"text", config.JUnit, "5 passed", "error: not JUnit"},

		{
			"a subtest fails",
			config.GoJSON,
			goEvents("run A", "run A/b", "output A/b     a_test.go:3: got 2", "fail A/b", "fail A", "fail"),
			"inherit A: a subtest failed\nassert A/b: got 2",
		},
		{
			"a subtest panics",
			config.GoJSON,
			goEvents("run A", "run A/b", "fail A/b", "output A panic: boom", "fail A", "fail"),
			"crash A: panic: boom\ncrash A/b: panic: boom",
		},
		{"the status is dropped", config.GoJSON, goEvents("run A", "fail A", "pass"), "assert A: failed"},
		{"no end", config.GoJSON, goEvents("run A", "pass A"), "pass A\nthe tests of m stopped before their end"},
		{
			"cached",
			config.GoJSON,
			goEvents("run A", "pass A", "output  ok  \tm\t(cached)", "pass"),
			"pass A\nthe results of m are from go's cache; add -count=1",
		},
		{
			"half an event",
			config.GoJSON,
			goEvents("run A", "pass A", "pass") + `{"Action":"sta`,
			"pass A\nan event in it is cut off",
		},
		{"plain output", config.GoJSON, "ok  \tm\t0.1s\n", "error: no event"},

		{
			"a banner",
			config.JestJSON,
			"> jest --json\n\n" + jest(`{"ancestorTitles":["a"],"title":"b","status":"passed"}`, ""),
			"pass a > b",
		},
		{
			"failing",
			config.JestJSON,
			jest(`{"title":"a","status":"passed","failing":true}`, ""),
			"skip a: an expected failure",
		},
		{
			"a matcher",
			config.JestJSON,
			jest(`{"title":"a","status":"failed","failureMessages":["Error: expect(x).toBe(y)"]}`, ""),
			"assert a: Error: expect(x).toBe(y)",
		},
		{
			"a throw",
			config.JestJSON,
			jest(`{"title":"a","status":"failed","failureMessages":["Error: boom"]}`, ""),
			"crash a: Error: boom",
		},
		{
			"no load",
			config.JestJSON,
			jest("", `,"status":"failed","message":"  ● Test suite failed to run\n\n  No module"`),
			"fault No module",
		},
		{"cut off", config.JestJSON, jest("", "")[:50], "error: cut off"},
		{"other JSON", config.JestJSON, `{"success":true}`, "error: no testResults"},

		{
			"node",
			config.TAP,
			nodeTAP,
			"assert sums # 1 > adds: Expected equal:\nskip later\n" +
				"crash file b.test.js: Error: Cannot find module './x'\npass file c.test.js",
		},
		{
			"bats",
			config.TAP,
			"1..3\r\nok 1 a\r\nnot ok 2 b\r\n# (in test file t.bats, line 3)\r\nok 3 c # skip slow\r\n",
			"pass a\nassert b: (in test file t.bats, line 3)\nskip c: slow",
		},
		{"a skip is no excuse", config.TAP, "1..1\nnot ok 1 a # SKIP\n", "assert a: not ok"},
		{"short", config.TAP, "1..2\nok\n", "pass test\nit plans 2 tests and reports 1"},
		{"no plan", config.TAP, "ok 1\n", "pass test\nit has no plan (1..N), so it may have stopped early"},
		{"bail", config.TAP, "1..1\nok 1\nBail out! no db\n", "pass test\nthe runner gave up: Bail out! no db"},
		{"text", config.TAP, "okay\n", "error: not TAP"},
		{"empty", config.TAP, "", "error: empty"},
	}
}

func TestRead(t *testing.T) {
	for _, e := range slices.Concat(examples(), runnerExamples(), trxExamples()) {
		t.Run(string(e.format)+"/"+e.name, func(t *testing.T) {
			r, err := testreport.Read(e.format, strings.NewReader(e.text))
			if want, isError := strings.CutPrefix(e.want, "error: "); isError || err != nil {
				if !isError || err == nil || !strings.Contains(err.Error(), want) {
					t.Fatalf("error %v, want %q", err, e.want)
				}
			} else if got := describe(r); got != e.want {
				t.Errorf("got\n%s\nwant\n%s", got, e.want)
			}
		})
	}
}

func formats() []config.Format {
	return []config.Format{config.JUnit, config.GoJSON, config.JestJSON, config.TAP, config.TRX}
}

// generate returns a report of n tests, in which every hundredth fails.
func generate(format config.Format, n int) []byte {
	parts := map[config.Format]struct{ start, pass, fail, end string }{
		config.JUnit: {
			`<testsuites><testsuite name="s">`, `<testcase classname="tests.test_big" name="test_%d" time="0.001"/>`,
			`<testcase classname="tests.test_big" name="test_%d">` +
				`<failure message="assert 1 == 2">t.py:3</failure></testcase>`,
			`</testsuite></testsuites>`,
		},
		config.JestJSON: {
			`{"testResults":[{"name":"a.test.js","assertionResults":[{"status":"todo"}`,
			`,{"ancestorTitles":["big"],"duration":1,"failureDetails":[],"failureMessages":[],` +
				`"fullName":"big %[1]d","location":{"column":1,"line":2},"status":"passed","title":"%[1]d"}`,
			`,{"title":"%d","status":"failed","failureMessages":["Error: expect(a).toBe(b)"]}`, `]}]}`,
		},
		config.TRX: {
			`<TestRun><Results>`, `<UnitTestResult testName="T%d" outcome="Passed"/>`,
			`<UnitTestResult testName="T%d" outcome="Failed"/>`,
			`</Results><ResultSummary outcome="Failed"/></TestRun>`,
		},
		config.TAP: {
			"TAP version 13\n", "# Subtest: t%[1]d\nok %[1]d - t%[1]d\n  ---\n  duration_ms: 0.1\n  ...\n",
			"not ok %[1]d - t%[1]d\n  ---\n  error: '1 == 2'\n  ...\n", fmt.Sprintf("1..%d\n", n),
		},
		config.GoJSON: {
			"", goEvents("run Test%[1]d", "output Test%[1]d === RUN   Test%[1]d",
				"output Test%[1]d --- PASS: Test%[1]d (0.00s)", "pass Test%[1]d"),
			goEvents("run Test%[1]d", "output Test%[1]d a_test.go:3: got 2", "fail Test%[1]d"), goEvents("fail"),
		},
	}[format]
	if format == config.GoJSON {
		parts.pass = strings.ReplaceAll(parts.pass, `{"Action"`, `{"Time":"2026-01-02T03:04:05.123456789Z","Action"`)
	}
	b := bytes.NewBufferString(parts.start)
	for i := 1; i <= n; i++ {
		if format == config.JestJSON && i == 1 {
			continue // the opening holds one
		}
		if i%100 == 0 {
			fmt.Fprintf(b, parts.fail, i)
		} else {
			fmt.Fprintf(b, parts.pass, i)
		}
	}
	b.WriteString(parts.end)
	return b.Bytes()
}

// No part of a red report may read as a whole and green one.
func TestEveryTruncationShows(t *testing.T) {
	for _, format := range formats() {
		whole := generate(format, 100)
		for end := 0; end < len(whole); end += 37 {
			r, err := testreport.Read(format, bytes.NewReader(whole[:end]))
			if err == nil && r.Incomplete == "" && r.Count(testreport.Failed) == 0 {
				t.Fatalf("%s cut at %d of %d bytes reads as whole and green", format, end, len(whole))
			}
		}
	}
}

func TestTooManyTests(t *testing.T) {
	text := io.MultiReader(strings.NewReader("1..100001\n"),
		strings.NewReader(strings.Repeat("ok\n", input.MaxCases+1)))
	if _, err := testreport.Read(config.TAP, text); err == nil || !strings.Contains(err.Error(), "limit of 100,000") {
		t.Fatalf("error %v, want the limit named", err)
	}
}

func FuzzRead(f *testing.F) {
	for _, e := range slices.Concat(examples(), runnerExamples(), trxExamples()) {
		f.Add([]byte(e.text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, format := range formats() {
			r, err := testreport.Read(format, bytes.NewReader(data))
			if err != nil {
				continue
			}
			if sum := r.Count(testreport.Passed) + r.Count(
				testreport.Failed,
			) + r.Count(testreport.Skipped); sum != len(
				r.Tests,
			) {
				t.Fatalf("%s: %d of %d tests have a status", format, sum, len(r.Tests))
			}
		}
	})
}

// B/op is all that is allocated, so it bounds the peak from above.
func BenchmarkRead100000(b *testing.B) {
	for _, format := range formats() {
		b.Run(string(format), func(b *testing.B) {
			data := generate(format, input.MaxCases)
			b.ReportAllocs()
			for b.Loop() {
				if r, err := testreport.Read(format, bytes.NewReader(data)); err != nil ||
					len(r.Tests) != input.MaxCases {
					b.Fatalf("error %v", err)
				}
			}
		})
	}
}

// BenchmarkVerify100000 weighs the whole program, which reads the report again for each rerun of its failures.
func BenchmarkVerify100000(b *testing.B) {
	for _, format := range formats() {
		b.Run(string(format), func(b *testing.B) {
			p, binary := testkit.NewProject(b, map[string]string{
				".earnedpass/config.yml": fmt.Sprintf("suites: [{name: big, run: cat report, format: %s}]\n", format),
				"report":                 string(generate(format, input.MaxCases)),
			}), testkit.Binary(b)
			var peak float64
			for b.Loop() {
				p.Remove("results.json")
				cmd := p.Command(binary, "verify")
				peakMB := testkit.MeasureMemory(cmd)
				testkit.Run(b, cmd).Want(b, 1, "1000 failed")
				peak = max(peak, peakMB())
			}
			b.ReportMetric(peak, "peak-MB")
		})
	}
}
