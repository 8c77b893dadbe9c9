// Package testreport reads what test runners write: JUnit XML, go test -json, jest's JSON, TAP and TRX.
//
// Each reader streams, believes no summary, and never takes an error for "no failures".
package testreport

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/input"
)

// Status is how a test ended.
type Status uint8

// The statuses. An expected failure is Skipped.
const (
	Passed Status = iota + 1
	Failed
	Skipped
)

// Separator joins the names of nested tests, except in Go, which has its own.
const Separator = " > "

// Test is one result in a report.
type Test struct {
	Group  string // its package, class or file, as the runner words it
	Name   string // within the group, with the names of all that encloses it
	Parent string // the Name of the outermost test that encloses it, if one does
	File   string // where the runner says that it is
	Line   int

	Message string // one line
	Detail  string // the runner's own words about a failure

	Status    Status
	Assertion bool // it failed by a check, and not by a crash or a broken fixture
	Inherited bool // it failed only because a test within it did
	StandIn   bool // it is named after a file, and stands for that file's loading
	Retried   bool // it passed, but only when the runner tried it again; Message and Detail are of the failure
}

// Fault is a failure that belongs to no test, such as a package that does not build.
type Fault struct {
	Group           string
	Message, Detail string
}

// Report is what one run of a suite wrote.
type Report struct {
	Tests  []Test
	Faults []Fault
	// Incomplete says why tests may be missing or their results old. It is empty for a whole, fresh run.
	Incomplete string
	// Digests has "sha256:HEX" for each file that the report was read from.
	Digests []string
}

// Count returns the number of tests with a status.
func (r *Report) Count(status Status) int {
	n := 0
	for i := range r.Tests {
		if r.Tests[i].Status == status {
			n++
		}
	}
	return n
}

var (
	errEmpty    = errors.New("it is empty")
	errTooLarge = fmt.Errorf("it is larger than the limit of %d MiB", input.MaxResultsBytes>>20)
	errTooMany  = errors.New("it holds more than the limit of 100,000 tests")
	errTooDeep  = fmt.Errorf("it is nested deeper than the limit of %d", input.MaxNesting)
)

// Read reads a report. An error completes the sentence "the report cannot be used: ".
func Read(format config.Format, r io.Reader) (*Report, error) {
	hash := sha256.New()
	limited := &io.LimitedReader{R: io.TeeReader(r, hash), N: input.MaxResultsBytes + 1}
	text := bufio.NewReaderSize(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)), 64<<10)
	if _, err := text.Peek(1); errors.Is(err, io.EOF) {
		return nil, errEmpty
	}
	var report *Report
	var err error
	switch format {
	case config.JUnit:
		report, err = readJUnit(text)
	case config.GoJSON:
		report, err = readGo(text)
	case config.JestJSON:
		report, err = readJest(text)
	case Events:
		report, err = readEvents(text)
	case Cargo:
		report, err = readCargo(text)
	case Nextest:
		report, err = readNextest(text)
	case config.TAP:
		report, err = readTAP(text)
	case config.TRX:
		report, err = readTRX(text)
	default:
		err = fmt.Errorf("%q is not a format", format)
	}
	if err == nil {
		_, err = io.Copy(io.Discard, limited) // what follows jest's JSON
	}
	switch {
	case limited.N == 0:
		return nil, errTooLarge
	case err != nil:
		return nil, err
	case len(report.Tests) > input.MaxCases:
		return nil, errTooMany
	}
	report.Digests = []string{fmt.Sprintf("sha256:%x", hash.Sum(nil))}
	return report, nil
}

// eachLine calls visit with each line, without its ending. The bytes are valid only during the call.
func eachLine(r io.Reader, visit func(line []byte) error) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), input.MaxResultsBytes+2)
	for lines.Scan() {
		if err := visit(lines.Bytes()); err != nil {
			return err
		}
	}
	return lines.Err()
}

func namesScript(name string) bool {
	switch path.Ext(name) {
	case ".js", ".mjs", ".cjs", ".ts", ".mts", ".cts":
		return path.IsAbs(name) || !strings.Contains(name, " ")
	}
	return false
}
