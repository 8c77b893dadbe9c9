package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/earnedpass/earnedpass/internal/history"
	"github.com/earnedpass/earnedpass/internal/report"
	"github.com/earnedpass/earnedpass/internal/results"
)

func (a *App) historyCommand() *cobra.Command {
	var (
		opts   history.Options
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "history [RANGE]",
		Short: "Show what the gate would have done to past commits",
		Long: `Show what the gate would have done to past commits.

Each first-parent commit is compared with its parent, with today's config and
installed dependencies, and no model. The checkout is not touched.
It exits 0 whatever the commits' verdicts are.`,
		Example: `  earnedpass history                      # the last 30 commits
  earnedpass history -n 100 origin/main
  earnedpass history v1.0..v2.0 --json    # all of that range`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.Range = "HEAD"
			if len(args) > 0 {
				opts.Range = args[0]
			}
			switch flags := cmd.Flags(); {
			case opts.Range == "":
				return errors.New("the range is empty; name one, or leave it out to start at HEAD")
			case flags.Changed("results") && opts.Results == "":
				return errors.New("--results is empty; name a folder, or leave the flag out")
			case opts.Limit < 1:
				return errors.New("-n must be 1 or more")
			case !flags.Changed("number") && strings.Contains(opts.Range, ".."):
				opts.Limit = 0
			}
			return a.history(cmd.Context(), opts, asJSON)
		},
	}
	const usualCommits = 30
	flags := cmd.Flags()
	flags.IntVarP(&opts.Limit, "number", "n", usualCommits, "replay the newest `N` commits; a range A..B has no limit")
	flags.BoolVar(&opts.Plant, "plant", false, "also plant defects, as the Action does")
	flags.StringVar(&opts.Results, "results", "", "keep each commit's results in `DIR`, as COMMIT.json")
	flags.BoolVar(&asJSON, "json", false, "print JSON; the commits' lines then go to stderr")
	return cmd
}

// history prints each commit as soon as it is judged. If it is stopped, it still sums up those.
func (a *App) history(ctx context.Context, opts history.Options, asJSON bool) error {
	replay, err := history.Open(ctx, a.options(), opts)
	if err != nil {
		return err
	}
	if len(replay.Commits) == 0 {
		a.complain(fmt.Sprintf("%q holds no commit of this project; a range is written OLDER..NEWER", opts.Range))
	} else {
		fmt.Fprintf(a.Stderr, "Commits to replay, newest first: %d\n", len(replay.Commits))
	}
	lines, text := a.Stdout, report.TextOptions{Color: a.color()}
	if asJSON {
		lines, text = a.Stderr, report.TextOptions{}
	}
	var judged []results.PastCommit
	var stopped error
	for i, commit := range replay.Commits {
		progress := commitProgress{a.progress(), fmt.Sprintf("commit %d/%d", i+1, len(replay.Commits))}
		progress.line.Update(progress.commit, 0, 0)
		past, err := replay.Judge(ctx, commit, progress)
		progress.line.Close()
		if err != nil {
			stopped = err
			break
		}
		judged = append(judged, past)
		if err := report.PastCommit(lines, &past, text); err != nil {
			return err
		}
	}
	if asJSON {
		return errors.Join(stopped, a.printJSON(replay.Summarize(judged)))
	}
	return errors.Join(stopped, report.History(a.Stdout, replay.Summarize(judged), text))
}

// commitProgress puts a commit's place in the replay in front of its own progress.
type commitProgress struct {
	line   *report.Progress
	commit string
}

func (p commitProgress) Update(stage string, done, total int) {
	p.line.Update(p.commit+": "+stage, done, total)
}
