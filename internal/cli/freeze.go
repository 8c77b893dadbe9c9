package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/earnedpass/earnedpass/internal/freeze"
	"github.com/earnedpass/earnedpass/internal/report"
	"github.com/earnedpass/earnedpass/internal/results"
)

func (a *App) freezeCommand() *cobra.Command {
	var why, name, file string
	cmd := &cobra.Command{
		Use:   "freeze ID --why TEXT",
		Short: "Keep a row of a results file as a frozen case, which replays with no model",
		Long: `Keep a row of a results file as a frozen case, which replays with no model.

ID is the row's id, any suffix that only it has, or for a row with no id its
place from 1. The data files that its command names are copied into the case.
A verifier's native test becomes a new file among the project's own tests.`,
		Example: `  earnedpass freeze 3fa2c1 --why "grep -c counted lines, not occurrences."`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			opts := a.options()
			opts.Gate = file
			frozen, err := freeze.Row(cmd.Context(), opts, freeze.Options{ID: args[0], Why: why, Name: name})
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(a.Stdout, report.Plain(describeFrozen(frozen)))
			return err
		},
	}
	cmd.Flags().StringVar(&why, "why", "", "the bug that the case guards against, as `TEXT` (a test has its own)")
	cmd.Flags().StringVar(&name, "name", "", "the `WORDS` for the file's name (default: the first of --why)")
	cmd.Flags().StringVar(&file, "results", results.DefaultFile, "take the row from `FILE`")
	return cmd
}

func describeFrozen(f *freeze.Written) string {
	text := "Wrote " + f.Path
	if len(f.Copied) > 0 {
		text += ", with a copy of " + strings.Join(f.Copied, ", ")
	}
	text += ".\n"
	if len(f.NotCopied) > 0 {
		text += "It still needs " + strings.Join(f.NotCopied, ", ") +
			" from the project: too large to copy, or not text.\n"
	}
	switch f.Status {
	case results.Failed:
		return text + "It fails now: " + f.Message + "."
	case results.Passed:
		return text + "It passes now. To see it fail, put the bug back: earnedpass plant --from REV"
	case results.Vacuous:
		return text + "It passes now, but also with the artifact taken away, so it guards nothing."
	case results.Flaky:
		return text + "It is flaky now: " + f.Message + "."
	}
	return text + "It could not be run: " + f.Message + "."
}
