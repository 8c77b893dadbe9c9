package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/earnedpass/earnedpass/internal/input"
)

const sessionsDir = "sessions"

// Session is the folder in which the stop gate keeps what it knows of one agent's session in one project.
type Session struct {
	store Store
	dir   string
}

// Session returns a session's folder. It touches no file.
func (s Store) Session(root, id string) Session {
	return Session{s, filepath.Join(sessionsDir, digest(root)+"-"+digest(id))}
}

// Load reads one of the session's records. One that was never saved leaves into as it is.
func (s Session) Load(name string, into any) error {
	data, err := os.ReadFile(filepath.Join(s.store.Dir, s.dir, name+".json"))
	if errors.Is(err, fs.ErrNotExist) || s.store.Dir == "" {
		return nil
	}
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return fmt.Errorf("reading the session's record: %w", err)
	}
	return nil
}

// Save stores one of the session's records.
func (s Session) Save(name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("recording the session: %w", err)
	}
	dir, err := s.store.open(s.dir)
	if err != nil {
		return fmt.Errorf("recording the session: %w", err)
	}
	defer dir.Close()
	return input.Replace(dir, name+".json", data)
}

// ForgetOldSessions removes the records of sessions that are long over.
func (s Store) ForgetOldSessions() {
	if s.Dir == "" {
		return
	}
	entries, _ := os.ReadDir(filepath.Join(s.Dir, sessionsDir)) // no folder, no sessions
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keptFor {
			_ = os.RemoveAll(filepath.Join(s.Dir, sessionsDir, entry.Name())) // the next session tries again
		}
	}
}
