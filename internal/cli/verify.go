package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/earnedpass/earnedpass/internal/pipeline"
	"github.com/earnedpass/earnedpass/internal/results"
)

func (a *App) verifyCommand() *cobra.Command {
	var flags verifyFlags
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Run the cases from every source, write results.json and print the verdict",
		Example: `  earnedpass verify                       # everything
  earnedpass verify --base origin/main    # what this branch changes
  earnedpass verify --base origin/main --test-command ./check.sh
  earnedpass verify --shard 2/3 --results shard-2.json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.verify(cmd, flags, "") },
	}
	flags.register(cmd, results.DefaultFile)
	return cmd
}

// verifyFlags are those that verify and gate share.
type verifyFlags struct{ base, results, shard, testCommand string }

func (f *verifyFlags) register(cmd *cobra.Command, defaultResults string) {
	cmd.Flags().StringVar(&f.base, "base", "", "verify what changed since the merge base with `REV`")
	cmd.Flags().StringVar(&f.results, "results", defaultResults, "write the results to `FILE`")
	cmd.Flags().StringVar(&f.shard, "shard", "", "do only part `I/N` of the work; merge the parts with report")
	cmd.Flags().StringVar(&f.testCommand, "test-command", "", "run `CMD` as one test, in place of the detected suites")
}

// verify runs the pipeline. gate names someone else's results, or is "".
func (a *App) verify(cmd *cobra.Command, flags verifyFlags, gate string) (err error) {
	opts := a.options()
	opts.Base, opts.Results, opts.Gate = flags.base, flags.results, gate
	// An unset variable in a script would otherwise drop every check against the base.
	if cmd.Flags().Changed("base") && flags.base == "" {
		return errors.New("--base is empty; name a revision, or leave the flag out to verify everything")
	}
	opts.TestCommand = strings.TrimSpace(flags.testCommand)
	if cmd.Flags().Changed("test-command") && opts.TestCommand == "" {
		return errors.New("--test-command is empty; give a command, or leave the flag out to run the detected suites")
	}
	opts.Shard, err = results.ParseShard(flags.shard)
	if err != nil {
		return err
	}
	progress := a.progress()
	opts.Progress = progress
	r := pipeline.Verify(cmd.Context(), opts, pipeline.Options{Seal: true})
	progress.Close()
	return a.conclude(r)
}
