package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/earnedpass/earnedpass/internal/hook"
	"github.com/earnedpass/earnedpass/internal/report"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/verifier/native"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// testFlags make `case` run a file of the project's own kind of test.
type testFlags struct{ path, source, name string }

func (t *testFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&t.path, "test", "", "in place of --run, run a new test file as if it were at `PATH`")
	cmd.Flags().StringVar(&t.source, "source", "", "the `TEXT` of that test file")
	cmd.Flags().StringVar(&t.name, "name", "", "replay only its test of this `NAME`, and record nothing")
	cmd.MarkFlagsRequiredTogether("test", "source")
}

// test returns the file, and refuses the flags that it would leave unused.
func (t testFlags) test(typed typedFlags) (native.Test, error) {
	test := native.Test{Path: t.path, Source: t.source}
	for _, name := range slices.Sorted(maps.Keys(typed)) {
		for _, value := range *typed[name] {
			switch name {
			case "why":
				test.Why = value
			case "quote":
				test.Quote = value
			case "timeout":
				limit, err := time.ParseDuration(value)
				if err != nil || limit <= 0 {
					return test, fmt.Errorf("--timeout %q is not a length of time; give it as 2s or 5m", value)
				}
				test.Timeout = limit
			default:
				return test, fmt.Errorf("--%s is for a command, not for --test; put that in the test's source", name)
			}
		}
	}
	return test, nil
}

func (a *App) runTestFile(cmd *cobra.Command, opts workspace.Options, flags testFlags, typed typedFlags) error {
	test, err := flags.test(typed)
	if err != nil {
		return err
	}
	if cmd.Flags().Changed("name") {
		return a.replayTest(cmd.Context(), test, flags.name)
	}
	added, err := hook.AddTests(cmd.Context(), opts, test)
	if err != nil {
		return err
	}
	return a.showCase(added)
}

func (a *App) replayTest(ctx context.Context, test native.Test, name string) error {
	w, err := workspace.Open(ctx, a.options())
	if err != nil {
		return err
	}
	defer w.Close()
	result, err := native.NewSet(w).Try(ctx, test, name)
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
