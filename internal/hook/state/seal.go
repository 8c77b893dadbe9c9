package state

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/earnedpass/earnedpass/internal/cases"
	"github.com/earnedpass/earnedpass/internal/input"
	"github.com/earnedpass/earnedpass/internal/results"
)

const (
	keyFile  = "key"
	keyBytes = 32
)

// Key seals cases. The nil key seals nothing and matches nothing.
type Key []byte

// Key returns this user's key, which the first call makes.
func (s Store) Key() (Key, error) {
	dir, err := s.open(".")
	if err != nil {
		return nil, fmt.Errorf("keeping the key: %w", err)
	}
	defer dir.Close()
	key, err := dir.ReadFile(keyFile)
	if errors.Is(err, fs.ErrNotExist) {
		key, err = createKey(dir)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("keeping the key in %s: %w", s.Dir, err)
	case len(key) != keyBytes:
		return nil, &input.Error{File: filepath.Join(s.Dir, keyFile), Problem: "the key is damaged", Fix: "delete it"}
	}
	return key, nil
}

// createKey returns the key of whichever process was first to make one.
func createKey(dir *os.Root) ([]byte, error) {
	fresh := make([]byte, keyBytes)
	_, _ = rand.Read(fresh) // never fails
	if err := input.Create(dir, keyFile, fresh); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	if err := dir.Chmod(keyFile, 0o600); err != nil {
		return nil, err
	}
	return dir.ReadFile(keyFile)
}

// Seal returns the mark of a case that this user has executed. It says that the
// command may be run again, and nothing about its result.
func (k Key) Seal(artifact string, c *cases.Case) string {
	if k == nil || c == nil {
		return ""
	}
	// The whole case: its fingerprint is short enough to collide on purpose.
	return k.sign(artifact, c)
}

// SealTest is Seal for a test file.
func (k Key) SealTest(t *results.NativeTest) string {
	if k == nil {
		return ""
	}
	return k.sign(t.Path, t.Source, t.Seconds)
}

// MatchesTest reports whether seal is the test file's.
func (k Key) MatchesTest(seal string, t *results.NativeTest) bool {
	return seal != "" && hmac.Equal([]byte(seal), []byte(k.SealTest(t)))
}

func (k Key) sign(parts ...any) string {
	mac := hmac.New(sha256.New, k)
	_ = json.NewEncoder(mac).Encode(parts) // strings and numbers always encode
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// Matches reports whether seal is the case's.
func (k Key) Matches(seal, artifact string, c *cases.Case) bool {
	return seal != "" && hmac.Equal([]byte(seal), []byte(k.Seal(artifact, c)))
}

// SealRows marks the rows as executed here, and tells any verifier at work of those that failed.
func (s Store) SealRows(root string, r *results.Results) (Key, error) {
	key, err := s.Key()
	if err != nil {
		return nil, err
	}
	for i := range r.Cases {
		// A replay takes a test at its word, which a test that our own model wrote is not.
		if row := &r.Cases[i]; row.Test != nil && row.Test.Required {
			row.Seal = key.SealTest(row.Test)
		} else if !row.FromBase {
			row.Seal = key.Seal(row.Artifact, row.Case)
		}
	}
	return key, s.noteFailures(root, r.Cases)
}
