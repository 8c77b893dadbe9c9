package cli

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/pipeline"
	"github.com/earnedpass/earnedpass/internal/report"
	"github.com/earnedpass/earnedpass/internal/results"
)

func (a *App) reportCommand() *cobra.Command {
	var format string
	formats := []string{"text", "markdown", "junit"}
	cmd := &cobra.Command{
		Use:   "report [FILE...]",
		Short: "Render results files, merging shards; runs nothing",
		Long: `Render results files, merging shards. Nothing runs: the verdict is worked out
again from the rows, and is the exit status.`,
		Example: `  earnedpass report --format markdown results.json
  earnedpass report shard-*.json`,
		RunE: func(_ *cobra.Command, files []string) error {
			if !slices.Contains(formats, format) {
				return fmt.Errorf("unknown format %q; %s", format, input.Suggest(format, formats))
			}
			root, err := a.root()
			if err != nil {
				return err
			}
			if len(files) == 0 {
				files = []string{results.DefaultFile}
			}
			return a.render(pipeline.Load(root, files, nil), format)
		},
	}
	cmd.Flags().StringVar(&format, "format", "text", "text, markdown or junit")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (a *App) render(r *results.Results, format string) (err error) {
	const note = "This report runs nothing: it shows what an earlier run recorded."
	switch format {
	case "markdown":
		_, err = io.WriteString(a.Stdout, report.Markdown(r, report.MarkdownOptions{})+"\n<sub>"+note+"</sub>\n")
	case "junit":
		fmt.Fprintln(a.Stderr, note)
		err = report.JUnit(a.Stdout, r)
	default:
		fmt.Fprintln(a.Stdout, note)
		return a.conclude(r)
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(a.Stderr, "VERDICT: %s\n", r.Verdict)
	return exit(r.ExitCode())
}
