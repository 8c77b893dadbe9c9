package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/earnedpass/earnedpass/internal/results"
)

func (a *App) gateCommand() *cobra.Command {
	var flags verifyFlags
	cmd := &cobra.Command{
		Use:   "gate [FILE]",
		Short: "Verify, and also require someone else's results file and replay every row of it",
		Long: `Verify, and also require someone else's results file and replay every row of it.

FILE is results.json at the root unless you name another. It is left as it is.
With --results, the gate writes its own results, which report can merge or post.`,
		Example: `  earnedpass gate
  earnedpass gate agent.jsonl --base origin/main --results results.json
  earnedpass gate agent.jsonl --shard 2/3 --results shard-2.json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file := results.DefaultFile
			if len(args) > 0 {
				file = args[0]
			}
			// An unset variable in a script would otherwise turn the gate off.
			if file == "" {
				return errors.New("FILE is empty; name the results file, or leave it out for results.json")
			}
			root, err := a.root()
			if err != nil {
				return err
			}
			theirs, ours := results.File{Root: root, Name: file}, results.File{Root: root, Name: flags.results}
			if flags.results != "" && theirs.Is(ours) {
				return fmt.Errorf("--results would overwrite %s, which is the file to check; name another", file)
			}
			return a.verify(cmd, flags, file)
		},
	}
	flags.register(cmd, "")
	return cmd
}
