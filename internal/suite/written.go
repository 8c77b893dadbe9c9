package suite

import (
	"context"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/rules"
	"github.com/earnedpass/earnedpass/internal/testrunner"
)

// restoreWrittenTests finds a silenced test behind a command that gives no report. The tests that the change
// removes or skips are known only from their files. They are put back, and the command must still pass.
func (c *comparison) restoreWrittenTests(ctx context.Context) error {
	old, now := c.cross.ByID[testrunner.CommandTest], c.head.ByID[testrunner.CommandTest]
	if !c.head.StatusOnly || !now.Passed() || old.Passed() {
		return nil
	}
	restored, names := c.restoreRemoved()
	if len(names) == 0 {
		return nil
	}
	r, err := c.run(ctx, restored.Files(), selection{})
	if err != nil {
		return err
	}
	failed := r.ByID[testrunner.CommandTest]
	if !failed.Failed() || r.Raised(failed).MissingAPI || c.base.ByID[failed.ID] == nil {
		return nil
	}
	s := &suspect{old: failed, kind: rules.TestSilenced}
	if err := c.excuseRemovedFeatures(ctx, r, []*suspect{s}); err != nil || s.kind == "" {
		return err
	}
	if _, err := c.rerun(ctx, r, []*test{failed}); err != nil || failed.Flaky {
		return err
	}
	c.record(rules.TestSilenced, failed, "no longer runs "+strings.Join(names[:min(len(names), 3)], ", "))
	return nil
}

// restoreRemoved puts back the test files that the change deletes, and the tests that it removes or turns off.
func (c *comparison) restoreRemoved() (restored *testrunner.Restoration, names []string) {
	files := slices.Concat(c.changed.tests, c.changed.inline)
	var before, after []testrunner.Written
	for _, file := range files {
		before, after = append(before, c.baseSource.Written(file)...), append(after, c.head.Written(file)...)
	}
	wasThere := make(map[string]bool)
	for _, w := range before {
		wasThere[w.Name] = true
	}
	restored = testrunner.NewRestoration(c.baseSource, c.head.Source)
	for _, old := range before {
		body := tokenPairs(old.Lines, old.Name)
		stays := slices.ContainsFunc(after, func(now testrunner.Written) bool {
			isRenamed := !wasThere[now.Name] && body.likeness(tokenPairs(now.Lines, now.Name)) >= minLikeness
			return (now.Name == old.Name || isRenamed) && now.TurnOffs() <= old.TurnOffs()
		})
		if stays {
			continue
		}
		if t := c.baseSource.AsTest(old); t != nil && restored.Add(t) {
			names = append(names, old.Name)
		} else if !c.head.Has(old.File) && !c.baseSource.MayMixTests(old.File) {
			restored.AddFile(old.File)
			names = append(names, old.Name)
		}
	}
	for _, file := range c.deletedData() { // and tests that are whole files, such as scripts
		restored.AddFile(file)
		names = append(names, file)
	}
	return restored, names
}
