package cli

import (
	"github.com/spf13/cobra"

	"github.com/earnedpass/earnedpass/action"
)

func (a *App) actionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "action",
		Short: "Run as a step of a GitHub workflow",
		Long: `Run as a step of a GitHub workflow: read the INPUT_* and GITHUB_* variables,
verify the change, post the report, and exit with the verdict.`,
		Example: `  INPUT_GITHUB_TOKEN="$TOKEN" INPUT_COMMENT=inline earnedpass action`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			environ := a.Environ
			if cmd.Flags().Changed("directory") {
				environ = append(environ, "INPUT_WORKING_DIRECTORY="+a.dir)
			}
			return exit(action.Run(cmd.Context(), environ, a.Stdout))
		},
	}
}
