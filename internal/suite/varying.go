package suite

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// varyingPart matches what a clock or a random number can put in a title.
var varyingPart = regexp.MustCompile(`[\w.:-]*\d[\w.:-]*|\b[a-f]{4,}\b`)

// functionOf names a test by what makes it, without anything that may differ from run to run.
func functionOf(t *test) string {
	if t.Family != t.ID {
		return t.Family
	}
	return t.Unit + "::" + varyingPart.ReplaceAllString(t.Name, "#")
}

// standIns returns the tests of a run that take the place of a test from another run:
// the same function makes them, and the other run does not have them.
func (r *run) standIns(t *test, other *run) []*test {
	function := functionOf(t)
	return r.Where(func(now *test) bool { return other.ByID[now.ID] == nil && functionOf(now) == function })
}

// counterpart returns a run's result for a test from another run, or nil. Of several, a failure counts.
func (r *run) counterpart(t *test, other *run) *test {
	if same := cmp.Or(r.ByID[t.ID], r.aliases[t.ID]); same != nil || !t.VaryingID {
		return same
	}
	found := r.standIns(t, other)
	if len(found) == 0 {
		return nil
	}
	return found[max(slices.IndexFunc(found, (*test).Failed), 0)]
}

// runOnly runs some tests of a known run. If an id varies, all tests run, and its result is found under the old id.
func (e *executor) runOnly(ctx context.Context, files *snapshot.Snapshot, known *run, tests []*test) (*run, error) {
	if !slices.ContainsFunc(tests, func(t *test) bool { return t.VaryingID }) {
		return e.run(ctx, files, selection{Only: tests})
	}
	r, err := e.run(ctx, files, selection{})
	if err != nil {
		return nil, err
	}
	r.aliases = make(map[string]*test)
	for _, t := range tests {
		r.aliases[t.ID] = r.counterpart(t, known)
	}
	return r, nil
}

// markVaryingIDs finds the failing base tests whose ids were others on the base, though their files are the same.
func (c *comparison) markVaryingIDs() {
	for _, t := range c.cross.failed() {
		t.VaryingID = c.base.ByID[t.ID] == nil && c.head.ByID[t.ID] == nil && len(c.base.standIns(t, c.cross)) > 0
	}
}
