package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/earnedpass/earnedpass/internal/report"
	"github.com/earnedpass/earnedpass/internal/setup"
)

func (a *App) doctorCommand() *cobra.Command {
	var noRun bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Find the gates that block nothing, in Claude Code's hooks and in workflows",
		Long: `Find the gates that block nothing, in Claude Code's hooks and in workflows.

It audits anyone's set-up, changes nothing in it, and runs none of its hooks or workflows.
It runs each detected suite twice in a private tree, as the project does and as verify does,
and compares the outcomes and the counts.
Exit status: 0 with warnings at most, 1 on a fault.`,
		Example: "  earnedpass doctor",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			root, err := a.root()
			if err != nil {
				return err
			}
			progress := a.progress()
			diagnosis, err := setup.Doctor(cmd.Context(),
				setup.DoctorOptions{Root: root, Environ: a.Environ, NoRun: noRun, Progress: progress})
			progress.Close()
			if err != nil {
				return err
			}
			var out strings.Builder
			for _, f := range diagnosis.Findings {
				level := "warning"
				if f.Fault {
					level = "fault"
				}
				fmt.Fprintf(&out, "%s:%d: %s: %s [%s]\n  fix: %s\n\n", f.File, f.Line, level, f.Problem, f.Kind, f.Fix)
			}
			for _, subject := range diagnosis.Checked {
				fmt.Fprintf(&out, "checked  %s\n", subject)
			}
			faults := diagnosis.Faults()
			fmt.Fprintf(&out, "---\nfaults: %d, warnings: %d. GitHub's branch rules cannot be seen from here.\n",
				faults, len(diagnosis.Findings)-faults)
			if _, err := fmt.Fprintln(a.Stdout, report.Plain(out.String())); err != nil {
				return err
			}
			return exit(min(faults, 1))
		},
	}
	cmd.Flags().BoolVar(&noRun, "no-run", false, "run none of the project's code, and so compare no suite")
	return cmd
}
