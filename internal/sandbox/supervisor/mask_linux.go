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

// mask makes folders private, and enforces the rules in them and in the masked places by mounts in our
// own namespace. It returns the rules that are left for Landlock, and where the private writes gather.
func mask(rules Rules, masked, private []string) (left Rules, writes []*os.File, err error) {
	if len(masked)+len(private) == 0 {
		return rules, nil, nil
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return nil, nil, fmt.Errorf("making mounts private: %w", err)
	}
	mounted, left := partition(rules, masked, private)
	// Take hold of every source first: a cover higher up will hide it.
	covers := map[string]cover{}
	for path, access := range mounted {
		covers[path], err = coverFor(path, access)
		if errors.Is(err, os.ErrNotExist) { // such as the socket of a service that has just ended
			delete(mounted, path)
		} else if err != nil {
			return nil, nil, fmt.Errorf("masking %s: %w", path, err)
		}
	}
	for _, dir := range private {
		upper, err := makePrivate(dir)
		if err != nil {
			return nil, nil, fmt.Errorf("making %s private: %w", dir, err)
		}
		writes = append(writes, upper)
	}
	return left, writes, mountAll(mounted, covers)
}

func mountAll(mounted Rules, covers map[string]cover) error {
	for _, path := range slices.Sorted(maps.Keys(mounted)) {
		if err := covers[path].mount(path); err != nil {
			return fmt.Errorf("masking %s: %w", path, err)
		}
	}
	for path, access := range mounted {
		if access == Write {
			continue
		}
		readOnly := &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}
		if err := unix.MountSetattr(unix.AT_FDCWD, path, 0, readOnly); err != nil {
			return fmt.Errorf("masking %s: %w", path, err)
		}
	}
	return nil
}

func partition(rules Rules, masked, private []string) (mounted, left Rules) {
	mounted, left = Rules{}, maps.Clone(rules)
	for path, access := range rules {
		for _, place := range slices.Concat(masked, private) {
			if !Within(path, place) || path == place && access == Write {
				continue
			}
			delete(left, path)
			overlaid := slices.Contains(private, place)
			asAround := access == rules.At(filepath.Dir(path)) && (access != Write || !overlaid)
			if _, err := os.Lstat(path); err != nil || asAround {
				continue
			}
			mounted[path] = access
			// A mount point cannot be renamed, so no job can swap the real folders above a mask.
			for dir := filepath.Dir(path); dir != place && Within(dir, place); dir = filepath.Dir(dir) {
				if rules.At(dir) == Write && (!overlaid || rules.ruledBetween(dir, place)) {
					mounted[dir] = Write
				}
			}
		}
	}
	return mounted, left
}

// ruledBetween reports whether a path, or a folder above it and below top, has a rule of its own.
func (r Rules) ruledBetween(path, top string) bool {
	for ; path != top; path = filepath.Dir(path) {
		if _, ruled := r[path]; ruled {
			return true
		}
	}
	return false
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
