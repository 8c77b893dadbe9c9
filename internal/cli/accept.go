package cli

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/earnedpass/earnedpass/internal/accept"
	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/input"
)

func (a *App) acceptCommand() *cobra.Command {
	var why string
	cmd := &cobra.Command{
		Use:   "accept ID... --why TEXT",
		Short: "Say, in a file that reviewers see, which findings or base cases this change retires",
		Long: `Say, in a file that reviewers see, which findings or base cases this change retires.

The file counts only in the change that adds it. It never excuses a failure of
the change's own frozen cases, examples or tests.`,
		Example: `  earnedpass accept count/001-occurrences-not-lines --why "The tool now counts lines."`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, ids []string) error {
			root, err := a.root()
			if err != nil {
				return err
			}
			name, err := accept.Write(root, ids, why)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(a.Stdout, "Wrote %s. Commit it with the change.\n", name)
			if isOnlyByReview(root) {
				a.complain("the config says `accept: review`; where the base's does too, only a review lifts a finding")
			}
			return err
		},
	}
	cmd.Flags().StringVar(&why, "why", "", "the reason, as `TEXT` for reviewers (required)")
	return cmd
}

// isOnlyByReview reads the config in the working tree. A fault in it is for verify to report.
func isOnlyByReview(root string) bool {
	const name = config.Dir + "/config.yml"
	data, _ := input.ReadFile(filepath.Join(root, name), name, input.MaxConfigBytes)
	c, err := config.Parse(name, data)
	return err == nil && c.OnlyReviews
}
