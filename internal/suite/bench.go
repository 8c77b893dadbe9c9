package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/sandbox"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/suite/testreport"
)

// bench runs one suite on several revisions. It uses one tree, so that build caches keyed by path stay warm.
type bench struct {
	suite   *config.Suite
	command command
	tree    *sandbox.Tree
	limits  sandbox.Command // what every run's command starts from

	used      bool // the tree is no longer pristine
	comparing bool // the head's own result is settled
}

func newBench(s *config.Suite, tree *sandbox.Tree) *bench {
	return &bench{
		suite: s, command: parseCommand(s), tree: tree,
		limits: sandbox.Command{Dir: s.Dir, Timeout: cmp.Or(s.Timeout, config.DefaultSuiteTimeout)},
	}
}

// run runs a selection of the suite in new processes and a pristine tree. The first call must be
// for the files that the tree was lent with. An error is a fault of ours, and never the suite's.
func (b *bench) run(ctx context.Context, files *snapshot.Snapshot, sel selection) (*run, error) {
	if b.used {
		if err := b.tree.Switch(files); err != nil {
			return nil, fmt.Errorf("preparing the tree of the suite %s: %w", b.suite.Name, err)
		}
	}
	b.used = true
	workDir, err := b.newWorkDir(sel)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(workDir)
	stdout, err := newSpool()
	if err != nil {
		return nil, err
	}
	defer stdout.file.Close()

	r := &run{source: newSource(files, b.suite), byID: make(map[string]*test)}
	reportFile := filepath.Join(workDir, "report"+reportEnding(b.suite.Format))
	c := b.limits
	c.Script, r.partial = b.script(files, sel, workDir)
	c.Env, c.Stdout = map[string]string{"REPORT": reportFile}, stdout
	if b.suite.Report != "" {
		c.Remove = files.Select(config.Globs(b.suite.Report).Match) // a committed report is no evidence
	}
	if r.outcome, err = b.tree.Run(ctx, c); err != nil {
		return nil, fmt.Errorf("running the suite %s: %w", b.suite.Name, err)
	}
	r.output = b.withoutTree(testreport.Excerpt(strings.TrimSpace(r.outcome.Stderr + "\n" + stdout.ending())))

	report, err := b.readReport(reportFile, stdout, len(c.Remove) > 0)
	if err != nil {
		r.unreadable = err.Error()
		if r.outcome.Exit != 0 && !r.outcome.TimedOut { // as when pytest cannot import conftest.py
			r.unloaded = []fault{{Fault: testreport.Fault{Message: cmp.Or(lastError(r.output), r.unreadable), Detail: r.output}}}
		}
	} else {
		b.take(r, report)
	}
	if b.command.runner == pytest {
		b.takeRecord(r, workDir)
	}
	if r.outcome.TimedOut {
		r.incomplete = fmt.Sprintf("it ran past its time-out of %s", c.Timeout)
	}
	return r, nil
}

func (b *bench) newWorkDir(sel selection) (string, error) {
	dir, err := os.MkdirTemp(b.tree.Scratch(), "run")
	if err == nil {
		err = os.Chmod(dir, 0o777) // the command may run as another user
	}
	if err == nil && b.command.runner == pytest {
		err = writeProbe(dir, sel)
	}
	if err != nil {
		return "", fmt.Errorf("preparing a run of the suite %s: %w", b.suite.Name, err)
	}
	return dir, nil
}

func reportEnding(format config.Format) string {
	switch format {
	case config.JUnit:
		return ".xml"
	case config.TAP:
		return ".tap"
	default:
		return ".json"
	}
}

// readReport's error completes the sentence "The suite gave no usable report: ".
func (b *bench) readReport(reportFile string, stdout *spool, removedOld bool) (*testreport.Report, error) {
	if b.suite.Report != "" {
		return b.readGlob(removedOld)
	}
	report, err := b.readFile(reportFile, "$REPORT")
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return report, err
	case strings.Contains(b.suite.Run, "REPORT"):
		return nil, errors.New("it wrote nothing to $REPORT")
	}
	if report, err = testreport.Read(b.suite.Format, io.NewSectionReader(stdout.file, 0, stdout.size)); err != nil {
		return nil, fmt.Errorf("its output, read as %s: %w", b.suite.Format, err)
	}
	return report, nil
}

func (b *bench) readGlob(removedOld bool) (*testreport.Report, error) {
	names, err := doublestar.Glob(os.DirFS(b.tree.Dir()), b.suite.Report, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	switch {
	case err != nil:
		return nil, fmt.Errorf("looking for %s: %w", b.suite.Report, err)
	case len(names) == 0 && removedOld:
		return nil, fmt.Errorf("%s is stale: it was there before the run, and the run did not write it", b.suite.Report)
	case len(names) == 0:
		return nil, fmt.Errorf("it wrote nothing that matches %s", b.suite.Report)
	}
	all := new(testreport.Report)
	for _, name := range names {
		one, err := b.readFile(name, name)
		if err != nil {
			return nil, err
		}
		all.Tests, all.Faults = append(all.Tests, one.Tests...), append(all.Faults, one.Faults...)
		all.Incomplete, all.Digests = cmp.Or(all.Incomplete, one.Incomplete), append(all.Digests, one.Digests...)
		if len(all.Tests) > input.MaxCases {
			return nil, input.TooManyCases(b.suite.Report)
		}
	}
	return all, nil
}

func (b *bench) readFile(name, shown string) (*testreport.Report, error) {
	file, err := b.tree.Open(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", shown, err)
	}
	defer file.Close()
	report, err := testreport.Read(b.suite.Format, file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", shown, err)
	}
	return report, nil
}

// withoutTree turns paths in the tree, which differ from run to run, into paths from the root.
func (b *bench) withoutTree(text string) string {
	if !strings.Contains(text, b.tree.Dir()) {
		return text
	}
	return strings.NewReplacer("file://"+b.tree.Dir()+"/", "", b.tree.Dir()+"/", "", b.tree.Dir(), ".").Replace(text)
}

// spool keeps a command's output on disk, up to one byte more than a report may hold.
type spool struct {
	file *os.File
	size int64
}

func newSpool() (*spool, error) {
	file, err := os.CreateTemp("", "earnedpass-output-")
	if err != nil {
		return nil, fmt.Errorf("keeping a suite's output: %w", err)
	}
	return &spool{file: file}, os.Remove(file.Name())
}

func (s *spool) Write(p []byte) (int, error) {
	n, err := s.file.Write(p[:min(int64(len(p)), input.MaxResultsBytes+1-s.size)])
	s.size += int64(n)
	return len(p), err
}

// ending returns the last whole lines.
func (s *spool) ending() string {
	buffer := make([]byte, min(s.size, 4<<10))
	n, _ := s.file.ReadAt(buffer, s.size-int64(len(buffer)))
	text := string(buffer[:n])
	if _, rest, found := strings.Cut(text, "\n"); found && int64(n) < s.size {
		return rest
	}
	return text
}
