// Package cli is the command line: one file a command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/earnedpass/earnedpass/internal/config"
	"github.com/earnedpass/earnedpass/internal/report"
	"github.com/earnedpass/earnedpass/internal/results"
	"github.com/earnedpass/earnedpass/internal/version"
	"github.com/earnedpass/earnedpass/internal/workspace"
)

// App is one invocation of the program.
type App struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Environ        []string

	dir  string // -C
	jobs int    // --jobs
}

// exitStatus ends a command that has already said all there is to say.
type exitStatus int

func (e exitStatus) Error() string { return "exit status " + strconv.Itoa(int(e)) }

// exit returns the error that makes Main return code.
func exit(code int) error {
	if code == 0 {
		return nil
	}
	return exitStatus(code)
}

// Main runs a command and returns its exit status.
func (a *App) Main(ctx context.Context, args []string) (code int) {
	defer func() {
		if value := recover(); value != nil {
			fmt.Fprintf(a.Stderr, "earnedpass: a fault of ours; please report it: %v\n%s", value, debug.Stack())
			code = results.Error.ExitCode()
		}
	}()
	root := a.rootCommand()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if status, ok := errors.AsType[exitStatus](err); ok || err == nil {
		return int(status)
	}
	if ctx.Err() != nil {
		return a.Abandon()
	}
	a.complain(err.Error())
	return results.Error.ExitCode()
}

// Abandon says that the command was interrupted, and returns the exit status for that.
func (a *App) Abandon() int {
	a.complain("interrupted")
	return results.Unverified.ExitCode()
}

func (a *App) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "earnedpass",
		Short: "Verify a change, and give a pass only for what was executed",
		Long: `Verify a change, and give a pass only for what was executed.

Exit status: 0 PASS or SKIPPED, 1 FAIL, 2 UNVERIFIED, 3 ERROR.`,
		Example:       "  earnedpass verify --base origin/main",
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
		// A script that lost its command must not exit 0.
		RunE: func(cmd *cobra.Command, _ []string) error {
			fmt.Fprint(a.Stderr, cmd.UsageString())
			return exit(results.Error.ExitCode())
		},
	}
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.PersistentFlags().StringVarP(&a.dir, "directory", "C", ".", "use `DIR` as the project's root")
	_ = root.MarkPersistentFlagDirname("directory")
	root.AddCommand(
		a.acceptCommand(),
		a.actionCommand(),
		a.caseCommand(),
		a.doctorCommand(),
		a.freezeCommand(),
		a.withJobs(a.gateCommand()),
		a.withJobs(a.historyCommand()),
		a.hookCommand(),
		a.initCommand(),
		a.withJobs(a.plantCommand()),
		a.reportCommand(),
		a.withJobs(a.runCommand()),
		a.stopGateCommand(),
		a.withJobs(a.verifyCommand()),
	)
	return root
}

// root returns the project's folder.
func (a *App) root() (string, error) { return workspace.ResolveRoot(a.dir) }

// options returns what every use of the pipeline starts from.
func (a *App) options() workspace.Options {
	return workspace.Options{Root: a.dir, Environ: a.Environ, Jobs: a.jobs}
}

// withJobs gives a command the flag --jobs.
func (a *App) withJobs(cmd *cobra.Command) *cobra.Command {
	const usage = "run at most `N` commands at one time (default: one for each core)"
	cmd.Flags().Func("jobs", usage, func(text string) error {
		n, err := strconv.Atoi(text)
		if err != nil || n < 1 || n > config.MaxJobs {
			return fmt.Errorf("write a whole number from 1 to %d", config.MaxJobs)
		}
		a.jobs = n
		return nil
	})
	return cmd
}

func (a *App) complain(message string) {
	fmt.Fprintln(a.Stderr, "earnedpass: "+report.Plain(message))
}
