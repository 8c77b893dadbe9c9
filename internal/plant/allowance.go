package plant

import (
	"context"
	"errors"
	"time"

	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/sandbox"
)

// Unless the config says otherwise, gutting and planting together may use this much CPU time.
const (
	allowedRuns    = 2 // times what the checks used on the head
	leastAllowance = 20 * time.Second
)

// allowance is the CPU time that planting may use.
type allowance struct {
	box *sandbox.Sandbox
	end time.Duration // what the sandbox will have spent by then
}

// newAllowance returns nil where only the budget applies: the config sets one, or a finding would block.
func (ran *Ran) newAllowance() *allowance {
	blocks := func(kind rules.Kind) bool { return ran.Plan.Rules.Level(kind) == rules.Block }
	if ran.Plan.Plant.BudgetIsSet || blocks(rules.DefectSurvived) || blocks(rules.NotChecked) {
		return nil
	}
	var cost time.Duration
	for _, c := range ran.passing {
		if !c.isSuite() { // cases share their builds, so they are not counted one by one
			cost = ran.Sandbox.Spent()
			break
		}
		cost += c.cpu
	}
	return &allowance{box: ran.Sandbox, end: ran.Sandbox.Spent() + max(allowedRuns*cost, leastAllowance)}
}

// errAllowance ends planting before a run that the allowance would cut short.
var errAllowance = errors.New("too little CPU time is left")

// affords reports whether a run of that cost can still end. A nil allowance affords any.
func (a *allowance) affords(cost time.Duration) bool { return a == nil || a.box.Spent()+cost <= a.end }

// until returns a context that ends when less than a reserve is left. A nil allowance never runs out.
func (a *allowance) until(ctx context.Context, reserve func() time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if a == nil {
		return ctx, cancel
	}
	go func() {
		defer cancel()
		for tick := time.Tick(100 * time.Millisecond); a.box.Spent()+reserve() < a.end; {
			select {
			case <-tick:
			case <-ctx.Done():
				return
			}
		}
	}()
	return ctx, cancel
}

// costOfSettling returns about what one plain run costs of the tests that the defects in doubt affect.
func (t *Tester) costOfSettling(attempts []*attempt) (cost time.Duration) {
	const startUp = 2 * time.Second
	for _, c := range t.Checks {
		var tests time.Duration
		for _, a := range attempts {
			if got, _ := a.resultOf(c); a.isInDoubt(c) {
				tests += got.Settling
			}
		}
		if tests > 0 {
			cost += min(tests, c.cpu) + startUp
		}
	}
	return cost
}
