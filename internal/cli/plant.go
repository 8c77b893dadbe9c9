package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/earnedpass/earnedpass/internal/plant"
	"github.com/earnedpass/earnedpass/internal/report"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/verdict"
)

func (a *App) plantCommand() *cobra.Command {
	var (
		base   string
		asJSON bool
		which  plant.Options
	)
	cmd := &cobra.Command{
		Use:   "plant [PATH...]",
		Short: "Plant defects in private trees, and show which cases catch them",
		Long: `Plant defects in private trees, and show which cases catch them.

The cases and suites must pass first. A PATH, which may be a folder or a glob,
narrows the files. Exit status: 1 if a defect survives, 2 if nothing was shown.`,
		Example: `  earnedpass plant                        # generated defects, everywhere
  earnedpass plant --base origin/main     # on the changed lines
  earnedpass plant --from v1.2.0          # the code as it was, with its known bug
  earnedpass plant --patch bug.diff --verifier`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			which.Paths = paths
			if err := checkPlantFlags(cmd, which); err != nil {
				return err
			}
			opts, progress := a.options(), a.progress()
			opts.Base, opts.Progress = base, progress
			p, err := plant.Run(cmd.Context(), opts, which)
			progress.Close()
			if unproven, ok := errors.AsType[*plant.Unproven](err); ok {
				a.complain(unproven.Error())
				return exit(results.Unverified.ExitCode())
			}
			if err == nil {
				err = a.printPlanting(p, asJSON)
			}
			if err != nil {
				return err
			}
			return exit(verdict.OfPlanting(p).ExitCode())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&base, "base", "", "plant only on the lines changed since the merge base with `REV`")
	flags.StringVar(&which.Patch, "patch", "", "plant only the bug that the diff in `FILE` brings")
	flags.StringVar(&which.From, "from", "", "plant only the code as it was at `REV`")
	flags.IntVar(&which.Max, "max", 0, "plant a sample of at most `N` defects (default: all; with --verifier, 1)")
	flags.BoolVar(&which.Verifier, "verifier", false, "see whether the verifier, told nothing, catches the defect")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	cmd.MarkFlagsMutuallyExclusive("patch", "from")
	return cmd
}

func checkPlantFlags(cmd *cobra.Command, which plant.Options) error {
	// An unset variable in a script would otherwise plant something else.
	for _, name := range []string{"base", "patch", "from"} {
		if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == "" {
			return fmt.Errorf("--%s is empty; give it a value, or leave it out", name)
		}
	}
	switch {
	case cmd.Flags().Changed("max") && which.Max < 1:
		return errors.New("--max must be 1 or more")
	case which.Patch != "" && len(which.Paths) > 0:
		return errors.New("a patch names its own files; leave the paths out")
	}
	return nil
}

func (a *App) printPlanting(p *results.Planting, asJSON bool) error {
	if !asJSON {
		return report.Planting(a.Stdout, p, report.TextOptions{Color: a.color()})
	}
	return a.printJSON(p)
}
