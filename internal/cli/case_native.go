package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/earnedpass/earnedpass/internal/report"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/verifier/native"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// testFlags make `case` replay a verifier's native test.
type testFlags struct{ path, source, name string }

func (t *testFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&t.path, "test", "", "in place of --run, replay a test file at `PATH`, and record nothing")
	cmd.Flags().StringVar(&t.source, "source", "", "the `TEXT` of that test file")
	cmd.Flags().StringVar(&t.name, "name", "", "run only its test of this `NAME`")
	cmd.MarkFlagsRequiredTogether("test", "source")
	cmd.MarkFlagsMutuallyExclusive("test", "run")
}

func (a *App) replayTest(ctx context.Context, flags testFlags, timeouts []string) error {
	test := native.Test{Path: flags.path, Source: flags.source}
	for _, typed := range timeouts {
		limit, err := time.ParseDuration(typed)
		if err != nil || limit <= 0 {
			return fmt.Errorf("--timeout %q is not a length of time; give it as 2s or 5m", typed)
		}
		test.Timeout = limit
	}
	w, err := workspace.Open(ctx, a.options())
	if err != nil {
		return err
	}
	defer w.Close()
	result, err := native.NewSet(w).Try(ctx, test, flags.name)
	if err != nil {
		return err
	}
	r := &results.Results{Cases: []results.Row{result.Row()}}
	if err := report.Case(a.Stdout, r, report.TextOptions{Color: a.color()}); err != nil {
		return err
	}
	if result.Status != results.Passed {
		return exit(results.Fail.ExitCode())
	}
	return nil
}
