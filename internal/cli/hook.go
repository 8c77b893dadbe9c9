package cli

import (
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/earnedpass/earnedpass/internal/hook"
)

// blocks is the one status that Claude Code takes for a refusal. It lets every other pass.
const blocks = 2

func (a *App) hookCommand() *cobra.Command {
	refuse := func(reason any) error {
		fmt.Fprintln(a.Stderr, reason)
		return exit(blocks)
	}
	cmd := &cobra.Command{
		Use:   "hook",
		Short: "Serve Claude Code's hooks, so that its verifier cannot fake a pass",
		Long: `Serve Claude Code's hooks, so that its verifier cannot fake a pass.

Reads one event as JSON on stdin. Exits 2 to block and 0 to let it through, and
never otherwise. earnedpass init --claude wires it up.`,
		Example: `  echo '{"hook_event_name":"SubagentStop","agent_type":"verifier"}' | earnedpass hook`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			defer func() {
				if value := recover(); value != nil {
					err = refuse(
						fmt.Sprintf("The verdict is UNVERIFIED, for a fault in earnedpass; please report it: %v\n%s",
							value, debug.Stack()))
				}
			}()
			if len(args) > 0 {
				return refuse("earnedpass hook takes no arguments: the event comes on stdin")
			}
			opts := hook.Options{ProjectDir: a.getenv("CLAUDE_PROJECT_DIR"), Environ: a.Environ}
			if cmd.Flags().Changed("directory") {
				opts.Root = a.dir
			}
			answer := hook.Serve(cmd.Context(), opts, a.Stdin)
			if answer.Refusal != "" {
				return refuse(answer.Refusal)
			}
			if _, err := fmt.Fprint(a.Stdout, answer.Output); err != nil {
				return refuse(err)
			}
			return nil
		},
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return refuse("earnedpass hook: " + err.Error()) })
	return cmd
}
