package suite_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/earnedpass/earnedpass/internal/suite"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

func TestARunOnEditedCodeTellsFailuresApart(t *testing.T) {
	t.Parallel()
	p := baseProject(t, "go")
	s, err := workspace.Open(t.Context(), workspace.Options{Root: p.Dir, Environ: p.Env})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	pool := s.Sandbox.Pool(s.Change.HeadFiles)
	passing, first, _, err := suite.Baseline(t.Context(), pool, s.Change.HeadFiles, &s.Plan.Suites[0].Suite, nil)
	if passing == nil {
		t.Fatal(first, err)
	}
	for _, tc := range []struct {
		body    string
		timeout time.Duration
		want    string
	}{
		{"return max(n, -n)", 0, "green true, failed [], broken false, timed out false"},
		{"return n", 0, "green false, failed [go/TestNegative], broken false, timed out false"},
		{"return m", 0, "green false, failed [], broken true, timed out false"},
		{"for {}", 2 * time.Second, "green false, failed [], broken false, timed out true"},
	} {
		overlay := suite.Overlay{
			Files:   map[string]string{"abs.go": "package m\nfunc Abs(n int) int { " + tc.body + " }\n"},
			Timeout: tc.timeout,
		}
		outcome, err := passing.Run(t.Context(), pool, s.Change.HeadFiles, overlay)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprintf("green %t, failed %v, broken %t, timed out %t", outcome.Green, outcome.Failed,
			outcome.Broken, outcome.TimedOut); got != tc.want {
			t.Errorf("%s: %s, want %s (%s)", tc.body, got, tc.want, outcome.Why)
		}
	}
}
