package suite

import (
	"context"
	"slices"

	"github.com/earnedpass/earnedpass/internal/check"
	"github.com/earnedpass/earnedpass/internal/snapshot"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

// on returns the suite as a check on a revision. The ids that it is asked for are those of known's tests.
func (e *executor) on(files *snapshot.Snapshot, known *run) check.Check[*run] {
	return check.Func[*run](func(ctx context.Context, only []string) (*run, error) {
		var tests []*test
		for _, id := range only {
			tests = append(tests, known.ByID[id])
		}
		return e.runOnly(ctx, files, known, tests)
	})
}

func idsOf(tests []*test) []string {
	ids := make([]string, len(tests))
	for i, t := range tests {
		ids[i] = t.ID
	}
	return ids
}

// rerun runs failed tests again, and marks those that do not fail each time.
// It returns the last run if that was a whole one.
func (e *executor) rerun(ctx context.Context, first *run, failed []*test) (whole *run, err error) {
	reruns, err := check.Rerun(ctx, e.on(first.Snapshot, first), idsOf(failed))
	if err != nil {
		return nil, err
	}
	for _, t := range failed {
		t.Flaky, t.OrderDependent = t.Flaky || reruns.Flaky[t.ID], reruns.OrderDependent[t.ID]
	}
	return reruns.Whole, nil
}

// rerunHead reruns the head's failures. A flaky failure may have hidden something: the tests after a crash,
// a fault, another cause of the exit status. So where all prove flaky, a later whole run adds those.
func (e *executor) rerunHead(ctx context.Context, head *run) error {
	if head.outcome.TimedOut {
		return nil
	}
	failed := head.failed()
	if len(failed) > 0 {
		if file := e.tree.Leftover(); file != "" {
			failed[0].Message += " (" + check.LeftoverNote(file) + ")"
			return nil
		}
	}
	whole, err := e.rerun(ctx, head, failed)
	if err != nil || whole == nil || slices.ContainsFunc(failed, func(t *test) bool { return !t.Flaky }) {
		return err
	}
	for _, t := range whole.Tests {
		switch earlier := head.ByID[t.ID]; {
		case earlier == nil:
			head.Add(t)
		case earlier.Passed() && t.Failed():
			*earlier = *t
			earlier.Flaky = true
		}
	}
	head.Faults = append(head.Faults, whole.Faults...)
	head.Incomplete, head.Unreadable = whole.Incomplete, whole.Unreadable
	if len(whole.failed()) == 0 && whole.Exit != 0 && len(head.Faults) == 0 {
		cause := testreport.Fault{Message: "it exits with an error even when no test fails", Detail: whole.Output}
		head.Faults = []fault{{Fault: cause}}
	}
	return nil
}
