package input

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Create writes a new file below root, whole or not at all. If the name is
// taken, the error is fs.ErrExist and nothing changes.
func Create(root *os.Root, name string, data []byte) error {
	return place(root, name, data, root.Link)
}

// Replace writes a file below root, whole or not at all, over whatever has the name.
func Replace(root *os.Root, name string, data []byte) error {
	return place(root, name, data, root.Rename)
}

// IsDraft reports whether a path is that of a file that Create or Replace has yet to put in place.
func IsDraft(name string) bool {
	return strings.HasSuffix(name, ".tmp") && strings.HasPrefix(filepath.Base(name), ".earnedpass-")
}

func place(root *os.Root, name string, data []byte, publish func(from, to string) error) error {
	dir := filepath.Dir(name)
	if err := root.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("writing %s: %s", name, err.Error()) // not wrapped: ErrExist is for the name alone
	}
	draft := filepath.Join(dir, ".earnedpass-"+rand.Text()+".tmp")
	f, err := root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return fmt.Errorf("writing %s: %w", name, err)
	}
	defer func() { _ = root.Remove(draft) }()
	_, err = f.Write(data)
	err = errors.Join(err, f.Close())
	if err == nil {
		err = publish(draft, name)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", name, err)
	}
	return nil
}
