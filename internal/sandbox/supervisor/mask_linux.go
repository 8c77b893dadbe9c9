package supervisor

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// cover is a detached mount, and where it goes.
type cover struct {
	fd    int // -1: an empty folder
	isDir bool
}

// mask enforces, by mounts in our own namespace, the rules in the given places.
// It returns the rules that are left for Landlock.
func mask(rules Rules, places []string) (Rules, error) {
	if len(places) == 0 {
		return rules, nil
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return nil, fmt.Errorf("making mounts private: %w", err)
	}
	mounted, left := partition(rules, places)
	paths := slices.Sorted(maps.Keys(mounted))
	// Take hold of every source first: a cover higher up will hide it.
	covers := map[string]cover{}
	for _, path := range paths {
		c, err := coverFor(path, mounted[path])
		if err != nil {
			return nil, fmt.Errorf("masking %s: %w", path, err)
		}
		covers[path] = c
	}
	for _, path := range paths {
		if err := covers[path].mount(path); err != nil {
			return nil, fmt.Errorf("masking %s: %w", path, err)
		}
	}
	for path, access := range mounted {
		if access == Write {
			continue
		}
		readOnly := &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}
		if err := unix.MountSetattr(unix.AT_FDCWD, path, 0, readOnly); err != nil {
			return nil, fmt.Errorf("masking %s: %w", path, err)
		}
	}
	return left, nil
}

func partition(rules Rules, places []string) (mounted, left Rules) {
	mounted, left = Rules{}, maps.Clone(rules)
	for path, access := range rules {
		for _, place := range places {
			if !Within(path, place) || path == place && access == Write {
				continue
			}
			delete(left, path)
			if _, err := os.Lstat(path); err != nil || access == rules.At(filepath.Dir(path)) {
				continue
			}
			mounted[path] = access
			// A mount point cannot be renamed, so no job can swap the folders above a mask.
			for dir := filepath.Dir(path); dir != place && Within(dir, place); dir = filepath.Dir(dir) {
				if rules.At(dir) == Write {
					mounted[dir] = Write
				}
			}
		}
	}
	return mounted, left
}

func coverFor(path string, access Access) (cover, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return cover{}, err
	}
	if access == Hidden {
		if info.IsDir() {
			return cover{fd: -1, isDir: true}, nil
		}
		path = os.DevNull
	}
	fd, err := unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	if err == nil && access == Hidden {
		// Without devices, /dev/null can be neither read nor written.
		err = unix.MountSetattr(fd, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_NODEV})
	}
	return cover{fd: fd, isDir: info.IsDir()}, err
}

func (c cover) mount(path string) error {
	if _, err := os.Lstat(path); err != nil { // it lies in an empty cover
		if c.isDir {
			err = os.MkdirAll(path, 0o755)
		} else {
			err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o644))
		}
		if err != nil {
			return err
		}
	}
	if c.fd < 0 {
		return unix.Mount("tmpfs", path, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755")
	}
	defer unix.Close(c.fd)
	return unix.MoveMount(c.fd, "", unix.AT_FDCWD, path, unix.MOVE_MOUNT_F_EMPTY_PATH)
}
