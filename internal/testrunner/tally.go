package testrunner

import (
	"bufio"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

// Tally says how to count the tests, skipped ones included, in what a runner usually prints.
type Tally struct {
	// Line matches a closing line. The numbers in its groups add up, and a line with no group counts as one test.
	Line *regexp.Regexp
	// Verbose is bash that makes a runner print such lines, if it otherwise prints none.
	Verbose string
	// WholeTests is set where the runner counts no subtests.
	WholeTests bool
}

// count returns the number of tests that a line stands for.
func (t Tally) count(line string) (n int, ok bool) {
	if t.Line == nil {
		return 0, false
	}
	match := t.Line.FindStringSubmatch(line)
	if len(match) <= 1 {
		return len(match), match != nil
	}
	for _, group := range match[1:] {
		number, _ := strconv.Atoi(group) // a group that took no part is empty
		n += number
	}
	return n, true
}

// Plain returns the suite with no hook and no step left out, and with all its output on stdout.
func (s *Suite) Plain() *Suite {
	script := []string{"exec 2>&1"}
	for _, runner := range All() {
		if verbose := runner.Traits().Tally.Verbose; verbose != "" {
			script = append(script, verbose)
		}
	}
	settings := *s.Suite
	settings.Format, settings.Run = config.None, strings.Join(append(script, s.Run), "; ")
	plain := &Suite{Suite: &settings, steps: s.steps}
	plain.use(other{}, false)
	return plain
}

// Counted returns the number of tests, as their runners count them.
func (r *Result) Counted() int {
	return len(r.Where(func(t *Test) bool { return t.Parent == "" || !t.runner.Traits().Tally.WholeTests }))
}

// CountIn returns the number of tests that the output of a plain run shows.
// ok is false unless each runner of this result has its closing line there.
func (r *Result) CountIn(output io.Reader) (n int, ok bool) {
	var tallies []Tally
	for _, runner := range All() {
		tally := runner.Traits().Tally
		if slices.ContainsFunc(r.Tests, func(t *Test) bool { return t.runner == runner }) {
			tallies = append(tallies, tally)
		}
	}
	seen := make([]bool, len(tallies))
	for lines, more := bufio.NewReader(output), true; more; {
		line, err := lines.ReadString('\n')
		line, more = testreport.FirstLine(line), err == nil
		for i, tally := range tallies {
			if count, found := tally.count(line); found {
				n, seen[i] = n+count, true
			}
		}
	}
	return n, len(seen) > 0 && !slices.Contains(seen, false)
}
