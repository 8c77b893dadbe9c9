package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/earnedpass/earnedpass/internal/report"
	"github.com/earnedpass/earnedpass/internal/setup"
	"github.com/earnedpass/earnedpass/internal/stopgate"
)

func (a *App) initCommand() *cobra.Command {
	opts := setup.Options{Environ: a.Environ}
	names := strings.Join(stopgate.Names(), ", ")
	cmd := &cobra.Command{
		Use:   "init [--agent NAME] [--claude]",
		Short: "Write a config, a workflow and the ignore line, and say what is left to do",
		Long: `Write a config, a workflow and the ignore line, and say what is left to do.

It overwrites no file and loses no setting. Running it again changes nothing.`,
		Example: `  earnedpass init --action OWNER/earnedpass@REF
  earnedpass init --agent codex    # also a gate on that agent's stop
  earnedpass init --claude         # also Claude Code's verifier agent and its hooks`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if cmd.Flags().Changed("agent") && len(opts.Agents) == 0 {
				return errors.New("--agent is empty; name one of: " + names)
			}
			opts.Root, err = a.root()
			if err != nil {
				return err
			}
			outcome, err := setup.Init(cmd.Context(), opts)
			if err != nil {
				return err
			}
			var out strings.Builder
			for _, found := range outcome.Found {
				fmt.Fprintf(&out, "found    %s\n", found)
			}
			for _, file := range outcome.Files {
				fmt.Fprintf(&out, "%-7s  %s\n", file.Verb, file.Name)
			}
			out.WriteString("\nLeft for you:\n")
			for i, step := range append(outcome.Steps, "Run earnedpass doctor.") {
				fmt.Fprintf(&out, "%d. %s\n", i+1, strings.ReplaceAll(step, "\n", "\n   "))
			}
			_, err = fmt.Fprintln(a.Stdout, report.Plain(out.String()))
			return err
		},
	}
	cmd.Flags().StringSliceVar(&opts.Agents, "agent", nil,
		"also gate the stop of the agent `NAME` (repeatable): "+names)
	cmd.Flags().BoolVar(&opts.Claude, "claude", false, "also set up Claude Code's verifier agent and its hooks")
	cmd.Flags().StringVar(&opts.Action, "action", "", "have the workflow take the action from `OWNER/REPOSITORY@REF`")
	return cmd
}
