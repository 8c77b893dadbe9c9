package plant

import (
	"context"
	"errors"
	"slices"
)

// settle gives each defect that is in doubt the plain run on which alone it can be said to survive.
// Defects in different functions share one run.
func (t *Tester) settle(ctx context.Context, attempts []*attempt) error {
	for _, c := range t.Checks {
		for group := t.nextGroup(c, attempts); len(group) > 0; group = t.nextGroup(c, attempts) {
			if err := t.settleTogether(ctx, c, group); err != nil {
				return err
			}
		}
	}
	return nil
}

// nextGroup returns the first defect in doubt of each function. All other code of a file counts as one function.
func (t *Tester) nextGroup(c *Check, attempts []*attempt) (group []*attempt) {
	for _, a := range attempts {
		clashes := func(other *attempt) bool {
			d, e := a.defect, other.defect
			overlaps := d.edit.Start <= e.edit.End && e.edit.Start <= d.edit.End
			return d.Path == e.Path && (overlaps || t.functionOf(d) == t.functionOf(e))
		}
		if a.isInDoubt(c) && !slices.ContainsFunc(group, clashes) {
			group = append(group, a)
		}
	}
	return group
}

// settleTogether plants all of a group at once. If the suite then fails, it looks for the defects that are the cause.
func (t *Tester) settleTogether(ctx context.Context, c *Check, group []*attempt) error {
	if len(group) == 0 {
		return nil
	}
	defects := make([]*Defect, len(group))
	for i, a := range group {
		defects[i] = a.defect
	}
	how := manner{only: union(defects, func(d *Defect) []string { return t.reach(c, d).affected })}
	if !t.allowance.affords(c.costOf(how.only)) {
		return errAllowance
	}
	if len(group) == 1 {
		return group[0].settleAlone(ctx, c, how)
	}
	got, err := t.newAttempt(&Defect{texts: together(defects)}).execute(ctx, c, how)
	if err := errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	for _, a := range group {
		if got.passed() {
			a.record(c, result{})
		} else if len(got.Failed) > 0 {
			_, err = a.runSome(ctx, c, manner{only: got.Failed, failFast: true})
		}
		if err != nil {
			return err
		}
	}
	left := slices.DeleteFunc(slices.Clone(group), func(a *attempt) bool { return !a.isInDoubt(c) })
	if len(left) < len(group) {
		return t.settleTogether(ctx, c, left)
	}
	if err := t.settleTogether(ctx, c, left[:len(left)/2]); err != nil {
		return err
	}
	return t.settleTogether(ctx, c, left[len(left)/2:])
}

func (a *attempt) settleAlone(ctx context.Context, c *Check, how manner) error {
	passed, err := a.runSome(ctx, c, how)
	if passed {
		a.record(c, result{})
	}
	if err != nil || !a.isInDoubt(c) {
		return err
	}
	return a.runPlainly(ctx, c)
}
