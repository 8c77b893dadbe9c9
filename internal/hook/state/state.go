// Package state is what this program keeps on a developer's machine, outside
// every checkout: the key that seals rows, and a record of each verifier and each gated session.
package state

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/earnedpass/earnedpass/internal/input"
)

// Store is one user's folder of state.
type Store struct {
	Dir string // "" where the environment names no home
}

// Find returns the store that an environment names. It touches no file.
func Find(environ []string) Store {
	if dir := input.Getenv(environ, "XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return Store{filepath.Join(dir, "earnedpass")}
	}
	if home := input.Getenv(environ, "HOME"); filepath.IsAbs(home) {
		return Store{filepath.Join(home, ".local", "state", "earnedpass")}
	}
	return Store{}
}

// open returns a folder of the store, which it makes if need be.
func (s Store) open(name string) (*os.Root, error) {
	if s.Dir == "" {
		return nil, errors.New("neither HOME nor XDG_STATE_HOME is set")
	}
	dir := filepath.Join(s.Dir, name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("%w; set XDG_STATE_HOME to a folder that can be written", err)
	}
	return os.OpenRoot(dir)
}

// Lock waits until no other process is rewriting the project's results. It locks
// the project's folder itself, and so needs no home and leaves no file.
func Lock(root string) (unlock func(), err error) {
	dir, err := os.Open(root)
	if err != nil {
		return nil, fmt.Errorf("locking the project: %w", err)
	}
	for {
		switch err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX); {
		case err == nil:
			return func() { dir.Close() }, nil
		case !errors.Is(err, syscall.EINTR):
			dir.Close()
			return nil, fmt.Errorf("locking %s: %w", root, err)
		}
	}
}
