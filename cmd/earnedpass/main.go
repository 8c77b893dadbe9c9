// Command earnedpass verifies a change, and gives a pass only for what it executed.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/earnedpass/earnedpass/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	app := cli.App{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Environ: os.Environ()}
	code := app.Main(ctx, os.Args[1:])
	stop()
	os.Exit(code)
}
