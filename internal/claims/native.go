package claims

import (
	"strconv"
	"time"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/results"
)

// HasTest reports whether the row proposes a test file, in place of a case.
func (r *Row) HasTest() bool {
	n := r.field("test")
	return n != nil && n.Kind == input.Map && !r.HasCommand()
}

// Test returns the test file that the row proposes. The row's own `why`, `quote` and `timeout` are its defaults.
func (r *Row) Test() (*results.NativeTest, error) {
	own := &Row{Node: r.field("test")}
	text := func(key string) string {
		if own.Text(key) != "" {
			return own.Text(key)
		}
		return r.Text(key)
	}
	t := &results.NativeTest{
		Path: own.Text("path"), Source: own.Text("source"), Name: own.Text("name"),
		Why: text("why"), Quote: text("quote"),
	}
	if t.Path == "" || t.Source == "" {
		return nil, r.fault("has a `test` without its `path` or its `source`",
			`write {"test": {"path": "tests/test_new.py", "source": "..."}}`)
	}
	if typed := text("timeout"); typed != "" {
		if _, err := strconv.ParseFloat(typed, 64); err == nil {
			typed += "s"
		}
		limit, err := time.ParseDuration(typed)
		if err != nil || limit <= 0 {
			return nil, r.fault("has a `timeout` that is not a length of time", "give it as 2s or 5m")
		}
		t.Seconds = limit.Seconds()
	}
	return t, nil
}

// TestFault returns the way in which the replay of a row's test file fails to bear the row out, or nil.
// unrun says why one of its tests did not run, and is "" if all did.
func (r *Row) TestFault(unrun string, failed, flaky bool) error {
	switch {
	case unrun != "":
		return r.fault("has a test that cannot be replayed: "+unrun, "")
	case flaky:
		return r.Unsteady()
	case !failed && r.ClaimsFailure():
		return r.fault("says that it failed, but its replay passed", staleFix)
	}
	return nil
}
