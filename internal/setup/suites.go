package setup

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/plan"
	"github.com/earnedpass/earnedpass/internal/suite"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// checkSuites runs each detected suite's own command beside ours.
// All that it finds is a warning, since it may be true only of this machine.
func (d *doctor) checkSuites(ctx context.Context, planned *plan.Plan, progress workspace.Progress) error {
	if !slices.ContainsFunc(planned.Suites, func(s *plan.Suite) bool { return s.Detected }) {
		return nil
	}
	w, err := workspace.Open(ctx, workspace.Options{Root: d.root, Repo: d.repo, Environ: d.environ, Progress: progress})
	if err != nil {
		return err
	}
	defer w.Close()
	for i, s := range w.Plan.Suites {
		w.Progress.Update("suites", i, len(w.Plan.Suites))
		trial, err := suite.Try(ctx, w.Sandbox, &s.Suite, w.Change.HeadFiles)
		if err != nil {
			return err
		}
		d.judgeTrial(&s.Suite, trial)
	}
	return nil
}

func (d *doctor) judgeTrial(s *config.Suite, trial suite.Trial) {
	ours, plain := trial.Ours, trial.Plain
	where := place{path.Join(s.Dir, "."), 1}
	both := fmt.Sprintf("`%s` %s, and the suite %s %s", s.Run, ending(plain), s.Name, ending(ours))
	const listIt = "If ours is wrong, list the suite in " + config.Dir + "/config.yml with a command of your own."
	switch bothCounted := ours.Counted && plain.Counted; {
	case ours.Passed != plain.Passed:
		failed := ours
		if ours.Passed {
			failed = plain
		}
		d.warn("suite-differs", where,
			strings.Join(append([]string{"The outcomes differ: " + both + "."}, trial.Notes...), " "),
			listIt+quoteEnd(failed.Output))
	case !ours.Passed: // the counts may differ, since a plain run can stop at a failure
		d.warn("suite-fails", where, "Both runs fail: "+both+".",
			"Install the project's dependencies, or fix its tests."+quoteEnd(plain.Output))
	case bothCounted && ours.Tests != plain.Tests:
		d.warn("suite-differs", where, "The counts differ: "+both+".",
			"earnedpass verify lists our tests in results.json. "+listIt)
	case trial.StatusOnly:
		d.checked("suite %s: `%s` passes both ways; it starts no runner that we know, so it counts as one test",
			s.Name, s.Run)
	case !bothCounted:
		d.warn("suite-uncounted", where, "The command's own count cannot be read from its output: "+both+".",
			"Compare our count with the project's by hand.")
	default:
		d.checked("suite %s: `%s` and our run agree: each %s", s.Name, s.Run, ending(ours))
	}
}

// ending reads "passes with 3 tests".
func ending(run suite.TrialRun) string {
	text := "fails"
	if run.Passed {
		text = "passes"
	}
	if run.Counted {
		text += " with " + count(run.Tests, "test")
	}
	return text
}

// quoteEnd returns the last lines of a failed run's output, to follow a sentence.
func quoteEnd(output string) string {
	const shown, indent = 8, "\n    "
	if output == "" {
		return ""
	}
	lines := strings.Split(output, "\n")
	return " The failed run ends:" + indent + strings.Join(lines[max(0, len(lines)-shown):], indent)
}
