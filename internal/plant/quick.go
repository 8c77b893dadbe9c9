package plant

import (
	"context"
	"errors"
	"slices"
	"time"
)

// costlySuite is the CPU time from which a suite's tests, and not its start, are taken to be most of its cost.
const costlySuite = 3 * time.Second

// trySuite runs a suite against each attempt that still needs it, and nothing else meanwhile.
//
// With shortcuts it looks for a catch where that is cheapest: in a few tests, and in a warm worker. A defect that
// those do not catch is only in doubt, until settle has run the suite plainly.
func (t *Tester) trySuite(ctx context.Context, c *Check, attempts []*attempt, progress func(done int)) error {
	due := slices.DeleteFunc(slices.Clone(attempts), func(a *attempt) bool { return !a.needs(c) })
	report := func() { progress(len(attempts) - count(due, func(a *attempt) bool { return a.needs(c) })) }
	hasShortcuts := !t.NoShortcuts && c.suite.Selects()
	if hasShortcuts {
		if err := t.tryWarm(ctx, c, due, report); err != nil {
			return err
		}
	}
	for _, a := range due {
		var err error
		if hasShortcuts && a.defect.known == nil {
			err = a.runQuickly(ctx, c, nil)
		}
		if err == nil {
			err = a.run(ctx, c)
		}
		if err != nil {
			return err
		}
		report()
	}
	return nil
}

func count(attempts []*attempt, match func(*attempt) bool) (n int) {
	for _, a := range attempts {
		if match(a) {
			n++
		}
	}
	return n
}

// runQuickly runs ever more of a suite's tests. It records nothing where only a plainer run can tell.
func (a *attempt) runQuickly(ctx context.Context, c *Check, warm *warmSuite) error {
	r := a.tester.reach(c, a.defect)
	switch {
	case !a.needs(c):
		return nil
	case r.never && a.tester.FirstCatch: // the check that does run it shows whether it builds
		a.record(c, result{})
		return nil
	case r.never && warm != nil:
		a.record(c, result{InDoubt: true})
		return nil
	}
	rounds := a.tester.rounds(c, a.defect, r, warm != nil)
	for _, only := range rounds {
		passed, err := a.runSome(ctx, c, manner{only: only, failFast: true, warm: warm})
		if err != nil || !passed {
			return err
		}
	}
	last := rounds[len(rounds)-1]
	a.record(c, result{
		InDoubt: warm != nil || last != nil && !slices.Equal(last, r.affected), Settling: c.costOf(r.affected),
	})
	return nil
}

// rounds returns the sets of tests that a defect meets in turn. nil stands for all.
func (t *Tester) rounds(c *Check, d *Defect, r reach, isWarm bool) [][]string {
	isCostly := c.cpu >= costlySuite
	if !isWarm && !isCostly {
		return [][]string{r.all}
	}
	var rounds [][]string
	if likeliest := t.likeliest(c, d, r.seen); likeliest != nil && len(likeliest) != len(r.seen) {
		rounds = append(rounds, likeliest)
	}
	rounds = append(rounds, r.seen)
	if !isCostly && !slices.Equal(r.seen, r.all) {
		rounds = append(rounds, r.all)
	}
	return rounds
}

// runSome runs some of a suite's tests. If they do not pass, it records that where it can be trusted.
func (a *attempt) runSome(ctx context.Context, c *Check, how manner) (passed bool, err error) {
	got, err := a.execute(ctx, c, how)
	if err := errors.Join(err, ctx.Err()); err != nil || got.passed() {
		return err == nil, err
	}
	isTrusted := how.warm == nil
	switch {
	case len(got.Failed) > 0:
		got, err = a.vetCatch(ctx, c, how, got)
		isTrusted = len(got.Failed) > 0
	case got.Runaway && how.warm != nil:
		isTrusted, err = how.warm.passesUnedited(ctx, a, c, how)
	}
	if err := errors.Join(err, ctx.Err()); err != nil || !isTrusted {
		return false, err
	}
	a.record(c, got)
	return false, nil
}

// vetCatch gives a catch its repeat and its control, in runs of only the tests that failed.
// Where a whole run is cheap and made the catch, the control is whole too, and so serves all of a file's defects.
func (a *attempt) vetCatch(ctx context.Context, c *Check, how manner, got result) (_ result, err error) {
	control := how
	how.only = got.Failed
	if !a.caught && !a.defect.guts {
		got, err = a.confirm(ctx, c, how, got)
	}
	if control.only != nil || control.warm != nil || c.cpu >= costlySuite {
		control.only = got.Failed
	} else {
		control.failFast = false
	}
	if err == nil && len(got.Failed) > 0 {
		got.Failed, err = a.tester.credited(ctx, c, a.defect, got.Failed, control)
	}
	return got, err
}
