package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/earnedpass/earnedpass/internal/stopgate"
)

func (a *App) stopGateCommand() *cobra.Command {
	var agent, moment string
	cmd := &cobra.Command{
		Use:   "stop-gate --agent NAME --on start|reply|stop",
		Short: "Serve a coding agent's hooks, so that it cannot stop on a failure that it hides",
		Long: `Serve a coding agent's hooks, so that it cannot stop on a failure that it hides.

Reads one event as JSON on stdin, and answers on stdout in the client's own form.
It exits 0 whatever it decides. earnedpass init --agent NAME wires it up.`,
		Example: `  echo '{"last_assistant_message":"All tests pass."}' | earnedpass stop-gate --agent codex --on stop`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := stopgate.Named(agent)
			if err != nil {
				return err
			}
			opts := stopgate.Options{Client: client, Moment: stopgate.Moment(moment), Environ: a.Environ}
			if !slices.Contains([]stopgate.Moment{stopgate.Start, stopgate.Reply, stopgate.Stop}, opts.Moment) {
				return fmt.Errorf("--on is %q; write start, reply or stop", moment)
			}
			if cmd.Flags().Changed("directory") {
				opts.Root = a.dir
			}
			answer := stopgate.Serve(cmd.Context(), opts, a.Stdin)
			if answer.Notice != "" {
				fmt.Fprintln(a.Stderr, answer.Notice) // for the client's log
			}
			_, err = fmt.Fprintln(a.Stdout, client.Output(answer))
			return err
		},
	}
	cmd.Flags().StringVar(&agent, "agent", "", "the client's `NAME`: "+strings.Join(stopgate.Names(), ", "))
	cmd.Flags().StringVar(&moment, "on", string(stopgate.Stop), "the `MOMENT` of the turn: start, reply or stop")
	_ = cmd.MarkFlagRequired("agent")
	return cmd
}
