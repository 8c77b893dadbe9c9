package suite

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

var raisesOnPurpose = regexp.MustCompile(`\b(raise|throw)\b|\bpanic!?\(`)

// excuseRemovedFeatures lifts the block from removed tests that go together with what they tested.
//
// That is so where the change deletes functions that these tests need on the base, and that no remaining test does.
func (c *comparison) excuseRemovedFeatures(ctx context.Context, r *run, suspects []*suspect) error {
	const goneTogether = testIsGone + ", together with the code that it tested)"
	gone := where(suspects, func(s *suspect) bool {
		isSkipped := slices.ContainsFunc(c.families[s.old.Family], (*test).Skipped)
		return s.kind == rules.TestSilenced && !isSkipped && c.base.ByID[s.old.ID].Passed()
	})
	if len(gone) == 0 {
		return nil
	}
	for _, s := range gone {
		if c.isRefusedAsUnknown(r, s.old) {
			s.kind, s.how = "", goneTogether
		}
	}
	deleted := c.codeEdits().deleted
	isBlocked := func(s *suspect) bool { return s.kind != "" }
	for nth, more := 0, len(deleted) > 0; more && slices.ContainsFunc(gone, isBlocked); nth++ {
		var files *snapshot.Snapshot
		files, more = withEdits(c.baseSource, deleted, function.guts, nth)
		gutted, err := c.runBroken(ctx, files, c.base, nil)
		if err != nil {
			return err
		}
		stillNeeded := slices.ContainsFunc(gutted.failed(), func(t *test) bool {
			return c.head.ByID[t.ID].Passed() && !c.cross.ByID[t.ID].Failed() && c.isUnedited(t)
		})
		if stillNeeded {
			return nil
		}
		for _, s := range gone {
			if gutted.ByID[s.old.ID].Failed() {
				s.kind, s.how = "", goneTogether
			}
		}
	}
	return nil
}

// isRefusedAsUnknown reports whether a change that mostly deletes code now sends a test to an error that
// the code already raised on purpose, as for an option that it no longer has.
func (c *comparison) isRefusedAsUnknown(r *run, t *test) bool {
	raised := r.Raised(t)
	if t.Assertion || !raised.InCode || raised.Line == 0 || c.codeEdits().growth >= 0 {
		return false
	}
	line := r.Lines(raised.File)[raised.Line-1]
	return raisesOnPurpose.MatchString(line) && slices.ContainsFunc(c.baseSource.Lines(raised.File),
		func(old string) bool { return strings.TrimSpace(old) == strings.TrimSpace(line) })
}
