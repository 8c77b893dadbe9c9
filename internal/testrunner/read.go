package testrunner

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

// Tree is the folder in which a suite ran.
type Tree interface {
	Dir() string
	// Open opens a regular file in the tree or the work folder, and follows no link out of them.
	Open(name string) (*os.File, error)
}

// Output is what a run of a suite left behind.
type Output struct {
	Request
	Tree     Tree
	Stdout   io.Reader
	Text     string // the end of what it printed on both streams
	Exit     int
	TimedOut bool
}

// OldReports returns the committed files that would pass for the suite's report. They must go before a run.
func (s *Suite) OldReports(files *snapshot.Snapshot) []string {
	if s.Report == "" {
		return nil
	}
	return files.Select(config.Globs(s.Report).Match)
}

// Read returns what a run showed.
func (s *Suite) Read(out Output) *Result {
	r := s.NewResult(out.Files)
	r.tree, r.Exit, r.Notes = out.Tree.Dir(), out.Exit, s.notes(out)
	r.Output = r.withoutTree(testreport.Excerpt(strings.TrimSpace(out.Text)))
	r.printed = sync.OnceValue(func() string { return r.withoutTree(testreport.Uncoloured(out.Text)) })
	defer func() { r.printed = nil }()
	starts := s.startsOf(out)
	s.learnRunner(starts)
	switch {
	case len(starts) > 0:
		r.readStarts(starts)
	case s.Format == config.Auto || s.Format == config.None:
		r.takeStatus(out)
	default:
		r.readListed(out)
	}
	if r.Unreadable != "" && r.Exit != 0 && !out.TimedOut { // as when the runner cannot load its settings
		cause := testreport.Fault{Message: cmp.Or(lastPytestError(r.Output), r.Unreadable), Detail: r.Output}
		r.Unloaded = append(r.Unloaded, Fault{Fault: cause})
	}
	return r
}

// readListed adds the report that a listed suite's command writes by itself.
func (r *Result) readListed(out Output) {
	report, err := r.suite.readReport(out)
	if err != nil {
		r.Unreadable = err.Error()
		return
	}
	r.take(readerOf(r.suite.Format), report)
}

// NewResult returns the result of running no test on a revision.
func (s *Suite) NewResult(files *snapshot.Snapshot) *Result {
	return &Result{Source: s.Source(files), ByID: make(map[string]*Test)}
}

func (s *Suite) reportFile(workDir string) string {
	switch s.Format {
	case config.JUnit:
		return filepath.Join(workDir, "report.xml")
	case config.TAP:
		return filepath.Join(workDir, "report.tap")
	}
	return filepath.Join(workDir, "report.json")
}

// readReport's error completes the sentence "The suite gave no usable report: ".
func (s *Suite) readReport(out Output) (*testreport.Report, error) {
	if s.Report != "" {
		return s.readGlob(out)
	}
	report, err := readFile(out.Tree, s.Format, s.reportFile(out.WorkDir), "$REPORT")
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return report, err
	case strings.Contains(s.Run, "REPORT"):
		return nil, errors.New("it wrote nothing to $REPORT")
	}
	report, err = testreport.Read(s.Format, out.Stdout)
	if err != nil {
		return nil, fmt.Errorf("its output, read as %s: %w", s.Format, err)
	}
	return report, nil
}

func (s *Suite) readGlob(out Output) (*testreport.Report, error) {
	names, err := doublestar.Glob(os.DirFS(out.Tree.Dir()), s.Report,
		doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	switch {
	case err != nil:
		return nil, fmt.Errorf("looking for %s: %w", s.Report, err)
	case len(names) == 0 && len(s.OldReports(out.Files)) > 0:
		return nil, fmt.Errorf("%s is stale: it was there before the run, and the run did not write it", s.Report)
	case len(names) == 0:
		return nil, fmt.Errorf("it wrote nothing that matches %s", s.Report)
	}
	all := new(testreport.Report)
	for _, name := range names {
		one, err := readFile(out.Tree, s.Format, name, name)
		if err != nil {
			return nil, err
		}
		all.Tests, all.Faults = append(all.Tests, one.Tests...), append(all.Faults, one.Faults...)
		all.Incomplete, all.Digests = cmp.Or(all.Incomplete, one.Incomplete), append(all.Digests, one.Digests...)
		if len(all.Tests) > input.MaxCases {
			return nil, input.TooManyCases(s.Report)
		}
	}
	return all, nil
}

func readFile(tree Tree, format config.Format, name, shown string) (*testreport.Report, error) {
	file, err := tree.Open(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", shown, err)
	}
	defer file.Close()
	report, err := testreport.Read(format, file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", shown, err)
	}
	return report, nil
}
