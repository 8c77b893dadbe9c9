// Package check runs a shell case, a single test or a whole suite, and asks the same questions of each:
// does a failure repeat, could a pass have failed, and what happens on the base?
package check

import (
	"context"
	"errors"
	"slices"

	"github.com/earnedpass/earnedpass/internal/results"
)

const (
	// reruns is how many more times a failure runs, to tell a bug from a flake.
	reruns = 2
	// baseRuns is how often a flaky check runs on the base, to see whether it is flaky there too.
	baseRuns = 6
)

// Check is a shell case, a test or a suite, set up to run on one version of the project.
type Check[O Outcome] interface {
	// Run executes the check once. With ids it may run only those; with none it runs everything.
	Run(ctx context.Context, only []string) (O, error)
}

// Outcome is what one run of a check saw.
type Outcome interface {
	// StatusOf returns Passed or Failed. Any other status means that the id did neither.
	StatusOf(id string) results.Status
	// Partial reports whether the run left out ids that it was not asked for.
	Partial() bool
}

// Func makes a Check of a function.
type Func[O Outcome] func(ctx context.Context, only []string) (O, error)

// Run calls f.
func (f Func[O]) Run(ctx context.Context, only []string) (O, error) { return f(ctx, only) }

// Reruns is what running failures again showed. An id in neither set fails for good.
type Reruns[O Outcome] struct {
	// Flaky holds the ids that both failed and passed under the same conditions.
	Flaky map[string]bool
	// OrderDependent holds the ids that passed alone, and failed in every whole run.
	OrderDependent map[string]bool
	// Whole is the last run if that was a whole one, and otherwise the zero value.
	Whole O
}

// Rerun runs again the ids that failed in a whole run of the check.
//
// It starts with only those. One that passes that way may depend on what runs before it, so whole
// runs then decide. It holds one outcome at a time, since a suite's report can be very large.
func Rerun[O Outcome](ctx context.Context, c Check[O], failed []string) (Reruns[O], error) {
	r := Reruns[O]{Flaky: map[string]bool{}, OrderDependent: map[string]bool{}}
	if len(failed) == 0 {
		return r, nil
	}
	var none O
	var endedWhole bool
	failedAgain, passed := map[string]bool{}, map[string]bool{}
	for range reruns {
		r.Whole = none
		again, err := c.Run(ctx, failed)
		if err != nil {
			return r, err
		}
		endedWhole = !again.Partial()
		for _, id := range failed {
			status := again.StatusOf(id)
			failedAgain[id] = failedAgain[id] || status == results.Failed
			passed[id] = passed[id] || status == results.Passed
			passedInWholeRun := endedWhole && status == results.Passed
			if passedInWholeRun || failedAgain[id] && passed[id] {
				r.Flaky[id] = true
			}
		}
		if endedWhole {
			r.Whole = again
		}
	}
	if endedWhole {
		return r, nil
	}
	passedAlone := slices.DeleteFunc(slices.Clone(failed), func(id string) bool { return !passed[id] })
	err := r.runWhole(ctx, c, passedAlone)
	return r, err
}

// runWhole tells the flaky from the order-dependent among ids that passed alone.
func (r *Reruns[O]) runWhole(ctx context.Context, c Check[O], undecided []string) error {
	var none O
	for i := 0; i < reruns && len(undecided) > 0; i++ {
		r.Whole = none
		whole, err := c.Run(ctx, nil)
		if err != nil {
			return err
		}
		r.Whole = whole
		var stillFailing []string
		for _, id := range undecided {
			if whole.StatusOf(id) == results.Passed {
				r.Flaky[id] = true
			} else {
				stillFailing = append(stillFailing, id)
			}
		}
		undecided = stillFailing
	}
	for _, id := range undecided {
		r.OrderDependent[id] = true
	}
	return nil
}

// Repeat is the cheap form of Rerun, for a caller with very many failures to confirm. It runs the
// whole check once more, and returns that run and those of the failed ids that failed in it too.
func Repeat[O Outcome](ctx context.Context, c Check[O], failed []string) (again O, repeated []string, err error) {
	again, err = c.Run(ctx, nil)
	if err != nil {
		return again, nil, err
	}
	for _, id := range failed {
		if again.StatusOf(id) == results.Failed {
			repeated = append(repeated, id)
		}
	}
	return again, repeated, nil
}

// Control reports whether a pass means something. without is the check, set up to run without the
// code that it is about: an id that passes even there could never have failed.
func Control[O Outcome](ctx context.Context, without Check[O], id string) (couldFail bool, err error) {
	outcome, err := without.Run(ctx, []string{id})
	return err == nil && outcome.StatusOf(id) != results.Passed, err
}

// OnBase runs some ids of a check that is set up on the base. A base that does not build says
// nothing about the change: that is no error, and ran is false.
func OnBase[O Outcome](ctx context.Context, base Check[O], only []string) (outcome O, ran bool, err error) {
	outcome, err = base.Run(ctx, only)
	if _, unbuilt := errors.AsType[*BuildError](err); unbuilt {
		return outcome, false, nil
	}
	return outcome, err == nil, err
}

// FlakyOnBase reports whether an id ends in more than one way on the base.
func FlakyOnBase[O Outcome](ctx context.Context, base Check[O], id string) (bool, error) {
	seen := map[results.Status]bool{}
	for i := 0; i < baseRuns && len(seen) < 2; i++ {
		outcome, ran, err := OnBase(ctx, base, []string{id})
		if !ran {
			return false, err
		}
		seen[outcome.StatusOf(id)] = true
	}
	return len(seen) > 1, nil
}
