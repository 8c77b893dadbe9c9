package check_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/earnedpass/earnedpass/internal/check"
	"github.com/earnedpass/earnedpass/internal/results"
)

// outcome is a letter: p passed, f failed, s skipped. A capital is a whole run.
type outcome string

func (o outcome) Partial() bool { return string(o) == strings.ToLower(string(o)) }

func (o outcome) StatusOf(string) results.Status {
	return map[string]results.Status{"p": results.Passed, "f": results.Failed}[strings.ToLower(string(o))]
}

// scripted returns a check that gives the outcomes in turn, and that must be run once for each.
func scripted(t *testing.T, outcomes string) check.Func[outcome] {
	t.Helper()
	t.Cleanup(func() {
		if outcomes != "" {
			t.Errorf("the runs %q never took place", outcomes)
		}
	})
	return func(_ context.Context, only []string) (outcome, error) {
		if outcomes == "" {
			return "", errors.New("one run too many")
		}
		next := outcome(outcomes[:1])
		outcomes = outcomes[1:]
		if next.Partial() && len(only) == 0 {
			return "", errors.New("a whole run was asked for too early")
		}
		return next, nil
	}
}

func TestRerun(t *testing.T) {
	for _, tt := range []struct {
		runs                  string
		flaky, orderDependent bool
		whole                 outcome
	}{
		{runs: "ff"},
		{runs: "ss"},
		{runs: "FF", whole: "F"},
		{runs: "Ff"},
		{runs: "PP", flaky: true, whole: "P"},
		{runs: "FP", flaky: true, whole: "P"},
		{runs: "ppP", flaky: true, whole: "P"},
		{runs: "ppFP", flaky: true, whole: "P"},
		{runs: "ppFF", orderDependent: true, whole: "F"},
		{runs: "pfFF", flaky: true, orderDependent: true, whole: "F"},
	} {
		t.Run(tt.runs, func(t *testing.T) {
			got, err := check.Rerun(t.Context(), scripted(t, tt.runs), []string{"a"})
			if err != nil {
				t.Fatal(err)
			}
			if got.Flaky["a"] != tt.flaky || got.OrderDependent["a"] != tt.orderDependent || got.Whole != tt.whole {
				t.Errorf("got %+v, want %+v", got, tt)
			}
		})
	}
}

func TestRepeatKeepsWhatFailsAgain(t *testing.T) {
	for runs, want := range map[string][]string{"F": {"a"}, "P": nil} {
		_, got, err := check.Repeat(t.Context(), scripted(t, runs), []string{"a"})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v; want %v", runs, got, err, want)
		}
	}
}

func TestFlakyOnBase(t *testing.T) {
	for runs, want := range map[string]bool{"PPPPPP": false, "FFFFFF": false, "PPF": true} {
		got, err := check.FlakyOnBase(t.Context(), scripted(t, runs), "a")
		if err != nil || got != want {
			t.Errorf("%s: got %v, %v; want %v", runs, got, err, want)
		}
	}
}
