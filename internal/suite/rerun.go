package suite

import (
	"context"
	"slices"

	"github.com/earnedpass/earnedpass/internal/suite/testreport"
)

// reruns is how often a failure runs again before it is believed.
const reruns = 2

// rerun runs failed tests again, and marks those that do not fail each time. It returns the last
// whole run that this took, if any.
//
// It starts with only those tests. One that never fails that way may depend on what runs before
// it, so whole runs then decide.
func (b *bench) rerun(ctx context.Context, first *run, failed []*test) (whole *run, err error) {
	if len(failed) == 0 {
		return nil, nil
	}
	failures, passes := make(map[*test]int), make(map[*test]int)
	for range reruns {
		whole = nil // or three reports would be in memory at once
		again, err := b.run(ctx, first.files, selection{only: failed})
		if err != nil {
			return nil, err
		}
		for _, t := range failed {
			if now := again.byID[t.id]; now.is(testreport.Failed) {
				failures[t]++
			} else if now.is(testreport.Passed) {
				passes[t]++
				t.flaky = t.flaky || !again.partial
			}
		}
		if !again.partial {
			whole = again
		}
	}
	for _, t := range failed {
		t.flaky = t.flaky || failures[t] > 0 && passes[t] > 0
	}
	if whole != nil {
		return whole, nil
	}

	doubtful := filter(failed, func(t *test) bool { return passes[t] > 0 })
	for i := 0; i < reruns && len(doubtful) > 0; i++ {
		if whole, err = b.run(ctx, first.files, selection{}); err != nil {
			return nil, err
		}
		doubtful = slices.DeleteFunc(doubtful, func(t *test) bool {
			passed := whole.byID[t.id].is(testreport.Passed)
			t.flaky, t.company = t.flaky || passed, !passed
			return passed
		})
	}
	return whole, nil
}

// settleHead reruns the head's failures. Where all of them prove flaky, what their failing may
// have hidden is taken from a whole later run: the tests after a crash, a fault, another cause of the exit status.
func (b *bench) settleHead(ctx context.Context, head *run) error {
	if head.outcome.TimedOut {
		return nil
	}
	failed := head.failed()
	whole, err := b.rerun(ctx, head, failed)
	if err != nil || whole == nil || slices.ContainsFunc(failed, func(t *test) bool { return !t.flaky }) {
		return err
	}
	for _, t := range whole.tests {
		switch earlier := head.byID[t.id]; {
		case earlier == nil:
			head.add(t)
		case earlier.is(testreport.Passed) && t.is(testreport.Failed):
			*earlier = *t
			earlier.flaky = true
		}
	}
	head.faults = append(head.faults, whole.faults...)
	head.incomplete, head.unreadable = whole.incomplete, whole.unreadable
	if len(whole.failed()) == 0 && whole.outcome.Exit != 0 && len(head.faults) == 0 {
		head.faults = []fault{{Fault: testreport.Fault{Message: "it exits with an error even when no test fails", Detail: whole.output}}}
	}
	return nil
}
