// Command earnedpass verifies a change, and gives a pass only for what it executed.
package main

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/earnedpass/earnedpass/internal/cli"
)

// windDown is how long a command may take to end after Ctrl-C. A later run removes the trees that it leaves.
const windDown = 1700 * time.Millisecond

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	app := cli.App{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Environ: os.Environ()}
	// The Action has yet to say on GitHub that it was cancelled, and the runner limits that itself.
	if !slices.Contains(os.Args, "action") {
		context.AfterFunc(ctx, func() { time.AfterFunc(windDown, func() { os.Exit(app.Abandon()) }) })
	}
	code := app.Main(ctx, os.Args[1:])
	stop()
	os.Exit(code)
}
