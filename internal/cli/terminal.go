package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/report"
	"github.com/earnedpass/earnedpass/internal/results"
)

// conclude prints the results with their verdict, and ends the command with its status.
func (a *App) conclude(r *results.Results) error {
	if r.Fault != nil && len(r.Cases) == 0 {
		a.complain(r.Fault.Message)
		fmt.Fprintf(a.Stdout, "VERDICT: %s\n", r.Verdict)
	} else if err := report.Text(a.Stdout, r, report.TextOptions{Color: a.color(), Dir: a.dir}); err != nil {
		return err
	}
	return exit(r.ExitCode())
}

func (a *App) printJSON(value any) error {
	encoder := json.NewEncoder(a.Stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func (a *App) color() bool { return a.isTerminal(a.Stdout) && a.getenv("NO_COLOR") == "" }

// progress returns a line for a long run to report on, which shows only on a terminal.
func (a *App) progress() *report.Progress {
	if !a.isTerminal(a.Stderr) {
		return nil
	}
	return report.NewProgress(a.Stderr)
}

func (a *App) isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && a.getenv("TERM") != "dumb"
}

func (a *App) getenv(name string) string { return input.Getenv(a.Environ, name) }
