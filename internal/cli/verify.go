package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/intent"
	"github.com/earnedpass/earnedpass/internal/pipeline"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/verifier"
)

func (a *App) verifyCommand() *cobra.Command {
	var flags verifyFlags
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Run the cases from every source, write results.json and print the verdict",
		Example: `  earnedpass verify                       # everything
  earnedpass verify --base origin/main    # what this branch changes
  earnedpass verify --base origin/main --test-command ./check.sh
  earnedpass verify --base origin/main --verifier --description pr.md
  earnedpass verify --shard 2/3 --results shard-2.json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.verify(cmd, flags, "") },
	}
	flags.register(cmd, results.DefaultFile)
	return cmd
}

// verifyFlags are those that verify and gate share.
type verifyFlags struct {
	base, results, shard, testCommand, description string
	verifier                                       bool
}

func (f *verifyFlags) register(cmd *cobra.Command, defaultResults string) {
	cmd.Flags().StringVar(&f.base, "base", "", "verify what changed since the merge base with `REV`")
	cmd.Flags().StringVar(&f.results, "results", defaultResults, "write the results to `FILE`")
	cmd.Flags().StringVar(&f.shard, "shard", "", "do only part `I/N` of the work; merge the parts with report")
	cmd.Flags().StringVar(&f.testCommand, "test-command", "", "run `CMD` as one test, in place of the detected suites")
	cmd.Flags().BoolVar(&f.verifier, "verifier", false, "send the source to a model, which writes tests for the change")
	cmd.Flags().StringVar(&f.description, "description", "", "check the claims in `FILE`, and show it to that model")
}

// pipelineOptions reads the description at once, so that a wrong name costs no run.
func (a *App) pipelineOptions(cmd *cobra.Command, flags verifyFlags) (pipeline.Options, error) {
	opts := pipeline.Options{Seal: true, Verifier: verifier.Options{Asked: flags.verifier}}
	if !cmd.Flags().Changed("description") {
		return opts, nil
	}
	if flags.description == "" {
		return opts, errors.New("--description is empty; name a file, or leave the flag out to use the commit messages")
	}
	root, err := a.root()
	if err != nil {
		return opts, err
	}
	file := results.File{Root: root, Name: flags.description}
	data, err := input.ReadFile(file.Path(), file.Name, input.MaxSpecBytes)
	if err == nil {
		data, err = input.Text(file.Name, data)
	}
	opts.Description = string(data)
	opts.Verifier.Statements = func(context.Context) []intent.Passage {
		return []intent.Passage{intent.Written("the change's description", opts.Description)}
	}
	return opts, err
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
	beyond, err := a.pipelineOptions(cmd, flags)
	if err != nil {
		return err
	}
	progress := a.progress()
	opts.Progress = progress
	r := pipeline.Verify(cmd.Context(), opts, beyond)
	progress.Close()
	return a.conclude(r)
}
