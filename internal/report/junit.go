package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/earnedpass/earnedpass/internal/results"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Skipped  int `xml:"skipped,attr"`
}

func (n *junitCounts) add(c junitCase) {
	n.Tests++
	if c.Failure != nil {
		n.Failures++
	} else if c.Skipped != nil {
		n.Skipped++
	}
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitOutcome `xml:"failure"`
	Skipped *junitOutcome `xml:"skipped"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// ownSuite holds the findings, the fault and the verdict.
const ownSuite = "earnedpass"

// JUnit writes the results as JUnit XML. It holds a failure whenever the verdict
// is one, and shows as passed only the rows that are evidence.
func JUnit(w io.Writer, r *results.Results) error {
	report := &junitReport{Name: ownSuite}
	all, ofRow := problems(r), map[*results.Row]problem{}
	for _, p := range all {
		ofRow[p.row] = p
	}
	for i := range r.Cases {
		row := &r.Cases[i]
		c := junitCase{Name: row.ID}
		if p, ok := ofRow[row]; ok {
			c = p.junit(r.Dir)
		} else if row.Status != results.Passed {
			c.Skipped = &junitOutcome{Message: outcome(row)}
		}
		report.add(cmp.Or(ownerOf(row).name, string(row.Source)), c)
	}
	for _, p := range all {
		if p.row == nil {
			report.add(ownSuite, p.junit(r.Dir))
		}
	}
	switch {
	case r.Fault != nil:
		report.add(ownSuite, junitCase{
			Name:    "verdict",
			Failure: &junitOutcome{Type: string(results.Error), Message: r.Fault.Message},
		})
	case r.ExitCode() != 0 && report.Failures == 0:
		report.add(ownSuite, junitCase{
			Name:    "verdict",
			Failure: &junitOutcome{Type: string(r.Verdict), Message: headline(r, entries(r))},
		})
	case r.Verdict == results.Skipped:
		report.add(ownSuite, junitCase{
			Name:    "verdict",
			Skipped: &junitOutcome{Message: "nothing was verified: " + r.Skipped},
		})
	}
	data, err := xml.MarshalIndent(report, "", "  ")
	if err != nil {
		return fmt.Errorf("encoding the JUnit report: %w", err)
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	return err
}

func (j *junitReport) add(suite string, c junitCase) {
	suite = oneLine(suite, nameBytes)
	c.Name, c.Class, c.File = oneLine(c.Name, sentenceBytes), suite, oneLine(c.File, sentenceBytes)
	for _, o := range []*junitOutcome{c.Failure, c.Skipped} {
		if o != nil {
			o.Message = oneLine(o.Message, sentenceBytes)
		}
	}
	at := slices.IndexFunc(j.Suites, func(s *junitSuite) bool { return s.Name == suite })
	if at < 0 {
		at, j.Suites = len(j.Suites), append(j.Suites, &junitSuite{Name: suite})
	}
	j.Suites[at].Cases = append(j.Suites[at].Cases, c)
	j.Suites[at].add(c)
	j.junitCounts.add(c)
}

func (p problem) junit(dir string) junitCase {
	c := junitCase{Name: p.id()}
	name, line := p.location()
	c.File = inRepository(dir, name)
	if c.File != "" {
		c.Line = line
	}
	o := &junitOutcome{Message: p.message(), Text: p.explain(dir, math.MaxInt)}
	if p.effect == blocks {
		o.Type, c.Failure = p.label(), o
	} else {
		o.Message, c.Skipped = p.label()+": "+o.Message, o
	}
	return c
}
