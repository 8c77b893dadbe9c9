package suite

import (
	"context"

	"github.com/earnedpass/earnedpass/internal/check"
	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// control checks the pass of a command that gives no report. Its exit status shows nothing
// unless it fails with the code broken. If it does not, its row becomes VACUOUS.
func (e *executor) control(ctx context.Context, head *run, changedCode []string, rows []results.Row) error {
	if !head.StatusOnly || len(rows) == 0 || rows[0].Status != results.Passed {
		return nil
	}
	e.comparing = true
	what, broken := "the change's code", e.broken(head, changedCode)
	if len(broken) == 0 { // there is no base, or only data or tests changed
		what, broken = "the project's code", e.broken(head, head.Paths())
	}
	couldFail, err := check.Control(ctx, e.on(head.With(broken), head), testrunner.CommandTest)
	if !couldFail {
		rows[0].Status, rows[0].Message = results.Vacuous, "it also passes with "+what+" broken"
	}
	return err
}

// broken returns a version that does nothing but fail of each named file that is the suite's code.
// The tests and the scripts that start them stay whole: with those broken, any command would fail.
func (e *executor) broken(head *run, names []string) map[string]*snapshot.Content {
	harness, edits := e.suite.HarnessFiles(), make(map[string]*snapshot.Content)
	for _, name := range names {
		mode, err := head.Mode(name)
		isProgram := err == nil && (mode == snapshot.Executable || mode == snapshot.Regular && lang.IsSource(name))
		isCheck := config.IsOurs(name) || head.TestFiles.Match(name) || harness.Match(name)
		if !isProgram || isCheck || !e.suite.Paths.Match(name) || lang.IsVendored(name) {
			continue
		}
		text, _ := head.Read(name, input.MaxCaseBytes) // one that cannot be read is emptied
		edits[name] = snapshot.Bytes(mode, []byte(lang.Failing(name, string(text))))
	}
	return edits
}
