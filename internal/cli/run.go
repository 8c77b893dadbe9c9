package cli

import (
	"github.com/spf13/cobra"

	"github.com/earnedpass/earnedpass/internal/pipeline"
	"github.com/earnedpass/earnedpass/internal/report"
)

func (a *App) runCommand() *cobra.Command {
	var base string
	cmd := &cobra.Command{
		Use:   "run [ID...]",
		Short: "Replay the frozen cases, with no model and no results file",
		Long: `Replay the frozen cases, with no model and no results file.

An ID, or any suffix that only it has, picks one case. It may also name a spec's
example, or with --base the base's version of a case (ID@base).`,
		Example: `  earnedpass run
  earnedpass run 001-occurrences-not-lines`,
		RunE: func(cmd *cobra.Command, ids []string) error {
			opts, progress := a.options(), a.progress()
			opts.Base, opts.Progress = base, progress
			r, err := pipeline.RunCases(cmd.Context(), opts, ids)
			progress.Close()
			if err != nil {
				return err
			}
			if err := report.Text(a.Stdout, r, report.TextOptions{Color: a.color(), Bare: true}); err != nil {
				return err
			}
			return exit(r.ExitCode())
		},
	}
	cmd.Flags().StringVar(&base, "base", "", "also have the cases as they were at the merge base with `REV`")
	return cmd
}
