package sandbox

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/earnedpass/earnedpass/internal/sandbox/mirror"
	"github.com/earnedpass/earnedpass/internal/snapshot"
)

// Open opens a regular file in the tree (relative) or in Scratch (absolute).
// It never follows a link out.
func (t *Tree) Open(name string) (*os.File, error) {
	top := t.box.treeName
	if rest, ok := below(filepath.Clean(name), t.Scratch()); ok {
		top, name = scratchDir, rest
	}
	root, err := t.mirror.Root().OpenRoot(top)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a named pipe would block
	if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		_ = f.Close()
		return nil, &fs.PathError{Op: "open", Path: name, Err: errors.New("not a regular file")}
	}
	return f, nil
}

// collect treats a file past MaxOutput like a stream past it.
func (t *Tree) collect(names []string, out *Outcome) {
	for _, name := range names {
		f, err := t.Open(name)
		if err != nil {
			continue
		}
		var content strings.Builder
		size, err := io.Copy(&content, io.LimitReader(f, MaxOutput+1))
		_ = f.Close()
		if err != nil {
			continue
		}
		if out.Files == nil {
			out.Files = map[string]string{}
		}
		out.Files[name] = content.String()
		if size > MaxOutput {
			out.Files[name], out.Overflow = beginning(content.String()), true
		}
	}
}

func (t *Tree) edit(remove []string, files map[string]string) error {
	if len(remove)+len(files) == 0 {
		return nil
	}
	root, err := t.openRoot()
	if err != nil {
		return fmt.Errorf("opening the private tree: %w", err)
	}
	defer root.Close()
	for _, name := range remove {
		if err := mirror.RemoveAll(root, name); err != nil {
			return fmt.Errorf("removing %s from the private tree: %w", name, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := t.write(root, path.Clean(name), files[name]); err != nil {
			return fmt.Errorf("writing %s in the private tree: %w", name, err)
		}
	}
	return nil
}

// write replaces what has the name, so that a link or a hard link is never written through.
func (t *Tree) write(root *os.Root, name, content string) error {
	mode := snapshot.Regular
	info, err := root.Lstat(name)
	switch {
	case err == nil:
		if info.Mode().IsRegular() {
			mode = info.Mode()
		}
		err = mirror.RemoveAll(root, name)
	case errors.Is(err, fs.ErrNotExist):
		err = t.makeFolders(root, path.Dir(name))
	}
	if err != nil {
		return err
	}
	return mirror.Create(root, name, strings.NewReader(content), mode, t.box.owner)
}

func (t *Tree) makeFolders(root *os.Root, dir string) error {
	if dir == "." {
		return nil
	}
	if _, err := root.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := t.makeFolders(root, path.Dir(dir)); err != nil {
		return err
	}
	return mirror.Mkdir(root, dir, 0o755, t.box.owner)
}

// Fill writes executable files in a folder below a tree's Scratch, and lets the tree's commands write there too.
func Fill(dir string, files map[string]string) error {
	const anyUser = 0o777 // a command may run as another user
	err := os.Chmod(dir, anyUser)
	for name, content := range files {
		file := filepath.Join(dir, name)
		err = errors.Join(err,
			os.MkdirAll(filepath.Dir(file), anyUser), os.Chmod(filepath.Dir(file), anyUser),
			os.WriteFile(file, []byte(content), 0o755))
	}
	return err
}
