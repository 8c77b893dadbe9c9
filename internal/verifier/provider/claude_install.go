package provider

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

const installLimit = 5 * time.Minute

// Install gets the pinned client with npm, for this run only. environ may name a registry or a proxy.
func (c *Claude) Install(ctx context.Context, environ []string) {
	var failure *Failure
	var err error
	c.path, err = c.npmInstall(ctx, environ)
	if err != nil {
		failure = &Failure{
			Cause: "Claude Code could not be installed: " + err.Error(),
			Fix:   "run it again, or put `claude` on PATH in an earlier step",
		}
	}
	c.down.Store(failure)
}

func (c *Claude) npmInstall(ctx context.Context, environ []string) (string, error) {
	npm := c.find("npm")
	if npm == "" {
		return "", errors.New("there is no `npm` on PATH")
	}
	dir, err := c.newFolder()
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, installLimit)
	defer cancel()
	// Neither the checkout's .npmrc nor a cache that a change's code has written may choose what gets the key.
	cmd := exec.CommandContext(ctx, npm, "install", "--prefix", dir, "--cache", filepath.Join(dir, "cache"),
		"--ignore-scripts", "--include=optional", "--no-audit", "--no-fund", "--no-package-lock", "--loglevel=error",
		ClientPackage+"@"+ClientVersion)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	cmd.Env = append(slices.DeleteFunc(slices.Clone(environ), holdsKey), c.pathVariable())
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("npm: %w: %s", err, OneLine(string(out)))
	}
	// With scripts off the package's own `claude` is a stub. The program is in a package for the platform.
	programs, _ := filepath.Glob(filepath.Join(dir, "node_modules", ClientPackage+"-*", "claude"))
	if len(programs) == 0 {
		return "", errors.New("npm installed no program for this platform")
	}
	return programs[0], nil
}
