package testreport

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/input"
)

// Cargo is what cargo test prints on both streams, with --message-format=json-render-diagnostics.
// A test's Group is its target's first source file. A doctest has no Group, and has a File and a Line.
const Cargo config.Format = "cargo"

// WholeTarget is the Name of the one result of a test program that lists no tests.
const WholeTarget = "(whole target)"

// A child process writes where it likes, so these may start in the middle of a line.
var (
	cargoTarget    = regexp.MustCompile(`   (?:  Running (?:.* \((.+)\)|(\S+))|Doc-tests \S+)$`)
	libtestStart   = regexp.MustCompile(`^running (\d+) tests?$`)
	libtestResult  = regexp.MustCompile(`test (\S.*?)(?: - should panic| - compile| - compile fail)? +\.\.\. ?(.*)$`)
	libtestSummary = regexp.MustCompile(`^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored; `)
	libtestIgnored = regexp.MustCompile(`(?:^|\S)ignored(?:, (.*))?$`)
	libtestOutput  = regexp.MustCompile(`^---- (.+?)(?: stdout)? ----$`)
	rustPath       = regexp.MustCompile(`^[\pL\pN_:#]+$|\(line \d+\)$`)
	doctestName    = regexp.MustCompile(`^(.+?) - (.*?) ?\(line (\d+)\)$`)
	rustPanic      = regexp.MustCompile(`(?m)^thread '.* panicked at ` +
		`(?:.*:\d+:\d+:\n(.*)(\n +left: .*\n +right: .*)?|(.*))`)
	rustCrash = regexp.MustCompile(`thread '.*has overflowed its stack|\((?:signal|exit status): .*\)`)
)

// cargoBuild gathers the errors of cargo and the compiler, without their warnings.
type cargoBuild struct {
	errors  excerpt
	inError bool
}

func (b *cargoBuild) read(line string) {
	if hasAnyPrefix(line, "error", "warning", "   Compiling ") {
		b.inError = strings.HasPrefix(line, "error")
	}
	if b.inError {
		b.errors.add([]byte(line + "\n"))
	}
}

// faults returns the failure of a build, after which cargo runs no test at all.
func (b *cargoBuild) faults() []Fault {
	detail := b.errors.String()
	if detail == "" {
		return nil
	}
	return []Fault{{Message: "does not build: " + FirstLine(detail), Detail: detail}}
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

type cargoReader struct {
	report  Report
	build   cargoBuild
	sources map[string]string // each test program's first source file, by the program's name
	target  *testProgram
}

// testProgram is the output of one test program, or of one crate's doctests.
type testProgram struct {
	source    string // "" for doctests
	output    excerpt
	failed    bool // cargo says so
	listed    bool // it announced its tests
	explained bool // one of its tests failed
	run       *libtestRun
}

// libtestRun is the lines from "running N tests" to "test result:".
type libtestRun struct {
	announced int
	names     []string
	endings   map[string]string // what follows each name
	// The rest comes after the last result.
	inFailures bool
	outputs    map[string]*excerpt
	output     *excerpt
	failed     map[string]bool
}

func readCargo(r io.Reader) (*Report, error) {
	c := cargoReader{sources: make(map[string]string)}
	err := eachLine(r, func(line []byte) error {
		c.read(colour.ReplaceAllString(string(line), ""))
		if c.target != nil && c.target.run != nil && len(c.report.Tests)+len(c.target.run.names) > input.MaxCases {
			return errTooMany
		}
		return nil
	})
	if c.target == nil {
		c.report.Faults = c.build.faults()
	}
	c.endTarget()
	// The doctests of one item differ only by their lines, so they must come in that order.
	slices.SortStableFunc(c.report.Tests, func(a, b Test) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line)
	})
	return &c.report, err
}

func (c *cargoReader) read(line string) {
	if match := cargoTarget.FindStringSubmatch(line); match != nil {
		program := match[1] + match[2]
		if source, isKnown := c.sources[path.Base(program)]; isKnown || program == "" {
			c.endTarget()
			c.target = &testProgram{source: source}
			return
		}
	}
	if c.target != nil {
		c.readTarget(line)
		return
	}
	var artifact struct {
		Executable string
		Target     struct {
			Source string `json:"src_path"`
		}
	}
	if !strings.HasPrefix(line, "{") || json.Unmarshal([]byte(line), &artifact) != nil {
		c.build.read(line)
	} else if artifact.Executable != "" {
		c.sources[path.Base(artifact.Executable)] = artifact.Target.Source
	}
}

func (c *cargoReader) readTarget(line string) {
	t := c.target
	t.output.add([]byte(line + "\n"))
	if strings.Contains(line, "error: test failed, to rerun") || strings.Contains(line, "error: doctest failed") {
		t.failed = true
	}
	if t.run == nil {
		if match := libtestStart.FindStringSubmatch(line); match != nil {
			t.listed, t.run = true, &libtestRun{
				announced: number(match[1]), endings: make(map[string]string), outputs: make(map[string]*excerpt),
			}
		}
		return
	}
	if match := libtestSummary.FindStringSubmatch(line); match != nil {
		passed, failed, ignored := number(match[1]), number(match[2]), number(match[3])
		if passed+failed+ignored == t.run.announced { // else it is from a program that a test started
			c.endRun(passed, failed, ignored)
			return
		}
	}
	t.run.read(line)
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // too large a number fits no count
	return n
}

func (run *libtestRun) read(line string) {
	if line == "failures:" { // the last such heading is above the list of names
		run.inFailures, run.output, run.failed = true, nil, make(map[string]bool)
		return
	}
	if !run.inFailures {
		if match := libtestResult.FindStringSubmatch(line); match != nil {
			if _, isKnown := run.endings[match[1]]; !isKnown {
				run.names = append(run.names, match[1])
			}
			run.endings[match[1]] = match[2]
		}
		return
	}
	if match := libtestOutput.FindStringSubmatch(line); match != nil {
		run.output = new(excerpt)
		run.outputs[match[1]] = run.output
	} else if run.output != nil {
		run.output.add([]byte(line + "\n"))
	} else {
		run.failed[strings.TrimSpace(line)] = true
	}
}

// endRun adds the results of a run that reached its summary. The list of failures says which tests failed,
// since a child's output can come between a test's name and its result.
func (c *cargoReader) endRun(passed, failed, ignored int) {
	run, own := c.target.run, Report{}
	if len(run.names) > run.announced { // a test printed results of its own, as trybuild does
		run.names = slices.DeleteFunc(run.names, func(name string) bool { return !rustPath.MatchString(name) })
	}
	for _, name := range run.names {
		t := c.target.newTest(name, Passed)
		if run.failed[name] {
			t.failWith(cmp.Or(run.outputs[name], new(excerpt)).String())
		} else if match := libtestIgnored.FindStringSubmatch(run.endings[name]); match != nil {
			t.Status, t.Message = Skipped, FirstLine(match[1])
		}
		own.Tests = append(own.Tests, t)
	}
	if own.Count(Passed) != passed || own.Count(Failed) != failed || own.Count(Skipped) != ignored {
		c.report.Incomplete = "the results of " + c.target.name() + " do not add up to its summary"
	}
	c.report.Tests = append(c.report.Tests, own.Tests...)
	c.target.run, c.target.explained = nil, c.target.explained || failed > 0
}

func (c *cargoReader) endTarget() {
	t := c.target
	if t == nil {
		return
	}
	output := t.output.String()
	if t.run != nil {
		c.addUnfinished(t.run)
	}
	switch {
	case !t.listed && t.source != "":
		whole := t.newTest(WholeTarget, Passed)
		if t.failed {
			whole.failWith(output)
		}
		c.report.Tests = append(c.report.Tests, whole)
	case t.failed && (t.run != nil || !t.explained):
		reason := cmp.Or(rustCrash.FindString(output), FirstLine(output))
		cause := Fault{Group: t.source, Message: FirstLine("it ended with an error: " + reason), Detail: output}
		c.report.Faults = append(c.report.Faults, cause)
	case t.run != nil:
		c.report.Incomplete = fmt.Sprintf("%s stopped before the end of its %d tests", t.name(), t.run.announced)
	}
}

// addUnfinished adds the results that a program printed before it stopped.
func (c *cargoReader) addUnfinished(run *libtestRun) {
	for _, name := range run.names {
		switch t := c.target.newTest(name, Passed); run.endings[name] {
		case "ok":
			c.report.Tests = append(c.report.Tests, t)
		case "FAILED":
			t.failWith("")
			c.report.Tests = append(c.report.Tests, t)
		}
	}
}

func (t *testProgram) name() string {
	if t.source == "" {
		return "the doctests"
	}
	return path.Base(t.source)
}

func (t *testProgram) newTest(name string, status Status) Test {
	if match := doctestName.FindStringSubmatch(name); match != nil && t.source == "" {
		return Test{Name: match[2], File: match[1], Line: number(match[3]), Status: status}
	}
	return Test{Group: t.source, Name: name, Status: status}
}

// failWith marks a Rust test as failed. Any panic counts as a check here: only its place can tell a crash.
func (t *Test) failWith(output string) {
	t.Status, t.Assertion, t.Detail, t.Message = Failed, true, output, rustReason(output)
}

// rustReason returns why a test failed, with the two sides of a failed comparison.
func rustReason(output string) string {
	reason := cmp.Or(reasonLine.FindString(output), output, "failed")
	if match := rustPanic.FindStringSubmatch(output); match != nil {
		reason = cmp.Or(match[1]+match[3], reason)
		if match[2] != "" {
			reason += " (" + strings.Replace(strings.TrimSpace(match[2]), "\n", ",", 1) + ")"
		}
	}
	return FirstLine(reason)
}
