package suite

import (
	"context"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/coverage"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// control checks the pass of a command that gives no report. Its exit status shows nothing
// unless it fails with the code broken. If it does not, its row becomes VACUOUS.
func (e *executor) control(ctx context.Context, head *run, changedCode []string, evidence *Evidence) error {
	rows := evidence.Rows
	if !head.StatusOnly || len(rows) == 0 || rows[0].Status != results.Passed {
		return nil
	}
	e.comparing = true
	what, broken := "the change's code", e.broken(head, changedCode)
	if len(broken) == 0 { // there is no base, or only data or tests changed
		what, broken = "the project's code", e.broken(head, head.Paths())
	}
	couldFail, err := e.failsWith(ctx, head, broken)
	if err != nil || couldFail {
		return err
	}
	// A command that tests other code, and never runs the change, is sound. It only says nothing of the change.
	all := e.broken(head, head.Paths())
	if len(e.targets) > 0 && len(all) > len(broken) && !evidence.Coverage.RanAny(e.targets) {
		couldFail, err = e.failsWith(ctx, head, all)
	}
	if !couldFail {
		rows[0].Status, rows[0].Message = results.Vacuous, "it also passes with "+what+" broken"
		return err
	}
	evidence.Coverage = coverage.Record{}
	for name := range broken {
		evidence.Coverage.Of(name).Complete = true
	}
	return nil
}

// failsWith reports whether the command fails with the edits. Running out of time is no failure.
func (e *executor) failsWith(ctx context.Context, head *run, edits map[string]*snapshot.Content) (bool, error) {
	r, err := e.run(ctx, head.With(edits), selection{})
	return err == nil && !r.outcome.TimedOut && r.StatusOf(head.Tests[0].ID) != results.Passed, err
}

// broken replaces the suite's code among the named files with code that only fails.
// It leaves the tests and their scripts alone, since any command would fail without them.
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
