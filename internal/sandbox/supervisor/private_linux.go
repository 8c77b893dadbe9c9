package supervisor

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// makePrivate covers a folder with an overlay, so that jobs see what it holds and their writes stay in memory.
// It returns the folder in which those writes gather.
func makePrivate(dir string) (*os.File, error) {
	lower, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer lower.Close()
	if err := unix.Mount("tmpfs", dir, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=700"); err != nil {
		return nil, err
	}
	upper, work := dir+"/upper", dir+"/work"
	err = errors.Join(os.Mkdir(upper, 0o700), os.Mkdir(work, 0o700), os.Chmod(upper, os.ModeSticky|0o777))
	if err != nil {
		return nil, err
	}
	writes, err := os.Open(upper)
	if err != nil {
		return nil, err
	}
	options := fmt.Sprintf("lowerdir=/proc/self/fd/%d,upperdir=%s,workdir=%s", lower.Fd(), upper, work)
	if os.Geteuid() != 0 {
		options += ",userxattr"
	}
	return writes, unix.Mount("overlay", dir, "overlay", unix.MS_NOSUID|unix.MS_NODEV, options)
}
