package mirror

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// Create writes a new file with exactly this mode, whatever the umask.
func Create(root *os.Root, name string, content io.Reader, mode fs.FileMode, owner int) error {
	if mode&0o111 != 0 {
		// A process forked meanwhile would hold the file open for writing until it
		// execs, and a command that runs the file would fail with "text file busy".
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
	}
	// O_NONBLOCK means nothing to a regular file, but spares the runtime four system calls.
	f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	if err == nil && owner != Us {
		err = f.Chown(owner, owner)
	}
	return errors.Join(err, f.Chmod(mode.Perm()), f.Close())
}

// Mkdir makes a folder with exactly this mode.
func Mkdir(root *os.Root, name string, mode fs.FileMode, owner int) error {
	err := root.Mkdir(name, 0o700)
	if err == nil {
		err = root.Chmod(name, mode)
	}
	if err == nil && owner != Us {
		err = root.Lchown(name, owner, owner)
	}
	return err
}

// RemoveAll deletes a path, also where folders in it have been made read-only or unreadable.
func RemoveAll(root *os.Root, name string) error {
	if root.RemoveAll(name) == nil {
		return nil
	}
	unlock(root, name)
	return root.RemoveAll(name)
}

func unlock(parent *os.Root, name string) {
	if info, err := parent.Lstat(name); err != nil || !info.IsDir() {
		return
	}
	_ = parent.Chmod(name, 0o700)
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return
	}
	defer dir.Close()
	children, _ := list(dir)
	for _, child := range children {
		unlock(dir, child)
	}
}

func list(dir *os.Root) ([]string, error) {
	f, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(-1)
}
