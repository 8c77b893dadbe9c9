package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/earnedpass/earnedpass/internal/sandbox/mirror"
)

const tempPrefix = "earnedpass-run-"

// tempDir is a run's temporary folder. It is locked while the run lives, which
// lets a later run clear away what a killed one left.
type tempDir struct {
	path   string
	trees  atomic.Int64
	remove func() error
}

// newTempDir avoids /tmp itself under Landlock, which cannot let commands make files
// there and still keep them out of each other's trees.
func newTempDir(parent string, landlock bool) (*tempDir, error) {
	if parent == "" {
		parent = os.TempDir()
	}
	if landlock && filepath.Clean(parent) == "/tmp" {
		if t, err := newTempDir("/var/tmp", false); err == nil {
			return t, nil
		}
	}
	parent, err := realPath(parent)
	if err != nil {
		return nil, err
	}
	sweep(parent)
	dir, err := os.MkdirTemp(parent, tempPrefix)
	if err != nil {
		return nil, err
	}
	lock, err := os.Open(dir)
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	_ = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX) // without locks, sweep removes nothing either
	remove := sync.OnceValue(func() error { return errors.Join(removeAll(dir), lock.Close()) })
	return &tempDir{path: dir, remove: remove}, nil
}

func (t *tempDir) newTreeFolder() (string, error) {
	dir := filepath.Join(t.path, strconv.FormatInt(t.trees.Add(1), 10))
	return dir, os.Mkdir(dir, 0o755)
}

// sweep removes the folders that killed runs left behind.
func sweep(parent string) {
	const young = time.Minute // a folder is made a moment before it is locked
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), tempPrefix) {
			continue
		}
		info, err := entry.Info()
		if err != nil {
			continue
		}
		ours := int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
		if !ours || time.Since(info.ModTime()) < young {
			continue
		}
		if dir, err := os.Open(filepath.Join(parent, entry.Name())); err == nil {
			if syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
				_ = removeAll(dir.Name())
			}
			_ = dir.Close()
		}
	}
}

func removeAll(dir string) error {
	parent, err := os.OpenRoot(filepath.Dir(dir))
	if os.IsNotExist(err) {
		return nil
	}
	if err != nil {
		return err
	}
	defer parent.Close()
	return mirror.RemoveAll(parent, filepath.Base(dir))
}
